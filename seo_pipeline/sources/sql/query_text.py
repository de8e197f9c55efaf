"""What a query over `tables` says, and whether it may say it."""

import re
from itertools import pairwise
from typing import NamedTuple

import duckdb

from seo_pipeline.sources.headers import fold
from seo_pipeline.sources.sql.statements import NOT_ONE_SELECT

_STARTS = {"select", "with", "from", "values", "table", "pivot", "unpivot", "("}
_WORD = re.compile(r'"((?:[^"]|"")*)"|\w+|.', re.DOTALL)
_CLOCKS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_UNSTEADY = _CLOCKS | {
    "now", "today", "ago", "get_current_time", "get_current_timestamp", "transaction_timestamp",
    "current_localtime", "current_localtimestamp", "random", "uuid", "uuidv4", "uuidv7",
    "gen_random_uuid",
}  # fmt: skip
_HARMLESS = {"unnest", "json_each", "json_tree", "histogram_values", "summary", "glob"}
"""These make rows from their arguments alone, or are words with another use before a bracket."""
_TABLE_FUNCTIONS = """
    SELECT function_name FROM duckdb_functions()
    GROUP BY ALL HAVING bool_and(function_type IN ('table', 'table_macro', 'pragma'))
        AND bool_or(function_type <> 'pragma')
"""
ONLY_TABLES = "a query reads only the site's `tables`"


class QueryError(Exception):
    """A mistake in a query. `position` counts the bytes before it."""

    def __init__(self, cause: str, position: int | None = None) -> None:
        super().__init__(cause, position)
        self.cause = cause
        self.position = position


class _Token(NamedTuple):
    position: int
    text: str
    """This is a word without its quotes, or the first character of anything else."""
    is_quoted: bool


class QueryText:
    def __init__(self, sql: str) -> None:
        self.sql = sql
        data, self._tokens = sql.encode(), []
        for (start, kind), (end, _) in pairwise([*duckdb.tokenize(sql), (len(data), None)]):
            word = _WORD.match(data[start:end].decode(errors="replace"))
            if word and kind != duckdb.token_type.comment:
                text = word[0] if word[1] is None else word[1].replace('""', '"')
                self._tokens.append(_Token(start, text, word[1] is not None))

    def spelling(self, column: str) -> str:
        """Return the query's name for a column, such as `country_name` for `Country Name`."""
        used = [token.text for token in self._tokens if fold(token.text) == fold(column)]
        return column if not used or sql_name(column) in map(sql_name, used) else used[0]

    def require_one_select(self, connection: duckdb.DuckDBPyConnection) -> None:
        kinds = [statement.type for statement in connection.extract_statements(self.sql)]
        # A PIVOT that must look for its columns is parsed as several statements in one.
        is_select = kinds in ([duckdb.StatementType.SELECT], [duckdb.StatementType.MULTI])
        if not is_select or self._tokens[0].text.lower() not in _STARTS:
            raise QueryError(NOT_ONE_SELECT)

    def check(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Refuse all but one SELECT whose result follows from the tables alone."""
        self.require_one_select(connection)
        # Some table functions change settings, even when those are locked.
        barred = {name for (name,) in connection.execute(_TABLE_FUNCTIONS).fetchall()} - _HARMLESS
        for at, token in enumerate(self._tokens):
            word, count = token.text.lower(), self._arguments(at)
            if count and word in barred:
                raise QueryError(f"{word}() cannot be used: {ONLY_TABLES}", token.position)
            is_clock = (word in _CLOCKS and not token.is_quoted) or (word, count) == ("age", 1)
            if is_clock or (count and word in _UNSTEADY):
                why = "a query is run again only when the site or its tables change"
                cause = f"{word} cannot be used: it differs from run to run, and {why}"
                raise QueryError(cause, token.position)

    def _arguments(self, at: int) -> int:
        """Count the parts between the brackets after a token. Without brackets there are none."""
        if [token.text for token in self._tokens[at + 1 : at + 2]] != ["("]:
            return 0
        depth, count = 0, 1
        for token in self._tokens[at + 1 :]:
            depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
            count += depth == 1 and token.text == ","
            if not depth:
                break
        return count


def sql_name(name: str) -> bytes:
    """Return a key that is equal for names that DuckDB cannot tell apart."""
    return name.encode().lower()
