"""The records of delimited text, each with its line and any fault in its quotes."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.domain.errors import InputError

# The module's default of 128 KB is less than a real cell of JSON or Markdown can be.
csv.field_size_limit(2**31 - 1)

_QUOTED = rb' *+"(?:[^"]++|"")*+"'


class Record(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None


def split_records(data: bytes, delimiter: str, file: Path, first_line: int) -> Iterator[Record]:
    """Yield the records that are not blank, from UTF-8 whose every line ends in `\\n`."""
    stream = io.BytesIO(data)
    reader = csv.reader(
        map(bytes.decode, stream), delimiter=delimiter, skipinitialspace=True, strict=True
    )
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
                raise InputError(
                    'a quote (") opens a cell here and is never closed; close it, '
                    'and write a quote inside a quoted cell as ""',
                    file,
                    line + data.count(b"\n", start, position),
                )
            fault = 'text follows a closing quote; write a quote inside a quoted cell as ""'
        position = cell.end() + 1
        if data.startswith(b"\n", cell.end()):
            return data[start:position], fault
