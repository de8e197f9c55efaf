"""What search has done with a site: its totals, its funnel and its lists."""

from collections.abc import Sequence
from datetime import date
from typing import Any, TypedDict

from seo_pipeline.ledger.db.expressions import Types
from seo_pipeline.ledger.signals import report, report_urls, traffic
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.locales.locale_choice import types_of
from seo_pipeline.operations.signals.freshness import LastSync, last_sync
from seo_pipeline.operations.signals.funnel import Funnels, funnels
from seo_pipeline.operations.signals.lists import Lists, lists
from seo_pipeline.operations.workspace import Transaction, Workspace


class Period(TypedDict):
    first: str
    last: str
    days: int
    """This many of its days are on record."""
    partial_days: int
    """These leave pages out, or were lost, so the totals are the least that they can be."""
    sources: list[str]
    clicks: int | None
    impressions: int | None
    position: float | None


class SearchReport(Funnels, Lists):
    has_figures: bool
    is_stale: bool
    last_sync: LastSync | None
    period: Period | None
    period_before: Period | None


def of_sites(
    workspace: Workspace, page_type: str, locale: str | None, limit: int
) -> dict[str, SearchReport]:
    workspace.require_type(page_type)
    code = workspace.find_locale(locale)
    return workspace.read_each(lambda tx: search_report(tx, page_type, code, limit))


def search_report(
    tx: Transaction,
    page_type: str,
    locale: str | None,
    limit: int,
    most_partitions: int | None = None,
) -> SearchReport:
    """Each list has its total, and its first `limit`."""
    windows, types = Windows.load(tx), types_of(tx, locale, page_type)
    counted = funnels(tx, windows, types, most_partitions)
    latest, before = _periods(tx, windows, types, counted)
    return {
        "has_figures": bool(windows.version),
        "is_stale": windows.is_stale(tx.now),
        "last_sync": last_sync(tx),
        "period": latest,
        "period_before": before,
        **counted,
        **lists(tx, windows, types, limit),
    }


def _periods(
    tx: Transaction, windows: Windows, types: Types, counted: Funnels
) -> list[Period | None]:
    """A whole site's totals are of all its URLs. Those of some types are of their live pages."""
    stored, outside = traffic.days(tx).values(), report_urls.outside_totals(tx)
    periods: list[Period | None] = []
    for is_latest in (True, False):
        span = windows.span(is_latest=is_latest)
        days = [day for day in stored if day.day.toordinal() in span]
        if not any(day.urls or day.is_whole for day in days):
            periods.append(None)
            continue
        partial = sum(not day.is_whole for day in days)
        totals: Sequence[Any]
        if types is None:
            daily = [(day.clicks, day.impressions, day.position * day.impressions) for day in days]
            less = [-amount for amount in outside.get(is_latest, (0, 0, 0))]
            totals = list(map(sum, zip(*daily, less, strict=True)))
        elif is_latest:
            shown = counted["impressions"]
            totals = counted["clicks"], shown, (counted["position"] or 0) * (shown or 0)
        else:
            totals = report.totals_before(tx, types, is_whole=not partial)
        clicks, seen, positions = (n if partial else n or 0 for n in totals)
        period = Period(
            first=str(date.fromordinal(span[0])),
            last=str(date.fromordinal(span[-1])),
            days=len(days),
            partial_days=partial,
            sources=sorted({str(day.origin) for day in days}),
            clicks=None if clicks is None else round(clicks),
            impressions=None if seen is None else round(seen),
            position=round((positions or 0) / float(seen), 2) if seen and round(seen) else None,
        )
        periods.append(period)
    return periods
