"""CSV and other delimited text, parsed once and kept in about as much memory as the file.

Its rows are parsed when they are first needed, so that a plan can pass over those that it knows.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import headers, limits
from seo_pipeline.sources.delimited.records import Record, Records, is_filled, strict_reader
from seo_pipeline.sources.delimited.size import check_cells
from seo_pipeline.sources.delimited.widths import SAMPLED_ROWS, find_widths, unnamed_notice
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.table import Batch, Line, RowDigests, Table, label_of

_SAMPLE_BYTES = 500_000
_BATCH_BYTES = 200_000
_FEW_ROWS = 1000
_TAIL_BYTES = 20_000
# A string for each cell would take several times the memory. Decoded text never holds a NUL.
_CELL_SEPARATOR = "\0"
_DECLARED_DELIMITER = re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n', re.IGNORECASE)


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
        self._data, self._delimiter, self._path = data, delimiter, path
        records = Records(data, delimiter, path, start, 2 if declared else 1)
        filled = ((record, records.place) for record in records if is_filled(record.cells))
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
        check_cells(data, len(positions), path)
        body, end = self._records(*self._body), self._body[0] + _SAMPLE_BYTES
        near = takewhile(lambda _: body.place[0] < end, body)
        sample = list(islice((row for row in near if self._is_row(row.cells)), SAMPLED_ROWS))
        self._widths = find_widths(header, self._positions[-1] + 1, sample, delimiter)
        if notice := unnamed_notice(sample, self._positions, self._widths.used):
            self.notices.append(notice)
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
        widths = *self._widths, self._source.short_rows
        shape = self._shape(self._delimiter, self._header_cells, *widths)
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

    def last_lines(self, count: int) -> list[Line]:
        if self._packed is not None:
            return super().last_lines(count)
        return list(map(self._line, self._last_records(count)))

    def first_lines(self, count: int) -> list[Line]:
        if self._packed is not None:
            return super().first_lines(count)
        rows = (record for record in self._records(*self._body) if self._is_row(record.cells))
        return list(map(self._line, islice(rows, count)))

    def _line(self, record: Record) -> Line:
        cells = record.cells + [""] * self._widths.named
        has_index = self._positions[0] > 0 and cells[0].strip().isdigit()
        label = label_of(cells[1:] if has_index else cells)
        return Line(record.line, label, [cells[at] for at in self._positions])

    def _last_records(self, count: int) -> list[Record]:
        """Start near the end. From inside a quoted cell, that soon falls into step or fails."""
        data, size = self._data, _TAIL_BYTES
        while len(data) - size > self._body[0]:
            start = data.index(b"\n", -size) + 1
            with suppress(InputError):
                records = self._records(start, data.count(b"\n", 0, start) + 1)
                rows = [record for record in records if self._is_row(record.cells)]
                if len(rows) > 2 * count and not any(row.fault for row in rows[-2 * count :][:3]):
                    return rows[-count:]
            size *= 4
        records = self._records(*self._body)
        return list(deque((record for record in records if self._is_row(record.cells)), count))

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate(map(len, io.BytesIO(self._data)), initial=0))

    def _records(self, start: int, line: int) -> Records:
        return Records(self._data, self._delimiter, self._path, start, line)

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
            rows = list(strict_reader(lines, self._delimiter))
        except csv.Error:
            return None
        is_even = len(rows) == len(lines) and self._widths.fit(rows)
        is_plain = is_even and self._header_cells not in rows and all(map(is_filled, rows))
        return rows if is_plain else None

    def _admit(self, record: Record) -> bool:
        """Tell whether it is a row. If so, give it a cell for each column, and note any fault."""
        line, cells, fault, _ = record
        if not self._is_row(cells):
            return False
        if self._source.short_rows:
            cells += [""] * (self._widths.named - len(cells))
        if fault := fault or self._widths.fault(cells, self.columns[-1]):
            self._faults[line] = fault
            cells += [""] * (self._widths.named - len(cells))
        return True

    def _is_row(self, cells: list[str]) -> bool:
        is_header = cells == self._header_cells and len(cells) > 1  # where two exports were joined
        return not is_header and is_filled(cells)


def _find_delimiter(start: bytes, path: Path, names: Names) -> str:
    """Return the delimiter that gives a header with the site's names and most rows as wide."""
    sample = start.decode(errors="ignore")

    def fit(delimiter: str) -> tuple[int, ...]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        rows = list(islice(filter(is_filled, reader), headers.SEARCHED_ROWS))
        if not rows:  # nothing but this delimiter, so the file is empty
            return (1,)
        rows = rows[headers.find_header(rows, names) :]
        width = len(rows[0])
        agreeing = sum(1 if len(row) == width else -1 for row in rows)
        return headers.matches(rows[0], names), width > 1, agreeing if width > 1 else 0, width

    if path.suffix.lower() in (".tsv", ".tab"):  # only the site's names outweigh the extension
        return max("\t,;|", key=lambda delimiter: fit(delimiter)[0])
    return max(",;\t|", key=fit)
