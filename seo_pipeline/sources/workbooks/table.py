"""One sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest
from seo_pipeline.sheets.compound import SIGNATURE
from seo_pipeline.sheets.model import Allowance, Cell, Sheet, UnreadableWorkbook
from seo_pipeline.sheets.process import read_sheets
from seo_pipeline.sources import headers, limits
from seo_pipeline.sources.cells.native import NativeNumber, as_text
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.table import MemoryTable, Table
from seo_pipeline.sources.workbooks.body import Body, Rows
from seo_pipeline.sources.workbooks.header import Header, sheet_header

_ZIPPED_PARTS = b"xl/workbook.", b"META-INF/manifest.xml"


class _Found(NamedTuple):
    sheet: Sheet
    header: Header
    body: Rows


def is_workbook(data: bytes) -> bool:
    """Whether it is one, whatever its name says."""
    is_zip = data.startswith(b"PK\3\4")
    return any(part in data for part in _ZIPPED_PARTS) if is_zip else data.startswith(SIGNATURE)


def sheet_names(data: bytes, path: Path) -> list[str]:
    with _refusals(path):
        return [sheet.name for sheet in read_sheets(data, _allowance(data), [])[0]]


def read_workbook(data: bytes, path: Path, source: Source, names: Names) -> Table:
    with _refusals(path):
        tables = [own for sheet in _candidates(data, source) if (own := _find(sheet, names))]
        sheet, header, rows = _choose(tables, names)
        if not sheet.details.is_known and (source.links or source.hidden_rows is False):
            setting = "links" if source.links else "hidden_rows"
            raise UnreadableWorkbook(
                f"`{setting}` cannot work in this kind of workbook; save it as .xlsx"
            )
        columns = headers.column_positions(header.names, path, min(header.rows))
        if len(columns) > 1:
            rows = (row for row in rows if row[1] not in header.rows.values())
        body = Body(sheet, max(header.rows), columns, source, names)
        links = {name: at for at, name in enumerate(body.link_columns, len(header.names))}
        rows = body.rows(rows, _allowance(data))
        name = f"{path}, sheet {sheet.name}"
        table = MemoryTable(name, source, names, columns | links, rows, body.faults())
    table.sheet, table.is_1904 = sheet.name, sheet.details.is_1904
    table.sheets = [own.sheet.name for own in tables if own.sheet is not sheet]
    table.notices += filter(None, [header.notice, *body.notices()])
    return table


@contextmanager
def _refusals(path: Path) -> Iterator[None]:
    try:
        yield
    except UnreadableWorkbook as refusal:
        raise InputError(str(refusal), path) from None


def _allowance(data: bytes) -> Allowance:
    """A large file may take more, since what real cells expand to is in proportion."""
    size = len(data)
    unpacked = max(limits.MAX_WORKBOOK_BYTES, limits.WORKBOOK_BYTES_PER_BYTE * size)
    unpacked = min(unpacked, limits.MAX_FILE_BYTES)
    memory = max(limits.MAX_WORKBOOK_MEMORY, limits.WORKBOOK_MEMORY_PER_BYTE * size)
    # An ods file packs far tighter than an xlsx. The reader says what is wrong with a bad zip.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
        stated = min(unpacked, sum(member.file_size for member in archive.infolist()))
        memory = max(memory, limits.WORKBOOK_MEMORY_PER_UNPACKED_BYTE * stated)
    return Allowance(
        unpacked=unpacked,
        characters=unpacked,
        rows=limits.MAX_ROWS,
        cells=limits.MAX_SHEET_CELLS,
        memory=memory,
        seconds=max(limits.MAX_WORKBOOK_SECONDS, limits.WORKBOOK_SECONDS_PER_MB * size // 10**6),
    )


def _candidates(data: bytes, source: Source) -> list[Sheet]:
    allowance, wanted = _allowance(data), source.sheet
    listed, sheets = read_sheets(data, allowance, None if wanted is None else [wanted])
    if sheets or wanted is None:
        return sheets
    known = [sheet.name for sheet in listed]
    if alike := [name for name in known if headers.fold(name) == headers.fold(wanted)]:
        return read_sheets(data, allowance, alike)[1]
    raise UnreadableWorkbook(f"there is no sheet {wanted!r}; {suggest(wanted, known)}")


def _find(sheet: Sheet, names: Names) -> _Found | None:
    rows = _rows(sheet)
    if not (head := dict(islice(rows, headers.SEARCHED_ROWS))):
        return None
    header = sheet_header(head, sheet.details.merges, names)
    first = [row for row in head.items() if row[0] > max(header.rows)]
    return _Found(sheet, header, chain(first, rows))


def _choose(tables: list[_Found], names: Names) -> _Found:
    if not tables:
        raise UnreadableWorkbook("the sheet is empty; it needs at least a header row")
    if not names.certain:  # a table outranks notes, however long those are
        return max(tables, key=lambda own: (sum(map(bool, own.header.names)) > 1, own.sheet.filled))
    fits = [headers.matches(own.header.names, names) for own in tables]
    best = [own for own, fit in zip(tables, fits, strict=True) if fit == max(fits)]
    if len(best) > 1:
        sheets = ", ".join(repr(own.sheet.name) for own in best)
        raise UnreadableWorkbook(f"the table may be in any of {sheets}; set the source's `sheet`")
    return best[0]


def _rows(sheet: Sheet) -> Rows:
    texts, shown = (_by_row(own, sheet.width) for own in (sheet.details.texts, sheet.details.shown))
    for number, values in sheet.rows():
        cells = [as_text(_as_shown(value)) for value in values]
        for at, text in shown.get(number, ()):
            if type(values[at]) in (int, float):
                cells[at] = NativeNumber(cells[at]).shown_as(text)
        for at, text in texts.get(number, ()):
            cells[at] = text
        if any(map(str.strip, cells)):
            yield number, cells


def _by_row(cells: Mapping[Cell, str], width: int) -> dict[int, list[tuple[int, str]]]:
    rows = defaultdict(list)
    for (number, at), text in cells.items():
        if 0 <= at < width:
            rows[number].append((at, text))
    return rows


def _as_shown(value: object) -> object:
    """A spreadsheet shows 15 digits, so the sum of 0.1 and 0.2 is 0.3."""
    return float(f"{value:.15g}") if isinstance(value, float) and not value.is_integer() else value
