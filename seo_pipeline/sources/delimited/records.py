"""The records of delimited text, read one by one, with the faults of their quotes."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits

# The module's default of 128 KB is less than a real cell of JSON or Markdown can be.
csv.field_size_limit(limits.MAX_ROW_BYTES)

_MOST_CELLS = 100_000
"""A row with fewer may be at fault alone, or end in a spreadsheet's unused columns."""
_QUOTED = rb' *+"(?>(?:[^"]++|"")*)"'


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None
    raw: bytes


class Records:
    """Reads records one by one, from UTF-8 whose every line ends in `\\n`."""

    def __init__(self, data: bytes, delimiter: str, file: Path, start: int, line: int) -> None:
        self._data, self._delimiter, self._file = data, delimiter, file
        self.stream = io.BytesIO(data)
        self.stream.seek(start)
        self._reader = strict_reader(self.stream, delimiter)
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
            limits.check_row_bytes(len(raw), self._file, line)
            cells = next(csv.reader([raw.decode()], delimiter=delimiter, skipinitialspace=True))
            self.stream.seek(start + len(raw))
        if len(cells) > _MOST_CELLS:
            limits.check_columns(len(cells), self._file)
        self.place = start + len(raw), line + raw.count(b"\n")
        return Record(line, cells, fault, raw)


def strict_reader(lines: Iterable[bytes], delimiter: str) -> Iterator[list[str]]:
    texts = map(bytes.decode, lines)
    return csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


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
