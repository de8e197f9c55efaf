import csv
import io
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import Names, open_table, source_version


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tables")

    def write_and_open(data, path="t.csv", names=(), **source):
        (directory / path).write_bytes(data.encode() if isinstance(data, str) else data)
        return open_table(Source(path=path, **source), directory, Names(frozenset(names)))

    return write_and_open


def cells(table):
    return [list(row.values.values()) for row in table.rows({})]


def test_text_is_kept_as_typed(table):
    opened = table('a, b ,c,d,e,f,g\nNA,00417,3E5,0,, Cafe\u0301 , "9"" pie, hot" \n')
    assert opened.columns == list("abcdefg")
    assert cells(opened) == [["NA", "00417", "3E5", "0", None, "Caf\u00e9", '9" pie, hot']]
    assert not next(opened.rows({})).problems


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_rows_have_their_true_lines(table, encoding, line_end):
    text = '\nid,note\n1,"é\n\nb"\n\n , \n2,c'.replace("\n", line_end)
    rows = list(table(text.encode(encoding)).rows({"id": "integer"}))
    assert rows == [(3, {"id": 1, "note": "é\n\nb"}, {}), (8, {"id": 2, "note": "c"}, {})]


@pytest.mark.parametrize(
    ("data", "source"),
    [
        ("a;b\nЯр;1,5\n", {}),
        ("sep=|\na|b\nЯр|1,5\n", {}),
        ("a\tb\nЯр\t1,5\n", {"delimiter": "tab"}),
        ("a\tb\nЯр\t1,5\n", {"path": "t.tsv"}),
        ("a;b\nЯр;1,5\n", {"path": "t.tsv", "names": "ab"}),
        ("a:b\nЯр:1,5\n".encode("cp1251"), {"delimiter": ":", "encoding": "cp1251"}),
        ("Rivers, by length\nExported today\n\na;b\nЯр;1,5\n", {}),
        ("Rivers;2024\n A ;B\nЯр;1,5\n A ;B\n", {"names": "ab"}),
        (',a,b,,\n0,Яр,"1,5",,\n', {}),
    ],
)
def test_dialects(table, data, source):
    rows = table(data, **source).rows({})
    assert [(row.values, row.problems) for row in rows] == [({"a": "Яр", "b": "1,5"}, {})]


def test_a_bad_row_keeps_its_cells_and_the_rest_go_on(table):
    text = 'id,name,n\n1,a,2,extra\n2\n3,c,many\n4,"Big" Joe,1\n5,Foo, Inc,\n6,5" nail,7\n'
    rows = list(table(text).rows({"n": "integer"}))
    assert [row.values["id"] for row in rows] == list("123456")
    assert [list(row.problems) for row in rows] == [[""], [""], ["n"], [""], ["", "n"], []]
    assert rows[0].problems[""] == "the row has 4 cells, but the header has 3"
    assert rows[1].values == {"id": "2", "name": None, "n": None}
    assert rows[2].values["n"] == "many"
    assert "'many' is not an integer" in rows[2].problems["n"]
    assert rows[5].values == {"id": "6", "name": '5" nail', "n": 7}


@pytest.mark.parametrize(
    ("text", "is_filled"),
    [
        ("id,name,,\n1,a,Clerks,\n2,b,Farmers,\n3,c,,\n", True),
        ("id,name\n1,a,Clerks\n2,b,Farmers\n3,c,\n", True),
        ("id,name\n1,a,\n2,b,\n3,c,\n", False),
        ("id,name,\n1,a\n2,b\n3,c\n", False),
    ],
)
def test_a_last_column_without_a_name_is_left_out(table, text, is_filled):
    opened = table(text)
    assert list(opened.rows({})) == [
        (n + 1, {"id": str(n), "name": name}, {}) for n, name in enumerate("abc", 1)
    ]
    notice = "column 3 has no name, so it is left out, with 'Clerks' in row 2; to read it, name it"
    assert opened.notices == [notice] * is_filled


@pytest.mark.parametrize(
    ("text", "slipped"),
    [
        ("id,name,\n1,Foo, Inc\n", [2]),
        ("id,name,\n1,a\n2,Foo,Inc\n3,c\n", [3]),
        ("id,name,\n1,a,\n2,Foo,Inc\n3,c,\n", [3]),
        ("id,name,\n1,a,\n2,Foo, Inc\n3,c,\n4,Bar, Ltd\n5,e,\n", [3, 5]),
        ("id,name,,\n1,a,x,\n2,Foo,Inc,x\n3,c,x,\n", [3]),
        ("id,name\n1,a,x\n2,Foo,Inc,x\n" + "3,c,x\n" * 10, [3]),
        ("id,name\n1,Foo,Inc\n2,Bar,Ltd\n3,c\n", [2, 3]),
        ('"name"\t"n"\n"1"\t"Ely"\t5\n"2"\t"Rye"\t6\n', [2, 3]),
        ("name,price,town\nTea,2,50,Ely\nJam,12,00,Rye\n", [2, 3]),
        ("id,name\n1,Paris, France\n2,Rome, Italy\n", [2, 3]),
    ],
)
def test_a_row_whose_cells_slipped_is_not_taken_for_a_column(table, text, slipped):
    assert [row.number for row in table(text).rows({}) if row.problems] == slipped


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        ("", 1, "empty"),
        ("\ufeff\n ,\n", 1, "empty"),
        ("\na,b, a\n", 2, "'a' twice, in columns 1 and 3"),
        ('a,b\n1,x\n2,"y\n3,z\n', 3, "never closed"),
        ('a,b\n1,"x\n2,"y"\n', 2, "never closed"),
        ('a,b\n"1\n","x', 3, "never closed"),
        (b"a\n\x81\n", 2, "`encoding`"),
    ],
)
def test_a_bad_file_is_refused_on_opening(table, data, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        table(data)
    assert (caught.value.file.name, caught.value.line) == ("t.csv", line)


def test_missing_file_and_unknown_column(table, tmp_path):
    for read in (open_table, source_version):
        with pytest.raises(InputError, match="does not exist"):
            read(Source(path="t.csv"), tmp_path)
    with pytest.raises(InputError, match="did you mean 'HEIGHT'"):
        table("HEIGHT\n1\n").rows({"hieght": "number"})


def test_a_header_alone_is_an_empty_table(table):
    opened = table("a,b")
    assert (opened.columns, cells(opened)) == (["a", "b"], [])


def test_a_table_is_the_file_as_it_was_opened(tmp_path):
    source = Source(path="t.csv")
    (tmp_path / "t.csv").write_text("a\n1\n")
    opened = open_table(source, tmp_path)
    assert opened.version == source_version(source, tmp_path)
    (tmp_path / "t.csv").write_text("a\n2\n")
    assert opened.version != source_version(source, tmp_path)
    assert cells(opened) == cells(opened) == [["1"]]


def test_lines_and_faults_stay_with_their_rows_across_batches(table):
    lines = (f"{n},x\n" if n % 1000 else f"{n}\n" for n in range(2, 60_000))
    opened = table("id,b\n" + "".join(lines))
    assert len(list(opened.batches())) > 1
    found = [(r.number, r.values["id"], bool(r.problems)) for r in opened.rows({"id": "integer"})]
    assert found == [(n, n, n % 1000 == 0) for n in range(2, 60_000)]


def test_a_large_cell(table):
    assert cells(table(f'a\n"{"x" * 1_000_000}"\n')) == [["x" * 1_000_000]]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('a,;"\n \t\\#é\u0301\u2028'), min_size=2, max_size=2)))
def test_whatever_a_csv_writer_writes_is_read_back(table, rows):
    text = io.StringIO()
    csv.writer(text).writerows([["a", "b"], *rows])
    expected = [[normalize("NFC", cell.strip()) or None for cell in row] for row in rows]
    assert cells(table(text.getvalue())) == [row for row in expected if any(row)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text('x,"\n \t', max_size=30))
def test_no_mess_puts_later_rows_out_of_step(table, mess):
    text = f"a,b\n{mess}\nlast,row\n"
    try:
        rows = list(table(text, names="ab").rows({}))
    except InputError as error:
        assert "never closed" in error.cause
    else:
        assert rows[-1] == (text.count("\n"), {"a": "last", "b": "row"}, {})
