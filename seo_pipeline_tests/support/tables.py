"""One table, saved in each of the forms that users bring."""

import csv
import json
import os
import sqlite3
from contextlib import closing
from unicodedata import normalize

import openpyxl
import pyarrow
import pyarrow.parquet


def _delimited(name, encoding="utf-8", above="", spell=str, **dialect):
    def save(directory, header, rows):
        with (directory / name).open("w", encoding=encoding, newline="") as file:
            file.write(above)
            lines = ([("" if cell is None else spell(cell)) for cell in row] for row in rows)
            csv.writer(file, **dialect).writerows([header, *lines])
        return {"path": name}

    return save


def _messy(directory, header, rows):
    header = [f" {name.upper().replace('_', ' ')} " for name in header]
    blank = [None] * (len(header) + 2)
    rows = [line for row in rows for line in ([*row, None, None], blank)]
    save = _delimited(
        "messy.csv",
        "utf-16",
        "Our table, in full\r\n\r\n",
        lambda cell: normalize("NFD", str(cell)),
        delimiter=";",
    )
    return save(directory, [*header, "", ""], rows)


def _workbook(directory, header, rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Our table"], [], [name.title() for name in header], *rows]:
        sheet.append(row)
    book.save(directory / "t.xlsx")
    return {"path": "t.xlsx"}


def _objects(header, rows):
    return [dict(zip(header, row, strict=True)) for row in rows]


def _json(directory, header, rows):
    (directory / "t.json").write_text(json.dumps({"data": _objects(header, rows)}, default=str))
    return {"path": "t.json"}


def _json_lines(directory, header, rows):
    lines = (json.dumps(one, ensure_ascii=False, default=str) for one in _objects(header, rows))
    (directory / "t.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    return {"path": "t.jsonl"}


def _parquet(directory, header, rows):
    table = pyarrow.Table.from_pylist(_objects(header, rows))
    pyarrow.parquet.write_table(table, directory / "t.parquet")
    return {"path": "t.parquet"}


def _sqlite(directory, header, rows):
    (directory / "t.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(directory / "t.db")) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"CREATE TABLE t ({', '.join(map(json.dumps, header))})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(header))})", rows)
    os.environ["TABLE_URL"] = "sqlite:///t.db"
    return {"database_url_env": "TABLE_URL", "query": "SELECT * FROM t"}


FORMS = {
    "csv": _delimited("t.csv"),
    "tsv": _delimited("t.tsv", "utf-8-sig", delimiter="\t"),
    "sep": _delimited("sep.csv", above="sep=|\r\n", delimiter="|"),
    "messy": _messy,
    "xlsx": _workbook,
    "json": _json,
    "jsonl": _json_lines,
    "parquet": _parquet,
    "sql": _sqlite,
}
"""Each takes a folder, a header and rows, and returns the source's settings."""


ONE_STATEMENT = {
    "FROM shops ORDER BY id": "1",
    "-- it's; all\nfrom shops where id = 2;": "2",
    "WITH one AS (SELECT 'a;b' AS x) SELECT x FROM one; -- done; really": "a;b",
    "VALUES ('it''s; so');;\n": "it's; so",
    'SELECT max(id) AS "a;b" /* ; */ FROM shops ;': "2",
}
"""Queries of a table with the ids 1 and 2, each with its first cell."""
