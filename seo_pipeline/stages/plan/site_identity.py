"""Checks before a plan that the ledger knows the site, and that the destination is its own."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from seo_pipeline.config.project import Project, Site, load_site
from seo_pipeline.config.separation import share_a_destination
from seo_pipeline.destinations import capabilities_of, destination_identity, open_destination
from seo_pipeline.destinations.owner import ForeignDestination
from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger import note
from seo_pipeline.ledger.catalog import plans, site_names
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty, objects, owner_marks
from seo_pipeline.stages import ownership
from seo_pipeline.stages.worker import Worker


def _pending_rename(ledger: Ledger, project: Project, site: Site) -> str | None:
    """Return the name under which the ledger still has a site that was given a new one."""
    former = site.config.renamed_from
    if former is None or former in project.sites:
        return None
    planned = ledger.site_names()
    return former if former in planned and site.config.name not in planned else None


def as_the_ledger_names_it(ledger: Ledger, project: Project, site: Site) -> Site:
    """For a preview, which renames nothing."""
    if former := _pending_rename(ledger, project, site):
        return replace(site, config=site.config.model_copy(update={"name": former}))
    return site


@contextmanager
def plan_lease(worker: Worker) -> Iterator[Lease]:
    _follow_rename(worker.ledger, worker.project, worker.site)
    worker.ledger.register(worker.site_name)
    names = [leases.of_planner(worker.site_name)]
    with worker.lease_any(names, worker.site.config.queue.lease) as lease:
        yield lease


def _follow_rename(ledger: Ledger, project: Project, site: Site) -> None:
    if not (former := _pending_rename(ledger, project, site)):
        return
    name = site.config.name
    try:
        with ledger.write(former) as tx:
            if any(lease.startswith(f"{former}:") for lease in leases.live(tx)):
                raise site.error(f"{former} is still being worked on; let that end", "renamed_from")
            if tx.site.snapshot_digest:  # else another run has just renamed it
                site_names.rename(tx, name, keeps_posts=capabilities_of(tx.site.config).by_identity)
                tx.events.add(EventKind.RENAMED, detail={"from": former, "to": name})
    except InputError:
        if name not in ledger.site_names():
            raise


def strangers(ledger: Ledger, project: Project, site: Site) -> list[ForeignDestination]:
    """List the reasons not to plan. A destination that cannot be read is left for its writer."""
    config, found = site.config, list(_former_names(ledger, project, site))
    try:
        with closing(open_destination(config, site.directory, ledger.clock)) as destination:
            ownership.require_ours(ledger, config.name, config, destination)
    except ForeignDestination as error:
        found.append(error)
    except (DestinationError, InputError):
        pass
    return [*found, *_original(ledger, project, site)]


def _original(ledger: Ledger, project: Project, site: Site) -> Iterator[ForeignDestination]:
    """A copy of a project knows the destination's mark, until the original has left another."""
    if not (original := note.original_of(project)):
        return
    try:
        theirs = load_site(original / site.directory.relative_to(project.directory))
    except (InputError, ValueError):
        return
    if not share_a_destination(site, theirs):
        return
    # Each further copy is asked again.
    mark = f"copy:{digest_of(project.directory.absolute().as_uri())[:24]}"
    if not _is_accepted(ledger, site, mark):
        cause = f"is also that of {original}, of which this project is a copy"
        ways_on = (
            "Nothing was changed. Give this copy a `destination` of its own, or have it take the "
            "original's place with `seo-pipeline confirm`."
        )
        yield ownership.refusal(destination_identity(site.config), cause, mark, ways_on)


def _is_accepted(ledger: Ledger, site: Site, mark: str) -> bool:
    if site.config.name not in ledger.site_names(planned=False):
        return False
    with ledger.read(site.config.name) as tx:
        return owner_marks.is_known(tx, mark)


def _former_names(ledger: Ledger, project: Project, site: Site) -> Iterator[ForeignDestination]:
    """A new site may be a renamed one with no `renamed_from`, at a destination with no mark."""
    config, planned = site.config, ledger.site_names()
    for other in () if config.name in planned else sorted(set(planned) - project.sites.keys()):
        place, mark = destination_identity(config), f"site:{other}"
        with ledger.read(other) as tx:
            theirs = tx.site.config
        if theirs.base_url != config.base_url or destination_identity(theirs) != place:
            continue
        if _is_accepted(ledger, site, mark):
            continue
        cause = f"belongs to the site {other!r}; {ownership.rename_hint(other)}"
        yield ownership.refusal(place, cause, mark)


def accept(tx: Transaction, found: list[ForeignDestination]) -> None:
    for stranger in found:
        owner_marks.accept(tx, stranger.mark)
    tx.execute(tx.site.update(stranger=None, restored=False))
    plans.set_error(tx, None)


def start_afresh(tx: Transaction, found: list[ForeignDestination]) -> None:
    """Go on without knowing what the destination holds, and so write all of it again."""
    accept(tx, found)
    objects.forget_contents(tx)
    dirty.outdate_layout(tx)
