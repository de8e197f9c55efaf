"""A table's typed rows as Arrow columns, which is how a query is given them."""

from collections.abc import Mapping
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.rows import ColumnType, Row
from seo_pipeline.sources.table import Table

_TYPES: dict[ColumnType, Any] = {
    "text": pa.large_string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "json": pa.json_(pa.large_string()),
    "list": pa.list_(pa.string()),
}


def to_arrow(table: Table, types: Mapping[str, ColumnType]) -> Any:
    """Return each column of the header once, under the header's own name."""
    kinds: dict[str, ColumnType] = {}
    for spellings in table.spellings:
        name = next(filter(types.__contains__, spellings), spellings[0])
        kinds[name] = types.get(name, "text")
    schema = pa.schema(zip(table.header, map(_TYPES.get, kinds.values()), strict=True))
    batches = []
    for (batch,) in table.rows_as([types]):
        rows = [_sound(row, table) for row in batch]
        columns = [_column([row[name] for row in rows], kind) for name, kind in kinds.items()]
        batches.append(pa.record_batch(columns, schema=schema))
    return _sorted(pa.Table.from_batches(batches, schema))


def _sound(row: Row, table: Table) -> dict[str, Any]:
    """Without the row, or with an empty cell for a bad one, ranks and sums would be wrong."""
    for column, fault in row.problems.items():
        place = f"row {row.number}, column {column!r}" if column else f"row {row.number}"
        why = "A query reads this table, so nothing changes until the row is mended"
        # A refusal ends the command before its notices, which may know it for a total or units.
        hints = [said for said in table.notices if said.startswith(f"row {row.number}, ")]
        raise InputError("; ".join([f"{place}: {fault}. {why}", *hints]), table.name)
    return row.values


def _column(cells: list[Any], kind: ColumnType) -> Any:
    if kind == "number":
        cells = [None if cell is None else float(cell) for cell in cells]
    elif kind == "json":
        cells = [None if cell is None else orjson.dumps(cell).decode() for cell in cells]
    return pa.array(cells, _TYPES[kind])


def _sorted(table: Any) -> Any:
    """Ties and sums of floats follow the order of the rows, so that must not be the file's."""
    keys = {str(at): _sortable(column) for at, column in enumerate(table.columns)}
    return table.take(pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]))


def _sortable(column: Any) -> Any:
    if column.type == _TYPES["list"]:
        return pc.binary_join(column, "\0")
    return column.cast(_TYPES["text"]) if column.type == _TYPES["json"] else column
