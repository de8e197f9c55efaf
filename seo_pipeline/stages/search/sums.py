"""Turns stored days into each page's figures, and drops the days that are too old."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from itertools import pairwise

from seo_pipeline.domain.search import DAY
from seo_pipeline.ledger.signals import figures, traffic, urls
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.stages.search.recorder import Recorder

_TOO_MANY_FOR_CHANCE = 10
"""Days that should have had this many impressions have none by chance once in 22,000 times."""
_FEWEST_DAILY = 7
"""Fewer stored days than this are samples, and no daily series that could have lost any."""


def sum_up(recorder: Recorder) -> None:
    """The long reads hold no lock. Only the holder of the search lease changes what they read."""
    worker = recorder.worker
    with worker.read() as tx:
        windows, days = Windows.load(tx), traffic.days(tx).values()
        if not windows.is_behind:
            return
        windows.last_day = max((own.day.toordinal() for own in days if own.urls), default=None)
        sums, counts = [], list[int]()
        lost = set(_lost_days(days, since=windows.span(is_latest=False).start))
        windows.lost_days = len(lost)
        for is_latest in (True, False):
            span = windows.span(is_latest=is_latest)
            within = {own.day.toordinal(): own for own in days if own.day.toordinal() in span}
            partial = [day for day, own in within.items() if not own.is_whole]
            sums.append(list(traffic.sums(tx, span, partial)))
            counts += len(within), len(partial) + len(lost.intersection(span))
    windows.days, windows.partial_days, windows.days_before, windows.partial_days_before = counts
    with recorder.write() as tx:
        moves = urls.rematched(tx, only_loose=False)
        urls.save_matches(tx, {url_id: now for url_id, (_, now) in moves.items()})
        figures.save_sums(tx, *sums)
        figures.rebuild(tx, windows)
        windows.version = Windows.load(tx).version + 1  # a plan may have raised it meanwhile
        windows.is_behind, windows.summed_at = False, tx.now
        windows.save(tx)


def _lost_days(days: Collection[traffic.Day], since: int) -> Iterator[int]:
    """Yield the days that are absent between stored ones, unless they may just have been empty.

    An export has no row for a day without impressions, and a tiny site has many of those.
    """
    stored = {own.day.toordinal(): own.impressions for own in days}
    first = max((day for day in stored if day <= since), default=since)
    last = max((day for day in stored if stored[day]), default=0)
    recent = [day for day in stored if first <= day <= last]
    if len(recent) < _FEWEST_DAILY:
        return
    total = sum(stored[day] for day in recent)
    for before, after in pairwise(recent):
        absent = after - before - 1
        usual = total / (recent[-1] - recent[0] + 1 - absent)
        if absent * usual >= _TOO_MANY_FOR_CHANCE:
            yield from range(max(before + 1, since), after)


def apply_retention(recorder: Recorder) -> None:
    """Age counts from the last day with data, so history outlasts a sync that has stopped."""
    keep = recorder.worker.site.config.search.retention
    with recorder.worker.read() as tx:
        ending, days = Windows.load(tx).ending, traffic.days(tx)
    for day in (day for day in days if ending and ending - day >= timedelta(keep / DAY)):
        with recorder.write() as tx:
            traffic.drop_day(tx, day)
    with recorder.write() as tx:
        traffic.drop_unused_urls(tx, max(tx.now - keep, urls.strays_since(tx)))
