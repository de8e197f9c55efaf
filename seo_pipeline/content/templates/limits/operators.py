"""Operators and formats that count what they make, and refuse first what would fill the memory."""

import re
from collections.abc import Callable, Mapping
from string import Formatter
from typing import Any

from jinja2 import Environment
from jinja2.sandbox import SandboxedEscapeFormatter, SandboxedFormatter
from jinja2.utils import Namespace
from markupsafe import Markup

from seo_pipeline.content.templates.limits.meter import (
    SMALL,
    OverLimit,
    check_size,
    count_kept,
    foresee,
    spend,
)

MAX_DIGITS = 10_000
MAX_RANGE = 100_000
_MOST_BITS = MAX_DIGITS * 10 // 3

SCALARS = frozenset({int, float, bool, type(None)})
TEXTS = (str, bytes)
_SEQUENCES = (str, bytes, list, tuple)
_CONTAINERS: tuple[type, ...] = (list, tuple, dict, type({}.values()), type({}.items()), Namespace)
_PRINTED_AS_THEY_ARE = frozenset({str, Markup, int, float})
_FIELD = re.compile(r"%(?:\(([^()]*)\))?[-#0 +]*+(\*|[0-9]*)(?:\.(\*|[0-9]*))?")
_MAY_BE_WIDE = re.compile(r"[*(]|[0-9]{3}").search
_NUMBER = re.compile(r"\d+")


def size_of(value: object, indent: int = 0) -> int:
    """About how long a value is as text. A list may hold one large part many times over."""
    if isinstance(value, TEXTS):
        return len(value)
    if value is None or type(value) is float:
        return 0
    size, depth, level = 0, 0, [value]
    while level:
        inner: list[object] = []
        for item in level:
            if isinstance(item, TEXTS):
                size += len(item)
            elif isinstance(item, int):
                size += item.bit_length() // 4
            elif isinstance(item, _CONTAINERS):
                parts = _parts_of(item)
                spend(len(parts))
                inner += parts
        depth += 1
        check_size(size := size + len(inner) * (2 + depth * indent))
        level = inner
    return size


def _parts_of(container: Any) -> Any:
    if isinstance(container, Namespace):
        container = container._Namespace__attrs
    return [*container, *container.values()] if isinstance(container, dict) else container


def printable(value: object) -> object:
    """A value that is about to become text. An empty cell is no text."""
    if type(value) in _PRINTED_AS_THEY_ARE:
        return value
    if value is None:
        return ""
    if isinstance(value, _CONTAINERS):
        foresee(size_of(value))
    return value


def made(value: Any) -> Any:
    """Count a result that can be only a few times as large as what it was made from."""
    if isinstance(value, _SEQUENCES):
        if len(value) > SMALL:
            count_kept(value)
    elif type(value) is int and value.bit_length() > SMALL:
        check_bits(value.bit_length())
    return value


def check_bits(bits: int) -> None:
    if bits > _MOST_BITS:
        raise OverLimit(f"a number is over the limit of {MAX_DIGITS:,} digits")
    spend(max(bits, 0) // 32)


def times(left: Any, right: Any) -> Any:
    if isinstance(left, _SEQUENCES) and isinstance(right, int):
        foresee(size_of(left) * right)
    elif isinstance(right, _SEQUENCES) and isinstance(left, int):
        foresee(size_of(right) * left)
    return made(left * right)


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int):
        check_bits(max(base.bit_length() - 1, 0) * exponent)
    return made(base**exponent)


def modulo(left: Any, right: Any) -> Any:
    if not isinstance(left, TEXTS):
        return left % right
    foresee_format(left if isinstance(left, str) else left.decode("latin-1"), right)
    return made(left % right)


def foresee_format(pattern: str, given: Any) -> None:
    """Check what `pattern % given` would make."""
    values = given if isinstance(given, tuple) else (given,)
    size = sum(size_of(value) for value in values if type(value) not in SCALARS)
    if len(pattern) > SMALL or _MAY_BE_WIDE(pattern):
        spend(pattern.count("%") * 4)
        fields = _FIELD.findall(pattern)
        if isinstance(given, Mapping):
            size += sum(size_of(given.get(name)) for name, *_ in fields)
        widths = [width for field in fields for width in field[1:] if width]
        size += sum(int(width[:20]) for width in widths if width != "*")
        if "*" in widths:
            size += sum(abs(value) for value in values if isinstance(value, int))
    check_size(size)


def bounded_range(*arguments: int) -> range:
    if (numbers := range(*arguments))[MAX_RANGE:]:
        raise OverLimit(f"`range` is over the limit of {MAX_RANGE:,} numbers")
    return numbers


class _CountingFormatter(Formatter):
    _size = 0

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        spend(10)
        self._grow(size_of(value))
        return super().convert_field(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> Any:
        self._grow(sum(int(width.lstrip("0")[:20] or 0) for width in _NUMBER.findall(format_spec)))
        return super().format_field(value, format_spec)

    def _grow(self, size: int) -> None:
        self._size += size
        check_size(self._size)


class _TextFormatter(_CountingFormatter, SandboxedFormatter):
    pass


class _MarkupFormatter(_CountingFormatter, SandboxedEscapeFormatter):
    pass


def formatting(jinja: Environment, pattern: str, method: str) -> Callable[..., str]:
    """Return a text's `format` or `format_map`."""

    def format(*args: object, **named: object) -> str:
        return filled(args, named)

    def format_map(named: Mapping[str, object], /) -> str:
        return filled((), named)

    def filled(args: tuple[object, ...], named: Mapping[str, object]) -> str:
        formatter: Formatter = _TextFormatter(jinja)
        if isinstance(pattern, Markup):
            formatter = _MarkupFormatter(jinja, escape=pattern.escape)
        return type(pattern)(formatter.vformat(pattern, args, named))

    return format if method == "format" else format_map


BINARY: dict[str, Callable[[Any, Any], Any]] = {"*": times, "**": power, "%": modulo}
# On a cell that is text, Jinja's own would take `%` for a format.
TESTS: dict[str, Callable[..., bool]] = {
    "odd": lambda value: modulo(value, 2) == 1,
    "even": lambda value: modulo(value, 2) == 0,
    "divisibleby": lambda value, num: modulo(value, num) == 0,
}
