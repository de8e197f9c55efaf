"""CSV and other delimited text, parsed once and kept in about as much memory as the file."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import headers, limits
from seo_pipeline.sources.headers import Names
from seo_pipeline.sources.table import Batch, NumberedRows, Table

# The module's default of 128 KB is less than a real cell of JSON or Markdown can be.
csv.field_size_limit(2**31 - 1)

_SAMPLE_BYTES = 500_000
_QUOTED = rb' *+"(?>(?:[^"]++|"")*)"'
# A string for each cell would take several times the memory. Decoded text never holds a NUL.
_CELL_SEPARATOR = "\0"
_DECLARED_DELIMITER = re.compile(rb'"?sep=([,;|\t])"?[,;|\t]*\n', re.IGNORECASE)


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None


class DelimitedTable(Table):
    def __init__(self, text: str, path: Path, source: Source, names: Names) -> None:
        data = text.encode()
        if not (is_ended := data.endswith(b"\n")):
            data += b"\n"
        if declared := _DECLARED_DELIMITER.match(data):
            data = data[declared.end() :]
        delimiter = source.delimiter or (declared[1].decode() if declared else None)
        delimiter = delimiter or _find_delimiter(data, path, names)
        self.semicolons = delimiter == ";"
        if b'"' not in data:  # then each line is a row, and a refusal need not wait for parsing
            limits.check_rows(data.count(b"\n") - data.count(b"\n\n") - headers.SEARCHED_ROWS, path)
        records = _records(data, delimiter, path, first_line=2 if declared else 1)
        first = list(islice(records, headers.SEARCHED_ROWS))
        if not first:
            raise InputError("the file is empty; it needs at least a header row", path, 1)
        header, *first = first[headers.find_header([record.cells for record in first], names) :]
        if header.fault:
            raise InputError(f"in the header, {header.fault}", path, header.line)
        positions = headers.column_positions(header.cells, path, header.line)
        if not positions:
            raise InputError("the header names no column", path, header.line)
        super().__init__(str(path), source, list(positions), names)
        self._faults: dict[int, str] = {}
        rows = self._padded(chain(first, records), header.cells, max(positions.values()) + 1)
        self._packed = [
            (batch.numbers, [_CELL_SEPARATOR.join(column).encode() for column in batch.cells])
            for batch in self._batched(rows, positions.values(), self._faults)
        ]
        self.extent = sum(len(numbers) for numbers, _ in self._packed), is_ended

    def batches(self) -> Iterator[Batch]:
        for numbers, columns in self._packed:
            cells = [column.decode().split(_CELL_SEPARATOR) for column in columns]
            yield Batch(numbers, cells, self._faults)

    def _padded(
        self, records: Iterator[Record], header: list[str], named_width: int
    ) -> NumberedRows:
        """Yield each record with a cell for every named column, and note the ragged ones."""
        width = len(header)
        for line, cells, fault in records:
            if cells == header and width > 1:  # where two exports were joined
                continue
            if not named_width <= len(cells) <= width:
                count = f"{len(cells)} cell{'' if len(cells) == 1 else 's'}"
                fault = fault or f"the row has {count}, but the header has {width}"
                cells += [""] * (named_width - len(cells))
            elif len(cells) > named_width and any(map(str.strip, cells[named_width:])):
                fault = fault or f"the row has a cell after the last column, {self.columns[-1]!r}"
            if fault:
                self._faults[line] = fault
            yield line, cells


def _find_delimiter(data: bytes, path: Path, names: Names) -> str:
    """Return the delimiter that gives a header with the site's names and most rows as wide."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")

    def fit(delimiter: str) -> tuple[int, ...]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        filled = (row for row in reader if any(map(str.strip, row)))
        rows = list(islice(filled, headers.SEARCHED_ROWS))
        if not rows:  # nothing but this delimiter, so the file is empty
            return (1,)
        rows = rows[headers.find_header(rows, names) :]
        width = len(rows[0])
        agreeing = sum(1 if len(row) == width else -1 for row in rows)
        return headers.matches(rows[0], names), width > 1, agreeing if width > 1 else 0, width

    if path.suffix.lower() in (".tsv", ".tab"):  # only the site's names outweigh the extension
        return max("\t,;|", key=lambda delimiter: fit(delimiter)[0])
    return max(",;\t|", key=fit)


def _records(data: bytes, delimiter: str, file: Path, first_line: int) -> Iterator[Record]:
    """Yield the records that are not blank, from UTF-8 whose every line ends in `\\n`."""
    stream = io.BytesIO(data)
    lines = map(bytes.decode, stream)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line, start = first_line, 0
    while start < len(data):
        fault = None
        try:
            cells = next(reader)
            raw = data[start : stream.tell()]
        except csv.Error:
            raw, fault = _recover(data, start, delimiter, file, line)
            cells = next(csv.reader([raw.decode()], delimiter=delimiter, skipinitialspace=True))
            stream.seek(start + len(raw))
        if any(map(str.strip, cells)):
            yield Record(line, cells, fault)
        line += raw.count(b"\n")
        start += len(raw)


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
