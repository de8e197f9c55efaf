"""A workspace for emergencies: a site whose file does not load goes by its last plan.

Running work never reads `site.yaml`, so a mistake in it must not stop a person from stepping in.
"""

import re
import socket
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from seo_pipeline.config.destinations import CustomSettings
from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.extensions import allow_imports_from
from seo_pipeline.config.project import SITE_FILE, Project, Site, load_what_loads
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.checks.own import import_own_checks
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.worker import Worker

_NAME_LINE = re.compile(r"""^name\s*:[ \t]*["']?([\w-]+)""", re.MULTILINE)


@contextmanager
def open_with_last_plans(
    directory: Path | None, site: str | None, *, create: bool
) -> Iterator[Workspace]:
    project = load_what_loads(directory)
    if chosen_environment() and not project.sites and not _was_planned(project):
        raise project.unknown_environment()
    with Ledger.open(project, create=create) as ledger:
        yield with_last_plans(project, ledger, site)


def _was_planned(project: Project) -> bool:
    """Tell whether the ledger knows the environment, which a broken file may well declare."""
    with Ledger.open(project, create=False) as ledger:
        return bool(ledger.site_names())


@contextmanager
def open_without_folder(site: str | None = None) -> Iterator[Workspace]:
    """Open the sites by the database alone, in an empty folder that stands in for the project."""
    with TemporaryDirectory() as empty, Ledger.open(project := Project(Path(empty), {})) as ledger:
        if site and site not in ledger.site_names():
            raise InputError(f"site {site} has not been run yet")
        for name in [site] if site else ledger.site_names():
            with ledger.read(name) as tx:
                project.sites[name] = Site(tx.site.config, Path(empty), Path(SITE_FILE))
        yield Workspace(project, ledger, list(project.sites.values()))


def require_own_checks(worker: Worker) -> None:
    """Without the folder, a check that is not installed would fail every page in turn."""
    try:
        import_own_checks(worker.site, worker.project.directory)
    except InputError as error:
        remedy = f"{socket.gethostname()} has no project folder, so install the check there"
        raise InputError(f"{error.cause}; the worker on {remedy}") from None


def with_last_plans(project: Project, ledger: Ledger, name: str | None) -> Workspace:
    """Open the site of that name, or every site that either loads or has been planned."""
    snapshots = {}
    for unloaded in sorted(set(ledger.site_names()) - project.sites.keys()):
        with ledger.read(unloaded) as tx:
            snapshots[unloaded] = tx.site.snapshot
    folders = _folders(project.broken, snapshots)
    workspace = Workspace(project, ledger, [] if name in snapshots else project.select(name))
    for unloaded, snapshot in snapshots.items():
        if name not in (None, unloaded):
            continue
        folder = folders.get(unloaded, project.directory)
        site = Site(snapshot.config, folder, folder / SITE_FILE)
        if unloaded not in folders:
            workspace.folderless.append(site)
            continue
        if isinstance(site.config.destination, CustomSettings):
            allow_imports_from(folder, project.directory)
        workspace.sites.append(site)
    return workspace


def _folders(broken: Collection[Path], snapshots: Mapping[str, Snapshot]) -> dict[str, Path]:
    """Find each site's folder, if only one fits. The ledger keeps no path, so projects can move."""
    stated = {folder: _stated_name(folder) for folder in broken}
    found = {}
    for name, snapshot in snapshots.items():
        nameless = (folder for folder in broken if stated[folder] is None)
        alone = len(snapshots) == 1
        alike = (f for f in nameless if f.name == name or (alone and _has_templates(f, snapshot)))
        fitting = [folder for folder in broken if stated[folder] == name] or list(alike)
        if len(fitting) > 1:
            fitting = [folder for folder in fitting if folder.name == name]
        if fitting:
            found[name] = fitting[0]
    return found


def _stated_name(folder: Path) -> str | None:
    try:
        line = _NAME_LINE.search((folder / SITE_FILE).read_text("utf-8-sig", errors="replace"))
    except OSError:
        return None
    return line[1] if line else None


def _has_templates(folder: Path, snapshot: Snapshot) -> bool:
    return all((folder / kind.template).is_file() for kind in snapshot.config.types.values())
