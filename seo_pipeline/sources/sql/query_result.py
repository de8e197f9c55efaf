"""The rows of a query over `tables`, as a table whose columns have types of their own."""

from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow

from seo_pipeline.config.sources import Source
from seo_pipeline.config.text import unify_line_ends
from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.sources import limits
from seo_pipeline.sources.cells.native import as_text
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.sql.query_text import QueryError, sql_name
from seo_pipeline.sources.table import Batch, Table, batch_rows

_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_KINDS: dict[str, ColumnType] = {
    **{sign + name: "integer" for name in _INTEGERS for sign in ("", "u")},
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("list", "array", "struct", "map", "tuple"), "json"),
    "boolean": "boolean",
    "date": "date",
}


class QueryResult(Table):
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        relation: duckdb.DuckDBPyRelation,
        source: Source,
        names: Names,
    ) -> None:
        _check_header(relation.columns)
        super().__init__(source.label, source, relation.columns, names)
        kinds = list(map(_kind, relation.types))
        self.own_types = {name: kinds[index] for name, index in self._indexes.items()}
        cells = (_cell(f"#{at}", sql_type) for at, sql_type in enumerate(relation.types, 1))
        # In a second step, so that the position of an error is one in the query as written.
        self._cells = (
            connection.from_arrow(_fetch(relation)).project(", ".join(cells)).to_arrow_table()
        )

    def batches(self) -> Iterator[Batch]:
        return self._batched(enumerate(self._rows(), 1), range(len(self.header)), {})

    def _rows(self) -> Iterator[tuple[str, ...]]:
        for part in self._cells.to_batches(batch_rows(len(self.header))):
            yield from zip(*map(_texts, part.columns), strict=True)


def _texts(column: Any) -> Iterator[str]:
    if column.type == "string":
        return map(unify_line_ends, column.fill_null("").to_pylist())
    return map(as_text, column.to_pylist())


def _check_header(header: list[str]) -> None:
    seen = set()
    for name in header:
        if sql_name(name) in seen:
            remedy = "rename one with AS, or leave it out with EXCLUDE"
            raise QueryError(f"the result has the column {name!r} twice; {remedy}")
        seen.add(sql_name(name))
    if len(header) > limits.MAX_COLUMNS:
        raise QueryError(f"the result is over the limit of {limits.MAX_COLUMNS:,} columns")


def _kind(sql_type: Any) -> ColumnType:
    if sql_type.id in ("list", "array") and str(sql_type.children[0][1]) == "VARCHAR":
        return "list"
    return "json" if str(sql_type) == "JSON" else _KINDS.get(sql_type.id, "text")


def _cell(column: str, sql_type: Any) -> str:
    """DuckDB writes the text, since Python has no value for some, such as a month."""
    match _kind(sql_type):
        case "json" | "list":
            return f"to_json({column})::VARCHAR"
        case "number":  # widened to 64 bits, 0.1 would become 0.10000000149
            return f"{column}::VARCHAR::DOUBLE" if sql_type.id == "float" else column
    return f"{column}::VARCHAR"


def _fetch(relation: duckdb.DuckDBPyRelation) -> Any:
    """DuckDB's limit on memory does not count the rows that it has handed over."""
    parts, rows, held = [], 0, 0
    reader = relation.to_arrow_reader(batch_rows(len(relation.columns)))
    for part in reader:
        rows, held = rows + part.num_rows, held + part.nbytes
        if rows > limits.MAX_ROWS or held > limits.MAX_RESULT_BYTES:
            most = f"{limits.MAX_ROWS:,} rows or {limits.MAX_RESULT_BYTES:,} bytes"
            raise QueryError(f"the result is over the limit of {most}; {limits.QUERY_REMEDY}")
        parts.append(part)
    return pyarrow.Table.from_batches(parts, reader.schema)
