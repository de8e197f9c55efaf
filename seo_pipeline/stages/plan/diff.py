"""The difference between what a site's files ask for and what the ledger holds."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain

from seo_pipeline.config.pages import PageType
from seo_pipeline.config.project import Site
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.static_files import check_apart
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.destinations import destination_identity
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.pages import Page, cell_text
from seo_pipeline.domain.rows import Values
from seo_pipeline.ledger.catalog import pages, plans, revisions
from seo_pipeline.ledger.catalog.pages import Partition, Ref
from seo_pipeline.ledger.catalog.plans import Summary
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.outputs import objects, publications
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.stages.payload import stored_rows
from seo_pipeline.stages.plan import inputs, reader
from seo_pipeline.stages.plan.dependencies import in_order
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.resolver import Resolver

_MOST_PROBLEMS = 200
_MOST_COMPARISONS = 1_000_000


@dataclass
class Known:
    """The ledger's side of the diff."""

    pages: dict[str, dict[str, Page]] = field(default_factory=dict)
    refs: dict[int, list[Ref]] = field(default_factory=dict)
    partitions: list[Partition] = field(default_factory=list)
    published: set[int] = field(default_factory=set)
    new_destination: bool = False
    half_planned: bool = False


@dataclass
class Diff:
    snapshot: Snapshot
    fingerprint: str
    destination: str
    known: Known
    resolver: Resolver
    templates: dict[str, PageTemplates]
    changed: list[DesiredPage]
    """New pages too, prerequisites first."""
    rechecked: list[DesiredPage]
    """Unchanged pages whose checks have changed."""
    removed: list[Page]
    summary: Summary


def checks_hash(page_type: PageType) -> str:
    return digest_of(page_type.model_dump(mode="json", include={"review", "checks"}))[:12]


def compare(ledger: Ledger, site: Site, snapshot: Snapshot) -> Diff:
    config = site.config
    tables = inputs.open_tables(site, snapshot)
    templates = {name: PageTemplates(config, name, snapshot.files) for name in config.page_types}
    read = reader.read_pages(config, templates, tables)
    summary = Summary({name: table.version for name, table in tables.items()})
    del tables
    destination = destination_identity(config)
    known, written = _load_known(ledger, config.name, destination)

    # A former destination still holds the pages that were removed while the site was elsewhere.
    lingering = known.published if known.new_destination or known.half_planned else ()
    removed: list[Page] = []
    for name, own in known.pages.items():
        wanted_pages = read[name].pages if name in read else {}
        gone = []
        for key, page in own.items():
            if key in wanted_pages:
                wanted_pages[key].known = page
            elif not page.removed or page.id in lingering:
                gone.append(page)
        spared = _spared(ledger, config.name, gone, read[name].unplaced) if name in read else ()
        removed += [page for page in gone if page.id not in spared]
        summary.problems += [
            f"{page.name} has no row, but is kept, since a bad row may be its own"
            for page in gone
            if page.id in spared
        ]
    by_type = {
        name: {key: one for key, one in own.pages.items() if not one.excluded or _is_current(one)}
        for name, own in read.items()
    }
    ordered = in_order(config, templates, by_type)
    unpromised = () if known.new_destination else _never_public(ledger, config.name, removed)
    planned = (
        (page.path, page.id)
        for own in known.pages.values()
        for page in own.values()
        if page.path and not page.removed and page.id not in unpromised
    )
    resolver = Resolver(config, templates, destination, chain(planned, written))
    resolver.resolve(ordered)
    check_apart(site, snapshot.static, _paths_in_use(ordered, known, written))

    changed = [wanted for wanted in ordered if _differs(wanted, known)]
    for wanted in changed:
        resolver.schedule(wanted)
    checks = {name: checks_hash(page_type) for name, page_type in config.page_types.items()}
    fresh = set(changed)
    rechecked = [
        wanted
        for wanted in ordered
        if wanted.known and wanted.known.checks_hash != checks[wanted.type] and wanted not in fresh
    ]
    summary.problems = _shortened(
        [*chain(*(own.problems for own in read.values())), *summary.problems]
    )
    _count(summary, changed, removed, known.published)
    fingerprint = inputs.fingerprint(snapshot, summary.sources)
    return Diff(
        *(snapshot, fingerprint, destination, known, resolver, templates),
        *(changed, rechecked, removed, summary),
    )


def _load_known(ledger: Ledger, site: str, destination: str) -> tuple[Known, list[tuple[str, int]]]:
    """With the paths that were written for pages and are not the ones planned for them."""
    known = Known()
    if site not in ledger.site_names():
        return known, []
    with ledger.read(site) as tx:
        planned = {}
        for page in pages.every(tx):
            known.pages.setdefault(page.type, {})[page.key] = page
            planned[page.id] = None if page.removed else page.path
        known.half_planned = tx.site.half_planned
        known.refs = pages.refs_of(tx, None)
        known.partitions = pages.all_partitions(tx)
        target = plans.target_id(tx, destination)
        known.new_destination = target != tx.site.target_id
        if target is None:
            return known, []
        known.published = publications.page_ids(tx, target)
        owners = objects.owners(tx, target)
        return known, [(path, page_id) for path, page_id in owners if planned.get(page_id) != path]


def _paths_in_use(
    ordered: list[DesiredPage], known: Known, written: list[tuple[str, int]]
) -> Iterator[tuple[str, str]]:
    """Those that pages ask for, have now or still answer at, each with its page's name."""
    yield from ((wanted.path, wanted.name) for wanted in ordered if wanted.path)
    by_id = {page.id: page for own in known.pages.values() for page in own.values()}
    for page in by_id.values():
        if page.path and not page.removed and page.id in known.published:
            yield page.path, page.name
    yield from ((path, by_id[page_id].name) for path, page_id in written)


def _never_public(ledger: Ledger, site: str, removed: list[Page]) -> set[int]:
    """Leaving pages that failed with nothing written, so that a corrected key keeps their URL."""
    if not removed:
        return set()
    with ledger.read(site) as tx:
        latest = jobs.latest(tx, [page.id for page in removed])
        failed = {page_id for page_id, job in latest.items() if job.status == Status.FAILED}
        if not failed:
            return set()
        return failed - {page_id for _, page_id in objects.owners(tx, tx.site.target_id)}


def _is_current(wanted: DesiredPage) -> bool:
    return wanted.known is not None and not wanted.known.removed


def _differs(wanted: DesiredPage, known: Known) -> bool:
    page = wanted.known
    if page is None or page.removed or page.input_hash != wanted.input_hash:
        return True
    if not wanted.refs:
        return False
    # A plan that died half written may have left refs to pages that it never made.
    stored = {ref.to_page_id for ref in known.refs.get(page.id, ())}
    return stored != {ref.known.id if ref.known else None for ref in wanted.refs if ref}


def fate(wanted: DesiredPage) -> str:
    """Which of a summary's counts a changed page belongs to."""
    if wanted.errors:
        return "failed"
    if wanted.known is None or wanted.known.removed:
        return "added"
    return "moved" if wanted.known.path not in (None, wanted.path) else "changed"


def _count(
    summary: Summary, changed: list[DesiredPage], removed: list[Page], published: Collection[int]
) -> None:
    summary.removed = len(removed)
    at_risk = {"changed": 0, "moved": 0, "removed": sum(page.id in published for page in removed)}
    for wanted in changed:
        name = fate(wanted)
        setattr(summary, name, getattr(summary, name) + 1)
        if name in at_risk and wanted.known and wanted.known.id in published:
            at_risk[name] += 1
    summary.at_risk = at_risk


def _shortened(problems: list[str]) -> list[str]:
    more = len(problems) - _MOST_PROBLEMS
    return problems if more <= 0 else [*problems[:_MOST_PROBLEMS], f"and {more} more"]


def _spared(ledger: Ledger, site: str, gone: list[Page], unplaced: list[Values]) -> set[int]:
    """The pages that a bad row may have made: those whose last row shares half of its cells."""
    if not (gone and unplaced):
        return set()
    if len(gone) * len(unplaced) > _MOST_COMPARISONS:
        return {page.id for page in gone}
    with ledger.read(site) as tx:
        latest = jobs.latest(tx, [page.id for page in gone])
        payloads = revisions.payloads(tx, [job.input_id for job in latest.values()])
    last_rows: dict[int, list[set[str]]] = {}
    spared = set()
    for page_id, job in latest.items():
        rows, size = stored_rows(payloads[job.input_id]) if job.input_id else ([], 1)
        if len(rows) < size:  # its last row was bad too, or was not kept: nothing to tell it by
            spared.add(page_id)
        else:
            last_rows[page_id] = [_cells(row) for row in rows]
    for cells in map(_cells, unplaced):
        likeness = {
            page_id: max(len(cells & old) for old in rows) for page_id, rows in last_rows.items()
        }
        enough = max(len(cells) / 2, *likeness.values(), 1)
        spared.update(page_id for page_id, shared in likeness.items() if shared >= enough)
    return spared


def _cells(row: Values) -> set[str]:
    return {cell_text(value) for value in row.values() if value is not None}
