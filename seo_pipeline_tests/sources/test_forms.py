"""The same table gives the same rows and pages, whichever form it comes in."""

import csv
import re
import shutil
from datetime import date, datetime
from decimal import Decimal
from unicodedata import normalize

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import Names, limits, open_table, source_version
from seo_pipeline_tests.support.drafts import drafts
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.tables import FORMS


def read(directory, source, header=(), types=None):
    table = open_table(Source(**source), directory, Names(frozenset(header)))
    assert table.version == source_version(Source(**source), directory)
    return list(table.rows(types or {}))


def airports():
    with (example_directory() / "airports.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return header, rows


def as_held(form, header, rows):
    """As a data frame holds them: with an empty cell among them, whole numbers are floats."""
    numeric = {"id": int, "latitude_deg": float}
    if form not in ("csv", "tsv", "sep", "messy"):
        numeric["elevation_ft"] = float
    return [
        [numeric.get(name, str)(x) if x else None for name, x in zip(header, row, strict=True)]
        for row in rows
    ]


@pytest.mark.parametrize("form", FORMS)
def test_the_sample_gives_the_same_rows(tmp_path, form):
    header, rows = airports()
    rows = rows[:200]
    types = {"latitude_deg": "number", "runways_json": "json"}
    clean = read(example_directory(), {"path": "airports.csv"}, types=types)[: len(rows)]
    source = FORMS[form](tmp_path, header, as_held(form, header, rows))
    for one, expected in zip(read(tmp_path, source, header, types), clean, strict=True):
        latitude = pytest.approx(expected.values["latitude_deg"], rel=1e-14)
        assert (one.values, one.problems) == (expected.values | {"latitude_deg": latitude}, {})


def awkward_airports():
    """The first airport with each kind of cell that readers get wrong, in Western letters."""
    header, rows = airports()
    rows = [row for row in rows if max("".join(row)) <= "ÿ"]
    kinds = [
        ("iso_country", "NA"),
        ("continent", "NA"),
        ("name", ".*[éãü].*"),
        ("name", '.*".*'),
        ("name", ".*[&'].*"),
        ("municipality", ".*,.*"),
        ("municipality", ""),
        ("elevation_ft", ""),
        ("elevation_ft", "-.*"),
    ]
    chosen = (
        next(at for at, row in enumerate(rows) if re.fullmatch(cell, row[header.index(column)]))
        for column, cell in kinds
    )
    return header, [rows[at] for at in sorted(set(chosen))]


def example_site(directory, source):
    """The pages that the example's settings and templates make of another source."""
    for part in ("static", "templates"):
        shutil.copytree(example_directory() / part, directory / part)
    config = yaml.safe_load((example_directory() / "site.yaml").read_text(encoding="utf-8"))
    table = config["tables"]["airports"]
    config["tables"]["airports"] = {**source, "columns": table["columns"]}
    (directory / "site.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return drafts(directory)


@pytest.fixture(scope="module")
def clean_site(tmp_path_factory):
    directory, (header, rows) = tmp_path_factory.mktemp("clean"), awkward_airports()
    files = example_site(directory, FORMS["csv"](directory, header, rows))
    assert len([path for path in files if path.count("/") == 4]) == len(rows)
    assert any("'addressCountry': 'NA'" in str(page.structured_data) for page in files.values())
    return files


@pytest.mark.parametrize("form", [form for form in FORMS if form != "csv"])
def test_the_sample_gives_the_same_pages(tmp_path, clean_site, form):
    header, rows = awkward_airports()
    source = FORMS[form](tmp_path, header, as_held(form, header, rows))
    assert example_site(tmp_path, source) == clean_site


def test_the_sample_as_a_german_excel_saves_it_gives_the_same_pages(tmp_path, clean_site):
    header, rows = awkward_airports()
    for column in ("latitude_deg", "longitude_deg", "elevation_ft", "longest_runway_ft"):
        at = header.index(column)
        for row in rows:
            row[at] = row[at] and f"{Decimal(row[at]):,}".translate(str.maketrans(",.", ".,"))
    with (tmp_path / "t.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *rows])
    assert example_site(tmp_path, {"path": "t.csv", "decimal": ","}) == clean_site


@pytest.mark.slow
def test_a_workbook_with_other_headers_and_a_query_give_the_same_pages(tmp_path):
    sites = []
    for form in ("csv", "xlsx", "sql"):
        project = TestProject(tmp_path / form, towns=4, regions=2)
        project.write(
            "templates/region.html",
            "<h1>{{ row.region }}</h1>{% for town in rows %}[{{ town.notes }}]{% endfor %}",
        )
        rows = [list((row | {"notes": "00417"}).values()) for row in project.rows]
        source = FORMS[form](project.directory, list(project.rows[0]), rows)
        for page_type in project.config["page_types"].values():
            page_type["source"] = source
        project.save()
        driver = Driver(project.directory)
        driver.run()
        driver.close()
        files = project.public.rglob("index.html")
        sites.append({str(file.relative_to(project.public)): file.read_text() for file in files})
    assert sites[0] == sites[1] == sites[2]
    assert "[00417][00417]" in sites[0]["region-1/index.html"]


@pytest.mark.parametrize("form", FORMS)
def test_any_text_is_read_back(tmp_path, form):
    cell = st.text("a0,;|\"'\n \t\\{é\u0301東\u2028") | st.sampled_from(["NA", "00417", "3E5"])

    @settings(derandomize=True, database=None, deadline=None, max_examples=12)
    @given(st.lists(st.lists(cell, min_size=2, max_size=2), max_size=5))
    def check(rows):
        rows = [*rows, ["last", "row"]]
        found = read(tmp_path, FORMS[form](tmp_path, ["x", "y"], rows), "xy")
        expected = [[normalize("NFC", text.strip()) or None for text in row] for row in rows]
        assert [list(row.values.values()) for row in found] == list(filter(any, expected))

    check()


@pytest.mark.parametrize("form", FORMS)
def test_a_windows_line_break_in_a_cell_is_one_line_break(tmp_path, form):
    (row,) = read(tmp_path, FORMS[form](tmp_path, ["x", "y"], [["a\r\nb", "c"]]), "xy")
    assert row.values["x"] == "a\nb"


@pytest.mark.parametrize("form", ["xlsx", "json", "parquet"])
def test_typed_cells_become_their_text_and_ignore_the_decimal_setting(tmp_path, form):
    row = [12.0, 1e-7, True, date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), None, 1.234]
    source = FORMS[form](tmp_path, list("abcdefg"), [row]) | {"decimal": ","}
    (found,) = read(tmp_path, source, "abcdefg", {"g": "number"})
    texts = ["12", "0.0000001", "true", "2024-02-01", "2024-02-01 09:30:00", None]
    assert list(found.values.values()) == [*texts, 1.234]


def test_types_that_only_parquet_has(tmp_path):
    columns = {
        "small": pyarrow.array([0.1], pyarrow.float32()),
        "price": [Decimal("12.50")],
        "nested": [[{"on": date(2024, 2, 1)}]],
        "gap": [float("nan")],
        "at": pyarrow.array([1_000_001_999], pyarrow.timestamp("ns")),
        "__index_level_0__": [7],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "t.parquet")
    (row,) = read(tmp_path, {"path": "t.parquet"})
    at = "1970-01-01 00:00:01.000001"
    assert list(row.values.values()) == ["0.1", "12.50", '[{"on":"2024-02-01"}]', None, at]


def test_a_sheet_is_chosen_only_when_one_fits_best(tmp_path):
    book = openpyxl.Workbook()
    for name in ("2023", "2024"):
        sheet = book.create_sheet(name)
        sheet["B3"], sheet["B4"] = "id", name
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="'2023', '2024'; set the source's `sheet`"):
        read(tmp_path, {"path": "t.xlsx"}, ["id"])
    assert read(tmp_path, {"path": "t.xlsx", "sheet": 2024}) == [(4, {"id": "2024"}, {})]
    with pytest.raises(InputError, match="no sheet '2025'"):
        read(tmp_path, {"path": "t.xlsx", "sheet": 2025})
    sheet["XFD1048576"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="reaches XFD1048576"):
        read(tmp_path, {"path": "t.xlsx"})


def test_bad_json_rows_are_reported_by_line(tmp_path):
    lines = ['{"a": 12345678901234567890123}', "", '{"a": 1, "a": 2}', "3", '{"b": "\\ud800"}']
    (tmp_path / "t.jsonl").write_text("\n".join([*lines, '{"a": "\\u0000"}']))
    rows = read(tmp_path, {"path": "t.jsonl"})
    assert rows[0] == (1, {"a": "12345678901234567890123", "b": None}, {})
    assert [(row.number, *row.problems) for row in rows[1:]] == [
        (3, ""), (4, ""), (5, "b"), (6, "a"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.xlsx", "id,name", "cannot be read as a workbook: it is text"),
        ("t.xlsx", "PK\3\4", "cannot be read as a workbook"),
        ("t.parquet", "id,name", "cannot be read as Parquet"),
        ("t.json", "[]", "no rows"),
        ("t.json", '{"a": [{}], "b": [{}]}', "any of 'a', 'b'"),
        ("t.json", '[{"a": 1},\n{"a"', "t.json:2: this is not JSON"),
        ("t.jsonl", '{"a": 1}\n\n{"a"', "t.jsonl:3: this is not JSON"),
        ("t.json", "[" * 200_000, "nested over the limit"),
        ("t.json", '[{"a": ' + "[" * 101 + "]" * 101 + "}]", "nested over the limit"),
        ("t.csv", "a\n" * (limits.MAX_ROWS + 100), "limit of 5,000,000 rows"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_bad_file_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path, {"path": name})


@pytest.mark.parametrize("form", FORMS)
def test_every_form_has_the_limits(tmp_path, monkeypatch, form):
    source = FORMS[form](tmp_path, ["x", "y"], [["a", "b" * 11], ["c", "d"]])
    monkeypatch.setattr(limits, "MAX_CELL_CHARACTERS", 10)
    assert [row.problems for row in read(tmp_path, source, "xy")] == [
        {"y": "the cell is over the limit of 10 characters"},
        {},
    ]
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="limit of 1 rows"):
        read(tmp_path, source, "xy")


def test_headers_that_differ_only_in_case_need_their_exact_names(tmp_path):
    source = FORMS["csv"](tmp_path, ["Name", "NAME", "Town Hall"], [[1, 2, 3]])
    (row,) = read(tmp_path, source, ["name", "town_hall"])
    assert row.values == {"Name": "1", "NAME": "2", "town_hall": "3"}
