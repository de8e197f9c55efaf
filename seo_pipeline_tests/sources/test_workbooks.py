"""What a workbook's cell says beyond its saved value, and the older kinds of workbook."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import Names, open_table

PHONE = r"[<=9999999]###\-####;\(###\)\ ###\-####"
FORMATTED = [
    (417, "00000", "00417"),
    (123456, "00000", "123456"),
    (0, "000", "000"),
    (21341234, r"00000\-0000", "02134-1234"),
    (417, '[Blue]"SKU-"0000;@', "SKU-0417"),
    (5550100, PHONE, "555-0100"),
    (2125550100, PHONE, "(212) 555-0100"),
    (0.5, "0%", "50%"),
    (0.125, "0%", "13%"),
    (0.07, "0.00%", "7.00%"),
    (0, "0.0%", "0.0%"),
    (-12.5, r"#,##0.0#\ %", "-1250.0%"),
    (4.5, "00000", "4.5"),
    (12, "0.00", "12"),
    (12, '0"%"', "12"),
    (1234.567, '"$"#,##0.00', "1234.567"),
]


def read(directory, names, types=None, path="t.xlsx"):
    table = open_table(Source(path=path), directory, Names(frozenset(names)))
    return list(table.rows(types or {}))


def save(directory, rows, formats=()):
    """On a second sheet and away from A1, where a slip of sheet, row or column would show."""
    book = openpyxl.Workbook()
    book.active["B3"] = "#REF!"
    sheet = book.create_sheet("R&D")
    for row in [[], *rows]:
        sheet.append([None, *row])
    for number, code in enumerate(formats, 3):
        sheet.cell(number, 2).number_format = code
    book.save(directory / "t.xlsx")


def rewrite_sheet(directory, change):
    with zipfile.ZipFile(directory / "t.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet2.xml"] = change(members["xl/worksheets/sheet2.xml"])
    with zipfile.ZipFile(directory / "t.xlsx", "w") as archive:
        for name, body in members.items():
            archive.writestr(name, body)


def test_codes_and_percentages_read_as_shown_and_a_number_keeps_its_value(tmp_path):
    values, formats, shown = zip(*FORMATTED, strict=True)
    save(tmp_path, [["x"], *([value] for value in values)], formats)
    assert tuple(row.values["x"] for row in read(tmp_path, "x")) == shown
    assert tuple(row.values["x"] for row in read(tmp_path, "x", {"x": "number"})) == values


def test_cells_that_do_not_give_their_place_keep_their_format(tmp_path):
    save(tmp_path, [["x", "y"], [417, 417]], ["00000"])
    rewrite_sheet(tmp_path, lambda xml: re.sub(rb' r="(C[0-9]|3)"', b"", xml))
    assert read(tmp_path, "xy") == [(3, {"x": "00417", "y": "417"}, {})]


def test_an_error_is_its_text_as_in_a_csv_and_so_is_no_number(tmp_path):
    save(tmp_path, [["x", "y"], ["#N/A", "#DIV/0!"]])
    (row,) = read(tmp_path, "xy", {"y": "number"})
    assert row.values["x"] == "#N/A"
    assert row.problems["y"].startswith("'#DIV/0!' is not a number")


def test_a_formula_with_no_saved_result_is_reported_if_the_site_uses_it(tmp_path):
    save(tmp_path, [["x", "y"], ["a", "=1+1"], ["b", "=1+2"], ["c", '=""']])

    def calculate(xml):
        xml = re.sub(rb"(<f>1\+2</f>).*?</c>", rb"\1<v>3</v></c>", xml)
        return xml.replace(b'<c r="C5"', b'<c r="C5" t="str"')

    rewrite_sheet(tmp_path, calculate)
    unsaved, *saved = read(tmp_path, "xy")
    assert unsaved.problems[""].startswith("'y' is a formula with no saved result")
    assert saved == [(4, {"x": "b", "y": "3"}, {}), (5, {"x": "c", "y": None}, {})]
    assert not any(row.problems for row in read(tmp_path, "x"))


def test_a_sheet_that_is_cut_short_is_refused(tmp_path):
    save(tmp_path, [["x"], [1], [2]], ["00000"])
    rewrite_sheet(tmp_path, lambda xml: xml[: xml.index(b'<row r="4"')])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read(tmp_path, "x")


@pytest.mark.parametrize("name", ["shops.xls", "shops.ods"])
def test_other_kinds_of_workbook(name):
    """Written by xlwt and odfpy, each with a title above the header."""
    header = ["id", "name", "zip", "price", "opened", "open"]
    rows = read(Path(__file__).with_name("workbooks"), header, path=name)
    assert [(row.number, *map(row.values.get, header)) for row in rows] == [
        (4, "1", "Café Müller", "00417", "12.5", "2024-02-01", "true"),
        (5, "2", "NA", "3E5", "12", None, "false"),
    ]
