"""The pages that each destination is confirmed to have, and the links between them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.content.ordering import reading_order
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.pages import Publication
from seo_pipeline.ledger.catalog.revisions import payloads
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.expressions import IN_SEARCH, published
from seo_pipeline.ledger.db.schema import IS_STALE, links, pages, publications, revisions
from seo_pipeline.ledger.db.transaction import Transaction

_FIELDS = [field.name for field in fields(Publication)]
_REFS = _FIELDS.index("refs")


class Label(NamedTuple):
    """The part of a publication that a link to it needs."""

    page_id: int
    parent_id: int
    type: str
    path: str
    title: str
    label: str | None
    key: str

    @property
    def link(self) -> Link:
        return Link(self.path, self.title, self.label, self.type, self.key)


_LABEL = [publications.c[name] for name in Label._fields]


def _load(
    tx: Transaction, *conditions: Any, limit: int | None = None, order: Sequence[Any] = ()
) -> dict[int, Publication]:
    columns = (publications.c[name] for name in _FIELDS)
    query = sa.select(*columns).where(tx.at_target(publications), *conditions)
    if limit:
        query = query.order_by(*order, publications.c.page_id).limit(limit)
    return {
        row[0]: Publication(*row[:_REFS], orjson.loads(row[_REFS]), *row[_REFS + 1 :])  # type: ignore[call-arg]
        for row in tx.rows(query)
    }


def of(tx: Transaction, page_ids: Collection[int]) -> dict[int, Publication]:
    return _load(tx, tx.among(publications.c.page_id, page_ids)) if page_ids else {}


def stale(tx: Transaction, limit: int, after: int = 0) -> dict[int, Publication]:
    return _load(tx, IS_STALE, publications.c.page_id > after, limit=limit)


def stale_among(tx: Transaction, ids: Collection[int]) -> dict[int, Publication]:
    return _load(tx, IS_STALE, tx.among(publications.c.page_id, ids))


def newest(tx: Transaction, page_type: str, limit: int) -> list[Publication]:
    """Return a type's indexable pages whose content changed last, latest first."""
    which = publications.c.type == page_type, IN_SEARCH
    order = publications.c.lastmod.desc(), publications.c.page_id.desc()
    return list(_load(tx, *which, limit=limit, order=order).values())


def inputs_of(tx: Transaction, batch: Mapping[int, Publication]) -> dict[int, bytes]:
    """Return the input that each of these publications stands for, by its page's id."""
    unset = {page.revision_id for page in batch.values() if page.input_id is None}
    query = sa.select(revisions.c.id, revisions.c.input_id).where(tx.among(revisions.c.id, unset))
    of_revisions = dict(tx.rows(query)) if unset else {}
    ids = {n: page.input_id or of_revisions.get(page.revision_id) for n, page in batch.items()}
    stored = payloads(tx, ids.values())
    return {page_id: stored[input_id] for page_id, input_id in ids.items() if input_id in stored}


def set_inputs(tx: Transaction, input_ids: Mapping[int, int | None]) -> None:
    """Record that these newer inputs make the pages' published revisions too."""
    rows = [(input_id, page_id, tx.site.target_id) for page_id, input_id in input_ids.items()]
    tx.update(publications, ["input_id"], ["page_id", "target_id"], rows)


def page_ids(tx: Transaction, target_id: int) -> set[int]:
    query = sa.select(publications.c.page_id).where(publications.c.target_id == target_id)
    return {row[0] for row in tx.stream(query)}


def in_search(tx: Transaction, target_id: int, ids: Collection[int]) -> set[int]:
    """Select the pages that are published there with neither `noindex` nor a canonical."""
    which = publications.c.target_id == target_id, tx.among(publications.c.page_id, ids)
    return set(tx.scalars(sa.select(publications.c.page_id).where(*which, IN_SEARCH)))


def _counter(tx: Transaction) -> str:
    return f"published:{tx.site.target_id}"


def count(tx: Transaction) -> int:
    return int(counters.value(tx, _counter(tx)))


def _daily_prefix(tx: Transaction) -> str:
    return f"{counters.DAILY}{_counter(tx)}:"


def add_to_count(tx: Transaction, n: int) -> None:
    tx.metrics.add(_counter(tx), n)
    tx.metrics.add(f"{_daily_prefix(tx)}{tx.site.local_time(tx.now).date()}", n)


def count_changes(tx: Transaction) -> dict[str, float]:
    """Return how the count changed on each day that it did, by the site's own dates."""
    return counters.family(tx, _daily_prefix(tx))


def save(tx: Transaction, batch: Sequence[Publication], *, is_stale: bool) -> None:
    before, after = attrgetter(*_FIELDS[:_REFS]), attrgetter(*_FIELDS[_REFS + 1 :])
    shared = tx.site.target_id, is_stale
    rows = [(*before(page), orjson.dumps(page.refs), *after(page), *shared) for page in batch]
    tx.upsert(publications, [*_FIELDS, "target_id", "stale"], rows)


def delete(tx: Transaction, ids: Collection[int]) -> None:
    tx.delete(publications.c.page_id, ids, tx.at_target(publications))
    save_links(tx, {page_id: [] for page_id in ids})


def labels(tx: Transaction, ids: Collection[int]) -> dict[int, Label]:
    if not ids:
        return {}
    which = tx.at_target(publications), tx.among(publications.c.page_id, ids)
    query = sa.select(*_LABEL).where(*which)
    return {row[0]: Label(*row) for row in tx.rows(query)}


def where_live(tx: Transaction, paths: Collection[str]) -> dict[str, tuple[int, str | None]]:
    """Return the id and the published path, if any, of the page that is planned at each path."""
    live = published(tx, pages.c.id)
    query = sa.select(pages.c.path, pages.c.id, publications.c.path).outerjoin(publications, live)
    planned = tx.among(pages.c.path, paths), tx.in_site(pages), ~pages.c.removed
    return {path: (page_id, at) for path, page_id, at in tx.rows(query.where(*planned))}


def children(
    tx: Transaction, parent_ids: Collection[int], *conditions: Any
) -> dict[int, list[Label]]:
    """Return each parent's published children, in the order that lists show them."""
    which = tx.at_target(publications), tx.among(publications.c.parent_id, parent_ids)
    query = sa.select(*_LABEL).where(*which, *conditions)
    found: dict[int, list[Label]] = defaultdict(list)
    for row in tx.stream(query):
        found[row[1]].append(Label(*row))
    for siblings in found.values():
        siblings.sort(key=reading_order)
    return found


def descendants(tx: Transaction, parent_ids: Collection[int]) -> set[int]:
    found: set[int] = set()
    while parent_ids:
        below = tx.among(publications.c.parent_id, parent_ids)
        query = sa.select(publications.c.page_id).where(tx.at_target(publications), below)
        level = tx.scalars(query)
        parent_ids = set(level) - found
        found.update(parent_ids)
    return found


def refresh(tx: Transaction, neighbours: Mapping[int, str]) -> None:
    """Record that these pages were rendered again, each with the digest of its neighbours."""
    rows = [(digest, False, page_id, tx.site.target_id) for page_id, digest in neighbours.items()]
    tx.update(publications, ["neighbours", "stale"], ["page_id", "target_id"], rows)


def sitemap_entries(tx: Transaction, shard: str) -> Iterator[tuple[str, float, str | None]]:
    query = sa.select(publications.c.path, publications.c.lastmod, publications.c.image)
    indexable = publications.c.shard == shard, IN_SEARCH
    listed = query.where(tx.at_target(publications), *indexable)
    return ((path, lastmod, image) for path, lastmod, image in tx.stream(listed))


def ref_link(page_id: int) -> str:
    return f"#{page_id}"


def related_link(page_id: int) -> str:
    return f"~{page_id}"


def save_links(tx: Transaction, by_page: dict[int, list[str]]) -> None:
    target = tx.site.target_id
    tx.delete(links.c.page_id, by_page, tx.at_target(links))
    rows = [(page_id, target, to) for page_id, linked in by_page.items() for to in set(linked)]
    tx.insert(links, links.c.keys(), rows)


def any_links(tx: Transaction) -> bool:
    """Tell whether any page at any destination points at anything."""
    return tx.exists(links)


def linking_to(tx: Transaction, targets: Collection[str]) -> dict[str, list[int]]:
    query = sa.select(links.c.to, links.c.page_id).where(tx.at_target(links))
    found: dict[str, list[int]] = defaultdict(list)
    for to, page_id in tx.rows(query.where(tx.among(links.c.to, targets))):
        found[to].append(page_id)
    return found


def pointing_at(tx: Transaction, targets: Collection[str]) -> set[int]:
    return set().union(*linking_to(tx, targets).values()) if targets else set()
