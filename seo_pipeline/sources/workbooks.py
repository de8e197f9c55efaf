"""One sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from seo_pipeline.config.sources import Source
from seo_pipeline.config.values import suggest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.headers import (
    SEARCHED_ROWS,
    Names,
    column_positions,
    find_header,
    fold,
    matches,
)
from seo_pipeline.sources.held import HeldTable
from seo_pipeline.sources.native import as_text
from seo_pipeline.sources.table import Table

Rows = Iterator[tuple[int, list[str]]]

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>')


def read_workbook(data: bytes, path: Path, source: Source, names: Names) -> Table:
    try:
        _check_size(data, path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, rows = _choose_sheet(book, path, source, names)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"the file cannot be read as a workbook: {error}", path) from None
    (line, header) = next(rows)
    positions = column_positions(header, path, line)
    body = (row for row in rows if row[1] != header or len(positions) == 1)
    table = HeldTable(f"{path}, sheet {sheet}", source, names, positions, body)
    table.sheet = sheet
    return table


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
            width = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
            if width * height > limits.MAX_SHEET_CELLS:
                raise InputError(
                    f"a sheet reaches {last.decode()}{height}, which is over the limit of "
                    f"{limits.MAX_SHEET_CELLS:,} cells; clear any stray cell, or save it as CSV",
                    path,
                )


def _choose_sheet(
    book: CalamineWorkbook, path: Path, source: Source, names: Names
) -> tuple[str, Rows]:
    """The sheet's name, and its rows from the header on."""
    sheets = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    if source.sheet is None:
        candidates = [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible]
    else:
        known = [one.name for one in sheets]
        alike = [name for name in known if fold(name) == fold(source.sheet)]
        candidates = [source.sheet] if source.sheet in known else alike
        if not candidates:
            cause = f"there is no sheet {source.sheet!r}; {suggest(source.sheet, known)}"
            raise InputError(cause, path)
    found: dict[str, Rows] = {}
    fits: dict[str, int] = {}
    for name in candidates:
        rows = _rows(book, name)
        if first := list(islice(rows, SEARCHED_ROWS)):
            first = first[find_header([cells for _, cells in first], names) :]
            found[name] = chain(first, rows)
            # With no names to go by, a table outranks a sheet of notes.
            header = first[0][1]
            fits[name] = matches(header, names) if names.certain else sum(map(bool, header))
    if not found:
        raise InputError("the sheet is empty; it needs at least a header row", path)
    best = [name for name in fits if fits[name] == max(fits.values())]
    if len(best) > 1 and names.certain:
        cause = f"the table may be in any of {', '.join(map(repr, best))}; set the source's `sheet`"
        raise InputError(cause, path)
    return best[0], found[best[0]]


def _rows(book: CalamineWorkbook, name: str) -> Rows:
    for number, values in enumerate(
        book.get_sheet_by_name(name).to_python(skip_empty_area=False), 1
    ):
        cells = [as_text(_as_shown(value)) for value in values]
        if any(map(str.strip, cells)):
            yield number, cells


def _as_shown(value: object) -> object:
    """A spreadsheet shows 15 digits, so the sum of 0.1 and 0.2 is 0.3."""
    return float(f"{value:.15g}") if isinstance(value, float) and not value.is_integer() else value
