"""Named tables, and queries over them, as a plan opens them."""

import json
from datetime import date

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import Downloads, limits
from seo_pipeline.stages.plan import inputs
from seo_pipeline_tests.support.table_server import TableServer
from seo_pipeline_tests.support.tables import ONE_STATEMENT

FOODS = """\
Foods of the world

ID;Food Name;Protein;Tags;Added;Fresh;More
007;Egg;12,5;"dairy; cheap";31.01.2024;yes;"{""a"": 1}"
008;Rice;2;cheap;01.02.2024;no;
009;Salt;;;;;
"""
SITE = """\
name: foods
base_url: https://foods.example
tables:
  foods:
    path: foods.csv
    columns: {protein: number, tags: list, added: date, fresh: boolean, more: json}
  prices: prices.csv
page_types:
  food:
    key: id
    url: /{{ row.id }}/
    title: Food
    description: A food.
    template: food.html
    source:
"""
SOURCE_LINE = 16


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "foods.csv").write_text(FOODS)
    (tmp_path / "prices.csv").write_text("id,price\n007,3\n008,1\n")
    (tmp_path / "food.html").write_text("<h1>Food</h1>")

    def open_(source, swap=("", "")):
        (tmp_path / "site.yaml").write_text(f"{SITE.replace(*swap)}      {source}\n")
        return inputs.open_tables(*loaded(tmp_path), Downloads())

    return open_


def test_a_query_sees_the_words_that_a_table_calls_empty(opened):
    swap = "path: foods.csv", "path: foods.csv\n    empty: [salt, 2]"
    query = "query: SELECT id FROM foods WHERE food_name IS NULL OR protein IS NULL ORDER BY id"
    rows = opened(query, swap)["food"].rows({})
    assert [row.values["id"] for row in rows] == ["008", "009"]


def loaded(directory):
    project = load_project(directory)
    return project.sites["foods"], inputs.take_snapshot(project, project.sites["foods"])


@pytest.fixture
def rows(opened):
    def run(sql, **types):
        table = opened(f"query: |\n        {sql}")["food"]
        return [row.problems or row.values for row in table.rows(types)]

    return run


def refusal(action, *args):
    with pytest.raises(InputError) as caught:
        action(*args)
    return caught.value


def test_one_statement_is_read_however_it_is_written(opened):
    for text, first in ONE_STATEMENT.items():
        sql = text.replace("shops", "prices").replace("= 2", "= '008'")
        row = next(opened(f"query: {json.dumps(sql)}")["food"].rows({}))
        assert next(iter(row.values.values())) == {"1": "007", "2": "008"}.get(first, first)


def test_a_table_keeps_its_values_through_a_query(rows):
    egg, rice, salt = rows("FROM foods;")
    assert egg == {
        "id": "007",
        "Food Name": "Egg",
        "Protein": 12.5,
        "Tags": ["dairy", "cheap"],
        "Added": date(2024, 1, 31),
        "Fresh": True,
        "More": {"a": 1},
    }
    assert (repr(rice["Protein"]), rice["Added"], rice["Fresh"]) == ("2", date(2024, 2, 1), False)
    assert list(salt.values()) == ["009", "Salt", *[None] * 5]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT food_name, price FROM FOODS JOIN prices USING (id) ORDER BY 1", ["Egg", "3"]),
        ("SELECT \"Food Name\" AS food_name, ';' FROM foods -- now()", ["Egg", ";"]),
        ("WITH t AS (SELECT unnest(tags) t FROM foods) SELECT mode(t) FROM t", ["cheap"]),
        ("PIVOT (SELECT unnest(tags) t FROM foods) ON t USING count(*)", [2, 1]),
        ("SELECT more.a, age(added, DATE '2023-12-31') FROM foods", [1, "1 month"]),
    ],
)  # fmt: skip
def test_forms_of_a_query(rows, sql, expected):
    assert list(rows(sql)[0].values()) == expected


def test_columns_keep_their_sql_types_unless_told_otherwise(rows):
    cells = {
        "2::HUGEINT": 2,
        "1.234": 1.234,
        "-1.234::DOUBLE": -1.234,
        "0.1::FLOAT": 0.1,
        "'nan'::DOUBLE": None,
        "'007'": "007",
        "NULL": None,
        "['a, b', NULL, 'c']": ["a, b", "c"],
        "[1, 1]": [1, 1],
        "{'on': DATE '2024-01-31', 'n': 1.5}": {"on": "2024-01-31", "n": 1.5},
        "MAP {1: 'a'}": {"1": "a"},
        "TIMESTAMPTZ '2024-01-31 10:00:00+02'": "2024-01-31 08:00:00+00",
    }
    select = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(cells))
    (row,) = rows(f"SELECT {select}, 7 AS a, [7] AS b", a="text", b="list")
    assert repr(list(row.values())) == repr([*cells.values(), "7", ["7"]])
    (problems,) = rows("SELECT 1 / 0 AS a, 'infinity'::DATE AS b, 1::HUGEINT << 70 AS c")
    assert list(problems) == ["a", "b", "c"]


def test_the_order_of_a_tables_rows_changes_no_result(rows, tmp_path):
    lines = [f"{n},{price}\n" for n, price in enumerate(["0.1", "1e16", "0.7", "-1e16"] * 9)]
    sql = (
        "SELECT sum(price::DOUBLE), list(id), (SELECT list(id) FROM prices USING SAMPLE 100%), "
        "(SELECT list(id) FROM (FROM prices USING SAMPLE 5)) FROM prices"
    )
    results = []
    for order in (lines, lines[::-1]):
        (tmp_path / "prices.csv").write_text("id,price\n" + "".join(order))
        results.append(rows(sql))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("FROM foods; FROM prices", "must be one SELECT"),
        ("-- nothing", "must be one SELECT"),
        ("SET threads = 2", "must be one SELECT"),
        ("CREATE TABLE t AS PIVOT prices ON id", "must be one SELECT"),
        ("WITH t AS (DELETE FROM prices RETURNING *) FROM t", "query: "),
        ("FROM enable_logging()", "enable_logging() cannot be used"),
        ("FROM food", "there is no table 'food'; did you mean 'foods'?"),
        ("SELECT sum(price) FROM prices", "text unless its table's `columns`"),
        ("FROM foods, prices", "the column 'id' twice"),
        ("SELECT random()", "differs from run to run"),
        ("FROM foods WHERE added < current_date", "differs from run to run"),
        ("SELECT age(greatest(added, added)) FROM foods", "differs from run to run"),
    ],
)
def test_a_query_that_is_refused(rows, sql, cause):
    error = refusal(rows, sql)
    assert cause in error.cause
    assert error.file.name == "site.yaml"


def test_a_query_reaches_no_other_file_and_no_server(rows, tmp_path):
    (other := tmp_path / "other.csv").write_text("id\n1\n")
    with TableServer(b"id\n1\n") as server:
        for place in (other, f"{server.origin}/other.csv"):
            refusal(rows, f"FROM '{place}'")
            refusal(rows, f"FROM glob('{place}')")
            assert "only the site's `tables`" in refusal(rows, f"FROM read_csv('{place}')").cause
        assert server.answers == []


@pytest.mark.parametrize(
    ("limit", "value", "sql", "cause"),
    [
        ("MAX_QUERY_SECONDS", 0.3, "SELECT sum(hash(range)) FROM range(1000000000000)", "ran for"),
        ("MAX_QUERY_BYTES", 30_000_000, "FROM range(100000000) ORDER BY hash(range)", "of memory"),
        ("MAX_ROWS", 1000, "FROM range(1000000000000)", "1,000 rows"),
        ("MAX_RESULT_BYTES", 1000, "FROM range(1000000000000)", "1,000 bytes"),
    ],
)
def test_limits(rows, monkeypatch, limit, value, sql, cause):
    monkeypatch.setattr(limits, limit, value)
    assert cause in refusal(rows, sql).cause


@pytest.mark.parametrize(
    ("written", "below"),
    [
        ("|\n        SELECT 'ééééééééé',\n\n          nope\n        FROM foods", 3),
        (">- # why\n        SELECT id\n        FROM foods WHERE\n        WHERE", 3),
        ("SELECT id,\n        food_name::INTEGER\n        FROM foods", 1),
        ("'SELECT ''a'',\n        nope FROM foods'", 1),
        ('"SELECT \\"id\\",\\n nope\n        FROM foods"', 0),
        ("|\n        SELECT id\n        FROM foods WHERE", 2),
    ],
)
def test_a_mistake_has_its_own_line(opened, written, below):
    assert refusal(opened, f"query: {written}").line == SOURCE_LINE + below


@pytest.mark.parametrize(
    ("swap", "cause"),
    [
        (("Rice;2", "Rice;two"), "row 5, column 'protein': 'two' is not a number"),
        (("Rice;2", "Rice;2;;x"), "row 5: "),
        (("ID;Food Name", "ID;id"), "cannot tell the columns 'ID' and 'id' apart"),
    ],
)
def test_a_fault_in_a_table_stops_only_a_query_that_selects_from_it(rows, tmp_path, swap, cause):
    (tmp_path / "foods.csv").write_text(FOODS.replace(*swap))
    error = refusal(rows, "SELECT count(*) FROM foods")
    assert (cause in error.cause, error.file) == (True, str(tmp_path / "foods.csv"))
    assert rows("SELECT count(*) AS foods FROM prices") == [{"foods": 2}]


def test_a_table_of_a_header_alone_can_be_queried(rows, tmp_path):
    (tmp_path / "foods.csv").write_text(FOODS.partition("007")[0])
    assert rows("FROM foods") == []


@pytest.mark.parametrize(
    ("source", "swap", "line", "cause"),
    [
        ("table: food", ("", ""), 16, "there is no table 'food'; did you mean 'foods'?"),
        ("table: foods\n      sheet: A", ("", ""), 17, "cannot go with `table`"),
        ("query: FROM foods\n      poll: 1m", ("", ""), 17, "set it on the table"),
        ("table: foods", ("protein:", "protien:"), 6, "foods.csv has no column 'protien'"),
        ("query: FROM foods", ("protein:", "protien:"), 6, "foods.csv has no column 'protien'"),
        ("table: foods", ("prices:", "Foods:"), 7, "differs only by case from 'foods'"),
        ("table: foods", ("prices.csv", "{table: foods}"), 7, "cannot read other tables"),
        ("table: foods", ("prices.csv", "{query: FROM foods}"), 7, "cannot read other tables"),
        ("query: FROM foods", ("tables:", "vars:"), 16, "needs `tables` to read"),
    ],
)
def test_a_mistake_in_the_settings_has_its_line(opened, source, swap, line, cause):
    error = refusal(opened, source, swap)
    assert cause in error.cause
    assert error.line == line


@pytest.mark.parametrize("source", ["table: foods", "query: FROM foods"])
def test_an_edit_is_spelled_alike_unless_it_renames_a_column(opened, tmp_path, source):
    tables = opened(source)
    for template, alike in (("{{ row.id }}!", True), ("{{ row.food_name }}", False)):
        (tmp_path / "food.html").write_text(template)
        assert inputs.can_reuse_tables(*loaded(tmp_path), tables) is alike
