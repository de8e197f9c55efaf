"""Search Console's performance export. Its names are translated, so tables are known by shape."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import TrafficRow
from seo_pipeline.domain.wording import listed
from seo_pipeline.search import export_cells as cells
from seo_pipeline.search.export_tables import Column, Grid, read_grids

MAX_ROWS = 50_000
MAX_DAYS = 550
"""Search Console keeps 16 months."""

_WANTED = "in Search Console, open Performance > Search results and choose Export"
_MEASURES = ("clicks", "impressions", "position")


@dataclass
class Export:
    rows: list[TrafficRow] = field(default_factory=list)
    days: tuple[date, date] | None = None
    filters: dict[str, str] = field(default_factory=dict)
    """These are in the export's own words, such as `Date: Last 3 months`."""
    notes: list[str] = field(default_factory=list)


class _Figures(NamedTuple):
    """A table with a column of URLs, and three of figures."""

    grid: Grid
    key: Column
    measures: Sequence[Column]
    is_comparison: bool


def read_export(path: Path, language: str = "en") -> Export:
    """Raises `InputError` for anything but one export with figures by page."""
    grids, errors = read_grids(path, language)
    pages = [found for grid in grids if (found := _figures(grid))]
    if not pages:
        raise _why_no_pages(grids, errors, path)
    # People search for URLs too, so a small site's queries may pass for its pages.
    pages = [own for own in pages if all(map(cells.is_url, own.key.cells))] or pages
    if len(pages) > 1:
        names = listed([Path(own.grid.name).name for own in pages])
        raise InputError(f"it has several tables of pages ({names}); import one at a time", path)
    export = Export(notes=[f"passed over {error}" for error in errors])
    _add_rows(pages[0], export)
    others = [grid for grid in grids if grid is not pages[0].grid]
    export.days = _days(others)
    for grid in others:
        if len(grid.columns) == 2 and not _is_mostly(grid.columns[1], cells.is_number):
            export.filters = dict(zip(*(own.cells for own in grid.columns), strict=True))
    return export


def _is_mostly(column: Column, fits: Callable[[str], bool]) -> bool:
    filled = list(filter(str.strip, column.cells[:200]))
    return bool(filled) and 2 * sum(map(fits, filled)) >= len(filled)


def _figures(grid: Grid) -> _Figures | None:
    """Go by English names, or else by Google's order: clicks, impressions, CTR and position."""
    keys = [column for column in grid.columns if _is_mostly(column, cells.is_url)]
    if not keys:
        return None
    named = [[c for c in grid.columns if word in c.name.lower().split()] for word in _MEASURES]
    if not all(named):
        after = grid.columns[grid.columns.index(keys[0]) + 1 :]
        numeric = [c for c in after if c not in keys and _is_mostly(c, cells.is_number)]
        if len(numeric) not in (4, 8):
            return None
        n = len(numeric) // 4
        clicks, seen, rates, positions = (numeric[at * n : at * n + n] for at in range(4))
        if not _is_mostly(rates[0], cells.is_rate):
            return None
        named = [clicks, seen, positions]
    return _Figures(grid, keys[0], [own[0] for own in named], is_comparison=len(named[0]) > 1)


def _why_no_pages(grids: Sequence[Grid], errors: Sequence[InputError], path: Path) -> InputError:
    for grid in grids:
        if any(_is_mostly(column, cells.is_url) for column in grid.columns):
            has = listed([repr(column.name[:40]) for column in grid.columns], most=9)
            cause = "it has URLs, but not their clicks, impressions, CTR and position in that order"
            return InputError(f"{cause}: its columns are {has}; {_WANTED}", grid.name)
    if errors:
        return errors[0]
    if len(grids) == 1 and not grids[0].lines:
        return InputError(f"the table has no rows; {_WANTED}", path)
    cause = "it has no table of pages' URLs, as Pages.csv is; queries or dates alone name no page"
    return InputError(f"{cause}; {_WANTED}", path)


def _add_rows(pages: _Figures, export: Export) -> None:
    grid, measures = pages.grid, pages.measures
    if cells.is_url(pages.key.name):
        raise InputError("the table has no header; keep the export's first row", grid.name)
    if len(grid.lines) > MAX_ROWS:
        raise InputError(f"the table is over the limit of {MAX_ROWS:,} rows", grid.name)
    others = []
    for at, (line, url) in enumerate(zip(grid.lines, pages.key.cells, strict=True)):
        if not cells.is_url(url):  # such as a row of totals
            others.append(str(line))
            continue
        try:
            if line in grid.faults:
                raise ValueError(grid.faults[line])
            if any(column.cells[at].strip() for column in measures):
                export.rows.append((url.strip(), *_amounts(measures, at)))
        except ValueError as error:
            raise InputError(str(error), grid.name, line) from None
    if sum(row[1] for row in export.rows) > sum(row[2] for row in export.rows):
        cause = f"{measures[0].name!r} adds up to more than {measures[1].name!r}"
        raise InputError(f"{cause}, so they are not clicks and impressions", grid.name)
    if not export.rows:
        raise InputError("no page in it has figures", grid.name)
    if others:
        export.notes.append(f"passed over the lines that have no URL: {listed(others)}")
    if pages.is_comparison:
        read = measures[0].name
        export.notes.append(f"it compares two periods; only the first was read, as in {read!r}")


def _amounts(measures: Sequence[Column], at: int) -> tuple[float, float, float]:
    found: list[float] = []
    for column, parse in zip(measures, (cells.count, cells.count, cells.position), strict=True):
        cell = column.cells[at]
        try:
            # A page that was not shown has no position.
            found.append(0 if found[1:] == [0] else parse(cell))
        except ValueError as error:
            raise ValueError(f"{column.name}: {cell[:40]!r} {error}") from None
    return found[0], found[1], found[2]


def _charted(grid: Grid) -> list[str]:
    """Return the days that a table has figures for, if it is one of days."""
    dated = [column for column in grid.columns if _is_mostly(column, cells.is_dated)]
    numeric = [c for c in grid.columns if c not in dated and _is_mostly(c, cells.is_number)]
    if not (dated and numeric):
        return []
    # A comparison may also list the other period's days, with this one's cells empty.
    pairs = zip(dated[0].cells, numeric[0].cells, strict=True)
    return [day for day, figure in pairs if re.search(r"\d", day) and figure.strip()]


def _days(grids: Sequence[Grid]) -> tuple[date, date] | None:
    charts = [(grid, days) for grid in grids if (days := _charted(grid))]
    if not charts:
        return None
    # A site's queries may be dates too, but hardly in Google's own spelling.
    chart, days = max(charts, key=lambda own: sum(map(cells.is_iso_day, own[1])) / len(own[1]))
    try:
        first, last = cells.span(days)
        if (last - first).days >= MAX_DAYS:
            raise ValueError(f"{first} to {last} is over the limit of {MAX_DAYS} days")
    except ValueError as error:
        remedy = "export whole days, and import the download as it came"
        raise InputError(f"{error}; {remedy}", chart.name) from None
    return first, last
