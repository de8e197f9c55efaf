"""Stores an export from Search Console's UI on the days that it covers."""

from collections.abc import Collection
from datetime import date, timedelta
from typing import Literal, NamedTuple

import orjson

from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.search import Origin, TrafficRow
from seo_pipeline.ledger.signals import imports, state, traffic, urls
from seo_pipeline.stages.search.sync import recording
from seo_pipeline.stages.worker import Worker

_STATE = "last_import"


class Period(NamedTuple):
    first: date
    last: date
    given_by: Literal["export", "ending", "assumed"]

    @property
    def days(self) -> set[date]:
        return {self.first + timedelta(n) for n in range((self.last - self.first).days + 1)}


class Imported(NamedTuple):
    period: Period
    moved_from: Period | None
    days_stored: int
    """A day that a sync has read keeps its own figures, and retention drops old ones."""
    pages: dict[str, int | None]
    """This has the id of the page that each of the site's own URLs leads to."""


def store(worker: Worker, rows: Collection[TrafficRow], period: Period) -> Imported:
    """The figures of the last import are not counted again on other days: they stay, or move."""
    version = digest(orjson.dumps(sorted((url, *map(float, own)) for url, *own in rows)))
    with recording(worker) as recorder:
        forms = {url: recorder.stored_form(url) for url, *_ in rows}
        moved_from = None
        with recorder.write() as tx:
            if (last := state.load(tx, _STATE)).get("version") == version:
                *days, given_by = last["period"]
                was = Period(date.fromisoformat(days[0]), date.fromisoformat(days[1]), given_by)
                if period.given_by == "assumed":
                    period = was
                elif was.days - period.days and (given_by == "assumed" or was.days & period.days):
                    imports.withdraw(tx, was.days - period.days, set(forms.values()))
                    moved_from = was
            state.save(tx, _STATE, {"version": version, "period": list(period)})
        recorder.period(period.first, period.last, rows)
    with worker.read() as tx:
        imported = {day for day, own in traffic.days(tx).items() if own.origin == Origin.IMPORT}
        paths = {url: form for url, form in forms.items() if form.startswith("/")}
        owners = urls.pages_at(tx, set(paths.values()))
    pages = {url: owners.get(path) for url, path in paths.items()}
    return Imported(period, moved_from, len(imported & period.days), pages)
