"""Sheets as they look: merged cells, links, hidden rows and times, and which sheet is the table."""

import resource
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from openpyxl.worksheet.cell_range import MultiCellRange

import seo_pipeline
from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest_column
from seo_pipeline.sheets import process, reader
from seo_pipeline.sheets.model import Allowance
from seo_pipeline.sources import Names, open_table

SAVED = Path(__file__).with_name("workbooks")


def book_of(rows, merges=""):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row.split(",")] if type(row) is str else row)
    book.active.merged_cells = MultiCellRange(merges)
    return book


def opened(directory, book, names="", path="t.xlsx", **settings):
    if book:
        book.save(directory / path)
    return open_table(Source(path=path, **settings), directory, Names(frozenset(names.split())))


def lines(table):
    rows = ([cell or "" for cell in row.values.values()] for row in table.rows({}))
    return [",".join(cells) for cells in (table.header, *rows)]


@pytest.mark.parametrize(
    ("rows", "merges", "names", "expected"),
    [
        ("id,region 1,North 2 3 4,South", "B2:B4", "", "id,region|1,North|2,North|3,North|4,South"),
        ("id,a,b 1,x 2 3,y,z", "B2:C3", "", "id,a,b|1,x,x|2,x,x|3,y,z"),
        ("id,size 1,S ,M 2,S , 3,L", "A2:A3 A4:A5 B4:B5", "", "id,size|1,S|1,M|2,S|3,L"),
        ("id,a 1,x 2", "B2:XFD1048576", "", "id,a|1,x|2,x"),
        ("Shops id,a,b 1,x,y Note", "A1:C1 A4:C5", "", "id,a,b|1,x,y"),
        ("id,Price id2,Min,Max 1,2,3", "B1:C1", "id2", "id2,Min,Max|1,2,3"),
        ("id,Price ,Min,Max 1,2,3", "A1:A2 B1:C1", "", "id,Price Min,Price Max|1,2,3"),
        ("id,Price ,Min,Max 1,2,3", "B1:C1", "id price", "id,Price,Price Max|1,2,3"),
        ("id,N,,Up ,1,2,% a,3,4,5", "A1:A2 B1:C1", "", "id,N 1,N 2,Up %|a,3,4,5"),
        ("id,Price ,Min,Max 1,2,3", "B1:C1", "id min", "id,Min,Price Max|1,2,3"),
        ("Logo,Report ,id,a ,1,x", "A1:A2 B1:C1", "id", "Logo,id,a|,1,x"),
        (",A,,B id,x,y,x,y 1,2,3,4,5", "B1:C1 D1:E1", "", "id,A x,A y,B x,B y|1,2,3,4,5"),
        ("id,Place,,Name 1,a,b,c", "B1:C1 D1:E1 D2:E2", "id", "id,Place,Place 2,Name|1,a,b,c"),
    ],
)
def test_merged_cells(tmp_path, rows, merges, names, expected):
    assert lines(opened(tmp_path, book_of(rows.split(), merges), names)) == expected.split("|")


def test_a_row_that_may_be_data_does_not_join_the_header_unsaid(tmp_path):
    rows = ["name,,note", "Ann,Lee", "Bo,Ng,x"]
    (notice,) = opened(tmp_path, book_of(rows, "A1:B1"), "name").notices
    assert notice.startswith("row 2 is read as part of the header")
    assert opened(tmp_path, book_of(rows, "A1:B1 C1:C2"), "name").notices == []


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_each_kind_of_workbook_reads_as_it_looks(kind):
    """Written by XlsxWriter in the 1904 system, and converted by Gnumeric."""
    table = opened(SAVED, None, path=f"looks.{kind}", links=True)
    assert lines(table) == [
        "id,Region,Hours From,Hours To,Website,Day,Website link",
        "1,North,00:00:00,24:00,Visit,1904-01-01,https://a.example/?a=1&b=2#top",
        "2,North,09:30:00,36:15,Go,2024-02-01,https://b.example/",
        "3,North,Closed,Closed,Within,1904-01-02,",
    ]
    assert (table.sheet, table.sheets) == ("Läden", ["Cover"])
    note, hidden = table.notices
    assert "left out: row 8" in note
    assert hidden.startswith("1 hidden row is read like any other (row 5)")


def test_hidden_rows_can_be_left_out_and_still_give_their_merged_cells(tmp_path):
    book = book_of(["id,region", "1,North", "2"], "B2:B3")
    book.active.row_dimensions[2].hidden = True
    without, kept = (opened(tmp_path, book, hidden_rows=choice) for choice in (False, True))
    assert (lines(without), without.notices) == (["id,region", "2,North"], [])
    assert (len(lines(kept)), kept.notices) == (3, [])


def test_links(tmp_path):
    formula = '=HYPERLINK("https://b.example/","Say ""hi""")'
    book = book_of(["id,Site,Mail", "1,Visit,a@a.example", "2", [3, formula]], "B2:B3")
    book.active["B2"].hyperlink = "https://a.example/"
    book.active["C2"].hyperlink = "mailto:a@a.example"
    (notice,) = opened(tmp_path, book, "id site mail").notices
    assert notice.startswith("'Site' has links") and "`links: true`" in notice
    assert not opened(tmp_path, None, "id mail").notices
    assert lines(opened(tmp_path, None, "id id_link", links=True)) == [
        "id,Site,Mail,id link,Site link,Mail link",
        "1,Visit,a@a.example,,https://a.example/,mailto:a@a.example",
        "2,Visit,,,https://a.example/,",
        '3,Say "hi",,,https://b.example/,',
    ]
    assert "`links: true`" in suggest_column("web_site_link", ["id", "Web site"])
    assert "`links: true`" not in suggest_column("shop_link", ["id", "Web site"])


def test_times_and_early_dates(tmp_path):
    cases = [
        (1, "h:mm:ss", "24:00:00"),
        (-0.25, "h:mm", "-6:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (45323.5, "h:mm", "2024-02-01 12:00:00"),
        (1, "d mmm yyyy", "1900-01-01"),
        (59, "mm-dd-yy", "1900-02-28"),
        (60, "mm-dd-yy", "1900-02-29"),
        (61, "mm-dd-yy", "1900-03-01"),
        (date(1850, 9, 18), "yyyy-mm-dd", "1850-09-18"),
    ]
    book = book_of([["x"], *([value] for value, *_ in cases)])
    for number, (_, code, _) in enumerate(cases, 2):
        book.active.cell(number, 1).number_format = code
    assert lines(opened(tmp_path, book, "x"))[1:] == [text for *_, text in cases]


def test_a_serial_number_counts_from_the_start_of_the_workbooks_own_dates(tmp_path):
    book = book_of([["day"], [43861]])
    book.epoch = datetime(1904, 1, 1)
    (row,) = opened(tmp_path, book).only([2]).rows({"day": "date"})
    assert row.values == {"day": date(2024, 2, 1)}


def test_a_merged_note_can_end_the_table(tmp_path):
    book = book_of(["id,a", "1,x", "Notes", "*,estimated"], "A3:B3")
    assert lines(opened(tmp_path, book, stop_at="notes")) == ["id,a", "1,x"]


def test_with_no_names_the_largest_table_is_chosen(tmp_path):
    book = book_of([[f"Note {number}"] for number in range(20)])
    for name, width, height in [("Key", 4, 2), ("Shops", 2, 6)]:
        sheet = book.create_sheet(name)
        for row in range(height):
            sheet.append([f"{name}{row}{at}" for at in range(width)])
    table = opened(tmp_path, book, path="misnamed.csv")
    assert (table.sheet, table.sheets) == ("Shops", ["Sheet", "Key"])


def test_a_workbooks_setting_is_refused_for_another_file(tmp_path):
    (tmp_path / "t.csv").write_text("id\n1\n")
    with pytest.raises(InputError, match="has `hidden_rows`, but this file is not a workbook"):
        opened(tmp_path, None, path="t.csv", hidden_rows=False)


def test_a_backport_beside_the_package_does_not_hide_the_standard_library(tmp_path, monkeypatch):
    (tmp_path / "dataclasses.py").write_text("raise SystemExit(1)")
    monkeypatch.setattr(process, "__file__", str(tmp_path / "seo_pipeline/sheets/process.py"))
    monkeypatch.syspath_prepend(Path(seo_pipeline.__file__).parents[1])
    assert lines(opened(tmp_path, book_of(["id", "1"]))) == ["id", "1"]


def test_an_ods_file_has_time_in_proportion_to_its_unpacked_size(monkeypatch):
    given = {}
    monkeypatch.setattr(reader, "_limit", given.__setitem__)
    monkeypatch.setattr(reader.Ods, "size", 70_000_000)
    list(reader.read((SAVED / "looks.ods").read_bytes(), Allowance(*[10**6] * 5, seconds=5), None))
    assert given == {resource.RLIMIT_CPU: 12}
