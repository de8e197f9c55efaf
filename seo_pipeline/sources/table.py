"""What every kind of source shares: a header, and cells of text that become typed rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from seo_pipeline.config.values import suggest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.rows import ColumnType, Row
from seo_pipeline.sources.cells import PARSERS

_SHOWN_CHARACTERS = 60


class Batch(NamedTuple):
    """Some rows of a table, as text."""

    numbers: Sequence[int]
    cells: list[list[str]]
    """A list for each of the table's columns."""
    faults: Mapping[int, str]
    """What is wrong with a whole row, by its number."""


class Table(ABC):
    """One reading of a source. Later changes to the source do not show in it."""

    name: str
    """The source as messages name it."""
    version: str
    columns: list[str]

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Every row from the first, few enough at a time to hold in memory."""

    def rows(self, types: Mapping[str, ColumnType]) -> Iterator[Row]:
        """Every row from the first. Columns that `types` leaves out are text."""
        for column in types:
            if column not in self.columns:
                cause = f"there is no column {column!r}; {suggest(column, self.columns)}"
                raise InputError(cause, self.name)
        return (row for batch in self.batches() for row in self._typed(batch, types))

    def _typed(self, batch: Batch, types: Mapping[str, ColumnType]) -> Iterator[Row]:
        problems = [{"": batch.faults[n]} if n in batch.faults else {} for n in batch.numbers]
        columns = [clean(cells) for cells in batch.cells]
        for name, cells in zip(self.columns, columns, strict=True):
            if (kind := types.get(name, "text")) != "text":
                _parse_in_place(name, kind, cells, problems)
        rows = zip(*columns, strict=True)
        for number, values, found in zip(batch.numbers, rows, problems, strict=True):
            yield Row(number, dict(zip(self.columns, values, strict=True)), found)


def clean(cells: list[str]) -> list[str | None]:
    """Text as typed, less surrounding spaces, in NFC. An empty cell is None."""
    return [normalize("NFC", cell.strip()) or None for cell in cells]


def _parse_in_place(
    column: str, kind: ColumnType, cells: list[Any], problems: list[dict[str, str]]
) -> None:
    parse = PARSERS[kind]
    for index, text in enumerate(cells):
        if text is not None:
            try:
                cells[index] = parse(text)
            except ValueError as error:
                shown = text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"
                problems[index][column] = f"{shown!r} {error}"
