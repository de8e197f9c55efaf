"""Totals and notes below the rows."""

import pytest

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import open_table
from seo_pipeline.sources.delimited.table import DelimitedTable
from seo_pipeline.sources.sql.arrow_tables import to_arrow
from seo_pipeline_tests.support.tables import FORMS

FIRMS = "name,country,staff\nShell,UK,90\nBP,UK,70\nEni,Italy,30\n"


def opened(directory, text, **source):
    (directory / "t.csv").write_text(text)
    return open_table(Source(path="t.csv", **source), directory, deferred=True)


def names(table):
    return [row.values["name"] for row in table.rows({})]


@pytest.mark.parametrize(
    ("below", "footer"),
    [
        ("Total,,191", "Total"),
        ("Total,All,190", "Total"),
        ("合計,,190", "合計"),
        ("All firms,,190", "All"),
        ("Subtotal,,190\nGrand total,,190\n\nSource: Reports, 2024", "Subtotal"),
        ("Note: staff in thousands\nNote: rounded", "Note: staff"),
        ("Figures are for the end of the year,,", "Figures"),
    ],
)
def test_a_footer_is_named_and_its_text_cuts_it_off(tmp_path, below, footer):
    table = opened(tmp_path, FIRMS + below)
    (notice,) = table.notices
    assert (table.footer, len(names(table)) > 3) == (footer, True)
    assert notice.startswith("row 5, ") and f"`stop_at` to {footer!r}" in notice
    table = opened(tmp_path, FIRMS + below, stop_at=footer.upper())
    assert (names(table), table.notices, table.footer) == (["Shell", "BP", "Eni"], [], None)


@pytest.mark.parametrize(
    "last",
    [
        "Total,France,100",
        "Total,France,",
        "Repsol,,",
        "Total Oil,,5",
        "Note: X,UK,1",
        "OMV,Austria,190",
    ],
)
def test_a_last_row_of_data_is_no_footer(tmp_path, last):
    table = opened(tmp_path, FIRMS + last, stop_at="Source")
    assert (len(names(table)), table.notices) == (4, [])


@pytest.mark.parametrize("zero", ["0", "0,00", "0.00"])
def test_a_total_of_nothing_is_a_total_with_either_decimal_mark(tmp_path, zero):
    table = opened(tmp_path, f"name;town;change\na;Oslo;1,50\nb;Rome;-1,50\nTotal;;{zero}\n")
    assert table.footer == "Total"


def test_a_few_figures_that_add_up_are_no_total(tmp_path):
    assert opened(tmp_path, "id,name,n\n1,a,10\n2,b,20\n3,c,30\n").notices == []


def test_sums_without_a_label_have_no_text_to_stop_at(tmp_path):
    table = opened(tmp_path, FIRMS + ",,190")
    assert (table.footer, "give it a label" in table.notices[0]) == (None, True)


def test_a_workbook_ends_before_the_last_such_row(tmp_path):
    rows = [["Total", "France", 1.5], ["BP", "UK", 2], ["Total", None, 3.5]]
    source = FORMS["xlsx"](tmp_path, ["name", "country", "staff"], rows)
    assert open_table(Source(**source), tmp_path).footer == "Total"
    table = open_table(Source(**source, stop_at="total"), tmp_path)
    assert ([row.number for row in table.rows({})], table.sheet) == ([4, 5], "Data")


def test_a_long_file_is_cut_without_parsing_it(tmp_path, monkeypatch):
    rows = "".join(f'n{n},"{"a" * 50}\nTotal,b\n",1\n' for n in range(900))
    text = f"name,notes,n\n{rows}Total,,900\n"
    earlier = opened(tmp_path, text, stop_at="Total").row_digests()
    assert earlier.numbers == list(range(2, 2702, 3))
    monkeypatch.setattr(DelimitedTable, "parse", None)
    assert opened(tmp_path, text).notices[0].startswith("row 2702, 'Total'")
    table = opened(tmp_path, text, stop_at="Total")
    assert (table.row_digests(earlier), table.extent) == (earlier, (901, True))


def test_stopping_far_from_the_end_is_said(tmp_path):
    table = opened(tmp_path, FIRMS + "TotalEnergies,France,1\n" + "x,y,1\n" * 50, stop_at="Total")
    assert names(table) == ["Shell", "BP", "Eni"]
    assert "leaves out 51 rows" in table.notices[0]


@pytest.mark.parametrize(
    ("below", "stop_at", "said"),
    [
        ("Allianz,Germany,5", "All", "leaves out 1 row;"),
        ("Total,,190\nOMV,Austria,5", "Total", "leaves out 2 rows;"),
    ],
)
def test_cutting_off_what_looks_like_data_is_said(tmp_path, below, stop_at, said):
    (notice,) = opened(tmp_path, FIRMS + below, stop_at=stop_at).notices
    assert said in notice


def test_an_index_is_no_label(tmp_path):
    table = opened(tmp_path, ",name,n\n0,a,1\n1,b,2\n2,Total,3\n", stop_at="Total")
    assert names(table) == ["a", "b"]


def test_figures_that_cancel_out_are_not_added_up(tmp_path, monkeypatch):
    monkeypatch.setattr(DelimitedTable, "parse", None)
    assert opened(tmp_path, "name,change\n" + "a,5\nb,-5\n" * 30 + "c,9\n").notices == []


@pytest.mark.parametrize(
    ("first", "is_units"),
    [(",,kg,", True), ("Unit,,(kg),m²", True), ("Ely,UK,free,", False), ("Ely,UK,n/a,-", False)],
)
def test_a_row_of_units_is_named(tmp_path, first, is_units):
    table = opened(tmp_path, f"name,land,mass,area\n{first}\na,UK,1,2.5\nb,UK,3,4\n")
    assert [("row 2, " in said, "like units" in said) for said in table.notices] == [
        (True, True)
    ] * is_units


def test_a_query_that_refuses_a_total_names_its_remedy(tmp_path):
    with pytest.raises(InputError, match="`stop_at` to 'Total'"):
        to_arrow(opened(tmp_path, "id,name,n\n1,a,5\n2,b,6\nTotal,,11"), {"id": "integer"})
