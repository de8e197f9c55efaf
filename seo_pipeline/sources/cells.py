"""One cell's text as the type its column asks for. A ValueError completes "'the cell' ..."."""

import json
import re
from collections.abc import Callable
from typing import Any

import orjson

from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.sources.dates import parse_date
from seo_pipeline.sources.limits import MAX_JSON_DEPTH, is_too_deep
from seo_pipeline.sources.numbers import parse_integer, parse_number

_LONG_DIGITS = re.compile(r"[0-9]{19}")
_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "f", "no", "n", "0"), False)


def parse_boolean(text: str) -> bool:
    value = _BOOLEANS.get(text.lower())
    if value is None:
        raise ValueError("is not a boolean; write true or false, yes or no, 1 or 0")
    return value


def parse_json(text: str) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"is not JSON: {error.msg} at character {error.pos + 1}") from None
    if text.count("[") + text.count("{") > MAX_JSON_DEPTH and is_too_deep(value):
        raise ValueError(f"is JSON nested over {MAX_JSON_DEPTH} deep")
    if _LONG_DIGITS.search(text):
        # orjson would round such an integer to a float without saying so.
        try:
            json.loads(text, parse_int=parse_integer)
        except ValueError:
            raise ValueError("holds an integer beyond 64 bits; put it in quotes") from None
    return value


PARSERS: dict[ColumnType, Callable[[str], Any]] = {
    "integer": parse_integer,
    "number": parse_number,
    "boolean": parse_boolean,
    "date": parse_date,
    "json": parse_json,
}
