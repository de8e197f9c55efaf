"""Pairs rows with the ledger's pages. A page with no row is removed, unless a bad row spares it."""

from collections.abc import Mapping
from operator import attrgetter

from seo_pipeline.content.payload import stored_rows
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.pages import Page, cell_text
from seo_pipeline.domain.rows import Values
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.outputs import objects
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.stages.plan.known import Known
from seo_pipeline.stages.plan.reading import reader

_MOST_COMPARISONS = 1_000_000


def find_removed(
    ledger: Ledger,
    site: str,
    read: Mapping[str, reader.TypePages],
    known: Known,
    former_names: Mapping[int, str],
) -> tuple[list[Page], list[Page]]:
    """Give rows their known pages. Return the pages that go, and those that a bad row spares."""
    # A former destination still holds the pages that were removed while the site was elsewhere.
    lingering = known.published if known.new_destination or known.half_planned else ()
    removed: list[Page] = []
    rowless: list[Page] = []
    for name, own in known.pages.items():
        desired = read[name].pages if name in read else {}
        gone = []
        for key, page in own.items():
            is_up = not page.removed or page.id in lingering
            if row := desired.get(key):
                row.known, row.id, row.former_name = page, page.id, former_names.get(page.id)
                if (row.redirect_to or row.untranslated) and is_up:
                    removed.append(page)
            elif is_up:
                gone.append(page)
        unplaced = read[name].unplaced if name in read else []
        spared = _maybe_made_by(ledger, site, gone, unplaced)
        removed += [page for page in gone if page.id not in spared]
        rowless += [page for page in gone if page.id in spared]
    by_name = attrgetter("type", "key")
    return sorted(removed, key=by_name), sorted(rowless, key=by_name)


def never_public(ledger: Ledger, site: str, removed: list[Page]) -> set[int]:
    """Find removed pages that failed unwritten, so that a corrected key can take their URL."""
    if not removed:
        return set()
    with ledger.read(site) as tx:
        latest = jobs.latest(tx, [page.id for page in removed])
        failed = {page_id for page_id, job in latest.items() if job.status == Status.FAILED}
        if not failed:
            return set()
        return failed - {page_id for _, page_id in objects.owners(tx, tx.site.target_id)}


def _maybe_made_by(ledger: Ledger, site: str, gone: list[Page], unplaced: list[Values]) -> set[int]:
    """Find the pages that a bad row may have made, as their last row shares half its cells."""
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
        overlap = {id_: max(len(cells & old) for old in rows) for id_, rows in last_rows.items()}
        enough = max(len(cells) / 2, *overlap.values(), 1)
        spared.update(page_id for page_id, shared in overlap.items() if shared >= enough)
    return spared


def _cells(row: Values) -> set[str]:
    return {cell_text(value) for value in row.values() if value is not None}
