"""Tells Search Console of the sitemap, and asks it which pages are indexed."""

from datetime import date, timedelta

from seo_pipeline.config.search import SearchConsole
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.files import INDEX
from seo_pipeline.domain.search import plain_query
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.outputs import objects
from seo_pipeline.ledger.signals import sample, state
from seo_pipeline.ledger.signals.urls import Inspection
from seo_pipeline.search.console_client import (
    ConsoleClient,
    IndexStatus,
    QuotaSpent,
    pacific_day,
    start_of,
)
from seo_pipeline.stages.search.outcome import Outcome
from seo_pipeline.stages.search.recorder import Recorder

_SITEMAP, _INSPECTIONS = "console_sitemap", "console_inspections"
_MOST_FAILURES = 3
"""A URL that cannot be inspected must not hold up the rest, and an outage must not try them all."""


def submit_sitemap(
    client: ConsoleClient, settings: SearchConsole, recorder: Recorder, outcome: Outcome
) -> None:
    """Google reads a known sitemap again by itself, so only a changed index is submitted."""
    with recorder.worker.read() as tx:
        indexes, last = objects.site_files_of(tx, INDEX), state.load(tx, _SITEMAP)
        if controls.mode(tx) in (Mode.PAUSED, Mode.DEPLOYS_PAUSED):
            return  # it invites a crawl, so it waits as IndexNow does
    for index in indexes:
        url = Address(recorder.worker.site.config.base_url).absolute(index.path)
        if (now := {"property": settings.property, "url": url, "digest": index.digest}) == last:
            continue
        try:
            client.submit_sitemap(url)
        except (InputError, CallFailed) as error:
            way_out = "`submit_sitemap: false` leaves it to you"
            outcome.notes.append(f"the sitemap was not submitted: {error}. {way_out}")
        else:
            with recorder.write() as tx:
                state.save(tx, _SITEMAP, now)
            outcome.notes.append(f"submitted {url}")


def inspect_sample(
    client: ConsoleClient, settings: SearchConsole, recorder: Recorder, outcome: Outcome
) -> None:
    address = Address(recorder.worker.site.config.base_url)
    with recorder.worker.read() as tx:
        now, today = tx.now, pacific_day(tx.now)
        left = settings.inspect_per_day - state.load(tx, _INSPECTIONS).get(str(today), 0)
        paths = sample.to_inspect(tx, left, start_of(today)) if left > 0 else []
    failures = []
    for url in map(address.absolute, paths):
        _count(recorder, today, 1)  # first, so that a kill cannot lead past the limit
        try:
            recorder.inspection(url, _as_stored(client.inspect(url)))
            outcome.add(inspections=1)
        except CallFailed as error:
            failures.append(f"{url} was not inspected: {error}")
            if len(failures) == _MOST_FAILURES:
                break
        except QuotaSpent as spent:
            _count(recorder, today, -1)
            raise QuotaSpent(spent.wait or start_of(today + timedelta(1)) - now) from None
    if failures:
        raise CallFailed(failures[0])


def _count(recorder: Recorder, day: date, amount: int) -> None:
    with recorder.write() as tx:
        used = state.load(tx, _INSPECTIONS).get(str(day), 0)
        state.save(tx, _INSPECTIONS, {str(day): used + amount})


def _as_stored(status: IndexStatus) -> Inspection:
    canonical = status.canonical if status.canonical.isprintable() else ""
    coverage = plain_query(status.coverage)
    return Inspection(status.indexed, coverage or None, canonical or None, status.read_at)
