"""A site's or a page's traffic by day, and what happened to the page meanwhile."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.search import WINDOW, Figures, Origin
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import figures, report_urls, traffic
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.reports import HistoryEntry


class Point(NamedTuple):
    day: date
    clicks: float | None = None
    impressions: float | None = None
    position: float | None = None
    is_share: bool = False
    """It is an even share of an import's total."""
    is_least: bool = False
    """Its day leaves pages out, so the site's true figures may be higher."""


class Mark(NamedTuple):
    day: date
    kind: Literal["revision", "move", "rule"]
    text: str


class Inspected(NamedTuple):
    at: str
    coverage: str | None
    canonical: str | None


@dataclass
class PageTrend:
    figures: Figures
    inspected: Inspected | None
    points: list[Point]
    marks: list[Mark]


def of_site(tx: Transaction) -> list[Point]:
    known = {}
    for stored in traffic.days(tx).values():
        if stored.urls or stored.is_whole:
            amounts = stored.clicks, stored.impressions, stored.position or None
            is_share = stored.origin == Origin.IMPORT
            known[stored.day] = Point(
                stored.day, *amounts, is_share, not (stored.is_whole or is_share)
            )
    return _every_day(
        known, max((day for day, point in known.items() if point.impressions), default=None)
    )


def of_page(tx: Transaction, page_id: int, history: Sequence[HistoryEntry]) -> PageTrend | None:
    """Return None for a site that has no figures."""
    if not (own := figures.of_pages(tx, [page_id]).get(page_id)):
        return None
    imported = {day for day, stored in traffic.days(tx).items() if stored.origin == Origin.IMPORT}
    known = {day.day: Point(*day, day.day in imported) for day in traffic.of_page(tx, page_id)}
    found = report_urls.inspection(tx, page_id)
    inspected = Inspected(timestamp(found[0]), *found[1:]) if found else None
    if not known:
        return PageTrend(own, inspected, [], [])
    first, last = min(known), max(known)
    # Figures come days late, and what has happened since belongs on the chart too.
    marks = [mark for mark in _marks(history) if first <= mark.day <= last + timedelta(WINDOW)]
    points = _every_day(known, max([last, *(mark.day for mark in marks)]))
    return PageTrend(own, inspected, points, marks)


def _every_day(known: Mapping[date, Point], last: date | None) -> list[Point]:
    if last is None:
        return []
    days = map(date.fromordinal, range(min(known).toordinal(), last.toordinal() + 1))
    return [known.get(day) or Point(day) for day in days]


def _marks(history: Sequence[HistoryEntry]) -> Iterator[Mark]:
    live = None
    for entry in history:
        day, detail = date.fromisoformat(entry["at"][:10]), entry["detail"]
        if entry["event"] == EventKind.RULE_FIRED:
            yield Mark(day, "rule", f"The rule {detail['rule']} fired")
        elif entry["event"] == EventKind.UNPUBLISHED:
            live = None
            yield Mark(day, "revision", "Taken down")
        elif entry["event"] == EventKind.PUBLISHED:
            if entry["revision"] != live:
                live = entry["revision"]
                yield Mark(day, "revision", f"Published revision {live}")
            if "from" in detail:
                yield Mark(day, "move", f"Moved from {detail['from']} to {detail['to']}")
