"""JSON and JSON Lines: an object for each row."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits
from seo_pipeline.sources.headers import Names, column_positions
from seo_pipeline.sources.native import as_text
from seo_pipeline.sources.table import MemoryTable, Table

_TOO_DEEP = f"the JSON is nested over the limit of {limits.MAX_JSON_DEPTH} deep"


class _Repeats(dict[str, Any]):
    """An object that has some key twice."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else _Repeats(mapping)


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def read_json(text: str, path: Path, source: Source, names: Names) -> Table:
    if not text.strip():
        raise InputError("the file is empty; it needs at least one row", path, 1)
    by_line = path.suffix.lower() != ".json" and not text.lstrip().startswith("[")
    rows: list[tuple[int, dict[str, str]]] = []
    faults: dict[int, str] = {}
    keys: dict[str, str] = {}
    for number, item in _lines(text, path) if by_line else _document(text, path):
        if not isinstance(item, dict):
            faults[number], item = "the row is not a JSON object", {}
        if any(map(limits.is_too_deep, item.values())):
            raise InputError(_TOO_DEEP, path)
        # Keys are padded now and then in one row alone, and are still the same column.
        cells = {keys.setdefault(key, key.strip()): as_text(value) for key, value in item.items()}
        if isinstance(item, _Repeats) or len(cells) < len(item):
            faults[number] = "the row has a key twice"
        rows.append((number, cells))
        limits.check_rows(len(rows), path)
    header = list(dict.fromkeys(keys.values()))
    if not any(header):
        raise InputError("the file has no rows that are objects, so it has no columns", path)
    shown = [name.encode(errors="replace").decode() for name in header]
    positions = column_positions(shown, path, None)
    padded = ((number, [cells.get(name, "") for name in header]) for number, cells in rows)
    return MemoryTable(str(path), source, names, positions, padded, faults)


def _document(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """The rows of a list, or of the one list of objects in an object, counted from 1."""
    start = len(text) - len(text.lstrip())
    document, end = _decode(text, start, path, 1)
    if text[end:].strip():
        return _lines(text, path)
    if isinstance(document, dict):
        arrays = {key: value for key, value in document.items() if isinstance(value, list)}
        lists = [key for key in arrays if any(isinstance(item, dict) for item in arrays[key])]
        if len(lists) > 1:
            cause = f"the rows may be in any of {', '.join(map(repr, lists))}; keep one list"
            raise InputError(cause, path)
        document = document[lists[0]] if lists else None
    if not isinstance(document, list):
        raise InputError('the file needs a list of objects, like [{"id": 1}]', path)
    return enumerate(document, 1)


def _lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    # A broken line refuses the file: its key is unknown, so any page might be the one it made.
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip():
            item, end = _decode(line, 0, path, number)
            if end < len(line):
                raise InputError("this is not JSON: text follows the value", path, number)
            yield number, item


def _decode(text: str, start: int, path: Path, line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        cause = f"this is not JSON: {error.msg} (character {error.colno})"
        raise InputError(cause, path, line + error.lineno - 1) from None
    except RecursionError:
        raise InputError(_TOO_DEEP, path, line) from None
    except ValueError:
        raise InputError("a number has thousands of digits; put it in quotes", path, line) from None
