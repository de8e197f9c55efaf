"""Counts and lists of live pages by their figures. Nothing here reads a day's traffic."""

from collections.abc import Sequence
from operator import add
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.ledger.catalog.pages import Partition, all_partitions
from seo_pipeline.ledger.db.expressions import IN_SEARCH, Types, published
from seo_pipeline.ledger.db.schema import (
    pages,
    publications,
    search_firings,
    search_pages,
    search_sums,
    search_urls,
)
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals.firings import NOINDEX
from seo_pipeline.ledger.signals.state import Windows

FALLEN_TO = 0.7
"""A falling page has less than this share of its former clicks."""
LEAST_LOSS = 3
"""A loss of fewer clicks is noise."""
PAGE_TWO = 10, 20


_S, _LIVE, _URL, _SUMS = search_pages.c, publications.c, search_urls.c, search_sums.c


class Tally(NamedTuple):
    """Some live pages. The `unnamed` ones have no figures of their own, and count in no other."""

    live: int = 0
    unnamed: int = 0
    crawled: int = 0
    inspected: int = 0
    indexed: int = 0
    known: int = 0
    seen: int = 0
    clicked: int = 0
    clicks: int = 0
    impressions: int = 0
    positions: float = 0
    """This adds up the position of each impression."""


class Listed(NamedTuple):
    total: int
    page_ids: list[int]


def tallies(tx: Transaction, types: Types) -> dict[Partition, Tally]:
    """Count the live pages of each partition that has any."""
    chosen = {part.id: part for part in all_partitions(tx) if types is None or part.type in types}
    count = sa.func.count
    counts = count(), count() - count(_S.page_id), count(_S.last_crawled), count(_S.indexed)
    true = (count().filter(test) for test in (_S.impressions > 0, _S.clicks > 0))
    sums = (_whole(sa.func.sum(amount)) for amount in (_S.clicks, _S.impressions))
    query = (
        sa.select(pages.c.partition_id, *counts, count().filter(_S.indexed), count(_S.impressions))
        .add_columns(*true, *sums, sa.func.coalesce(sa.func.sum(_S.position * _S.impressions), 0))
        .join_from(pages, publications, published(tx, pages.c.id))
        .outerjoin(search_pages, _S.page_id == pages.c.id)
        .where(tx.among(pages.c.partition_id, chosen))
        .group_by(pages.c.partition_id)
    )
    found = {row[0]: Tally._make(row[1:]) for row in tx.rows(query)}
    for n, *amounts in _at_least(tx, types) if Windows.load(tx).partial_days else ():
        # These are a tally's last fields.
        found[n] = Tally(*found[n][:-5], *map(add, found[n][-5:], amounts))
    return {chosen[n]: tally for n, tally in found.items()}


def _at_least(tx: Transaction, types: Types) -> Sequence[Any]:
    """A page that a capped day leaves out was still seen and clicked, if other days say so."""
    own = _in_part(tx, types, is_latest=True)
    true = (sa.func.count().filter(amount > 0) for amount in (own.c.impressions, own.c.clicks))
    sums = (_whole(sa.func.sum(sa.func.round(n))) for n in (own.c.clicks, own.c.impressions))
    query = sa.select(pages.c.partition_id, *true, *sums, sa.func.sum(own.c.positions))
    query = query.join_from(own, pages, pages.c.id == own.c.page_id)
    return tx.rows(query.group_by(pages.c.partition_id))


def _in_part(tx: Transaction, types: Types, *, is_latest: bool) -> Any:
    """Add up the days that do name each live page whose total is not known."""
    total = _S.impressions if is_latest else _S.impressions_before
    sums = (sa.func.sum(_SUMS[n]).label(n) for n in ("clicks", "impressions", "positions"))
    query = _named(tx, types).add_columns(*sums).join(search_urls, _URL.page_id == _S.page_id)
    query = query.join(search_sums, (_SUMS.url_id == _URL.id) & (_SUMS.is_latest == is_latest))
    return query.where(total.is_(None)).group_by(_S.page_id).subquery()


def has_logs(tx: Transaction) -> bool:
    """Tell whether any crawl is on record that came from logs, and not from an inspection."""
    # On a small site, every URL in the logs may have been inspected too.
    logged = [] if tx.site.config.search.logs else [_URL.inspected_at.is_(None)]
    return tx.exists(search_urls, tx.in_site(search_urls), _URL.crawled_at.is_not(None), *logged)


def totals_before(tx: Transaction, types: Types, *, is_whole: bool) -> Sequence[Any]:
    """Add up the live pages' reported clicks, impressions, and positions by impression."""
    seen = _S.impressions_before
    sums = map(sa.func.sum, (_S.clicks_before, seen, _S.position_before * seen))
    found: Sequence[Any] = tx.first(_named(tx, types).with_only_columns(*sums))
    if is_whole:
        return found
    own = _in_part(tx, types, is_latest=False).c
    more = tx.first(sa.select(*map(sa.func.sum, (own.clicks, own.impressions, own.positions))))
    return [a if b is None else float(a or 0) + b for a, b in zip(found, more, strict=True)]


def falling(tx: Transaction, types: Types, limit: int) -> Listed:
    lost = _S.clicks_before - _S.clicks
    query = _named(tx, types).where(lost >= LEAST_LOSS, _S.clicks < FALLEN_TO * _S.clicks_before)
    return _listed(tx, query, limit, lost.desc())


def close_to_page_one(tx: Transaction, types: Types, limit: int) -> Listed:
    query = _named(tx, types).where(_S.position > PAGE_TWO[0], _S.position <= PAGE_TWO[1])
    return _listed(tx, query, limit, _S.impressions.desc())


def never_seen(tx: Transaction, types: Types, limit: int) -> Listed:
    """List indexable pages with no impression in either window, the longest unchanged first."""
    # A total that is not known may still have days with impressions.
    earlier = sa.exists().where(
        _URL.page_id == _S.page_id, _SUMS.url_id == _URL.id, _SUMS.impressions > 0
    )
    before = _S.impressions_before
    unseen = (_S.impressions == 0) & ((before == 0) | (before.is_(None) & ~earlier))
    if Windows.load(tx).of_unseen.impressions == 0:
        unseen |= _S.page_id.is_(None)
    query = (
        sa.select(_LIVE.page_id)
        .outerjoin(search_pages, _S.page_id == _LIVE.page_id)
        .where(tx.at_target(publications), *_of_types(types), unseen)
        .where(IN_SEARCH)
    )
    return _listed(tx, query, limit, _LIVE.lastmod)


def kept_out(tx: Transaction, types: Types, limit: int) -> Listed:
    """List the pages that a rule keeps `noindex`, the latest first."""
    fired = search_firings.c
    query = (
        sa.select(fired.page_id)
        .join(publications, published(tx, fired.page_id))
        .where(tx.in_site(search_firings), fired.rule == NOINDEX, fired.ended_at.is_(None))
    )
    return _listed(tx, query.where(*_of_types(types)), limit, fired.at.desc())


def _whole(amount: Any) -> Any:
    return sa.cast(sa.func.coalesce(amount, 0), sa.BigInteger)


def _of_types(types: Types) -> list[Any]:
    return [] if types is None else [_LIVE.type.in_(types)]


def _named(tx: Transaction, types: Types) -> Any:
    query = sa.select(_S.page_id).join_from(search_pages, publications, published(tx, _S.page_id))
    return query.where(tx.in_site(search_pages), *_of_types(types))


def _listed(tx: Transaction, query: Any, limit: int, order: Any) -> Listed:
    first = tx.scalars(query.order_by(order, query.selected_columns[0]).limit(limit))
    return Listed(tx.total(query, first, limit), first)
