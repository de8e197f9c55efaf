"""One cell's text as the type its column asks for. A ValueError completes "'the cell' ..."."""

import json
import math
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

import orjson

from seo_pipeline.domain.rows import ColumnType

# orjson writes 255 levels, and a cell is stored some levels down in its page's inputs.
MAX_JSON_DEPTH = 100

_INTEGER_LIMIT = 2**63
# Exports write 12 as 12.0 or 12.00. Three zeros may be a thousands separator.
_INTEGER = re.compile(r"([-+]?[0-9]+)(?:\.00?)?")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?")
_DATE = re.compile(r"([0-9]{4})([-/])([0-9]{1,2})\2([0-9]{1,2})(?:[T ]00:00(?::00(?:\.0+)?)?Z?)?")
_LONG_DIGITS = re.compile(r"[0-9]{19}")
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}


def parse_integer(text: str) -> int:
    match = _INTEGER.fullmatch(text)
    if not match:
        raise ValueError("is not an integer; write one like 1234, with no separators")
    if len(text) > 100 or not -_INTEGER_LIMIT <= (value := int(match[1])) < _INTEGER_LIMIT:
        raise ValueError("is beyond 64 bits; leave the column as text")
    return value


def parse_number(text: str) -> int | float:
    if _INTEGER.fullmatch(text):
        return parse_integer(text)
    if not _NUMBER.fullmatch(text):
        raise ValueError("is not a number; write one like 1234.5, with no thousands separators")
    value = float(text)
    if not math.isfinite(value):
        raise ValueError("is too large for a number")
    if value.is_integer():
        exact = round(Decimal(text))  # a float has lost digits above 2**53
        return exact if -_INTEGER_LIMIT <= exact < _INTEGER_LIMIT else value
    return value


def parse_boolean(text: str) -> bool:
    value = _BOOLEANS.get(text.lower())
    if value is None:
        raise ValueError("is not a boolean; write true or false, yes or no, 1 or 0")
    return value


def parse_date(text: str) -> date:
    match = _DATE.fullmatch(text)
    if not match:
        raise ValueError("is not a date written year first, like 2024-01-31")
    try:
        return date(int(match[1]), int(match[3]), int(match[4]))
    except ValueError as error:
        raise ValueError(f"is not a date: {error}") from None


def parse_json(text: str) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"is not JSON: {error.msg} at character {error.pos + 1}") from None
    if len(text) > 2 * MAX_JSON_DEPTH and _too_deep(text, value):
        raise ValueError(f"is JSON nested over {MAX_JSON_DEPTH} deep")
    if _LONG_DIGITS.search(text):
        # orjson would round such an integer to a float without saying so.
        try:
            json.loads(text, parse_int=parse_integer)
        except ValueError:
            raise ValueError("holds an integer beyond 64 bits; put it in quotes") from None
    return value


def _too_deep(text: str, value: Any) -> bool:
    if text.count("[") + text.count("{") <= MAX_JSON_DEPTH:
        return False
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    return any(isinstance(item, dict | list) for item in level)


PARSERS: dict[ColumnType, Callable[[str], Any]] = {
    "integer": parse_integer,
    "number": parse_number,
    "boolean": parse_boolean,
    "date": parse_date,
    "json": parse_json,
}
