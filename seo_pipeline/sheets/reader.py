"""The reading process. It reports each thing as it goes, since it may be ended at any time."""

import io
import pickle
import re
import resource
import sys
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import islice
from tempfile import NamedTemporaryFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from seo_pipeline.sheets.compound import SIGNATURE
from seo_pipeline.sheets.model import (
    Allowance,
    Cell,
    Details,
    Listed,
    Sheet,
    UnreadableWorkbook,
    cell_name,
)
from seo_pipeline.sheets.ods import Ods
from seo_pipeline.sheets.xls import Xls
from seo_pipeline.sheets.xlsx import Xlsx

_PACKED_CELLS = 50_000
_FAR_CELLS = 1_000_000
_ODS_BYTES_A_SECOND = 10_000_000
_BYTES_OF_A_CELL = 32
"""The library makes room for each cell up to the farthest, empty or not."""
_MOMENTS = {date, datetime, time}
_MARKUP = re.compile(rb"\W{0,200}<[!?a-z]|MIME-Version:", re.IGNORECASE)
_LOCKED = "the workbook is protected by a password; save a copy without one"
_UNREADABLE = "the file cannot be read as a workbook"


class _Plain:
    suffix = ".xlsb"

    def details(self, name: str, end: Cell, doubtful: set[Cell]) -> Details:
        return Details(is_known=False)


def read(data: bytes, allowance: Allowance, wanted: Sequence[str] | None) -> Iterator[object]:
    """Yield each `Listed`, then each `Sheet`, after how a message would name it."""
    kind = _kind(data, allowance)
    book = _open(data, kind.suffix)
    listed = [
        Listed(own.name, own.visible == SheetVisibleEnum.Visible)
        for own in book.sheets_metadata
        if own.typ == SheetTypeEnum.WorkSheet
    ]
    yield from listed
    characters = 0
    for name, is_visible in listed:
        if not (is_visible if wanted is None else name in wanted):
            continue
        yield f"the sheet {name!r}"
        if isinstance(kind, Xlsx):  # whose stray cell can be named before room is made for it
            reach = kind.reach(name)
            allowance.check_reach(name, reach)
            if (cells := reach[0] * (reach[1] + 1)) > _FAR_CELLS:
                _limit(resource.RLIMIT_AS, allowance.memory + _BYTES_OF_A_CELL * cells)
                _limit(resource.RLIMIT_CPU, allowance.seconds + cells // _FAR_CELLS)
                yield f"the sheet {name!r}, which reaches {cell_name(reach)},"
        sheet, grid = Sheet(name), book.get_sheet_by_name(name)
        last = grid.end or (0, 0)
        doubtful = _pack(grid, sheet, allowance, characters)
        del grid
        if isinstance(kind, Ods):  # which packs so tightly that its file's size says little
            _limit(resource.RLIMIT_CPU, allowance.seconds + kind.size // _ODS_BYTES_A_SECOND)
        sheet.details = kind.details(name, (last[0] + 1, last[1]), doubtful)
        sheet.characters += sum(map(len, sheet.details.links.values()))
        allowance.check_text(characters := characters + sheet.characters)
        yield sheet


def _open(data: bytes, suffix: str) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:  # the library gives the cause only for a file whose name says its kind
        with NamedTemporaryFile(suffix=suffix) as file:
            file.write(data)
            file.flush()
            return CalamineWorkbook.from_path(file.name)


def _kind(data: bytes, allowance: Allowance) -> Xlsx | Ods | Xls | _Plain:
    if data.startswith(SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in data or (book := Xls(data)).is_locked:
            raise UnreadableWorkbook(_LOCKED)
        return book
    if not data.startswith(b"PK"):
        raise UnreadableWorkbook(f"{_UNREADABLE}: {_what_else(data)}")
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > allowance.unpacked:
        limit = f"the limit of {allowance.unpacked:,} bytes, for a file of its size"
        raise UnreadableWorkbook(f"the workbook unpacks to over {limit}; save it as CSV")
    members = archive.namelist()
    if (manifest := "META-INF/manifest.xml") in members:
        if b"encryption-data" in archive.read(manifest):
            raise UnreadableWorkbook(_LOCKED)
        return Ods(archive)
    if not any(member.lower().endswith(("workbook.xml", "workbook.bin")) for member in members):
        raise UnreadableWorkbook(
            f"{_UNREADABLE}: it is another kind of zip file; save the table as .xlsx"
        )
    return Xlsx(archive) if "xl/workbook.xml" in members else _Plain()


def _what_else(data: bytes) -> str:
    start = data[:1000].replace(b"\0", b"")
    if not data.strip():
        return "it is empty"
    if _MARKUP.match(start):
        return "it is HTML or XML; open it in a spreadsheet program and save it as .xlsx or CSV"
    if re.search(rb"[\x01-\x08]", start) or not start:
        return "it is of another kind, or older than Excel 5; save it as .xlsx or CSV"
    return "it is text; if it is a table, end its name with .csv"


def _pack(grid: CalamineSheet, sheet: Sheet, allowance: Allowance, earlier: int) -> set[Cell]:
    """Put the rows in `sheet`. Return times and early dates, which only formats tell apart."""
    doubtful: set[Cell] = set()
    if grid.start is None:
        return doubtful
    margin = [""] * grid.start[1]
    width = sheet.width = len(margin) + grid.width
    allowance.check_reach(sheet.name, (grid.start[0] + grid.height, width - 1))
    numbered = enumerate(grid.iter_rows(), 1)
    rows = ((number, margin + row) for number, row in numbered if row.count("") < len(row))
    while some := list(islice(rows, 1 + _PACKED_CELLS // width)):
        values = [value for _, row in some for value in row]
        sheet.filled += len(values) - values.count("")
        sheet.characters += sum([len(value) for value in values if type(value) is str])
        allowance.check_text(earlier + sheet.characters)
        if not _MOMENTS.isdisjoint(map(type, values)):
            doubtful.update(
                (some[at // width][0], at % width)
                for at, value in enumerate(values)
                if type(value) in _MOMENTS and getattr(value, "year", 0) <= 1904
            )
        sheet.packed.append(pickle.dumps(some))
    return doubtful


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def main() -> None:
    data, allowance, wanted = pickle.load(sys.stdin.buffer)
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_AS, allowance.memory)
    _limit(resource.RLIMIT_CPU, allowance.seconds)
    try:
        for found in read(data, allowance, wanted):
            _send(found)
    except MemoryError:
        raise
    except UnreadableWorkbook as refusal:
        _send(refusal)
    except PasswordError:
        _send(UnreadableWorkbook(_LOCKED))
    except BaseException as error:  # the library's panics are not `Exception`s
        if "PyObject pointer is null" in str(error) or "out of memory" in str(error):
            raise MemoryError from None
        _send(UnreadableWorkbook(f"{_UNREADABLE}: {str(error)[:200]}"))


def _send(found: object) -> None:
    pickle.dump(found, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
