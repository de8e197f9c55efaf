import traceback

import pytest
import sqlalchemy as sa

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import open_table, source_version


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


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "TABLE_URL is not set"),
        ("s3cret", "not a database URL"),
        ("postgresql://me:a@s3cret@127.0.0.1:port/db", "not a database URL"),
        ("nosuch://me:s3cret@/db", "needs a driver"),
        ("sqlite:///missing.db", "unable to open"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(tmp_path, monkeypatch, url, cause):
    monkeypatch.setenv("TABLE_URL", url)
    with pytest.raises(InputError, match=cause) as caught:
        open_table(query("SELECT 1"), tmp_path)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
    assert not list(tmp_path.iterdir())
