"""One sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError, suggest
from seo_pipeline.sources import headers, limits
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.native import NativeNumber, as_text
from seo_pipeline.sources.table import MemoryTable, Table
from seo_pipeline.sources.xlsx_details import RowDetails, column_number, sheet_details

Rows = Iterator[tuple[int, list[str]]]

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>')
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_DAMAGE = (
    CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ParseError, KeyError,
    ValueError,
)  # fmt: skip


@contextmanager
def _opened(data: bytes, path: Path) -> Iterator[CalamineWorkbook]:
    try:
        _check_size(data, path)
        yield CalamineWorkbook.from_filelike(io.BytesIO(data))
    except _DAMAGE as error:
        raise InputError(f"the file cannot be read as a workbook: {error}", path) from None


def sheet_names(data: bytes, path: Path) -> list[str]:
    with _opened(data, path) as book:
        return [own.name for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet]


def read_workbook(data: bytes, path: Path, source: Source, names: Names) -> Table:
    with _opened(data, path) as book:
        sheet, rows, details = _choose_sheet(book, data, path, source, names)
    line, header = next(rows)
    positions = headers.column_positions(header, path, line)
    body = (row for row in rows if row[1] != header or len(positions) == 1)
    faults = _uncalculated(details, positions, names)
    table = MemoryTable(f"{path}, sheet {sheet}", source, names, positions, body, faults)
    table.sheet = sheet
    return table


def _uncalculated(
    details: Mapping[int, RowDetails], positions: Mapping[str, int], names: Names
) -> dict[int, str]:
    """The fault of each row in which the site would take a formula for an empty cell."""
    used = set(map(headers.fold, names.certain | names.possible))
    columns = {at: name for name, at in positions.items() if not used or headers.fold(name) in used}
    return {
        number: f"{columns[at]!r} is a formula with no saved result; "
        "open the workbook in a spreadsheet program and save it"
        for number, row in details.items()
        for at in row.uncalculated
        if at in columns
    }


def _check_size(data: bytes, path: Path) -> None:
    """The reader makes room for a sheet's whole rectangle, and ends the process if it cannot."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), path)
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            columns, height = set(), 0
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                columns.add(cell[1])
                height = max(height, int(cell[2]))
            last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
            if column_number(last.decode()) * height > limits.MAX_SHEET_CELLS:
                limit = f"over the limit of {limits.MAX_SHEET_CELLS:,} cells"
                cause = f"a sheet reaches {last.decode()}{height}, which is {limit}"
                raise InputError(f"{cause}; clear any stray cell, or save it as CSV", path)


def _choose_sheet(
    book: CalamineWorkbook, data: bytes, path: Path, source: Source, names: Names
) -> tuple[str, Rows, dict[int, RowDetails]]:
    """The sheet's name, its rows from the header on, and their details."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if source.sheet is None:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        known = [sheet.name for sheet in sheets]
        alike = [name for name in known if headers.fold(name) == headers.fold(source.sheet)]
        candidates = [source.sheet] if source.sheet in known else alike
        if not candidates:
            cause = f"there is no sheet {source.sheet!r}; {suggest(source.sheet, known)}"
            raise InputError(cause, path)
    found: dict[str, tuple[Rows, dict[int, RowDetails]]] = {}
    fits: dict[str, int] = {}
    for name in candidates:
        details = sheet_details(data, name)
        rows = _rows(book, name, details)
        if first := list(islice(rows, headers.SEARCHED_ROWS)):
            first = first[headers.find_header([cells for _, cells in first], names) :]
            found[name] = chain(first, rows), details
            # With no names to go by, a table outranks a sheet of notes.
            header = first[0][1]
            fits[name] = headers.matches(header, names) if names.certain else sum(map(bool, header))
    if not found:
        raise InputError("the sheet is empty; it needs at least a header row", path)
    best = [name for name in fits if fits[name] == max(fits.values())]
    if len(best) > 1 and names.certain:
        cause = f"the table may be in any of {', '.join(map(repr, best))}; set the source's `sheet`"
        raise InputError(cause, path)
    return best[0], *found[best[0]]


def _rows(book: CalamineWorkbook, name: str, details: Mapping[int, RowDetails]) -> Rows:
    grid = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    for number, values in enumerate(grid, 1):
        cells = [as_text(_as_shown(value)) for value in values]
        if number in details:
            _add_details(cells, details[number])
        if any(map(str.strip, cells)):
            yield number, cells


def _add_details(cells: list[str], details: RowDetails) -> None:
    for at, text in enumerate(cells):
        if at in details.errors:
            cells[at] = details.errors[at]
        elif at in details.formats and _NUMBER.fullmatch(text):
            shown = details.formats[at](float(text))
            cells[at] = NativeNumber(text).shown_as(shown) if shown else text


def _as_shown(value: object) -> object:
    """A spreadsheet shows 15 digits, so the sum of 0.1 and 0.2 is 0.3."""
    return float(f"{value:.15g}") if isinstance(value, float) and not value.is_integer() else value
