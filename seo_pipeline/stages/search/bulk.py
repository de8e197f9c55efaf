"""Reads `search.source` to its end, and then stores each day that differs from the ledger's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seo_pipeline.domain.search import DAY, STALE_AFTER, WINDOW, Origin, Query, day_of
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger.signals import traffic
from seo_pipeline.search.bulk_rows import NAMES, BulkRows
from seo_pipeline.search.spill import Spill, spilling
from seo_pipeline.sources.streams import open_stream
from seo_pipeline.stages.search.day_digests import DayDigests
from seo_pipeline.stages.search.outcome import Outcome
from seo_pipeline.stages.search.recorder import Recorder

_DIGESTS = "source_days"
_URL_GROUPS = 128
"""Queries are added up for one such share of the URLs at a time."""


def read(recorder: Recorder, outcome: Outcome) -> None:
    site = recorder.worker.site
    assert site.config.search.source
    with recorder.worker.read() as tx:
        today = day_of(tx.now)
    with spilling() as by_day, spilling() as by_url:
        opened = open_stream(site.config.search.source, site.directory, NAMES, site.config.language)
        with opened as stream:
            rows, count = BulkRows(stream, today), 0
            for days, urls, amounts, queries in rows:
                ids = np.array(recorder.ids(urls), np.int64)
                by_day.add(days, ids, amounts)
                if queries:
                    texts = np.array(queries, object)
                    named = texts.astype(bool)  # Google hides rare queries
                    columns = (column[named] for column in (days, ids, texts, amounts))
                    by_url.add(ids[named] % _URL_GROUPS, *columns)
                count += len(ids)
        outcome.add(rows=count)
        _store_days(recorder, outcome, by_day, set(rows.spoiled))
        if rows.has_queries and by_day.groups and _has_best_queries(recorder, by_day.groups):
            recorder.queries(_queries(by_url, by_day.groups[-1] - WINDOW), is_whole=True)
    if rows.other_rows:
        outcome.notes.append(f"rows left out, as they are not of web search: {rows.other_rows:,}")
    if rows.spoiled:
        days_left = listed([str(day) for day in sorted(rows.spoiled)])
        first = next(iter(rows.spoiled.values()))
        cause = f"{first}. Bad rows: {rows.bad_rows:,}; their days were not stored: {days_left}"
        raise stream.error(cause)
    if not count:
        outcome.notes.append("it has no rows of web search, so nothing was stored")


def _store_days(recorder: Recorder, outcome: Outcome, spill: Spill, spoiled: set[date]) -> None:
    """A spoiled day keeps what it had. If that is nothing, it counts as unknown."""
    with recorder.worker.read() as tx:
        stored = traffic.days(tx)
        own = (d.day for d in stored.values() if d.origin == Origin.SOURCE and d.is_whole)
        digests = DayDigests(tx, _DIGESTS, own)
    given = set(map(date.fromordinal, spill.groups))
    last = max([*(given - spoiled), *(d for d in stored if stored[d].urls)], default=date.min)
    kept = recorder.worker.site.config.search.retention / DAY
    days = sorted(day for day in given | spoiled if (last - day).days < kept)
    recorder.expect(days, Origin.SOURCE)
    for day in (day for day in days if day not in spoiled):
        ids, amounts = _summed(*spill.read(day.toordinal()))
        if not digests.update(day, ids.tobytes() + amounts.tobytes()):
            outcome.add(unchanged_days=1)
            continue
        rows = list(zip(ids.tolist(), *amounts.T.tolist(), strict=True))
        recorder.day_by_id(day, rows, Origin.SOURCE, is_whole=True, is_final=True, digests=digests)
        outcome.add(days=1)


def _summed(ids: NDArray[Any], amounts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each id once, with its clicks, impressions and mean position."""
    order = np.argsort(ids, kind="stable")
    starts = np.flatnonzero(np.diff(ids[order], prepend=-1))
    if len(starts) < len(ids):  # floats must be added in one order, however the rows came
        order = np.lexsort((amounts[:, 2], ids))
    totals = np.add.reduceat(amounts[order], starts)
    np.divide(totals[:, 2], totals[:, 1], out=totals[:, 2], where=totals[:, 1] > 0)
    return ids[order[starts]], totals


def _has_best_queries(recorder: Recorder, days: Sequence[int]) -> bool:
    """The export's have no cap, but it may be an old one, or set up too lately to fill a window."""
    with recorder.worker.read() as tx:
        if recorder.worker.site.config.search.console:
            latest, spans = day_of(tx.now), days[-1] - days[0] + 1 >= WINDOW
        else:
            given = (own.day for own in traffic.days(tx).values() if own.origin != Origin.IMPORT)
            latest, spans = max(given, default=date.min), True
    return spans and latest.toordinal() - days[-1] <= STALE_AFTER


def _queries(spill: Spill, after: int) -> Iterator[tuple[int, list[Query]]]:
    """Yield each URL's queries, added up over the days after this one."""
    for group in spill.groups:
        days, *columns = spill.read(group)
        ids, texts, amounts = (column[days > after] for column in columns)
        numbers: dict[tuple[int, str], int] = {}
        pairs = zip(ids.tolist(), texts.tolist(), strict=True)
        keys = np.array([numbers.setdefault(pair, len(numbers)) for pair in pairs], np.int64)
        if not numbers:
            continue
        found: dict[int, list[Query]] = defaultdict(list)
        for (url_id, text), totals in zip(numbers, _summed(keys, amounts)[1].tolist(), strict=True):
            found[url_id].append(Query(text, *totals))
        yield from found.items()
