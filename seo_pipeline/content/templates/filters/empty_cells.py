"""Jinja's filters of lists and numbers, taught that an empty cell goes last or is skipped."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, NamedTuple

from jinja2 import Environment, pass_context, pass_environment
from jinja2.filters import (
    FILTERS,
    do_dictsort,
    ignore_case,
    make_attrgetter,
    make_multi_attrgetter,
    sync_do_groupby,
)
from jinja2.runtime import Context

from seo_pipeline.content.templates.limits.costs import Filter
from seo_pipeline.content.templates.limits.operators import made

Attribute = str | int | None

_TESTS_OF_A_QUANTITY = frozenset(
    {"<", "<=", ">", ">=", "lt", "le", "gt", "ge", "lessthan", "greaterthan"}
    | {"odd", "even", "divisibleby"}
)


class _NoItems(list[Any]):
    """An empty cell as a list. Its first item is empty too, where that of `[]` is an error."""


class _Group(NamedTuple):
    grouper: Any
    list: list[Any]


@pass_environment
def _sort(
    jinja: Environment,
    value: Iterable[Any],
    reverse: bool = False,
    case_sensitive: bool = False,
    attribute: Attribute = None,
) -> list[Any]:
    cells = make_multi_attrgetter(jinja, attribute, None if case_sensitive else ignore_case)

    def key(item: object) -> list[tuple[bool, Any]]:
        return [((cell is None) != bool(reverse), cell) for cell in cells(item)]

    return sorted(value, key=key, reverse=reverse)


def _dictsort(
    value: Mapping[Any, Any], case_sensitive: bool = False, by: Any = "key", reverse: bool = False
) -> list[tuple[Any, Any]]:
    side = 1 if by == "value" else 0
    filled = dict(pair for pair in value.items() if pair[side] is not None)
    empty = [pair for pair in value.items() if pair[side] is None]
    return do_dictsort(filled, case_sensitive, by, reverse) + empty


@pass_environment
def _groupby(
    jinja: Environment,
    value: Iterable[Any],
    attribute: str | int,
    default: object = None,
    case_sensitive: bool = False,
) -> list[Any]:
    filled, empty = _split(value, make_attrgetter(jinja, attribute, default=default))
    groups: list[Any] = sync_do_groupby(jinja, filled, attribute, default, case_sensitive)
    return [*groups, _Group(None, empty)] if empty else groups


@pass_environment
def _sum(
    jinja: Environment, iterable: Iterable[Any] | None, attribute: Attribute = None, start: Any = 0
) -> Any:
    cells = map(make_attrgetter(jinja, attribute), () if iterable is None else iterable)
    filled = (cell for cell in cells if cell is not None)
    if not isinstance(start, list | tuple):
        return sum(filled, start)
    for cell in filled:  # each of these copies all before it
        start = made(start + cell)
    return start


def _extreme(function: Filter) -> Filter:
    @pass_environment
    def extreme(
        jinja: Environment,
        value: Iterable[Any],
        case_sensitive: bool = False,
        attribute: Attribute = None,
    ) -> Any:
        filled, empty = _split(value, make_attrgetter(jinja, attribute))
        # With only empty cells the answer is one of their rows, so that reading it is no error.
        return function(jinja, filled or empty[:1], case_sensitive, attribute)

    return extreme


def _split(items: Iterable[Any], cell: Callable[[Any], Any]) -> tuple[list[Any], list[Any]]:
    """Return the items whose cell is filled, and the others."""
    filled: list[Any] = []
    empty: list[Any] = []
    for item in items:
        (empty if cell(item) is None else filled).append(item)
    return filled, empty


def _selecting(function: Filter, *, keeps: bool, by_attribute: bool) -> Filter:
    """`function`, with an empty cell neither more nor less than anything."""

    @pass_context
    def select(context: Context, value: Iterable[Any] | None, *args: Any, **named: Any) -> Any:
        test, *operands = args[1 if by_attribute else 0 :] or [None]
        if test not in _TESTS_OF_A_QUANTITY:
            return function(context, value, *args, **named)
        jinja = context.environment
        cell = make_attrgetter(jinja, args[0] if by_attribute else None)

        def passes(own: object) -> bool:
            filled = all(each is not None for each in (own, *operands))
            return filled and bool(jinja.call_test(test, own, operands, named))

        return (item for item in value or () if passes(cell(item)) == keeps)

    return select


def _or_else(function: Filter, answer: Callable[[], object]) -> Filter:
    """`function`, except that an empty cell itself gives `answer()`."""
    position = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def wrapper(*args: object, **options: object) -> object:
        value = args[position]
        return answer() if value is None or type(value) is _NoItems else function(*args, **options)

    return wrapper


def empty_cell_filters() -> dict[str, Filter]:
    own: dict[str, Any] = dict(FILTERS)
    own |= {"sort": _sort, "dictsort": _dictsort, "groupby": _groupby}
    own |= {name: _extreme(own[name]) for name in ("min", "max")}
    give_lists = ("sort", "dictsort", "groupby", "unique", "list", "items", "batch", "slice")
    give_values = ("min", "max", "first", "last", "reverse", "abs", "round", "filesizeformat")
    return {
        **{name: _or_else(own[name], _NoItems) for name in give_lists},
        **{name: _or_else(own[name], lambda: None) for name in give_values},
        **{
            name: _selecting(own[name], keeps="select" in name, by_attribute="attr" in name)
            for name in ("select", "reject", "selectattr", "rejectattr")
        },
        "sum": _sum,
    }
