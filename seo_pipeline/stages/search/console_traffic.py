"""Reads page totals and queries from the Search Console API."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta

import numpy as np

from seo_pipeline.config.search import SearchConsole
from seo_pipeline.domain.search import DAY, WINDOW, Origin, Query
from seo_pipeline.ledger.signals import state, traffic
from seo_pipeline.search.console_client import ROW_CAP, ConsoleClient, QuotaSpent, pacific_day
from seo_pipeline.search.spill import Spill, spilling
from seo_pipeline.stages.search.outcome import Outcome
from seo_pipeline.stages.search.recorder import Recorder

_PLACE = "console_place"
_URL_GROUPS = 32
_KEPT_BY_GOOGLE = 490 * DAY
_SETTLES_AFTER = timedelta(4)
"""A day is read again until there are figures for one this much later."""


def read_traffic(
    client: ConsoleClient, settings: SearchConsole, recorder: Recorder, outcome: Outcome
) -> None:
    """Go back from today, as only a later day with figures shows that an empty one is over."""
    with recorder.worker.read() as tx:
        today, stored, place = pacific_day(tx.now), traffic.days(tx), state.load(tx, _PLACE)
    wanted = _wanted(today, stored, settings, recorder.worker.site.config.search.retention)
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
                recorder.day(day, rows, Origin.CONSOLE, is_whole=is_whole, is_final=is_final)
                outcome.add(days=1, rows=len(rows))
                capped += is_capped
            wanted.pop()
        exported = [own.day for own in stored.values() if own.urls and own.origin == Origin.SOURCE]
        ending = max([newest, *exported])
        # The bulk export's queries have no cap, but it holds nothing from before it was set up.
        export_spans = (ending - min(exported, default=ending)).days + 1 >= WINDOW
        if ending > date.min and not (recorder.has_stored_queries and export_spans):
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
    today: date, stored: Mapping[date, traffic.Day], settings: SearchConsole, retention: float
) -> list[date]:
    """Return the days to ask for, oldest first. A long pause between syncs leaves no gap."""
    ages = [(today - own.day).days for own in stored.values() if own.origin == Origin.CONSOLE]
    limit = int(min(retention, _KEPT_BY_GOOGLE) // DAY) - 1
    oldest = min(max([int(settings.history // DAY), *ages]), limit)
    days = (today - timedelta(age) for age in range(oldest, -1, -1))
    return [day for day in days if day not in stored or _may_improve(stored[day])]


def _may_improve(day: traffic.Day) -> bool:
    if day.origin == Origin.SOURCE:
        return not (day.is_whole and day.urls)
    return not day.is_final


def _read_queries(
    client: ConsoleClient, ending: date, recorder: Recorder, outcome: Outcome
) -> None:
    count = 0
    with spilling() as spill:
        for rows in filter(None, client.queries(ending, WINDOW)):
            urls, texts, amounts = zip(*rows, strict=True)
            ids = np.array(recorder.ids(urls), np.int64)
            spill.add(ids % _URL_GROUPS, ids, np.array(texts, object), np.array(amounts))
            count += len(rows)
        recorder.queries_by_id(_by_url(spill))
    outcome.add(queries=count)


def _by_url(spill: Spill) -> Iterator[tuple[int, list[Query]]]:
    for group in spill.groups:
        found: dict[int, list[Query]] = defaultdict(list)
        for url_id, text, amounts in zip(*(own.tolist() for own in spill.read(group)), strict=True):
            found[url_id].append(Query(text, *amounts))
        yield from found.items()
