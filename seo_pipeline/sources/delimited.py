"""CSV and other delimited text, parsed once and kept in about as much memory as the file.

Its rows are parsed when they are first needed, so that a plan can pass over those that it knows.
"""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import headers, limits
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.table import Batch, RowDigests, Table

# The module's default of 128 KB is less than a real cell of JSON or Markdown can be.
csv.field_size_limit(2**31 - 1)

_SAMPLE_BYTES = 500_000
_BATCH_BYTES = 200_000
_FEW_ROWS = 1000
_QUOTED = rb' *+"(?>(?:[^"]++|"")*)"'
# A string for each cell would take several times the memory. Decoded text never holds a NUL.
_CELL_SEPARATOR = "\0"
_DECLARED_DELIMITER = re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n', re.IGNORECASE)


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None
    raw: bytes


class _Run(NamedTuple):
    """Some rows, each with all of its cells."""

    numbers: Sequence[int]
    raws: Sequence[bytes]
    cells: Sequence[list[str]]


class _Packed(NamedTuple):
    numbers: Sequence[int]
    digests: str
    columns: list[bytes]


class DelimitedTable(Table):
    def __init__(self, text: str, path: Path, source: Source, names: Names) -> None:
        data = text.encode()
        self._is_ended = data.endswith(b"\n")
        if not self._is_ended:
            data += b"\n"
        declared = _DECLARED_DELIMITER.match(data)
        start = declared.end() if declared else 0
        delimiter = source.delimiter or (declared[1].decode() if declared else None)
        delimiter = delimiter or _find_delimiter(data[start : start + _SAMPLE_BYTES], path, names)
        self.semicolons = delimiter == ";"
        if b'"' not in data:  # then each line is a row, and a refusal need not wait for parsing
            limits.check_rows(data.count(b"\n") - data.count(b"\n\n") - headers.SEARCHED_ROWS, path)
        self._data, self._delimiter, self._path = data, delimiter, path
        records = _Records(data, delimiter, path, start, 2 if declared else 1)
        filled = ((record, records.place) for record in records if _is_filled(record.cells))
        first = list(islice(filled, headers.SEARCHED_ROWS))
        if not first:
            raise InputError("the file is empty; it needs at least a header row", path, 1)
        header, self._body = first[headers.find_header([own.cells for own, _ in first], names)]
        if header.fault:
            raise InputError(f"in the header, {header.fault}", path, header.line)
        positions = headers.column_positions(header.cells, path, header.line)
        if not positions:
            raise InputError("the header names no column", path, header.line)
        super().__init__(str(path), source, list(positions), names)
        self._header_cells, self._positions = header.cells, list(positions.values())
        self._named_width = max(self._positions) + 1
        self._faults: dict[int, str] = {}
        self._packed: list[_Packed] | None = None
        self._count: int | None = None

    @property
    def extent(self) -> tuple[int, bool]:
        if self._count is None:
            self._count = sum(len(part.numbers) for part in self.parse())
        return self._count, self._is_ended

    def batches(self) -> Iterator[Batch]:
        for numbers, _, columns in self.parse():
            cells = [column.decode().split(_CELL_SEPARATOR) for column in columns]
            yield Batch(numbers, cells, self._faults)

    def parse(self) -> list[_Packed]:
        """Parse every row, if that is still to do. Raises `InputError`."""
        if self._packed is None:
            packed, count = [], 0
            for numbers, raws, cells in self._runs():
                limits.check_rows(count := count + len(numbers), self.name)
                columns = list(zip(*cells, strict=False))
                texts = [_CELL_SEPARATOR.join(columns[at]).encode() for at in self._positions]
                packed.append(_Packed(numbers, " ".join(map(digest, raws)), texts))
            self._packed, self._data = packed, b""
        return self._packed

    def row_digests(self, earlier: RowDigests | None = None) -> RowDigests:
        shape = self._shape(self._delimiter, self._header_cells)
        found = None
        if earlier and earlier.shape == shape and self._packed is None:
            found = earlier if earlier.version == self.version else self._skim(earlier)
        if found is None:
            found = RowDigests(self.version, shape, [], [])
            for part in self.parse():
                found.numbers += part.numbers
                found.digests += part.digests.split()
        self._count = len(found.numbers)
        return found

    def _skim(self, earlier: RowDigests) -> RowDigests | None:
        """Digest each row, unless many are new. A line that was a whole row is not parsed again."""
        found, known = RowDigests(self.version, earlier.shape, [], []), set(earlier.digests)
        left_to_parse = _FEW_ROWS + len(known) // 4
        start, line = self._body
        for raw in iter((records := self._records(start, line)).stream.readline, b""):
            is_row = (mark := digest(raw)) in known
            if not is_row:
                if (left_to_parse := left_to_parse - 1) < 0:
                    return None
                record = records.read_at(start, line)
                raw, mark, is_row = record.raw, digest(record.raw), self._admit(record)
            if is_row:
                found.numbers.append(line)
                found.digests.append(mark)
            start, line = start + len(raw), line + raw.count(b"\n")
        limits.check_rows(len(found.numbers), self.name)
        return found

    def only(self, numbers: Collection[int]) -> Table:
        if self._packed is not None:
            return super().only(numbers)
        records = self._records(*self._body)
        read = (records.read_at(self._line_starts[line - 1], line) for line in sorted(numbers))
        rows = [(record.line, record.cells) for record in read if self._admit(record)]
        return self._part(rows, self._positions, self._faults)

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate(map(len, io.BytesIO(self._data)), initial=0))

    def _records(self, start: int, line: int) -> "_Records":
        return _Records(self._data, self._delimiter, self._path, start, line)

    def _runs(self) -> Iterator[_Run]:
        start, line = self._body
        records = self._records(start, line)
        while lines := records.stream.readlines(_BATCH_BYTES):
            end = records.stream.tell()
            if cells := self._plain_rows(lines):
                yield _Run(range(line, line + len(lines)), lines, cells)
                start, line = end, line + len(lines)
                continue
            rows = []
            while start < end:
                if self._admit(record := records.read_at(start, line)):
                    rows.append(record)
                start, line = records.place
            if rows:
                numbers, padded, _, raws = zip(*rows, strict=True)
                yield _Run(numbers, raws, padded)

    def _plain_rows(self, lines: list[bytes]) -> list[list[str]] | None:
        """Parse these lines at once, if each is a row that `_admit` would take as it is."""
        try:
            rows = list(_strict_reader(lines, self._delimiter))
        except csv.Error:
            return None
        is_even = len(rows) == len(lines) and set(map(len, rows)) == {self._named_width}
        is_plain = is_even and self._header_cells not in rows and all(map(_is_filled, rows))
        return rows if is_plain else None

    def _admit(self, record: Record) -> bool:
        """Tell whether it is a row. If so, give it a cell for each column, and note any fault."""
        line, cells, fault, _ = record
        width, named_width = len(self._header_cells), self._named_width
        is_header = cells == self._header_cells and width > 1  # where two exports were joined
        if is_header or not _is_filled(cells):
            return False
        if not named_width <= len(cells) <= width:
            count = f"{len(cells)} cell{'' if len(cells) == 1 else 's'}"
            fault = fault or f"the row has {count}, but the header has {width}"
            cells += [""] * (named_width - len(cells))
        elif _is_filled(cells[named_width:]):
            fault = fault or f"the row has a cell after the last column, {self.columns[-1]!r}"
        if fault:
            self._faults[line] = fault
        return True


class _Records:
    """Reads records one by one, from UTF-8 whose every line ends in `\\n`."""

    def __init__(self, data: bytes, delimiter: str, file: Path, start: int, line: int) -> None:
        self._data, self._delimiter, self._file = data, delimiter, file
        self.stream = io.BytesIO(data)
        self.stream.seek(start)
        self._reader = _strict_reader(self.stream, delimiter)
        self.place = start, line
        """The offset and the line at which the next record starts."""

    def __iter__(self) -> Iterator[Record]:
        while self.place[0] < len(self._data):
            yield self.read_at(*self.place)

    def read_at(self, start: int, line: int) -> Record:
        data, delimiter, fault = self._data, self._delimiter, None
        self.stream.seek(start)
        try:
            cells = next(self._reader)
            raw = data[start : self.stream.tell()]
        except csv.Error:
            raw, fault = _recover(data, start, delimiter, self._file, line)
            cells = next(csv.reader([raw.decode()], delimiter=delimiter, skipinitialspace=True))
            self.stream.seek(start + len(raw))
        self.place = start + len(raw), line + raw.count(b"\n")
        return Record(line, cells, fault, raw)


def _strict_reader(lines: Iterable[bytes], delimiter: str) -> Iterator[list[str]]:
    texts = map(bytes.decode, lines)
    return csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _find_delimiter(start: bytes, path: Path, names: Names) -> str:
    """Return the delimiter that gives a header with the site's names and most rows as wide."""
    sample = start.decode(errors="ignore")

    def fit(delimiter: str) -> tuple[int, ...]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        rows = list(islice(filter(_is_filled, reader), headers.SEARCHED_ROWS))
        if not rows:  # nothing but this delimiter, so the file is empty
            return (1,)
        rows = rows[headers.find_header(rows, names) :]
        width = len(rows[0])
        agreeing = sum(1 if len(row) == width else -1 for row in rows)
        return headers.matches(rows[0], names), width > 1, agreeing if width > 1 else 0, width

    if path.suffix.lower() in (".tsv", ".tab"):  # only the site's names outweigh the extension
        return max("\t,;|", key=lambda delimiter: fit(delimiter)[0])
    return max(",;\t|", key=fit)


def _recover(
    data: bytes, start: int, delimiter: str, file: Path, line: int
) -> tuple[bytes, str | None]:
    """Return the bytes and the fault of a record whose quotes are not strictly right."""
    separator = re.escape(delimiter.encode())
    rest = rb"[^\n" + separator + rb"]*+"
    sound_cell = re.compile(rb"(?:%s *+|(?! *+\")%s)(?=[\n%s])" % (_QUOTED, rest, separator))
    stray_cell = re.compile(_QUOTED + rest)
    position, fault = start, None
    while True:
        cell = sound_cell.match(data, position)
        if not cell:
            cell = stray_cell.match(data, position)
            # Across lines, the "closing" quote most likely opens a cell of a later row.
            if not cell or b"\n" in cell[0]:
                remedy = 'close it, and write a quote inside a quoted cell as ""'
                cause = f'a quote (") opens a cell here and is never closed; {remedy}'
                raise InputError(cause, file, line + data.count(b"\n", start, position))
            fault = 'text follows a closing quote; write a quote inside a quoted cell as ""'
        position = cell.end() + 1
        if data.startswith(b"\n", cell.end()):
            return data[start:position], fault
