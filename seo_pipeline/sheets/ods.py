"""The details of an OpenDocument workbook's sheets."""

import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from xml.etree.ElementTree import Element, iterparse

from seo_pipeline.sheets.formulas import hyperlink
from seo_pipeline.sheets.model import Cell, Details
from seo_pipeline.sheets.moments import duration

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TIME = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}time-value"
_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_SIGNS = b"-spanned=", b":visibility=", b":href=", b"HYPERLINK", b":time-value=", b'"1904-01-01'
_DURATION = re.compile(r"(-?)P(?:([0-9]+)D)?T?(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9.]+)S)?")
_SCANNED_BYTES = 5_000_000


class Ods:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._is_1904 = False

    def details(self, name: str, end: Cell, doubtful: set[Cell]) -> Details:
        rows = self._rows.get(name, [])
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

    @cached_property
    def _rows(self) -> dict[str, list[tuple[int, int, bool, list[tuple[int, int, Element]]]]]:
        """Each sheet's runs of rows that have details, since all sheets are in one file."""
        found, rows, number = {}, [], 1
        if not self._has_signs():
            return {}
        for _, element in iterparse(self._archive.open("content.xml")):
            if element.tag == f"{_TABLE}table-row":
                count = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                is_hidden = element.get(f"{_TABLE}visibility", "visible") != "visible"
                if (cells := list(_notable(element))) or is_hidden:
                    rows.append((number, number + count - 1, is_hidden, cells))
                number += count
                element.clear()
            elif element.tag == f"{_TABLE}table":
                found[element.get(f"{_TABLE}name", "")], rows, number = rows, [], 1
            elif element.tag == f"{_TABLE}null-date":
                self._is_1904 = element.get(f"{_TABLE}date-value", "").startswith("1904")
        return found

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
