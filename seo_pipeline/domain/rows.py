"""Rows of a source table, typed as `columns` asks."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

ColumnType = Literal["text", "integer", "number", "boolean", "date", "json"]

Values = dict[str, Any]
"""Cells by column: None when empty, else str, int, float, bool, date or parsed JSON."""


class Row(NamedTuple):
    number: int
    """Where a person finds the row: its first line in a text file."""
    values: Values
    problems: Mapping[str, str]
    """Causes by column; the column "" is the whole row. A bad cell keeps its text in `values`."""
