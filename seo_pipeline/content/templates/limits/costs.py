"""What filters and methods cost, charged before they run, since none can be stopped halfway.

A step is roughly a fifth of a microsecond.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any

from jinja2 import Undefined
from markupsafe import Markup, escape

from seo_pipeline.content.templates.limits.html_cost import parsing_steps
from seo_pipeline.content.templates.limits.meter import (
    SMALL,
    check_size,
    foresee,
    loop_items,
    spend,
)
from seo_pipeline.content.templates.limits.operators import (
    SCALARS,
    TEXTS,
    check_bits,
    foresee_format,
    made,
    size_of,
)

Filter = Callable[..., Any]

CALL_STEPS = 20

_FREE = frozenset({"abs", "attr", "count", "d", "default", "first", "items", "last", "length"})
_ITEM_BY_ITEM = frozenset({"map", "reject", "rejectattr", "select", "selectattr", "sum", "unique"})
_STEPS_FOR_AN_ITEM = {
    "batch": 3, "dictsort": 20, "groupby": 20, "join": 2, "join_list": 5, "list": 3, "max": 5,
    "min": 5, "questions": 5, "reverse": 1, "slice": 3, "sort": 20,
}  # fmt: skip
_SLOW_ON_TEXT = frozenset({"markdown", "pprint", "slug", "title", "urlize", "wordwrap"})
"""These take a step for a character. The other filters of text are many times faster."""
_LONG_WORD = re.compile(r"(?<!\S)\S{200,}")
_LONG_RUN = re.compile(rf"{_LONG_WORD.pattern}|(?<!\s)\s{{200,}}")


def _length(value: object) -> int:
    """A width may be given as a number, or as the text that fills it."""
    return max(value, 0) if isinstance(value, int) else size_of(value)


def _padded(_text: object, width: object = 0, *_: object) -> None:
    foresee(_length(width))


def _indent(s: object, width: object = 4, *_: object, **__: object) -> None:
    foresee((len(str(s).splitlines()) + 1) * _length(width))


def _expandtabs(text: Any, tabsize: int = 8) -> None:
    foresee(text.count("\t" if isinstance(text, str) else b"\t") * _length(tabsize))


def _replace(text: Any, old: Any, new: Any, count: int | None = None) -> None:
    if isinstance(new, str) and len(new) < 8 and isinstance(text, str) and len(text) <= SMALL:
        return
    if not isinstance(text, bytes):
        text = escape(text) if isinstance(new, Markup) else text
        text, old = str(text), "" if old is None else str(old)
    found = text.count(old)
    growth = size_of(new) - len(old)
    check_size(len(text) + growth * (found if count is None or count < 0 else min(found, count)))


def _translate(text: Any, table: Any, *_: object) -> None:
    if isinstance(table, dict):
        spend(len(table) + len(text) // 4)
        longer = (item for item in table.items() if size_of(item[1]) > 1)
        check_size(sum(text.count(chr(code)) * size_of(new) for code, new in longer))


def _strip(value: object, chars: object = None) -> None:
    if chars:
        spend(size_of(value) * size_of(chars) // 10_000)


def _encode(text: str, encoding: str = "", *_: object, **__: object) -> None:
    if encoding.lower() in ("idna", "punycode"):
        spend(len(text) ** 2)


def _join_method(separator: Any, items: Any) -> None:
    spend(len(items))
    check_size(len(items) * len(separator) + sum(map(size_of, items)))


def _join_list(value: Any, *_: object, **__: object) -> None:
    if isinstance(value, list | tuple | dict):
        spend(len(value) * size_of(value) // 4000)  # Babel copies all so far for each item


def _batch(_value: object, linecount: int, fill_with: object = None) -> None:
    if fill_with is not None:
        spend(_length(linecount))


def _slice(_value: object, slices: int, fill_with: object = None) -> None:
    spend(_length(slices) * 5)


def _round(_value: object, precision: int = 0, *_: object, **__: object) -> None:
    check_bits(abs(precision) * 10 // 3)


def _tojson(value: object, indent: object = None) -> None:
    if indent:
        foresee(_length(indent))
        spend(size_of(value, _length(indent)) // 8)


def _wordwrap(
    s: object,
    width: int = 79,
    break_long_words: bool = True,
    wrapstring: object = None,
    break_on_hyphens: bool = True,
) -> None:
    text, width = str(s), max(int(width), 1)
    spend(len(text) // width * 10)
    check_size((2 * len(text) // width + text.count("\n")) * size_of(wrapstring))
    if break_long_words:  # the rest of a word is copied for each line that is cut from it
        spend(sum(len(run) ** 2 for run in _LONG_RUN.findall(text)) // width // 4000)


def _urlize(value: object, *others: object, **named: object) -> None:
    text = str(value)
    check_size((text.count(".") + text.count(":")) * size_of([others, named]) // 2)
    for word in _LONG_WORD.findall(text):  # each of these signs starts a search of the rest
        spend(len(word) * sum(map(word.count, ").,>@")) // 4)


def _markdown(value: object) -> None:
    spend(SMALL)


def _sanitize(value: object) -> None:
    if isinstance(value, str) and len(value) > SMALL:
        spend(value.count("<") * 10)
        spend(parsing_steps(value))


def _date(_value: object, format: object = "") -> None:
    if isinstance(format, str) and len(format) > SMALL:
        spend(len(format) * 100)


def _format(pattern: object, *values: object, **named: object) -> None:
    foresee_format(str(pattern), named or values)


def _to_bytes(_number: int, length: int = 1, *_: object, **__: object) -> None:
    foresee(length)


_Forecast = Callable[..., None]
"""It takes the arguments of a filter or a method whose cost is not just that of its input."""
_OF_FILTERS: dict[str, _Forecast] = {
    "batch": _batch, "center": _padded, "date": _date, "format": _format, "indent": _indent,
    "join_list": _join_list, "markdown": _markdown, "replace": _replace,
    "round": _round, "sanitize": _sanitize, "slice": _slice,
    "tojson": _tojson, "trim": _strip, "urlize": _urlize, "wordwrap": _wordwrap,
}  # fmt: skip
_OF_METHODS: dict[str, _Forecast] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill"), _padded),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), _strip),
    "encode": _encode, "expandtabs": _expandtabs, "join": _join_method, "replace": _replace,
    "to_bytes": _to_bytes, "translate": _translate,
}  # fmt: skip


def metered(name: str, function: Filter, *, blanks: bool = False) -> Filter:
    """The filter, charging for its work. With `blanks`, it gets an empty cell as empty text."""
    if name in _FREE and not blanks:
        return function
    at = 1 if hasattr(function, "jinja_pass_arg") else 0
    forecast, is_free = _OF_FILTERS.get(name), name in _FREE

    @wraps(function)
    def wrapper(*args: Any, **named: Any) -> Any:
        value = args[at]
        is_small = len(value) <= SMALL if type(value) is str else type(value) in SCALARS
        if value is None and blanks:
            args = (*args[:at], "", *args[at + 1 :])
        elif not (is_small or is_free):
            args = (*args[:at], _charged(name, value), *args[at + 1 :])
        elif forecast is None:
            return function(*args, **named)
        if forecast:
            try:  # noqa: SIM105, as `suppress` would cost more than most filters do
                forecast(*args[at:], **named)
            except TypeError:
                pass  # the filter says better what is wrong with its arguments
        return made(function(*args, **named))

    return wrapper


def _charged(name: str, value: Any) -> Any:
    """Charge for reading a filter's input, and return what the filter is to read."""
    if isinstance(value, Undefined):
        return value
    if name in _ITEM_BY_ITEM:
        return loop_items(value) if hasattr(value, "__len__") else value
    if name in _STEPS_FOR_AN_ITEM:
        if hasattr(value, "__next__") and name != "reverse":  # which gives a list of just those
            value = list(value)
        if hasattr(value, "__len__"):
            spend(len(value) * _STEPS_FOR_AN_ITEM[name])
    elif name in _SLOW_ON_TEXT:
        spend(size_of(value))
    else:
        spend(size_of(value) // 64)
    return value


def charge_method(method: Any, args: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Any, ...]:
    """Charge for a call if it is of a method of a plain value, and return its arguments."""
    owner = getattr(method, "__self__", None)
    if isinstance(owner, list | tuple):
        spend(len(owner) // 8)
    elif isinstance(owner, (*TEXTS, int)):
        name = method.__name__
        if not isinstance(owner, int) and len(owner) > SMALL:
            spend(len(owner) // (2 if "split" in name else 64))
        if forecast := _OF_METHODS.get(name):
            if name == "join" and args and isinstance(args[0], Iterator):
                args = (list(args[0]), *args[1:])
            with suppress(TypeError):
                forecast(owner, *args, **named)
    return args
