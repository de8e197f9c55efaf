"""What is known of single URLs, and above all of those that lead to no page."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import pages, search_sums, search_urls
from seo_pipeline.ledger.db.transaction import Transaction

_NOT_FOUND = 404

_URL = search_urls.c
_LATEST, _BEFORE = search_sums.alias("latest"), search_sums.alias("earlier")
_IS_OWN = sa.func.substr(_URL.url, 1, 1) == "/"


def unmatched(tx: Transaction, limit: int, *, is_own: bool) -> tuple[int, Sequence[Any]]:
    """Count the site's own such URLs, or those outside it, and return the ones with most traffic.

    An amount is None if no day of its window names the URL.
    """
    amounts = [
        sums.c[name].label(name + suffix)
        for sums, suffix in ((_LATEST, ""), (_BEFORE, "_before"))
        for name in ("clicks", "impressions")
    ]
    query = (
        sa.select(_URL.url, _URL.status, _URL.crawled_at, *amounts)
        .outerjoin(_LATEST, (_LATEST.c.url_id == _URL.id) & _LATEST.c.is_latest)
        .outerjoin(_BEFORE, (_BEFORE.c.url_id == _URL.id) & ~_BEFORE.c.is_latest)
        .where(*_has_no_page(tx), _IS_OWN if is_own else ~_IS_OWN)
        .where(sa.or_(_URL.status == _NOT_FOUND, *(amount > 0 for amount in amounts)))
    )
    order = [sa.func.coalesce(amount, 0).desc() for amount in amounts]
    first = tx.rows(query.order_by(*order, _URL.id).limit(limit))
    return tx.total(query, first, limit), first


def outside_totals(tx: Transaction) -> dict[bool, Sequence[float]]:
    """Add up the traffic of URLs outside the site, by whether it is of the latest window."""
    own = search_sums.c
    sums = map(sa.func.sum, (own.clicks, own.impressions, own.positions))
    query = sa.select(own.is_latest, *sums).join_from(
        search_urls, search_sums, own.url_id == _URL.id
    )
    rows = tx.rows(query.where(*_has_no_page(tx), ~_IS_OWN).group_by(own.is_latest))
    return {is_latest: amounts for is_latest, *amounts in rows}


def inspection(tx: Transaction, page_id: int) -> Any:
    """Return the last inspection of a page's present URL, or None."""
    query = sa.select(_URL.inspected_at, _URL.coverage, _URL.canonical)
    query = query.join(pages, (pages.c.id == _URL.page_id) & (pages.c.path == _URL.url))
    return tx.first(query.where(pages.c.id == page_id, _URL.inspected_at.is_not(None)))


def _has_no_page(tx: Transaction) -> list[Any]:
    # The sum keeps the planner off the site's own index, which holds every page's URLs too.
    return [_URL.page_id.is_(None), _URL.site_id + 0 == tx.site.id]
