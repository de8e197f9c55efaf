"""What every kind of source shares: a header, and cells of text that become typed rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from seo_pipeline.config.sources import Source
from seo_pipeline.config.values import suggest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.rows import ColumnType, Row
from seo_pipeline.sources import limits
from seo_pipeline.sources.conventions import Conventions
from seo_pipeline.sources.headers import Names, spellings
from seo_pipeline.sources.native import NativeNumber

BATCH_CELLS = 50_000
_SHOWN_CHARACTERS = 60


class Batch(NamedTuple):
    """Some rows of a table, as text."""

    numbers: Sequence[int]
    cells: list[list[str]]
    """A list for each column of the header."""
    faults: Mapping[int, str]
    """What is wrong with a whole row, by its number."""


class Table(ABC):
    """One reading of a source. Later changes to the source do not show in it."""

    version: str
    sheet: str | None = None
    """The sheet that was read, in a workbook."""
    semicolons = False

    def __init__(self, name: str, source: Source, header: Sequence[str], names: Names) -> None:
        self.name = name
        """The source as messages name it."""
        self._source = source
        self._indexes = spellings(header, names)
        self.columns = list(self._indexes)
        """The header, spelled as the site spells it."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Every row from the first, few enough at a time to hold in memory."""

    def rows(self, types: Mapping[str, ColumnType]) -> Iterator[Row]:
        """Every row from the first. Columns that `types` leaves out are text."""
        for column in types:
            if column not in self.columns:
                cause = f"there is no column {column!r}; {suggest(column, self.columns)}"
                raise InputError(cause, self.name)
        conventions = Conventions(self._source, types, self._scan, self.semicolons)
        parsers = {name: conventions.parser(name) for name in types if types[name] != "text"}
        return (row for batch in self.batches() for row in self._typed(batch, parsers))

    def _scan(self) -> Iterator[tuple[str, list[str]]]:
        for batch in self.batches():
            # The cells of a ragged row may have slipped, so they prove nothing.
            sound = [at for at, number in enumerate(batch.numbers) if number not in batch.faults]
            for name, index in self._indexes.items():
                cells = batch.cells[index]
                yield name, cells if len(sound) == len(cells) else [cells[at] for at in sound]

    def _typed(self, batch: Batch, parsers: Mapping[str, Callable[[str], Any]]) -> Iterator[Row]:
        problems = [{"": batch.faults[n]} if n in batch.faults else {} for n in batch.numbers]
        columns = []
        for name, index in self._indexes.items():
            given = _storable(name, batch.cells[index], problems)
            columns.append(cells := clean(given))
            if name in parsers:
                _parse_in_place(name, parsers[name], given, cells, problems)
        rows = zip(*columns, strict=True)
        for number, values, found in zip(batch.numbers, rows, problems, strict=True):
            yield Row(number, dict(zip(self.columns, values, strict=True)), found)


def clean(cells: list[str]) -> list[str | None]:
    """Text as typed, less surrounding spaces, in NFC. An empty cell is None."""
    return [normalize("NFC", cell.strip()) or None for cell in cells]


def _storable(column: str, cells: list[str], problems: list[dict[str, str]]) -> list[str]:
    """The cells, with a harmless excerpt and a problem in place of any that cannot be kept."""
    if not _flaw("".join(cells)):
        return cells
    kept = list(cells)
    for index, text in enumerate(cells):
        if flaw := _flaw(text):
            problems[index][column] = flaw
            kept[index] = ascii(_excerpt(text))
    return kept


def _flaw(text: str) -> str | None:
    if len(text) > limits.MAX_CELL_CHARACTERS:
        return f"the cell is over the limit of {limits.MAX_CELL_CHARACTERS:,} characters"
    if "\0" in text:
        return "the cell holds a NUL character"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "the cell holds half of a surrogate pair, which is no character"
    return None


def _parse_in_place(
    column: str,
    parse: Callable[[str], Any],
    given: list[str],
    cells: list[Any],
    problems: list[dict[str, str]],
) -> None:
    for index, text in enumerate(cells):
        if text is not None:
            try:
                cells[index] = parse(given[index] if type(given[index]) is NativeNumber else text)
            except ValueError as error:
                problems[index].setdefault(column, f"{_excerpt(text)!r} {error}")


def _excerpt(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"
