"""`adopt`: taking over what a destination holds, and getting other tools' pages back.

It writes only to the ledger. The next run replaces the pages.
"""

from pathlib import Path
from typing import TypedDict

from seo_pipeline.config.project import Site
from seo_pipeline.destinations import destination_identity
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.outputs import adoptions
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.plan.adoption import adopter


class Replaced(TypedDict):
    path: str
    page: str | None
    """This is None where a redirect, or a file such as the sitemap, takes its place."""


class Adopted(TypedDict):
    replaced: list[Replaced]
    own_pages: int
    redirects: int
    unmatched: list[str]
    absent: list[str]
    dry_run: bool


def adopt(workspace: Workspace, site: Site, by: str, *, dry_run: bool) -> Adopted:
    if dry_run:
        found = adopter.preview(workspace.ledger, workspace.project, site)
    else:
        found = adopter.adopt(workspace.worker(site, by=by))
    return Adopted(
        replaced=[
            Replaced(path=file.path, page=file.page) for file in sorted(found.replaced.values())
        ],
        own_pages=found.own_pages,
        redirects=found.redirects,
        unmatched=sorted(found.unmatched),
        absent=found.absent,
        dry_run=dry_run,
    )


def write_originals(workspace: Workspace, site: Site, folder: Path) -> int:
    """Write the pages that `adopt` kept into a folder, and return how many there were."""
    name, count = site.config.name, 0
    if name not in workspace.ledger.site_names(planned=False):
        return 0
    with workspace.ledger.read(name) as tx:
        target = plans.target_id(tx, destination_identity(site.config))
    if target is None:
        return 0
    with workspace.ledger.read(name, target) as tx:
        for file_name, body in adoptions.all_originals(tx):
            _write_new(folder, file_name, body)
            count += 1
    return count


def _write_new(folder: Path, name: str, body: bytes) -> None:
    file = folder / name
    if not file.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{name!r} would be outside the folder", folder)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as opened:
            opened.write(body)
    except FileExistsError:
        raise InputError("something is there already; name an empty folder", file) from None
    except OSError as error:
        raise InputError(f"the file cannot be written: {error.strerror}", file) from None
