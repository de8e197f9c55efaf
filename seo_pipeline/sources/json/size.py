"""Refuses JSON that is over a limit, from its bytes and in little memory.

Parsed, it takes up to thirty times its size. Its outline, which is its brackets and commas, tells
how much there is.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from seo_pipeline.sources import limits
from seo_pipeline.sources.delimited.size import chunks_of, line_chunks
from seo_pipeline.sources.formats import GEOJSON, JSON_LINES
from seo_pipeline.sources.json import geojson

_UNCOUNTED = bytes(set(range(256)).difference(b'"[]{},'))
_CLOSED = b"."
"""In an outline, it stands for a whole list or object."""
_INNERMOST = re.compile(rb"[\[{][,.]*+[\]}]")
_BRACKET = re.compile(rb"([][{}])")
_LIST = re.compile(rb"[\s\0\xbb-\xff]*\[")
_BEFORE_OBJECT = re.compile(r"\s*[\[,]\s*(?=\{)")
_GOES_ON = re.compile(r"[\s,]*\Z")
_FIRST_OBJECT = re.compile(r"\[\s*\{")


def check_json(file: BinaryIO, path: Path) -> None:
    if file.seek(0, io.SEEK_END) <= 2 * limits.MAX_ROWS:
        return
    start = next(chunks_of(file))
    if path.suffix.lower() in JSON_LINES and not _LIST.match(start):
        rows = 0
        for chunk in line_chunks(file, path):
            limits.check_rows(rows := rows + len(chunk.translate(None, b" \t\0").split()), path)
    else:
        limits.check_columns(width := _first_width(start, path), path)
        for rows in _lengths(file, path):
            limits.check_json_items(rows, path)
            limits.check_cells(rows * width, path)


def _first_width(start: bytes, path: Path) -> int:
    """Count the keys so far in a list of objects that goes on past these bytes."""
    text, at, keys = start.decode(errors="ignore").replace("\0", ""), 0, set[str]()
    decoder = json.JSONDecoder()
    with suppress(ValueError, RecursionError):  # the last object is cut off
        while first := _FIRST_OBJECT.search(text, at):
            at = first.start()
            while before := _BEFORE_OBJECT.match(text, at):
                item, at = decoder.raw_decode(text, before.end())
                is_feature = path.suffix.lower() in GEOJSON and geojson.is_feature(item)
                keys.update(geojson.as_row(item) if is_feature else item)
            if _GOES_ON.match(text, at):
                break
            keys.clear()
    return len(keys)


def _lengths(file: BinaryIO, path: Path) -> Iterator[int]:
    """Yield the growing length of each long list or object, and count all of them on the way."""
    opened, lengths, containers, values = b"", [0], 0, 0
    for outline in _outlines(file, path):
        limits.check_json_containers(
            containers := containers + sum(map(outline.count, b"[{")), path
        )
        limits.check_cells(values := values + outline.count(b","), path)
        for _ in range(limits.MAX_JSON_DEPTH):
            outline, closed = _INNERMOST.subn(_CLOSED, outline)
            if not closed:
                break
        for part in _BRACKET.split(outline):
            if part in (b"[", b"{"):
                opened, lengths = opened + part, [*lengths, 1]
            elif part not in (b"]", b"}"):
                lengths[-1] += part.count(b"," if opened else _CLOSED)
                if opened == b"[{":
                    limits.check_columns(lengths[-1], path)
                yield lengths[-1]
            elif opened:
                opened, lengths = opened[:-1], lengths[:-1]
            else:
                return  # the parser says what is wrong, as soon as it gets here
            if len(opened) > 2 * limits.MAX_JSON_DEPTH:
                return


def _outlines(file: BinaryIO, path: Path) -> Iterator[bytes]:
    is_quoted, escape, run = 0, b"", 0
    for chunk in chunks_of(file):
        text = (escape + chunk).replace(b"\0", b"")
        if b"\\" in text:
            text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if text.endswith(b"\\") else b""
        run = run + len(chunk) if is_quoted and b'"' not in text else 0
        limits.check_row_bytes(run, path)
        parts = text.translate(None, _UNCOUNTED).replace(b'""', b"").split(b'"')
        yield b"".join(parts[is_quoted::2])
        is_quoted = (is_quoted + len(parts) - 1) % 2
