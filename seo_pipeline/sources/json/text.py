"""JSON and JSON Lines as values, with the cause of a mistake in words that people know."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits

TOO_DEEP = f"the JSON is nested over the limit of {limits.MAX_JSON_DEPTH} deep"

_SLIPS = {
    r"\s*\Z": "it ends too soon, as a file that was cut short does",
    r"/[/*]|#": "it has a comment; remove that",
    r"['“”‘]": 'text needs plain double quotes (")',
    r"(?:True|False|None)\b": "write true, false and null, in lower case",
    r"```": "it is in a Markdown fence; remove the lines that start with ```",
    r"<": "it is HTML or XML",
}
_CAUSES = {
    "Expecting ','": "a comma is missing, or a quote inside text lacks its backslash",
    "Expecting property name": "a key needs double quotes",
    "Invalid control": "text holds a line break or a tab, or lacks its closing quote",
    "Invalid \\": "a backslash in text must be written twice",
    "Unterminated": "text lacks its closing quote, as in a file that was cut short",
}


class Repeats(dict[str, Any]):
    """An object that has some key twice."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else Repeats(mapping)


_DECODER = json.JSONDecoder(object_pairs_hook=_object)
_LINE = re.compile(r"\S.*")


def sole_value(text: str, path: Path) -> Any:
    """Return the value that is the whole text, or None if other values follow it."""
    start = len(text) - len(text.lstrip())
    value, end = _decode(text, start, path, 1)
    return None if text[end:].strip() else value


def lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    # A broken line refuses the file: its key is unknown, so any page might be the one it made.
    number, counted = 1, 0
    for match in _LINE.finditer(text):
        number, counted = number + text.count("\n", counted, match.start()), match.end()
        item, end = _decode(line := match[0].rstrip(), 0, path, number)
        if end < len(line):
            raise InputError("this is not JSON: text follows the value", path, number)
        yield number, item


def _decode(text: str, start: int, path: Path, line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        cause = f"this is not JSON: {_cause(error)} (character {error.colno})"
        raise InputError(cause, path, line + error.lineno - 1) from None
    except RecursionError:
        raise InputError(TOO_DEEP, path, line) from None
    except MemoryError:
        raise InputError(
            "the JSON does not fit in memory; split it, or save it as CSV", path
        ) from None
    except ValueError:
        raise InputError("a number has thousands of digits; put it in quotes", path, line) from None


def _cause(error: json.JSONDecodeError) -> str:
    text, at = error.doc, error.pos
    closes = text.startswith(("]", "}"), at) and text[:at].rstrip().endswith(",")
    if closes or "trailing comma" in error.msg:  # Python says so itself from 3.13
        return "a list or an object has a trailing comma after its last item; remove it"
    slips = (cause for slip, cause in _SLIPS.items() if re.compile(slip).match(text, at))
    causes = (cause for start, cause in _CAUSES.items() if error.msg.startswith(start))
    return next(slips, None) or next(causes, error.msg)
