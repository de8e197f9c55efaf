"""Rows passed as array parameters, since PostgreSQL is slow to parse a long VALUES list."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import orjson
import sqlalchemy as sa


def select(
    table: sa.Table, columns: Sequence[str], rows: Collection[tuple[Any, ...]], dialect: sa.Dialect
) -> tuple[str, tuple[Any, ...]]:
    """Return a query that gives these rows in order, as `c0`, `c1` and so on, and its values."""
    outputs, shared, varying = [], [], []
    arrays: list[str] = []
    for place, (name, values) in enumerate(zip(columns, zip(*rows, strict=True), strict=True)):
        kind = table.c[name].type.compile(dialect).partition(" COLLATE")[0]
        if place and values.count(values[0]) == len(values):  # the first gives the rows' number
            outputs.append(f"%s::{kind} AS c{place}")
            shared.append(values[0])
        else:
            outputs.append(f"a{len(arrays)} AS c{place}")
            arrays.append(f"%s::{kind}[]")
            varying.append(_compact(values))
    aliases = ", ".join(f"a{place}" for place in range(len(arrays)))
    query = f"SELECT {', '.join(outputs)} FROM unnest({', '.join(arrays)}) given({aliases})"
    return query, (*shared, *varying)


def parameter(values: list[Any]) -> Any:
    """Return the values as one parameter, which the caller casts to an array."""
    compact = _compact(values)
    return sa.literal(compact, sa.Text) if isinstance(compact, str) else compact


def _compact(values: Sequence[Any]) -> str | list[Any]:
    """Spell numbers as one array literal, since the driver writes a node for each list item."""
    kinds = set(map(type, values))
    if kinds == {int} or (kinds == {float} and math.isfinite(sum(values))):
        return f"{{{orjson.dumps(values)[1:-1].decode()}}}"
    return list(values)
