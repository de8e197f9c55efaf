"""What every kind of source shares: a header, and cells of text that become typed rows."""

from abc import ABC, abstractmethod
from array import array
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any, NamedTuple

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.batches import batched
from seo_pipeline.domain.digests import digest, digest_of
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.rows import ColumnType, Row
from seo_pipeline.domain.wording import suggest
from seo_pipeline.sources import limits
from seo_pipeline.sources.cells.columns import cleaned, parsed, storable
from seo_pipeline.sources.cells.conventions import (
    Conventions,
    Evidence,
    Question,
    Scan,
    find_evidence,
)
from seo_pipeline.sources.cells.empty_words import emptied
from seo_pipeline.sources.cells.native import NativeNumber
from seo_pipeline.sources.headers import Names, fold, spellings

_BATCH_CELLS = 50_000

Parsers = Mapping[str, Callable[[str], Any]]
NumberedRows = Iterable[tuple[int, Sequence[str]]]


class Batch(NamedTuple):
    """Some rows of a table, as text."""

    numbers: Sequence[int]
    cells: list[list[str]]
    """A list for each column of the header."""
    faults: Mapping[int, str]
    """What is wrong with a whole row, by its number."""


class Line(NamedTuple):
    """One row of a table, as text."""

    number: int
    label: str
    """Its first filled cell."""
    cells: Sequence[str]


@dataclass
class RowDigests:
    """What tells a table's rows from each other before they are typed."""

    version: str
    shape: str
    """In tables of one shape, rows that have the same digest have the same cells."""
    numbers: list[int]
    digests: list[str]


class Table(ABC):
    """One reading of a source. Later changes to the source do not show in it."""

    version: str
    sheet: str | None = None
    """The sheet that was read, in a workbook."""
    footer: str | None = None
    """The `stop_at` that would leave out the totals or notes that it seems to end in."""
    sheets: Sequence[str] = ()
    """The other visible sheets that hold anything, unless the source names its `sheet`."""
    semicolons = False
    is_1904 = False
    """Whether its dates' serial numbers count from 1904, as those of old Macs do."""
    own_types: Mapping[str, ColumnType] = {}
    """The types that columns have unless `columns` says otherwise, as a query's do."""
    parts: Mapping[str, str] = {}
    """For a query over `tables`, the version of each of them."""

    def __init__(self, name: str, source: Source, header: Sequence[str], names: Names) -> None:
        self.name = name
        """The source as messages name it."""
        self._source = source
        self.header, self._names = list(header), names
        self._indexes = spellings(header, names)
        self.columns = list(self._indexes)
        """The header, spelled as the site spells it."""
        self.notices: list[str] = []
        """What a person should know of how it was read, each with the setting that changes that."""
        self.evidence: Evidence = {}
        """What the whole table had to be asked, to type a cell that could be read in two ways."""

    @property
    def extent(self) -> tuple[int, bool] | None:
        """For delimited text, its number of rows and whether its last line is ended."""
        return None

    @property
    def spellings(self) -> list[list[str]]:
        """The names in `columns` of each column of the header."""
        found: list[list[str]] = [[] for _ in self.header]
        for name, index in self._indexes.items():
            found[index].append(name)
        return found

    def spelled_by(self, spell: Callable[[str], str]) -> list[str]:
        """Return the header with other names, except where only the exact one can choose."""
        alike = Counter(map(fold, self.header))
        return [name if alike[fold(name)] > 1 else spell(name) for name in self.header]

    def is_spelled_as(self, names: Names) -> bool:
        """Whether opening it with these names would give the same columns."""
        # A new name that this header lacks may be in another row, which would then be the header.
        is_known = names.certain - self._names.certain <= set(self.columns)
        return is_known and list(spellings(self.header, names)) == self.columns

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Every row from the first, few enough at a time to hold in memory."""

    def lines(self) -> Iterator[Line]:
        return _lines(self.batches())

    def first_lines(self, count: int) -> list[Line]:
        return list(islice(self.lines(), count))

    def last_lines(self, count: int) -> list[Line]:
        """A kind of table may find them without parsing the others."""
        ends = deque(self.batches(), count)
        cut = [Batch(b.numbers[-count:], [own[-count:] for own in b.cells], {}) for b in ends]
        return list(_lines(cut))[-count:]

    def row_digests(self, earlier: RowDigests | None = None) -> RowDigests:
        """A kind of table may use those of an `earlier` reading to parse less."""
        found = RowDigests(self.version, self._shape(), [], [])
        for batch in self.batches():
            found.numbers += batch.numbers
            faults = map(batch.faults.get, batch.numbers)
            rows = zip(faults, *map(_as_given, batch.cells), strict=True)
            found.digests += (digest(ascii(row).encode()) for row in rows)
        return found

    def only(self, numbers: Collection[int]) -> "Table":
        """Return a table of just these rows. Its conventions are those that they prove."""
        rows: list[tuple[int, Sequence[str]]] = []
        faults: Mapping[int, str] = {}
        for batch in self.batches():
            wanted = ((at, number) for at, number in enumerate(batch.numbers) if number in numbers)
            rows += ((number, [cells[at] for cells in batch.cells]) for at, number in wanted)
            faults = batch.faults
        return self._part(rows, range(len(self.header)), faults)

    def _part(
        self, rows: NumberedRows, positions: Iterable[int], faults: Mapping[int, str]
    ) -> "Table":
        places = dict(zip(self.header, positions, strict=True))
        part = MemoryTable(self.name, self._source, self._names, places, rows, faults)
        part.semicolons, part.own_types = self.semicolons, self.own_types
        part.is_1904 = self.is_1904
        return part

    def _shape(self, *others: object) -> str:
        own = self.header, list(self._indexes.items()), self.own_types, self.semicolons
        return digest_of([type(self).__name__, *own, self.is_1904, *others])

    def ask(self, questions: Collection[Question]) -> Evidence:
        """Return `evidence`, once it has these questions' answers too."""
        if unasked := [question for question in questions if question not in self.evidence]:
            self.evidence |= find_evidence(unasked, self._scan())
        return self.evidence

    def rows(self, types: Mapping[str, ColumnType]) -> Iterator[Row]:
        """Every row from the first. Columns that `types` and `own_types` leave out are text."""
        return (row for (rows,) in self.rows_as([types]) for row in rows)

    def rows_as(self, typings: Sequence[Mapping[str, ColumnType]]) -> Iterator[list[Iterator[Row]]]:
        """Read once for several readers, and yield each batch as each of them types it."""
        readers = [self._parsers({**self.own_types, **types}) for types in typings]
        return (self._typed(batch, readers) for batch in self.batches())

    def _parsers(self, types: Mapping[str, ColumnType]) -> Parsers:
        for column in types:
            if column not in self.columns:
                cause = f"there is no column {column!r}; {suggest(column, self.columns)}"
                raise InputError(cause, self.name)
        conventions = Conventions(self._source, types, self.ask, self.semicolons, self.is_1904)
        return {name: conventions.parser(name) for name in types if types[name] != "text"}

    def _scan(self) -> Scan:
        for batch in self.batches():
            # The cells of a ragged row may have slipped, so they prove nothing.
            sound = [at for at, number in enumerate(batch.numbers) if number not in batch.faults]
            numbers = [batch.numbers[at] for at in sound]
            for name, index in self._indexes.items():
                cells = emptied(batch.cells[index], self._source.empty)
                kept = cells if len(sound) == len(cells) else [cells[at] for at in sound]
                yield name, numbers, kept

    def _typed(self, batch: Batch, readers: Sequence[Parsers]) -> list[Iterator[Row]]:
        flaws = [{"": batch.faults[n]} if n in batch.faults else {} for n in batch.numbers]
        kept = [emptied(cells, self._source.empty) for cells in batch.cells]
        given = {name: storable(name, kept[at], flaws) for name, at in self._indexes.items()}
        texts = {name: cleaned(cells) for name, cells in given.items()}
        typed: list[Iterator[Row]] = []
        for parsers in readers:
            columns, problems = dict(texts), list(map(dict.copy, flaws))
            for name in filter(parsers.__contains__, texts):
                columns[name] = parsed(name, parsers[name], given[name], texts[name], problems)
            pairs = map(zip, repeat(self.columns), zip(*columns.values(), strict=True))
            typed.append(map(Row, batch.numbers, map(dict, pairs), problems))
        return typed

    def _batched(
        self, rows: NumberedRows, positions: Collection[int], faults: Mapping[int, str]
    ) -> Iterator[Batch]:
        """Group the rows that are not blank into batches of the cells at `positions`."""
        filled = (row for row in rows if any(map(str.strip, row[1])) or row[0] in faults)
        count = 0
        for batch in batched(filled, batch_rows(len(positions))):
            count += len(batch)
            limits.check_rows(count, self.name)
            columns = [[cells[position] for _, cells in batch] for position in positions]
            yield Batch(array("q", (number for number, _ in batch)), columns, faults)


class MemoryTable(Table):
    """A table whose cells a reader has already turned into text, all kept in memory."""

    def __init__(
        self,
        name: str,
        source: Source,
        names: Names,
        positions: Mapping[str, int],
        rows: NumberedRows,
        faults: Mapping[int, str],
    ) -> None:
        super().__init__(name, source, list(positions), names)
        self._batches = list(self._batched(rows, positions.values(), faults))

    def batches(self) -> Iterator[Batch]:
        return iter(self._batches)


def batch_rows(width: int) -> int:
    return max(100, _BATCH_CELLS // max(1, width))


def label_of(cells: Iterable[str]) -> str:
    return next(filter(None, map(str.strip, cells)), "")


def _lines(batches: Iterable[Batch]) -> Iterator[Line]:
    for numbers, columns, _ in batches:
        for number, cells in zip(numbers, zip(*columns, strict=True), strict=True):
            yield Line(number, label_of(cells), cells)


def _as_given(cells: list[str]) -> list[object]:
    """A real number is typed otherwise than the same text."""
    return [(str(cell), str(cell.plain)) if type(cell) is NativeNumber else cell for cell in cells]
