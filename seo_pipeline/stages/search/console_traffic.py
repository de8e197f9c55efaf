"""Reads page totals and queries from the Search Console API."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta

import numpy as np
import orjson

from seo_pipeline.config.search import SearchConsole
from seo_pipeline.domain.search import DAY, WINDOW, Origin, Query
from seo_pipeline.ledger.signals import state, traffic
from seo_pipeline.search.console_client import ROW_CAP, ConsoleClient, QuotaSpent, pacific_day
from seo_pipeline.search.spill import Spill, spilling
from seo_pipeline.stages.search.day_digests import DayDigests
from seo_pipeline.stages.search.outcome import Outcome
from seo_pipeline.stages.search.recorder import Recorder

_PLACE, _DIGESTS = "console_place", "console_days"
_URL_GROUPS = 32
_KEPT_BY_GOOGLE = 490 * DAY
_SETTLES_AFTER = timedelta(4)
"""A day is read again until there are figures for one this much later."""
_CHECKED_EVERY = 7 * DAY
"""Google may correct a settled day, so those that rules compare are still read this often."""


def read_traffic(
    client: ConsoleClient, settings: SearchConsole, recorder: Recorder, outcome: Outcome
) -> None:
    """Go back from today, as only a later day with figures shows that an empty one is over."""
    with recorder.worker.read() as tx:
        now, stored, place = tx.now, traffic.days(tx), state.load(tx, _PLACE)
        # A settled day is written whenever it is read, which records when it was last checked.
        unsettled = (d for d in stored.values() if d.origin == Origin.CONSOLE and not d.is_final)
        digests = DayDigests(tx, _DIGESTS, (d.day for d in unsettled))
    today = pacific_day(now)
    wanted = _wanted(now, stored, settings, recorder.worker.site.config.search.retention)
    if place.get("on") == str(today):  # or a small quota would go on the same days each time
        wanted = [day for day in wanted if str(day) in place["left"]]
    synced = (own.day for own in stored.values() if own.urls and own.origin == Origin.CONSOLE)
    newest, is_announced, capped = max(synced, default=date.min), False, 0
    place = {}
    try:
        while wanted:
            rows, is_capped, has_shifted = client.page_totals(day := wanted[-1])
            if rows or is_capped or day < newest:
                newest = max(newest, day)
                if not is_announced:
                    recorder.expect(wanted, Origin.CONSOLE)
                    is_announced = True
                is_final = newest - day >= _SETTLES_AFTER and not has_shifted
                is_whole = not (is_capped or has_shifted)
                if digests.update(day, orjson.dumps([sorted(rows), is_whole, is_final])):
                    flags = {"is_whole": is_whole, "is_final": is_final}
                    recorder.day(day, rows, Origin.CONSOLE, **flags, digests=digests)
                    outcome.add(days=1, rows=len(rows))
                else:
                    outcome.add(unchanged_days=1, rows=len(rows))
                capped += is_capped
            wanted.pop()
        exported = [own.day for own in stored.values() if own.urls and own.origin == Origin.SOURCE]
        ending = max([newest, *exported])
        if ending > date.min and not recorder.has_stored_queries:
            _read_queries(client, ending, recorder, outcome)
    except QuotaSpent:
        place = {"on": str(today), "left": list(map(str, wanted))}
        raise
    finally:
        with recorder.write() as tx:
            state.save(tx, _PLACE, place)
        if capped:
            outcome.notes.append(
                f"the cap of {ROW_CAP:,} rows cut {capped} of the days, so the pages that they "
                "leave out are unknown; the bulk export, `search.source`, has no cap"
            )


def _wanted(
    now: float, stored: Mapping[date, traffic.Day], settings: SearchConsole, retention: float
) -> list[date]:
    """Return the days to ask for, oldest first. A long pause between syncs leaves no gap."""
    today = pacific_day(now)
    ages = [(today - own.day).days for own in stored.values() if own.origin == Origin.CONSOLE]
    limit = int(min(retention, _KEPT_BY_GOOGLE) // DAY) - 1
    oldest = min(max([int(settings.history // DAY), *ages]), limit)
    days = (today - timedelta(age) for age in range(oldest, -1, -1))
    return [day for day in days if day not in stored or _may_improve(stored[day], now)]


def _may_improve(day: traffic.Day, now: float) -> bool:
    if day.origin == Origin.SOURCE:
        return not (day.is_whole and day.urls)
    is_compared = pacific_day(now) - day.day < timedelta(2 * WINDOW) + _SETTLES_AFTER
    return not day.is_final or (is_compared and now - day.at >= _CHECKED_EVERY)


def _read_queries(
    client: ConsoleClient, ending: date, recorder: Recorder, outcome: Outcome
) -> None:
    count, is_cut = 0, False
    with spilling() as spill:
        for rows, is_at_limit in client.queries(ending, WINDOW):
            is_cut = is_at_limit  # unless more rows follow
            if not rows:
                continue
            urls, texts, amounts = zip(*rows, strict=True)
            ids = np.array(recorder.ids(urls), np.int64)
            spill.add(ids % _URL_GROUPS, ids, np.array(texts, object), np.array(amounts))
            count += len(rows)
        recorder.queries(_by_url(spill), is_whole=not is_cut)
    outcome.add(queries=count)
    if is_cut:
        outcome.notes.append(
            "queries were cut at a limit on rows, so those of the pages that they leave out are "
            "unknown; the bulk export, `search.source`, has no limit"
        )


def _by_url(spill: Spill) -> Iterator[tuple[int, list[Query]]]:
    for group in spill.groups:
        found: dict[int, list[Query]] = defaultdict(list)
        for url_id, text, amounts in zip(*(own.tolist() for own in spill.read(group)), strict=True):
            found[url_id].append(Query(text, *amounts))
        yield from found.items()
