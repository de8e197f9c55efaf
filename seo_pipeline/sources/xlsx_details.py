"""What the workbook reader drops from an xlsx sheet: number formats, errors, unsaved formulas."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from seo_pipeline.sources.number_formats import Format, meaningful_format

_BOOK = "xl/workbook.xml"
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_ERROR_OR_FORMULA = re.compile(rb"""\bt=["']e["']|<(?:\w+:)?f[ >]""")


@dataclass
class RowDetails:
    """Cells are counted from 0."""

    formats: dict[int, Format] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    uncalculated: list[int] = field(default_factory=list)
    """Formulas with no saved result, as a script writes them."""


def column_number(letters: str) -> int:
    """Return a column's number from its letters, where A is 1."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def sheet_details(data: bytes, sheet: str) -> dict[int, RowDetails]:
    """Return the details of each row that has any, or none for another kind of workbook."""
    if not data.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _BOOK not in archive.namelist():
            return {}
        formats, xml = _formats(archive), archive.read(_sheet_file(archive, sheet))
    if not formats and not _ERROR_OR_FORMULA.search(xml):
        return {}
    details: defaultdict[int, RowDetails] = defaultdict(RowDetails)
    for number, position, cell in _cells(xml):
        kind, namespace = cell.get("t", "n"), cell.tag.removesuffix("c")
        saved = cell.findtext(f"{namespace}v")
        if kind == "e":
            details[number].errors[position] = saved or ""
        elif kind == "n" and not saved and cell.find(f"{namespace}f") is not None:
            details[number].uncalculated.append(position)
        elif kind == "n" and saved and (shown := formats.get(cell.get("s", "0"))):
            details[number].formats[position] = shown
    return dict(details)


def _sheet_file(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read(_BOOK)).iterfind("{*}sheets/{*}sheet")
    ids = {
        sheet.get("name"): sheet.get(key)
        for sheet in sheets
        for key in sheet.attrib
        if key.endswith("}id")
    }
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[name]]
    path = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
    return {member.lower(): member for member in archive.namelist()}[path.lower()]


def _formats(archive: zipfile.ZipFile) -> dict[str, Format]:
    """Return the number formats that matter, by the style number that cells give."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN_FORMATS | {
        custom.get("numFmtId", ""): custom.get("formatCode", "")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index): shown
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (shown := meaningful_format(codes.get(style.get("numFmtId", ""), "")))
    }


def _cells(xml: bytes) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """A row or a cell that does not give its place follows the one before."""
    number = 0
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if not row.tag.endswith("}row"):
            continue
        number, column = int(row.get("r", number + 1)), 0
        for cell in row:
            column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            yield number, column - 1, cell
        row.clear()
