"""Importing an export from Search Console's UI into the sites whose pages it names."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from seo_pipeline.config.project import Site
from seo_pipeline.content.site_urls import SiteUrls
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import WINDOW, day_of
from seo_pipeline.domain.wording import listed
from seo_pipeline.operations.signals.search_sync import NOT_RUN
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.search.export import Export, read_export
from seo_pipeline.sources.cells.dates import is_ambiguous, parse_date
from seo_pipeline.stages.search.browser_export import Imported, Period, store

_DAYS_LATE = 2
_DATE_IN_NAME = re.compile(r"20[0-9]{2}-[0-9]{2}-[0-9]{2}")


@dataclass
class ImportReport:
    first_day: date
    last_day: date
    days_from: str
    """This is `export`, `ending` or `assumed`."""
    days_stored: int
    rows: int
    pages: int
    clicks: int
    impressions: int
    """These two are over the site's own URLs."""
    outside_urls: int
    unmatched_urls: int
    unmatched: list[dict[str, Any]]
    filters: dict[str, str]
    notes: list[str]


def import_export(
    workspace: Workspace, file: Path, ending: str | None, by: str
) -> dict[str, ImportReport]:
    """Raises `InputError`, and then has stored nothing."""
    last = None if ending is None else _date(ending)
    export = read_export(file, workspace.sites[0].config.language)
    sites = [site for site in workspace.sites if _is_named(site, export)]
    if not sites:
        bases = listed([site.config.base_url for site in workspace.sites], " or ")
        example = export.rows[0][0][:120]
        raise InputError(f"it is another site's: no URL is under {bases}; one is {example}", file)
    planned = workspace.ledger.site_names()
    workers = [workspace.worker(site, by=by) for site in sites if site.config.name in planned]
    if not workers:
        raise InputError(NOT_RUN, sites[0].file)
    with workers[0].read() as tx:
        period = _period(export, file, last, day_of(tx.now))
    if last and last != period.last:
        export.notes.append("the export gives its own dates, so --ending was not used")
    waiting = (site.config.name for site in sites if site.config.name not in planned)
    export.notes += (f"passed over {name}: {NOT_RUN}" for name in waiting)
    return {
        worker.site_name: _report(export, store(worker, export.rows, period)) for worker in workers
    }


def _date(text: str) -> date:
    with suppress(ValueError):
        if not is_ambiguous(text) and (day := parse_date(text.strip())).year >= 2000:
            return day
    raise InputError(f"--ending: {text!r} is not a date such as 2024-01-31")


def _is_named(site: Site, export: Export) -> bool:
    own = SiteUrls([site.config.base_url])
    return any(own.within(url) for url, *_ in export.rows)


def _period(export: Export, file: Path, ending: date | None, today: date) -> Period:
    if export.days:
        period = Period(*export.days, "export")
    else:
        last = ending or min(_downloaded(file), today) - timedelta(_DAYS_LATE)
        period = Period(last - timedelta(WINDOW - 1), last, "ending" if ending else "assumed")
    if period.last > today + timedelta(1):  # it may be tomorrow where the user is
        cause = f"{period.last} is in the future"
        raise (
            InputError(f"its last day {cause}", file)
            if export.days
            else InputError(f"--ending: {cause}")
        )
    return period


def _downloaded(file: Path) -> date:
    """Google names the download by its day, which outlasts copying as the file's time does not."""
    with suppress(ValueError, IndexError):
        return date.fromisoformat(_DATE_IN_NAME.findall(file.name)[-1])
    return day_of(file.stat().st_mtime)


def _report(export: Export, imported: Imported) -> ImportReport:
    period, notes = imported.period, list(export.notes)
    own = [row for row in export.rows if row[0] in imported.pages]
    loose = [row for row in own if imported.pages[row[0]] is None]
    if was := imported.moved_from:
        notes.append(f"these figures were on {was.first} to {was.last}, and have been moved")
    if left := len(period.days) - imported.days_stored:
        why = "a sync has better figures for them, or they are past `search.retention`"
        notes.append(f"{left} of its {len(period.days)} days were not stored: {why}")
    return ImportReport(
        first_day=period.first,
        last_day=period.last,
        days_from=period.given_by,
        days_stored=imported.days_stored,
        rows=len(export.rows),
        pages=len(set(filter(None, imported.pages.values()))),
        clicks=round(sum(row[1] for row in own)),
        impressions=round(sum(row[2] for row in own)),
        outside_urls=len(export.rows) - len(own),
        unmatched_urls=len(loose),
        unmatched=[
            {"url": url, "clicks": clicks, "impressions": seen}
            for url, clicks, seen, _ in sorted(loose, key=lambda row: (-row[1], -row[2]))
        ],
        filters=export.filters,
        notes=notes,
    )
