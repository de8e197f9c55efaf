"""Workbooks that expand too far, are damaged, or are no workbooks, and any values read back."""

import io
import struct
import zipfile
from datetime import date
from pathlib import Path
from random import Random

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import Names, limits
from seo_pipeline.sources.workbooks.table import read_workbook

XLSX, XLS, ODS = (
    (Path(__file__).with_name("workbooks") / f"looks.{kind}").read_bytes()
    for kind in ("xlsx", "xls", "ods")
)
SHEET, STRINGS = "xl/worksheets/sheet2.xml", "xl/sharedStrings.xml"
LONG = b">" + b"x" * 1_000_000 + b"<"


def read(data, names=()):
    return read_workbook(data, Path("t"), Source(path="t"), Names(frozenset(names)))


def changed(data, member, change):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return result.getvalue()


def replaced(data, member, old, new):
    return changed(data, member, lambda xml: xml.replace(old, new, 1))


def with_rows(data, row, count):
    return replaced(data, SHEET, b"</sheetData>", b"<row>%s</row>" % row * count + b"</sheetData>")


def shared(count):
    data = replaced(XLSX, STRINGS, b">Our shops<", LONG)
    return with_rows(data, b'<c t="s"><v>0</v></c>', count)


def merged():
    data = with_rows(replaced(XLSX, STRINGS, b">North<", LONG), b"<c/><c><v>1</v></c>", 50)
    return replaced(replaced(data, SHEET, b"C4:C6", b"C4:C999"), SHEET, b"B8:G8", b"D8:G8")


def repeated(rows, columns):
    row = b"""<table:table-row table:number-rows-repeated="%d"><table:table-cell
        table:number-columns-repeated="%d" office:value-type="float" office:value="1"
        ><text:p>1</text:p></table:table-cell></table:table-row><table:table-row"""
    return replaced(ODS, "content.xml", b"<table:table-row", row % (rows, columns))


def locked_xls():
    code_page = struct.pack("<HH", 0x42, 2)
    return XLS.replace(code_page, struct.pack("<HH", 0x2F, 2), 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: shared(5000), "'Läden' takes over the limit of 200,000,000 bytes of memory"),
        (lambda: shared(6), "limit of 5,000,000 characters"),
        (merged, "limit of 5,000,000 characters"),
        (lambda: with_rows(XLSX, b" " * 10**6, 6), "unpacks to over the limit of 5,000,000 bytes"),
        (lambda: with_rows(XLSX, b'<c r="ZZ999999"><v>1</v></c>', 1), "reaches ZZ999999, which"),
        (lambda: repeated(10**6, 40), "limit of 200,000,000 bytes of memory"),
        (locked_xls, "protected by a password"),
        (lambda: XLS + "EncryptedPackage".encode("utf-16-le"), "protected by a password"),
        (
            lambda: replaced(ODS, "META-INF/manifest.xml", b"/>", b"/><manifest:encryption-data/>"),
            "protected by a password",
        ),
        (lambda: "<html><table>".encode("utf-16"), "it is HTML or XML"),
    ],
)
def test_a_refusal_names_its_cause(monkeypatch, make, cause):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 5_000_000)
    monkeypatch.setattr(limits, "MAX_WORKBOOK_MEMORY", 200_000_000)
    with pytest.raises(InputError, match=cause):
        read(make())


def test_a_stray_cell_within_the_limit_is_given_room(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_MEMORY", 150_000_000)
    rows = read(with_rows(XLSX, b'<c r="G700000"><v>1</v></c>', 1)).rows({})
    assert [row.number for row in rows][-1] == 700_000


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from([(XLS, None), (XLSX, None), (XLSX, SHEET), (ODS, "content.xml")]),
    st.integers().map(Random),
)
def test_damaged_bytes_are_read_or_refused(target, random):
    def damage(data):
        at = random.randrange(len(data))
        return data[:at] + random.randbytes(2) + data[at + random.choice([0, 2, 2, 2, 500]) :]

    data, member = target
    try:
        table = read(changed(data, member, damage) if member else damage(data))
    except InputError as error:
        assert "the process" not in error.cause
    else:
        assert all(list(row.values) == table.columns for row in table.rows({}))


WORDS = st.text(st.characters(categories=["Lu", "Nd"], max_codepoint=0x500), min_size=1)
TYPES = {"text": WORDS, "integer": st.integers(-(10**14), 10**14), "boolean": st.booleans()}
TYPES |= {
    "date": st.dates(date(1900, 1, 1)),
    "number": st.integers(0, 10**9).map(lambda n: n / 100),
}


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(st.fixed_dictionaries(TYPES), min_size=5, max_size=20))
def test_written_values_are_read_back(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [TYPES, *([row[k] for k in TYPES] for row in rows)]:
        book.active.append(list(row))
    book.save(file)
    found = read(file.getvalue(), TYPES).rows({kind: kind for kind in TYPES})
    assert [row.values for row in found] == rows
