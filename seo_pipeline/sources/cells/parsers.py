"""One cell's text as the type its column asks for. A ValueError completes "'the cell' ..."."""

import json
import re
from collections.abc import Callable
from typing import Any
from unicodedata import normalize

import orjson

from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.sources.cells.amounts import as_integer, as_number, split
from seo_pipeline.sources.cells.dates import parse_date
from seo_pipeline.sources.cells.digits import in_ascii_digits
from seo_pipeline.sources.cells.native import as_text
from seo_pipeline.sources.cells.numbers import parse_integer
from seo_pipeline.sources.limits import MAX_JSON_DEPTH, is_too_deep

_LONG_DIGITS = re.compile(r"[0-9]{19}")
_BETWEEN_ITEMS = re.compile(r"[,;|]")
# A spreadsheet saves TRUE and FALSE in its own language.
_TRUE_AND_FALSE = (
    "true/false t/f yes/no y/n 1/0 wahr/falsch vrai/faux verdadero/falso verdadeiro/falso "
    "vero/falso waar/onwaar sant/falskt sand/falsk sann/usann tosi/epätosi prawda/fałsz "
    "pravda/nepravda igaz/hamis истина/ложь doğru/yanlış doğru/yanliş ja/nein ja/nee ja/nej "
    "oui/non sí/no sì/no si/no sim/não да/нет"
)
_BOOLEANS = {
    word: value
    for pair in _TRUE_AND_FALSE.split()
    for word, value in zip(pair.split("/"), (True, False), strict=True)
}


def parse_boolean(text: str) -> bool:
    value = _BOOLEANS.get(in_ascii_digits(text).lower())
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


def parse_list(text: str) -> list[str] | None:
    is_array = text.startswith("[") and text.endswith("]")
    items = _array_items(text) if is_array else _BETWEEN_ITEMS.split(text)
    return list(dict.fromkeys(filter(None, map(str.strip, items)))) or None


def _array_items(text: str) -> list[str]:
    values = parse_json(text)
    if any(isinstance(value, dict | list) for value in values):
        raise ValueError("is not a list of plain items; give the column the type json")
    items = [normalize("NFC", str(as_text(value))) for value in values]
    if any("\0" in item for item in items):
        raise ValueError("holds a NUL character")
    return items


PARSERS: dict[ColumnType, Callable[[str], Any]] = {
    "integer": lambda text: as_integer(split(text)),
    "number": lambda text: as_number(split(text)),
    "boolean": parse_boolean,
    "date": parse_date,
    "json": parse_json,
    "list": parse_list,
}
