"""The details of an OpenDocument workbook's sheets."""

import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse

from seo_pipeline.sheets.formulas import hyperlink
from seo_pipeline.sheets.model import Cell, Details, UnreadableWorkbook
from seo_pipeline.sheets.moments import duration

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TIME = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}time-value"
_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_SIGNS = b"-spanned=", b":visibility=", b":href=", b"HYPERLINK", b":time-value=", b'"1904-01-01'
_DURATION = re.compile(r"(-?)P(?:([0-9]+)D)?T?(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9.]+)S)?")
_ROW, _SHEET, _DATE_SYSTEM = _TABLE + "table-row", _TABLE + "table", _TABLE + "null-date"
_SCANNED_BYTES = 5_000_000
_LAST_ROW = 1_048_576
"""The library stops here without a word."""


class _Run(NamedTuple):
    """Rows that are alike."""

    first: int
    last: int
    is_hidden: bool
    cells: list[tuple[int, int, Element]]


class Ods:
    suffix = ".ods"

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._is_1904 = False
        self._heights: dict[str, int] = {}

    @property
    def size(self) -> int:
        return self._archive.getinfo("content.xml").file_size

    def details(self, name: str, end: Cell, doubtful: set[Cell]) -> Details:
        if end[0] >= _LAST_ROW and self._height(name) > end[0]:
            cause = f"the sheet {name!r} repeats rows past the limit of {_LAST_ROW:,} rows"
            raise UnreadableWorkbook(f"{cause} in an .ods file; save it as CSV")
        rows = self._runs.get(name, []) if self._has_signs else []
        details = Details(is_1904=self._is_1904)
        for first, last, is_hidden, cells in rows:
            numbers = range(first, min(last, end[0]) + 1)
            if is_hidden:
                details.hidden.update(numbers)
            for start, stop, cell in cells:
                for at in range(start, min(stop, end[1] + 1)):
                    for number in numbers:
                        _add_cell(details, (number, at), cell)
        return details

    def _height(self, name: str) -> int:
        return self._heights[name] if name in self._runs else 0

    @cached_property
    def _runs(self) -> dict[str, list[_Run]]:
        """Each sheet's rows that have details, since all sheets are in one file."""
        found, runs, number, height = {}, list[_Run](), 1, 0
        for _, element in iterparse(self._archive.open("content.xml")):
            if (tag := element.tag) == _ROW:
                last = number - 1 + int(element.get(_TABLE + "number-rows-repeated", 1))
                is_hidden = element.get(_TABLE + "visibility", "visible") != "visible"
                if (cells := list(_notable(element))) or is_hidden:
                    runs.append(_Run(number, last, is_hidden, cells))
                number, height = last + 1, last if any(map(len, element)) else height
                element.clear()
            elif tag == _SHEET:
                name = element.get(_TABLE + "name", "")
                found[name], self._heights[name] = runs, height
                runs, number, height = [], 1, 0
            elif tag == _DATE_SYSTEM:
                self._is_1904 = element.get(_TABLE + "date-value", "").startswith("1904")
        return found

    @cached_property
    def _has_signs(self) -> bool:
        with self._archive.open("content.xml") as file:
            rest = b""
            while more := file.read(_SCANNED_BYTES):
                xml, rest = rest + more, more[-20:]
                if any(sign in xml for sign in _SIGNS):
                    return True
        return False


def _notable(row: Element) -> Iterator[tuple[int, int, Element]]:
    at = 0
    for cell in row:
        count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if _span(cell) != (1, 1) or _address(cell) or _long_time(cell):
            yield at, at + count, cell
        at += count


def _add_cell(details: Details, place: Cell, cell: Element) -> None:
    if (span := _span(cell)) != (1, 1):
        details.merges[place] = place[0] + span[0] - 1, place[1] + span[1] - 1
    details.link(place, place, _address(cell), place)
    if text := _long_time(cell):
        details.texts[place] = text


def _span(cell: Element) -> tuple[int, int]:
    rows = cell.get(_TABLE + "number-rows-spanned", 1)
    return int(rows), int(cell.get(_TABLE + "number-columns-spanned", 1))


def _address(cell: Element) -> str:
    if (formula := cell.get(_TABLE + "formula")) and (link := hyperlink(formula)):
        return link[0]
    for part in cell:
        if part.tag == _TEXT + "p":  # and not a comment
            for anchor in part.iter(_TEXT + "a"):
                return anchor.get(_ADDRESS, "")
    return ""


def _long_time(cell: Element) -> str | None:
    """The library reads only the times that a clock can show, with two digits for the hour."""
    if not (saved := cell.get(_TIME)) or not (match := _DURATION.fullmatch(saved)):
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[1:])
    seconds += 60 * (minutes + 60 * (hours + 24 * days))
    if seconds < 86_400 and not match[1]:
        return None if len(match[3] or "") == 2 else duration(seconds, True).zfill(8)
    shown = cell.findtext(_TEXT + "p") or ""
    return duration(-seconds if match[1] else seconds, shown.count(":") != 1)
