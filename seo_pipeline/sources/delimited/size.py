"""Refuses delimited text that is over a limit, from its bytes and in little memory.

Decoding and parsing take several times a file's size, and far longer than counting.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.headers import SEARCHED_ROWS

_CHUNK_BYTES = 1 << 20
_DELIMITERS = b",;\t|"
_OPENING_QUOTE = re.compile(rb'[,;\t|\n]"[^,;\t|\r\n]')
_UNCOUNTED = bytes(set(range(256)).difference(b'"\n' + _DELIMITERS))


def check_text(file: BinaryIO, path: Path) -> None:
    size = file.seek(0, io.SEEK_END)
    if size <= min(limits.MAX_ROWS, limits.MAX_ROW_BYTES):
        return
    lines = 0
    for chunk in line_chunks(file, path):
        if (lines := lines + (chunk.count(b"\n") or chunk.count(b"\r"))) > limits.MAX_ROWS:
            break
    first = re.split(b"[\r\n]", next(chunks_of(file)), maxsplit=1)[0]
    names = re.sub(b'"[^"]*"', b"x", first.replace(b"\0", b""))
    for mark in _DELIMITERS:
        limits.check_columns(sum(map(bool, names.split(bytes([mark])))), path)
    if size > 5 * limits.MAX_ROW_BYTES:  # a smaller file can be left to its parser
        _check_quoted_cells(file, path)
    if lines > limits.MAX_ROWS or size > limits.MAX_CELLS:
        _count(file, path)


def check_cells(data: bytes, width: int, path: Path) -> None:
    """Short rows are filled out to the header's width, so a small file can hold many cells."""
    if len(data) * width > limits.MAX_CELLS and data.count(b"\n") * width > limits.MAX_CELLS:
        limits.check_cells(_count(io.BytesIO(data), path) * width, path)


def _check_quoted_cells(file: BinaryIO, path: Path) -> None:
    """Only a quote that can be nothing but an opening one counts, since 5" is no cell's start."""
    opened_at, run, line = None, 0, 1
    for chunk in chunks_of(file):
        text = chunk.replace(b'""', b"x")
        if (last := text.rfind(b'"')) >= 0:
            is_opening = _OPENING_QUOTE.match(text, last - 1)
            opened_at, run = line + text.count(b"\n", 0, last) if is_opening else None, 0
        elif opened_at and (run := run + len(chunk)) > limits.MAX_ROW_BYTES:
            limit = f"the limit of {limits.MAX_ROW_BYTES:,} bytes for a row"
            cause = f'a quote (") opens a cell here and is not closed within {limit}'
            raise InputError(cause, path, opened_at)
        line += text.count(b"\n")


def _count(file: BinaryIO, path: Path) -> int:
    """Return about how many rows there are, checking them and their cells on the way."""
    rows, is_quoted, marks = -SEARCHED_ROWS, 0, dict.fromkeys(_DELIMITERS, 0)
    for chunk in chunks_of(file):
        text = chunk.replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        signs = text.replace(b"\n\n", b"\n").translate(None, _UNCOUNTED).replace(b'""', b"")
        parts = signs.split(b'"')
        unquoted, is_quoted = b"".join(parts[is_quoted::2]), (is_quoted + len(parts) - 1) % 2
        marks = {mark: count + unquoted.count(mark) for mark, count in marks.items()}
        limits.check_rows(rows := rows + unquoted.count(b"\n"), path)
        limits.check_cells(max(marks.values()), path)
    return rows


def line_chunks(file: BinaryIO, path: Path) -> Iterator[bytes]:
    """Yield its chunks, refusing a line that is longer than a row may be."""
    run = 0
    for chunk in chunks_of(file):
        end = b"\n" if b"\n" in chunk else b"\r"
        limits.check_row_bytes(run + (chunk.find(end) if end in chunk else len(chunk)), path)
        run = len(chunk) - chunk.rfind(end) - 1 if end in chunk else run + len(chunk)
        yield chunk


def chunks_of(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _CHUNK_BYTES), b"")
