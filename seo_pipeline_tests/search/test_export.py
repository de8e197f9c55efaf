"""Search Console's export, as people download and save it."""

from datetime import date

import openpyxl
import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.search.export import read_export
from seo_pipeline.search.export_tables import MAX_BYTES
from seo_pipeline_tests.support.search_files import MEASURES, QUERIES, chart, zipped

A, B = "https://towns.example/a/", "https://towns.example/köln/"
ROWS = [(A, 1204, 23411, 7.125), (B, 0, 3, 41)]
PAGES = f"Top pages,{MEASURES}\n{A},1204,23411,5.14%,7.125\n{B},0,3,0%,41\n"
GERMAN = "Die häufigsten Seiten;Klicks;Impressionen;CTR;Position\r\n"
GERMAN += f"{A};1.204;23.411;5,14 %;7,125\r\n{B};0;3;0 %;41\r\n"
PAIRS = ",".join(f"{n} {when}" for n in ("Clics", "Impr.", "CTR", "Pos.") for when in ("A", "B"))
LAST = date(2025, 3, 9)
SAVED = {
    "plain": PAGES.encode(),
    "excel": GERMAN.encode("utf-8-sig"),
    "unicode text": GERMAN.replace(";", "\t").encode("utf-16"),
    "titled": f"Export März;;;;\n;;;;\n{GERMAN};;;;\nSumme;1.204;23.414;;\n".encode(),
    "french": f'P,C,I,T,M\n{A},1\u202f204,23\u202f411,"5,14\xa0%","7,125"\n{B},0,3,0 %,41'.encode(),
    "turkish": f'S,T,G,O,K\n{A},1.204,23.411,"%5,14","7,125"\n{B},0,3,%0,41'.encode(),
    "japanese": f'頁,数,表示,率,順位\n{A},"1,204","23,411",0.0514,7.125\n{B},0,3,0,41'.encode(),
    "arabic": f"a,b,c,d,e\n{A},١٬٢٠٤,٢٣٬٤١١,٥٫١٤٪,٧٫١٢٥\n{B},0,3,0٪,٤١".encode(),
    "reordered": f"Position,Page,Impressions,Clicks\n7.125,{A},23411,1204\n41,{B},3,0".encode(),
    "compared": f"P,{PAIRS}\n{A},1204,9,23411,90,5%,10%,7.125,2\n{B},0,1,3,1,0%,100%,41,1".encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_of_pages_however_it_was_saved(tmp_path, form):
    (file := tmp_path / "Seiten.csv").write_bytes(SAVED[form])
    export = read_export(file)
    assert (export.rows, export.days) == (ROWS, None)
    assert bool(export.notes) == (form in ("titled", "compared"))


def test_queries_that_are_urls_do_not_pass_for_pages(tmp_path):
    (tmp_path / "Pages.csv").write_text(PAGES)
    (tmp_path / "Queries.csv").write_text(f"Top queries,{MEASURES}\n{A},1,2,50%,1\na,1,2,50%,1\n")
    assert read_export(tmp_path).rows == ROWS


def test_a_zip_a_folder_and_a_workbook_give_the_same(tmp_path):
    files = {
        "Suchanfragen.csv": QUERIES,
        "Seiten.csv": PAGES,
        "Diagramm.csv": chart(LAST, 90),
        "Darstellung.csv": f"Darstellung,{MEASURES}\n",
        "Filter.csv": "Filter,Wert\nSuchtyp,Web\nDatum,Letzte 3 Monate\n",
    }
    again = {f"export/{name}": text for name, text in files.items()}
    again["__MACOSX/export/._Seiten.csv"] = b"\0\5\x16\7"
    (folder := tmp_path / "unpacked").mkdir()
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in files.items():
        (folder / name).write_text(text)
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([as_in_excel(cell) for cell in line.split(",")])
    book.save(tmp_path / "export.xlsx")
    zips = zipped(tmp_path / "a.zip", files), zipped(tmp_path / "b", again)
    for path in (*zips, folder, tmp_path / "export.xlsx"):
        export = read_export(path)
        assert (export.rows, export.days, export.notes) == (ROWS, (date(2024, 12, 10), LAST), [])
        assert export.filters == {"Suchtyp": "Web", "Datum": "Letzte 3 Monate"}


def as_in_excel(cell):
    try:
        return float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)
    except ValueError:
        return cell


@pytest.mark.parametrize(
    "days",
    [
        ["03.03.2025", "04.03.2025", "09.03.2025"],
        ["3/9/2025", "3/4/2025", "3/3/2025"],
        ["2025-03-03 - 2025-03-05", "2025-03-06 - 2025-03-09"],
    ],
)
def test_its_own_dates_in_any_spelling(tmp_path, days):
    dates = f"Date,{MEASURES}\n" + "".join(f"{day},1,2,50%,3\n" for day in days)
    export = read_export(zipped(tmp_path / "a.zip", {"Pages.csv": PAGES, "Dates.csv": dates}))
    assert export.days == (date(2025, 3, 3), LAST)


def test_queries_that_are_dates_are_not_its_days(tmp_path):
    files = {"Q.csv": f"Q,{MEASURES}\n4 july 2021,1,2,50%,3\n", "P.csv": PAGES}
    files["C.csv"] = "Klicks,Datum\n1,2025-03-08\n0,2025-03-09\n"
    assert read_export(zipped(tmp_path / "a.zip", files)).days == (date(2025, 3, 8), LAST)


HOURS = f"Hour,{MEASURES}\n2025-03-09T13:00:00-08:00,1,2,50%,3\n"
WRONG = [
    ("Queries.csv", QUERIES, "no table of pages"),
    ("a.zip", {"Queries.csv": QUERIES, "Chart.csv": chart(LAST, 3)}, "no table of pages"),
    ("a.zip", {"Table.csv": f"URL,Last crawled\n{A},2025-03-01\n"}, "not their clicks"),
    ("a.zip", {"a/Pages.csv": PAGES, "b/Pages.csv": PAGES}, "several tables of pages"),
    ("a.zip", {"Pages.csv": PAGES, "Chart.csv": HOURS}, "not a whole day"),
    ("a.zip", {"Pages.csv": b" " * (MAX_BYTES + 1)}, "20,000,000 bytes when unpacked"),
    ("a.zip", "<html>Sign in</html>", "not a zip"),
    ("a.xlsx", "<html>Sign in</html>", "cannot be read as a workbook"),
    ("Pages.csv", "", "empty"),
    ("Pages.csv", f"Top pages,{MEASURES}\n", "no rows"),
    ("Pages.csv", PAGES.partition("\n")[2], "no header"),
    ("Pages.csv", PAGES.replace(",3,", ",many,"), "csv:3: Impressions: 'many' is not a number"),
    ("Pages.csv", PAGES.replace(",3,", ",-3,"), "negative"),
    ("Pages.csv", PAGES[:-8], "csv:3: the row has 3 cells"),
    ("Pages.csv", f"P,I,K,R,M\n{A},50,5,10%,2\n", "not clicks and impressions"),
]


@pytest.mark.parametrize(("name", "contents", "cause"), WRONG, ids=[own[2] for own in WRONG])
def test_a_wrong_file_is_named_for_what_it_is(tmp_path, name, contents, cause):
    file = tmp_path / name
    zipped(file, contents) if isinstance(contents, dict) else file.write_text(contents)
    with pytest.raises(InputError, match=cause):
        read_export(file)


def test_an_oversized_file_is_refused_by_its_size(tmp_path):
    with (tmp_path / "Pages.csv").open("wb") as file:
        file.truncate(10**11)
    with pytest.raises(InputError, match="over the limit of 20,000,000 bytes"):
        read_export(tmp_path / "Pages.csv")
