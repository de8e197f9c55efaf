"""Backing a project's ledger up, restoring it, and choosing another one."""

import os
from pathlib import Path
from typing import TypedDict

from seo_pipeline.config.project import Project
from seo_pipeline.config.site_file import absolute, read_variants
from seo_pipeline.domain.errors import InputError, StorageFault
from seo_pipeline.ledger import note
from seo_pipeline.ledger.backup import contents
from seo_pipeline.ledger.database import Ledger, file_of, url_of
from seo_pipeline.ledger.db import faults
from seo_pipeline.operations.formats import timestamp


class SiteContents(TypedDict):
    pages: int


class LedgerReport(TypedDict):
    ledger: str
    sites: dict[str, SiteContents]
    """A site in an environment is named `NAME@ENV`."""


class BackupReport(LedgerReport):
    file: str
    taken_at: str
    bytes: int


class RestoreReport(LedgerReport):
    file: str
    taken_at: str
    warnings: list[str]


def back_up(project: Project, path: Path) -> BackupReport:
    """It migrates nothing, so a backup can be the first command after an upgrade."""
    from seo_pipeline.ledger.backup import archive, dump  # Arrow is slow to import

    path = Path(os.path.realpath(path))
    _require_private(project, path)
    with Ledger(url_of(project)) as ledger:
        place = ledger.recognize(project).note.place
        if _has_no_site(ledger):  # else a nightly backup would outlive a lost ledger by one night
            raise InputError(f"the ledger in {place} is empty, so there is nothing to back up")
        try:
            if not archive.may_replace(path):
                raise InputError(
                    "this is not a backup, so it was left alone; name another file", path
                )
            with ledger.read() as tx:
                taken_at, sites = dump.dump(tx, path).taken_at, contents.pages_by_site(tx)
        except OSError as error:
            if (full := faults.disk_fault_of(error)) is faults.Fault.FULL:
                raise StorageFault(full.describe(str(path), str(error.strerror))) from None
            raise InputError(f"the backup cannot be written: {error.strerror}", path) from None
    return BackupReport(
        **_report(place, sites),
        file=str(path),
        taken_at=timestamp(taken_at),
        bytes=path.stat().st_size,
    )


def _require_private(project: Project, path: Path) -> None:
    own = (file_of(project).name, note.FILE, "project.lock")
    if path.parent == project.state_directory.resolve() and path.name.startswith(own):
        raise InputError("this name is the ledger's own; name another file", path)
    for site in (
        variant
        for declared in project.sites.values()
        for variant in read_variants(declared.directory).values()
    ):
        if site.destination_directory and path.is_relative_to(site.destination_directory):
            raise InputError("the backup would be public in the site's destination", path)
        if site.config.static and path.is_relative_to(
            absolute(site.directory / site.config.static)
        ):
            raise InputError("the backup would be public, as the static folder is published", path)


def _has_no_site(ledger: Ledger) -> bool:
    if ledger.is_blank():
        return True
    with ledger.read() as tx:
        return not contents.pages_by_site(tx)


def restore(project: Project, path: Path, *, replace: bool) -> RestoreReport:
    """Restore where the project is pointed now, which then is its ledger."""
    from seo_pipeline.ledger.backup import restore as restoring

    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError("a backup is a regular file, as it is checked before it is read", path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"the backup cannot be read: {error.strerror}", path) from None
    with file, Ledger(url_of(project)) as ledger:
        restored = restoring.restore(ledger, project, file, path, replace)
        before, described = note.read(project), _describe(ledger)
        warnings = [unnoted] if (unnoted := _take_note(project, ledger)) else []
        if before and before.place != described["ledger"]:
            warnings.append(f"the project until now used {before.place}; stop any work on that one")
        if restored.set_aside:
            warnings.append(f"the damaged ledger is kept as {restored.set_aside}")
        if restored.lifted_a_pause:
            warnings.append("the replaced ledger had a pause that the backup lacks; `pause` again")
        when = timestamp(restored.taken_at)
        return RestoreReport(**described, file=str(path), taken_at=when, warnings=warnings)


def use(project: Project) -> LedgerReport:
    """Make the ledger that the project is pointed at its own, whatever it used before."""
    with Ledger(url_of(project)) as ledger:
        ledger.settle_in(project, ledger.look())
        if unnoted := _take_note(project, ledger):
            raise InputError(unnoted)
        return _describe(ledger)


def _take_note(project: Project, ledger: Ledger) -> str | None:
    """Return why the project cannot remember the ledger, if it cannot."""
    try:
        note.write(project, ledger.look().note)
    except OSError as error:
        return f"the project cannot note its ledger in {project.state_directory}: {error.strerror}"
    return None


def _describe(ledger: Ledger) -> LedgerReport:
    place = ledger.look().note.place
    with ledger.read() as tx:
        return _report(place, contents.pages_by_site(tx))


def _report(place: str, pages: dict[str, int]) -> LedgerReport:
    return LedgerReport(ledger=place, sites={site: {"pages": n} for site, n in pages.items()})
