"""Which columns get a type, and how a page then shows their numbers."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, cast, get_args

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.domain.wording import suggest
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind, named, number_in
from seo_pipeline.sources import Table

Types = dict[str, ColumnType]

_TYPE_OF_KIND: dict[Kind, ColumnType] = {
    Kind.DATE: "date", Kind.BOOLEAN: "boolean", Kind.LIST: "list", Kind.JSON: "json"
}  # fmt: skip
_AROUND = re.compile(r"([^-+−.,\d]*)[-+−]?[.,]?\d(?:.*\d)?\.?(.*)", re.DOTALL)
_ENDS_IN_TEN = re.compile(r"\A\d\d?\.[1-9]0\Z")
_SERIAL_OF_OUR_TIME = re.compile(r"[2-6]\d{4}\Z")


class Unit(NamedTuple):
    """What stands around each number of a column, such as `$` or `%`."""

    before: str = ""
    after: str = ""


def unit_of(column: Column) -> Unit | None:
    """Return None if its cells differ in that, since a number alone would then say less."""
    found = {match.groups() if (match := _AROUND.fullmatch(c)) else () for c in column.counts}
    return Unit(*found.pop()) if len(found) == 1 and () not in found else None


def given_types(columns: Sequence[Column], given: Mapping[str, str]) -> Types:
    types: Types = {}
    for name, kind in given.items():
        if kind not in get_args(ColumnType):
            hint = suggest(kind, get_args(ColumnType))
            raise InputError(f"--type: there is no type {kind!r}; {hint}")
        types |= {
            column.name: cast(ColumnType, kind) for column in named(columns, [name], "--type")
        }
    return types


def find_types(
    table: Table, columns: Sequence[Column], given: Types, kept_as_text: Collection[str]
) -> tuple[Types, dict[str, str]]:
    """Return types that every cell has, and why some columns that nearly had one stay text."""
    guesses = {col.name: _guess(col) for col in columns if col.name not in kept_as_text}
    types: Types = {name: kind for name, kind in (guesses | given).items() if kind != "text"}
    doubts: dict[str, str] = {}
    whole = {col.name for col in columns if col.kind is Kind.NUMBER and _is_whole(col)}
    while misfits := _misfits(table, types):
        for name, cause in misfits.items():
            if name in given:
                raise InputError(f"--type: {name!r} is no {given[name]}: {cause}")
            if types[name] == "number" and name in whole:  # then 1,234 can only be a count
                types[name] = "integer"
            else:
                del types[name]
                doubts[name] = cause
    return types, doubts


def _is_whole(column: Column) -> bool:
    return not any((number_in(cell) or 0) % 1 for cell in column.sample)


def _guess(column: Column) -> ColumnType:
    if column.kind is not Kind.NUMBER:
        return _TYPE_OF_KIND.get(column.kind, "text")
    if column.says(words.DATE + words.SINCE) and column.share(_SERIAL_OF_OUR_TIME.match) == 1:
        return "date"
    if column.is_code or column.is_named_as_key or column.says(words.CONTACT):
        return "text"
    if (unit := unit_of(column)) is None or column.share(lambda cell: "+" in cell[:2]):
        return "text"
    is_money = any(unit) or column.says(words.PRICE)
    has_twins = len(set(map(number_in, column.sample))) < len(column.sample)
    if has_twins and not is_money and column.share(_ENDS_IN_TEN.search):
        return "text"  # 1.10 may follow 1.9
    # Tomorrow's amount may have a fraction.
    return "integer" if column.is_year else "number"


def _misfits(table: Table, types: Types) -> dict[str, str]:
    found: dict[str, str] = {}
    for row in table.rows(types):
        for name in () if "" in row.problems else row.problems:
            if name in types:
                found.setdefault(name, f"in row {row.number}, {row.problems[name]}")
    return found
