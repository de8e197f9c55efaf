"""Runs a query over a site's tables in a DuckDB that can reach nothing else.

This is slow to import, so only a site that has such a query does.

DuckDB runs in the planner's process, spills nothing to disk, and does not count single huge values
against its memory. So the limits catch mistakes, and are no defence against a stranger.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import duckdb
import pyarrow

from seo_pipeline.config.sources import Source
from seo_pipeline.config.tables import NamedTable, tables_read
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest
from seo_pipeline.sources import limits
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.sql.arrow_tables import to_arrow
from seo_pipeline.sources.sql.query_result import QueryResult
from seo_pipeline.sources.sql.query_text import ONLY_TABLES, QueryError, QueryText, sql_name
from seo_pipeline.sources.table import Table

_CONFIG: dict[str, Any] = {
    "threads": 1,  # several would add floats, and break ties, in a different order each time
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


class Queries:
    """The queries of one plan. Each table is typed once, and only if a query selects from it."""

    def __init__(self, settings: Mapping[str, NamedTable], tables: Mapping[str, Table]) -> None:
        self._settings, self._tables = settings, tables
        self._typed: Callable[[str], Any] = cache(
            lambda name: to_arrow(tables[name], settings[name].columns)
        )

    def run(self, source: Source, names: Names) -> Table:
        """Return the result, or raise `QueryError`."""
        text = QueryText(source.query or "")
        named = {name.lower(): name for name in tables_read(source, self._settings)}
        with _connection() as connection:
            try:
                text.check(connection)
                result = QueryResult(connection, self._bind(connection, text, named), source, names)
            except (duckdb.Error, pyarrow.ArrowException, OSError) as error:
                raise self._explain(error) from None
        result.parts = {name: self._tables[name].version for name in named.values()}
        return result

    def _bind(
        self, connection: duckdb.DuckDBPyConnection, text: QueryText, named: Mapping[str, str]
    ) -> duckdb.DuckDBPyRelation:
        """Add each table when DuckDB misses it, as a word in the text may be only a column's."""
        waiting = dict(named)
        while True:
            try:
                return _relation(connection, text.sql)
            except duckdb.CatalogException as error:
                if (name := waiting.pop(_missing_table(error).lower(), None)) is None:
                    raise
            connection.register(name, self._spelled(name, text))

    def _spelled(self, name: str, text: QueryText) -> Any:
        table, seen = self._tables[name], dict[bytes, str]()
        for column in table.header:
            if (first := seen.setdefault(sql_name(column), column)) != column:
                cause = f"a query cannot tell the columns {first!r} and {column!r} apart"
                raise InputError(f"{cause}, since SQL ignores case; rename one", table.name)
        return self._typed(name).rename_columns(table.spelled_by(text.spelling))

    def _explain(self, error: Exception) -> QueryError:
        said = _details(error)
        cause = " ".join(said["exception_message"].split())
        match said.get("exception_type"):
            case "INTERRUPT" if "execution time" in cause:
                cause = f"it ran for over {limits.MAX_QUERY_SECONDS:g} s; {limits.QUERY_REMEDY}"
            case "Out of Memory":
                most = f"{limits.MAX_QUERY_BYTES:,} bytes of memory"
                cause = f"it needs over {most}; {limits.QUERY_REMEDY}"
            case "Permission":
                cause = f"{cause}: {ONLY_TABLES}"
            case "Binder" | "Conversion" if "VARCHAR" in cause:
                cause += " (a column is text unless its table's `columns` gives it a type)"
            case _ if name := _missing_table(error):
                cause = f"there is no table {name!r}; {suggest(name, self._settings)}"
        return QueryError(cause, int(said["position"]) if "position" in said else None)


@contextmanager
def _connection() -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect(config=_CONFIG) as connection:
        connection.execute(f"""
            SET memory_limit = '{limits.MAX_QUERY_BYTES}B';
            SET TimeZone = 'UTC';
            SET Calendar = 'gregorian';
            SET arrow_lossless_conversion = true;
            SET errors_as_json = true;
            SET enable_progress_bar = false;
            SET enable_external_access = false;
            SELECT setseed(0);
            SET max_execution_time = {round(limits.MAX_QUERY_SECONDS * 1000)};
            SET lock_configuration = true;
        """)
        yield connection


def _relation(connection: duckdb.DuckDBPyConnection, sql: str) -> duckdb.DuckDBPyRelation:
    try:
        return connection.sql(sql)
    except duckdb.Error as error:
        if "exception_type" not in _details(error):
            connection.execute(sql)  # this fails alike, and says where
        raise


def _details(error: Exception) -> dict[str, str]:
    message = str(error)
    with suppress(ValueError):
        said: dict[str, str] = json.JSONDecoder().raw_decode(message, message.index('{"exc'))[0]
        return said
    return {"exception_message": message}


def _missing_table(error: Exception) -> str:
    said = _details(error)
    is_missing = (said.get("error_subtype"), said.get("type")) == ("MISSING_ENTRY", "Table")
    return said["name"] if is_missing else ""
