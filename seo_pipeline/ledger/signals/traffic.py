"""Clicks, impressions and positions by URL and day."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.search import Origin
from seo_pipeline.ledger.db.schema import search_days, search_sums, search_traffic, search_urls
from seo_pipeline.ledger.db.transaction import Transaction

Rows = Sequence[tuple[int, float, float, float]]
"""Each is a URL's id, which no other row has, and its clicks, impressions and position."""

_T = search_traffic.c
_COLUMNS = ["url_id", "clicks", "impressions", "position", "site_id", "day"]
_TOTALS = [
    sa.func.coalesce(sa.func.sum(amount), 0.0)
    for amount in (_T.clicks, _T.impressions, _T.position * _T.impressions)
]


class Day(NamedTuple):
    """What is stored of one day, with its totals."""

    day: date
    origin: Origin
    is_whole: bool
    """A page that it leaves out had no impression. This is false at the row cap and of imports."""
    is_final: bool
    """Its source is not expected to change it."""
    urls: int
    clicks: float
    impressions: float
    position: float
    at: float


class PageDay(NamedTuple):
    day: date
    clicks: float | None
    impressions: float | None
    position: float | None


def days(tx: Transaction) -> dict[date, Day]:
    """Return the site's days, oldest first."""
    query = sa.select(*(search_days.c[name] for name in Day._fields)).where(tx.in_site(search_days))
    rows = tx.rows(query.order_by(search_days.c.day))
    found = (Day(date.fromordinal(day), Origin(origin), *rest) for day, origin, *rest in rows)
    return {own.day: own for own in found}


def replace_day(
    tx: Transaction, day: date, rows: Rows, origin: Origin, *, is_whole: bool, is_final: bool
) -> None:
    tx.execute(search_traffic.delete().where(tx.in_site(search_traffic), _T.day == day.toordinal()))
    own = tx.site.id, day.toordinal()
    tx.insert_numbers(search_traffic, _COLUMNS, [row + own for row in sorted(rows)])
    _save_day(tx, day, origin, is_whole=is_whole, is_final=is_final)


def add_to_day(tx: Transaction, day: date, rows: Rows) -> None:
    """An import replaces the URLs that it names, and says nothing of the others."""
    own = tx.site.id, day.toordinal()
    tx.upsert(search_traffic, _COLUMNS, [row + own for row in rows])
    _save_day(tx, day, Origin.IMPORT, is_whole=False, is_final=False)


def _save_day(
    tx: Transaction, day: date, origin: Origin, *, is_whole: bool, is_final: bool
) -> None:
    of_day = tx.in_site(search_traffic), _T.day == day.toordinal()
    urls, clicks, seen, positions = tx.first(sa.select(sa.func.count(), *_TOTALS).where(*of_day))
    totals = urls, clicks, seen, positions / seen if seen else 0.0
    row = tx.site.id, day.toordinal(), origin, is_whole, is_final, *totals, tx.now
    tx.upsert(search_days, ["site_id", *Day._fields], [row])


def sums(tx: Transaction, span: range, partial: Collection[int]) -> Iterable[tuple[float, ...]]:
    """Yield each URL's id, its totals over these days, and on how many `partial` it has a row."""
    on_partial = sa.func.count().filter(_T.day.in_(partial)) if partial else sa.literal(0)
    within = tx.in_site(search_traffic), _T.day >= span.start, _T.day < span.stop
    return tx.stream(sa.select(_T.url_id, *_TOTALS, on_partial).where(*within).group_by(_T.url_id))


def of_page(tx: Transaction, page_id: int) -> list[PageDay]:
    """Return a page's every day up to the last with data, over all the URLs that it has had."""
    known = days(tx)
    url_ids = tx.scalars(sa.select(search_urls.c.id).where(search_urls.c.page_id == page_id))
    named = _T.day.in_([day.toordinal() for day in known]), _T.url_id.in_(url_ids)
    query = sa.select(_T.day, *_TOTALS).where(tx.in_site(search_traffic), *named).group_by(_T.day)
    found = {date.fromordinal(day): totals for day, *totals in tx.rows(query)}
    last = max((own.day for own in known.values() if own.urls), default=date.min)
    history = []
    for own in (own for own in known.values() if own.day <= last):
        clicks, seen, positions = found.get(own.day) or [0.0 if own.is_whole else None] * 3
        history.append(
            PageDay(own.day, clicks, seen, positions / seen if positions and seen else None)
        )
    return history


def count_unmatched(tx: Transaction) -> int:
    """Count the URLs that have traffic in the latest window, and lead to no page."""
    seen = sa.exists().where(search_sums.c.url_id == search_urls.c.id, search_sums.c.is_latest)
    loose = tx.in_site(search_urls), search_urls.c.page_id.is_(None), seen
    return int(tx.scalar(sa.select(sa.func.count()).where(*loose)))


def drop_day(tx: Transaction, day: date) -> None:
    for table in (search_traffic, search_days):
        tx.execute(table.delete().where(tx.in_site(table), table.c.day == day.toordinal()))


def drop_unused_urls(tx: Transaction, before: float) -> None:
    """Forget the URLs that have no traffic left, and no crawl or inspection since this time."""
    url = search_urls.c
    old = (sa.func.coalesce(at, 0) < before for at in (url.crawled_at, url.inspected_at))
    loose = tx.in_site(search_urls), url.page_id.is_(None), *old
    stored = sa.select(search_days.c.day).where(tx.in_site(search_days))
    used = sa.exists().where(tx.in_site(search_traffic), _T.day.in_(stored), _T.url_id == url.id)
    tx.execute(search_urls.delete().where(*loose, ~used))
