"""The details of an xlsx or xlsm workbook's sheets."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from xml.etree import ElementTree

from seo_pipeline.sheets import moments
from seo_pipeline.sheets.formulas import hyperlink
from seo_pipeline.sheets.model import Cell, Details
from seo_pipeline.sheets.number_formats import meaningful_format

_BOOK = "xl/workbook.xml"
_BUILT_IN = {"9": "0%", "10": "0.00%"} | {str(n): code for n, code in moments.BUILT_IN.items()}
_TRUE = ("1", "true")
_FILLED_COLUMN = re.compile(rb' r="([A-Z]{1,3})[0-9]+"[^>/]*>')
_FILLED_ROW = re.compile(rb' r="[A-Z]{1,3}([0-9]{1,9})"[^>/]*>')
_PLACE = re.compile(r"\$?([A-Z]{0,3})\$?([0-9]*)")
# Each starts with plain text, which is found many times faster than a choice.
_IN_ROWS = [
    re.compile(sign)
    for sign in (rb"""t=["']e["']""", rb"<f[ >]", rb":f[ >]", rb"""hidden=["'][1t]""", rb'ht="0"')
]
_ROWS_START = re.compile(rb"<(?:\w+:)?sheetData")
_SCANNED_BYTES = 5_000_000
_LARGEST = 1_048_576, 16_383


class Xlsx:
    suffix = ".xlsx"

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._members = {member.lower(): member for member in archive.namelist()}
        book, targets = ElementTree.fromstring(self._read(_BOOK)), self._targets(_BOOK)
        self._files = {
            sheet.get("name"): posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            if (target := targets.get(_relation(sheet)))
        }
        self._is_1904 = any(own.get("date1904") in _TRUE for own in book.iterfind("{*}workbookPr"))
        self._codes = self._format_codes()
        self._formats = {
            style: shown
            for style, code in self._codes.items()
            if (shown := meaningful_format(code))
        }

    def reach(self, name: str) -> Cell:
        """The last row and the last column that hold anything."""
        columns, height = {b""}, 0
        with self._archive.open(self._members[self._files[name].lower()]) as file:
            rest = b""
            while more := file.read(_SCANNED_BYTES):
                xml, rest = rest + more, more[-200:]
                columns.update(_FILLED_COLUMN.findall(xml))
                height = max(height, *map(int, set(_FILLED_ROW.findall(xml))), 0)
        return height, max(_column_number(letters.decode()) for letters in columns) - 1

    def details(self, name: str, end: Cell, doubtful: set[Cell]) -> Details:
        file, details = self._files[name], Details(is_1904=self._is_1904)
        xml = self._read(file)
        if not (start := _ROWS_START.search(xml)):
            return details
        if self._formats or doubtful or any(sign.search(xml, start.end()) for sign in _IN_ROWS):
            self._add_rows(details, xml, doubtful)
        if (closed := xml.rfind(b"sheetData>")) > start.end():
            rest = ElementTree.fromstring(xml[: start.start()] + xml[closed + len("sheetData>") :])
            merges = rest.iterfind("{*}mergeCells/{*}mergeCell")
            details.merges = dict(_range(merge.get("ref", "")) for merge in merges)
            targets = self._targets(file)
            for link in rest.iterfind("{*}hyperlinks/{*}hyperlink"):
                address = targets.get(_relation(link), "")
                if place := link.get("location"):
                    address += f"#{place}"
                details.link(*_range(link.get("ref", "")), address, end)
        return details

    def _add_rows(self, details: Details, xml: bytes, doubtful: set[Cell]) -> None:
        shared: dict[str | None, str] = {}
        for number, row in _rows(xml):
            if row.get("hidden") in _TRUE or row.get("ht") == "0":
                details.hidden.add(number)
            column, namespace = 0, row.tag.removesuffix("row")
            value_tag, formula_tag = f"{namespace}v", f"{namespace}f"
            for cell in row:  # one that does not give its place follows the one before
                column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                place, kind = (number, column - 1), cell.get("t", "n")
                saved, link = cell.findtext(value_tag), None
                if (formula := cell.find(formula_tag)) is not None:
                    if formula.text and formula.get("t") == "shared":
                        shared[formula.get("si")] = formula.text
                    if link := hyperlink(formula.text or shared.get(formula.get("si"), "")):
                        details.link(place, place, link[0], place)
                if link and link[1] and saved in (None, "", "0"):  # as scripts leave it
                    details.texts[place] = link[1]
                elif kind == "e":
                    details.texts[place] = saved or ""
                elif kind == "n" and saved:
                    self._add_number(details, place, saved, cell.get("s", "0"), doubtful)
                elif kind == "n" and formula is not None:
                    details.uncalculated.append(place)

    def _add_number(
        self, details: Details, place: Cell, saved: str, style: str, doubtful: set[Cell]
    ) -> None:
        if place in doubtful:
            if text := moments.corrected(float(saved), self._codes.get(style, ""), self._is_1904):
                details.texts[place] = text
        elif style in self._formats:
            with suppress(ValueError, ArithmeticError):  # what is no number stays as it is
                if text := self._formats[style](float(f"{float(saved):.15g}")):
                    details.shown[place] = text

    def _read(self, file: str) -> bytes:
        return self._archive.read(self._members[file.lower()])

    def _targets(self, file: str) -> dict[str | None, str]:
        folder, name = posixpath.split(file)
        if (relations := f"{folder}/_rels/{name}.rels").lower() not in self._members:
            return {}
        links = ElementTree.fromstring(self._read(relations))
        return {link.get("Id"): link.get("Target", "") for link in links}

    def _format_codes(self) -> dict[str, str]:
        """Return the number formats, by the style number that cells give."""
        if "xl/styles.xml" not in self._members:
            return {}
        styles = ElementTree.fromstring(self._read("xl/styles.xml"))
        codes = _BUILT_IN | {
            custom.get("numFmtId", ""): custom.get("formatCode", "")
            for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(index): codes.get(style.get("numFmtId", ""), "")
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }


def _relation(element: ElementTree.Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


@cache
def _column_number(letters: str) -> int:
    """Return a column's number from its letters, where A is 1."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _range(reference: str) -> tuple[Cell, Cell]:
    """The corners of `A1`, `A1:B2`, or whole rows or columns."""
    first, _, last = reference.upper().partition(":")
    return _cell(first, (1, 0)), _cell(last or first, _LARGEST)


def _cell(reference: str, default: Cell) -> Cell:
    letters, number = _PLACE.findall(reference)[0]
    return int(number or default[0]), _column_number(letters) - 1 if letters else default[1]


def _rows(xml: bytes) -> Iterator[tuple[int, ElementTree.Element]]:
    number = 0
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row") and "spreadsheetDrawing" not in row.tag:
            number = int(row.get("r", number + 1))
            yield number, row
            row.clear()
