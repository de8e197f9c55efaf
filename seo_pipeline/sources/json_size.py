"""Refuses JSON that is over a limit, from its bytes and in little memory.

Parsed, it takes up to thirty times its size. Its outline, which is its brackets and commas, tells
how much there is.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.formats import JSON_LINES
from seo_pipeline.sources.text_size import chunks_of, line_chunks

_UNCOUNTED = bytes(set(range(256)).difference(b'"[]{},'))
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")
_INNERMOST = re.compile(rb"\[,*+\]")
_BRACKET = re.compile(rb"([][])")
_LIST = re.compile(rb"[\s\0\xbb-\xff]*\[")


def check_json(file: BinaryIO, path: Path) -> None:
    if file.seek(0, io.SEEK_END) <= 2 * limits.MAX_ROWS:
        return
    if path.suffix.lower() in JSON_LINES and not _LIST.match(next(chunks_of(file))):
        rows = 0
        for chunk in line_chunks(file, path):
            limits.check_rows(rows := rows + len(chunk.translate(None, b" \t\0").split()), path)
        return
    commas, containers, values = [0], 0, 0
    """`commas` has the values at the top, and then those of each list or object that is open."""
    for outline in _outlines(file):
        if (containers := containers + outline.count(b"[")) > limits.MAX_JSON_CONTAINERS:
            most = f"{limits.MAX_JSON_CONTAINERS:,} objects and lists"
            raise InputError(f"the JSON is over the limit of {most}", path)
        limits.check_cells(values := values + outline.count(b","), path)
        for _ in range(limits.MAX_JSON_DEPTH):
            outline, closed = _INNERMOST.subn(b"", outline)
            if not closed:
                break
        for part in _BRACKET.split(outline):
            if part == b"[":
                commas.append(0)
            elif part != b"]":
                commas[-1] += len(part)
                limits.check_rows(commas[-1] + 1, path)
            elif commas[1:]:
                commas.pop()
        if len(commas) > 2 * limits.MAX_JSON_DEPTH:
            return  # the parser says so, as soon as it gets there


def _outlines(file: BinaryIO) -> Iterator[bytes]:
    is_quoted, escape = 0, b""
    for chunk in chunks_of(file):
        text = (escape + chunk).replace(b"\0", b"").replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if text.endswith(b"\\") else b""
        parts = text.translate(_ONE_BRACKET, _UNCOUNTED).replace(b'""', b"").split(b'"')
        yield b"".join(parts[is_quoted::2])
        is_quoted = (is_quoted + len(parts) - 1) % 2
