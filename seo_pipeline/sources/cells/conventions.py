"""How a table writes numbers and dates: as its settings say, else as its own cells prove."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.sources.cells import amounts, dates, numbers
from seo_pipeline.sources.cells.native import NativeNumber
from seo_pipeline.sources.cells.parsers import PARSERS

_ALWAYS_FITS = 19
"""Fewer digits than this fit in 64 bits."""

Scan = Iterable[tuple[str, Sequence[int], list[str]]]
"""Runs of cells from the whole table, each after its column's name and its rows' numbers."""
Question = tuple[str, str]
"""A column, and which of `_DETECTORS` is asked of it."""
Evidence = dict[Question, dict[Any, int]]
"""The answers that cells prove, each with the number of a row that proves it."""

_DETECTORS: dict[str, Callable[[str], Any]] = {
    "day_first": dates.day_first_shown,
    "decimal": amounts.decimal_shown,
    "unit": amounts.unit_shown,
    "bare": amounts.bare_shown,
}
_AS_KIND = {"integer": amounts.as_integer, "number": amounts.as_number}
_BARE = {"integer": numbers.parse_integer, "number": numbers.parse_number}


def find_evidence(questions: Iterable[Question], scan: Scan) -> Evidence:
    found: Evidence = {question: {} for question in questions}
    for column, row_numbers, cells in scan:
        for topic, detect in _DETECTORS.items():
            if (answers := found.get((column, topic))) is not None:
                pairs: Iterable[tuple[str, int]] = zip(cells, row_numbers, strict=True)
                if topic != "bare":  # plain digits prove nothing else
                    pairs = ((c, n) for c, n in pairs if type(c) is str and not c.isdigit())
                written = {c.strip(): n for c, n in pairs}
                answers |= zip(map(detect, written), written.values(), strict=True)
                answers.pop(None, None)
    return found


class Conventions:
    def __init__(
        self,
        source: Source,
        types: Mapping[str, ColumnType],
        ask: Callable[[list[Question]], Evidence],
        semicolons: bool,
        is_1904: bool = False,
    ) -> None:
        self._source = source
        self._types = types
        self._ask = ask
        # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
        self._semicolons = semicolons
        self._is_1904 = is_1904

    def parser(self, column: str) -> Callable[[str], Any]:
        kind = self._types[column]
        if kind in _BARE:
            return partial(self._number, column, _BARE[kind])
        return partial(self._date, column) if kind == "date" else PARSERS[kind]

    def _number(self, column: str, parse: Callable[..., Any], text: str) -> Any:
        if type(text) is NativeNumber:
            return parse(text.plain, ".")
        if text.isascii() and text.isdigit() and len(text) < _ALWAYS_FITS:
            return int(text)
        if not amounts.is_bare(text):
            return self._amount(column, amounts.split(text))
        decimal: str | None = self._source.decimal
        if decimal is None and numbers.is_ambiguous(text):
            decimal = self._decimal(column, text)
        return parse(text, decimal)

    def _amount(self, column: str, amount: amounts.Amount) -> Any:
        decimal = amount.decimal or self._source.decimal
        if decimal is None and numbers.is_ambiguous(amount.figure):
            if amount.unit in ("", amounts.PERCENT):
                decimal = self._decimal(column, amount.figure)
            else:
                decimal = self._money_decimal(column, amount)
        value = _AS_KIND[self._types[column]](amount, decimal)
        if amount.unit and len(units := self._units[column]) > 1:
            remedy = (
                "keep to one, move the unit to a column of its own, or leave the column as text"
            )
            raise ValueError(f"is in a column that mixes {' and '.join(units[:3])}; {remedy}")
        if amount.unit == amounts.PERCENT and self._has_bare[column]:
            cause = "is in a column where other figures above 1 have no %"
            raise ValueError(
                f"{cause}; write it in every cell or in none, or leave the column as text"
            )
        return value

    def _money_decimal(self, column: str, amount: amounts.Amount) -> str | None:
        """Prices seldom have three decimals, so only their own column makes 1.200 € a fraction."""
        decimal, shown = self._decimal(column, amount.figure), self._evidence[column]
        if shown:
            return decimal
        if "," in amount.figure and amount.unit in amounts.POINT_CURRENCIES:
            return "."
        return None if decimal and decimal in amount.figure else decimal

    def _decimal(self, column: str, text: str) -> str | None:
        others = (marks for name, marks in self._evidence.items() if self._types[name] != "date")
        shown = self._evidence[column] or set().union(*others)
        if shown == {"."}:
            return "."
        if shown == {","}:
            # One mistyped 1,5 must not make thousands of every 9.428 in an ordinary file.
            return "," if "," in text or self._semicolons else None
        if shown or self._semicolons:
            return None
        # What is left is an ordinary file, where 1.234 is a fraction and 1,234 a count.
        return "." if ("," in text) == (self._types[column] == "integer") else None

    def _date(self, column: str, text: str) -> Any:
        day_first = self._source.day_first
        if day_first is None and dates.is_ambiguous(text) and len(self._evidence[column]) == 1:
            (day_first,) = self._evidence[column]
        return dates.parse_date(text, day_first, self._is_1904)

    @cached_property
    def _evidence(self) -> dict[str, set[Any]]:
        """Return, by column, the decimal marks or orders of day and month that some cell proves."""
        return self._answers({"integer": "decimal", "number": "decimal", "date": "day_first"})

    @cached_property
    def _units(self) -> dict[str, list[str]]:
        found = self._answers({"integer": "unit", "number": "unit"})
        return {column: sorted(units) for column, units in found.items()}

    @cached_property
    def _has_bare(self) -> dict[str, set[Any]]:
        return self._answers({"integer": "bare", "number": "bare"})

    def _answers(self, topics: Mapping[str, str]) -> dict[str, set[Any]]:
        asked = [(name, topics[kind]) for name, kind in self._types.items() if kind in topics]
        found = self._ask(asked)
        return {question[0]: set(found[question]) for question in asked}
