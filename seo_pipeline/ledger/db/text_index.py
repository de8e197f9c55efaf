"""Each database's own index of `seo_listings.words`: FTS5 on SQLite, GIN on PostgreSQL."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson
import sqlalchemy as sa

NAME = "seo_search"
# An array becomes a vector as it is, whatever the server's locale and dictionaries.
_VECTOR = "array_to_tsvector(string_to_array(words, ' '))"
_CREATE = {
    "postgresql": f"CREATE INDEX {NAME} ON seo_listings USING gin ({_VECTOR})",
    "sqlite": f"CREATE VIRTUAL TABLE {NAME} USING fts5(words, content=seo_listings, "
    "content_rowid=page_id, tokenize=ascii, detail=none, columnsize=0)",
}
_CHOSEN = "FROM seo_listings WHERE page_id IN (SELECT value FROM json_each(?)) ORDER BY page_id"
FTS = sa.table(NAME, sa.column("rowid"), sa.column(NAME))


def create(connection: sa.Connection) -> None:
    connection.exec_driver_sql(_CREATE[connection.dialect.name])


def drop(connection: sa.Connection) -> None:
    _on_sqlite(connection, f"DROP TABLE IF EXISTS {NAME}")


def owns(table: str) -> bool:
    """Tell whether this is one of the tables in which SQLite keeps the index."""
    return table in (NAME, f"{NAME}_data", f"{NAME}_idx", f"{NAME}_config")


def rebuild(connection: sa.Connection) -> None:
    _on_sqlite(connection, f"INSERT INTO {NAME} ({NAME}) VALUES ('rebuild')")


def forget(connection: sa.Connection, page_ids: Collection[int]) -> None:
    """Call this before these pages' words change, and `add` after.

    Triggers would do the same, but make FTS5 write a segment for each row.
    """
    if page_ids:
        sql = f"INSERT INTO {NAME} ({NAME}, rowid, words) SELECT 'delete', page_id, words {_CHOSEN}"
        _on_sqlite(connection, sql, orjson.dumps(list(page_ids)).decode())


def add(connection: sa.Connection, page_ids: Collection[int]) -> None:
    if page_ids:
        sql = f"INSERT INTO {NAME} (rowid, words) SELECT page_id, words {_CHOSEN}"
        _on_sqlite(connection, sql, orjson.dumps(list(page_ids)).decode())


def matches(connection: sa.Connection, terms: Sequence[str]) -> Any:
    """Build the condition that each term starts a word. On SQLite it is about `FTS`."""
    assert not any(mark in term for term in terms for mark in "'\"\\")
    if connection.dialect.name == "sqlite":
        return FTS.c[NAME].op("MATCH")(" ".join(f'"{term}"*' for term in terms))
    query = " & ".join(f"'{term}':*" for term in terms)
    return sa.text(f"{_VECTOR} @@ CAST(:terms AS tsquery)").bindparams(terms=query)


def _on_sqlite(connection: sa.Connection, sql: str, *values: str) -> None:
    """PostgreSQL keeps its index by itself."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(sql, values)
