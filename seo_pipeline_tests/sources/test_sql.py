import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing, contextmanager

import duckdb
import pytest
import sqlalchemy as sa

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import open_table, source_version
from seo_pipeline_tests.support.tables import ONE_STATEMENT


def query(text):
    return Source(database_url_env="TABLE_URL", query=text)


@pytest.fixture
def shops(postgres, monkeypatch):
    url = postgres.create_database()
    engine = sa.create_engine(url.replace("://", "+psycopg2://"), poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE shops (id int, price numeric(5, 2), opened date, tags jsonb);"
            """INSERT INTO shops VALUES (1, 2.5, '2024-02-01', '["é"]'), (2, NULL, NULL, NULL)"""
        )
    monkeypatch.setenv("TABLE_URL", url.replace("postgres@", "postgres:s3cret@"))
    yield
    postgres.drop_database(url)


def test_postgresql_is_read_and_never_written(shops, tmp_path):
    for text, cause in [
        ("DELETE FROM shops", "one SELECT"),
        ("SELECT 1; COMMIT; DELETE FROM shops", "one SELECT"),
        ("SELECT 1 /* /* */ ' */; COMMIT; DELETE FROM shops; --'", "one SELECT"),
        ("SELECT * FROM shops FOR UPDATE", "read-only transaction"),
        ("SELECT s3cret FROM shops", 'column "\\*\\*\\*" does not exist'),
        ("SELECT id, id FROM shops", "'id' twice"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_table(query(text), tmp_path)
    text = "-- all; of them\nSELECT *, '5%; :off' AS offer FROM shops ORDER BY id"
    table = open_table(query(text + ";"), tmp_path)
    assert [list(row.values.values()) for row in table.rows({})] == [
        ["1", "2.50", "2024-02-01", '["é"]', "5%; :off"],
        ["2", None, None, None, "5%; :off"],
    ]
    assert source_version(query(text + " DESC"), tmp_path) == table.version
    assert source_version(query(text + " LIMIT 1"), tmp_path) != table.version
    empty = open_table(query("SELECT id FROM shops WHERE false"), tmp_path)
    assert (empty.columns, list(empty.rows({}))) == (["id"], [])


def cells(text, directory):
    return [list(row.values.values()) for row in open_table(query(text), directory).rows({})]


@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgresql"])
def test_one_statement_is_read_however_it_is_written(database, request, tmp_path, monkeypatch):
    if database == "postgresql":
        request.getfixturevalue("shops")
    else:
        connect = duckdb.connect if database == "duckdb" else sqlite3.connect
        with closing(connect(str(tmp_path / "shops.db"))) as connection:
            connection.execute("CREATE TABLE shops AS SELECT 1 AS id UNION SELECT 2")
        monkeypatch.setenv("TABLE_URL", f"{database}:///shops.db")
    for text, first in ONE_STATEMENT.items():
        assert cells(text, tmp_path)[0][0] == first, text
    for text in ("SELECT 1; SELECT 2", "FROM shops; DROP TABLE shops", "SELECT ';'; VALUES (1)"):
        with pytest.raises(InputError, match="must be one SELECT"):
            cells(text, tmp_path)


@contextmanager
def held_open(file, *, read_only):
    code = f"import duckdb; c = duckdb.connect({str(file)!r}, {read_only}); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", code], **pipes) as other:
        assert other.stdout.readline()
        yield
        other.communicate(b"\n")


def test_duckdb_is_read_beside_a_reader_and_names_a_writer(tmp_path, monkeypatch):
    file = tmp_path / "shops.duckdb"
    with duckdb.connect(file) as connection:
        connection.execute(
            "CREATE TABLE t AS SELECT 1 id, 2.5::DECIMAL(5, 2) price, DATE '2024-02-01' d, ['é'] l"
        )
    monkeypatch.setenv("TABLE_URL", f"duckdb:///{file}")
    with held_open(file, read_only=True):
        assert cells("FROM t", tmp_path) == [["1", "2.50", "2024-02-01", '["é"]']]
    with held_open(file, read_only=False), pytest.raises(InputError, match="open for writing"):
        cells("FROM t", tmp_path)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "TABLE_URL is not set"),
        ("s3cret", "not a database URL"),
        ("postgresql://me:a@s3cret@127.0.0.1:port/db", "not a database URL"),
        ("nosuch://me:s3cret@/db", "needs a driver"),
        ("duckdb:///missing.db", "does not exist"),
        ("sqlite:///missing.db", "unable to open"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(tmp_path, monkeypatch, url, cause):
    monkeypatch.setenv("TABLE_URL", url)
    with pytest.raises(InputError, match=cause) as caught:
        open_table(query("SELECT 1"), tmp_path)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
    assert not list(tmp_path.iterdir())
