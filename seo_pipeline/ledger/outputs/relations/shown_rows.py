"""Gives pages and their links the rows that they are live with, where a layout reads those."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from seo_pipeline.content import payload
from seo_pipeline.content.renderers.layout_reads import LayoutReads
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.pages import LinkedPage, Publication
from seo_pipeline.domain.rows import Values
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications

Rows = dict[tuple[str, str], Values]
"""Rows by their pages' type and key."""

_INPUTS_AT_ONCE = 2000


def load_rows(tx: Transaction, batch: Sequence[LinkedPage], reads: LayoutReads) -> None:
    own = _rows_of(tx, [p.publication for p in batch if reads.own_row(p.publication.type)])
    lists = []
    for page in batch:
        page.row = own.get((page.publication.type, page.publication.key))
        for name, links in page.links.items():
            is_read = name == "children" and reads.children_rows(page.publication.type)
            if is_read or (reads.links and name != "alternates"):
                lists.append(links)
    rows = _live_rows(tx, (link for links in lists for link in links))
    for links in lists:
        links[:] = _given(links, rows)


def with_rows(tx: Transaction, links: Sequence[Link]) -> list[Link]:
    return _given(links, _live_rows(tx, links))


def _given(links: Iterable[Link], rows: Rows) -> list[Link]:
    return [link._replace(row=rows.get((link.type, link.key))) for link in links]


def _live_rows(tx: Transaction, links: Iterable[Link]) -> Rows:
    keys: dict[str, set[str]] = defaultdict(set)
    for link in links:
        keys[link.type].add(link.key)
    page_ids = [n for name in keys for n in pages.ids_by_key(tx, name, keys[name]).values()]
    return _rows_of(tx, list(publications.of(tx, page_ids).values()))


def _rows_of(tx: Transaction, live: Sequence[Publication]) -> Rows:
    types, rows = tx.site.config.types, {}
    for batch in chunks(live, _INPUTS_AT_ONCE):
        by_id = {page.page_id: page for page in batch}
        for page_id, stored in publications.inputs_of(tx, by_id).items():
            page = by_id[page_id]
            rows[page.type, page.key] = payload.own_row(stored, types.get(page.type))
    return rows
