"""Each page's figures, summed over its URLs so that rules and reports need read no day."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import SITE
from seo_pipeline.domain.search import DAY, MOST_QUERIES, Figures, Query
from seo_pipeline.ledger.db.expressions import events_of
from seo_pipeline.ledger.db.schema import events, pages, search_pages, search_sums, search_urls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history.trail import TRAIL
from seo_pipeline.ledger.signals import urls
from seo_pipeline.ledger.signals.state import Windows

_STORED = Figures._fields[:-1]
_SUMS = ["url_id", "clicks", "impressions", "positions", "partial_days"]


def of_pages(tx: Transaction, page_ids: Collection[int]) -> dict[int, Figures]:
    """Return each page's figures, or nothing for a site that has never had any."""
    windows = Windows.load(tx)
    if not (windows.version and page_ids):
        return {}
    query = sa.select(search_pages.c.page_id, *(search_pages.c[name] for name in _STORED))
    found = dict.fromkeys(page_ids, windows.of_unseen)
    for page_id, *own, queries in tx.stream(
        query.where(tx.among(search_pages.c.page_id, page_ids))
    ):
        named = [Query(*query) for query in orjson.loads(queries)] if queries else None
        found[page_id] = Figures(*own)._replace(queries=named or windows.of_unseen.queries)
    for page_id, since in _live_since(tx, page_ids).items():
        found[page_id] = found[page_id]._replace(days_live=max(0, int((tx.now - since) // DAY)))
    return found


def _live_since(tx: Transaction, page_ids: Collection[int]) -> dict[int, float]:
    """Return when each page was first published, or came back after it was taken down."""
    kinds = events.c.kind.in_(TRAIL)
    query = sa.select(events.c.page_id, events.c.kind, events.c.at)
    query = query.where(events_of(tx, page_ids), kinds)
    since: dict[int, float] = {}
    for page_id, kind, at in tx.stream(query.order_by(events.c.page_id, events.c.id)):
        if kind == EventKind.PUBLISHED:
            since.setdefault(page_id, at)
        else:
            since.pop(page_id, None)
    return since


def save_sums(tx: Transaction, latest: Iterable[Any], before: Iterable[Any]) -> None:
    """Store what `traffic.sums` gave for the two windows."""
    tx.execute(search_sums.delete().where(tx.in_site(search_sums)))
    for is_latest, sums in ((True, latest), (False, before)):
        rows = [(*own, is_latest, tx.site.id) for own in sums]
        tx.insert(search_sums, [*_SUMS, "is_latest", "site_id"], rows)


def rebuild(tx: Transaction, windows: Windows, page_ids: Collection[int] | None = None) -> None:
    """Work out these pages' figures, or all, from those of their URLs."""
    which = [] if page_ids is None else [tx.among(search_pages.c.page_id, page_ids)]
    tx.execute(search_pages.delete().where(tx.in_site(search_pages), *which))
    rows = [
        (page_id, tx.site.id, *_summed(list(own), windows))
        for page_id, own in groupby(_url_rows(tx, page_ids), attrgetter("page_id"))
    ]
    tx.insert(search_pages, ["page_id", "site_id", *_STORED], rows)


def follow_plan(tx: Transaction, *, moves_urls: bool) -> None:
    """Give each URL's figures to the page that it now leads to, and have rules judged on that."""
    windows = Windows.load(tx)
    if windows.version and (moves := urls.rematched(tx, only_loose=not moves_urls)):
        urls.save_matches(tx, {url_id: now for url_id, (_, now) in moves.items()})
        rebuild(tx, windows, {page_id for pair in moves.values() for page_id in pair if page_id})
        windows.version += 1
        windows.save(tx)


def _url_rows(tx: Transaction, page_ids: Collection[int] | None) -> Iterator[Any]:
    """Yield each URL with its sums in each window, a page at a time."""
    url = search_urls.c
    is_current = (url.url == pages.c.path).label("is_current")
    query = (
        sa.select(url.id, url.page_id, url.read_at, url.indexed, url.queries)
        .add_columns(is_current, search_sums.c.is_latest, *(search_sums.c[n] for n in _SUMS[1:]))
        .join(pages, pages.c.id == url.page_id)
        .outerjoin(search_sums, search_sums.c.url_id == url.id)
        .where(tx.in_site(search_urls), url.page_id != SITE)
    )
    if page_ids is not None:
        query = query.where(tx.among(url.page_id, page_ids))
    return tx.stream(query.order_by(url.page_id))


def _summed(rows: Sequence[Any], windows: Windows) -> tuple[Any, ...]:
    latest = _window([r for r in rows if r.is_latest], windows.days, windows.partial_days)
    earlier = [row for row in rows if row.is_latest is False]
    before = _window(earlier, windows.days_before, windows.partial_days_before)
    crawled = max((row.read_at for row in rows if row.read_at), default=None)
    indexed = next((row.indexed for row in rows if row.is_current), None)
    queries = {row.id: row.queries for row in rows if row.queries}
    return *latest, *before, indexed, crawled, _merged(list(queries.values()))


def _window(rows: Sequence[Any], days: int, partial_days: int) -> tuple[Any, Any, Any]:
    """A total is known only if the page is named on each day that leaves others out."""
    if not days or max((row.partial_days for row in rows), default=0) < partial_days:
        return None, None, None
    seen = sum(row.impressions for row in rows)
    position = round(sum(row.positions for row in rows) / seen, 2) if seen else None
    return round(sum(row.clicks for row in rows)), round(seen), position


def _merged(stored: Sequence[bytes]) -> bytes | None:
    if len(stored) < 2:
        return stored[0] if stored else None
    return urls.packed(top_queries(Query(*q) for s in stored for q in orjson.loads(s)))


def top_queries(queries: Iterable[Query]) -> list[Query]:
    """Add up those with the same text, and keep the ones with most clicks and impressions."""
    alike: dict[str, list[Query]] = defaultdict(list)
    for query in queries:
        alike[query.text].append(query)
    totals = []
    for text, own in alike.items():
        seen = sum(query.impressions for query in own)
        position = sum(query.position * query.impressions for query in own) / (seen or 1)
        totals.append(Query(text, sum(query.clicks for query in own), seen, round(position, 2)))
    totals.sort(key=lambda query: (-query.clicks, -query.impressions, query.text))
    return totals[:MOST_QUERIES]
