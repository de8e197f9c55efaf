"""How a table writes numbers and dates: as its settings say, else as its own cells prove."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.sources import dates, numbers
from seo_pipeline.sources.cells import PARSERS
from seo_pipeline.sources.native import NativeNumber

_ALWAYS_FITS = 19
"""Fewer digits than this fit in 64 bits."""

Scan = Iterable[tuple[str, Sequence[int], list[str]]]
"""Runs of cells from the whole table, each after its column's name and its rows' numbers."""
Question = tuple[str, bool]
"""A column, and whether its order of day and month is asked, or else its decimal mark."""
Evidence = dict[Question, dict[Any, int]]
"""The answers that cells prove, each with the number of a row that proves it."""


def find_evidence(questions: Iterable[Question], scan: Scan) -> Evidence:
    found: Evidence = {question: {} for question in questions}
    for column, row_numbers, cells in scan:
        for is_date, detect in ((True, dates.day_first_shown), (False, numbers.decimal_shown)):
            if (answers := found.get((column, is_date))) is not None:
                pairs = zip(cells, row_numbers, strict=True)
                written = {c.strip(): n for c, n in pairs if type(c) is str and not c.isdigit()}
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
    ) -> None:
        self._source = source
        self._types = types
        self._ask = ask
        # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
        self._semicolons = semicolons

    def parser(self, column: str) -> Callable[[str], Any]:
        kind = self._types[column]
        if kind in ("integer", "number"):
            return partial(self._number, column, PARSERS[kind])
        return partial(self._date, column) if kind == "date" else PARSERS[kind]

    def _number(self, column: str, parse: Callable[..., Any], text: str) -> Any:
        if type(text) is NativeNumber:
            return parse(text.plain, ".")
        if text.isascii() and text.isdigit() and len(text) < _ALWAYS_FITS:
            return int(text)
        decimal: str | None = self._source.decimal
        if decimal is None and numbers.is_ambiguous(text):
            decimal = self._decimal(column, text)
        return parse(text, decimal)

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
        return dates.parse_date(text, day_first)

    @cached_property
    def _evidence(self) -> dict[str, set[Any]]:
        """Return, by column, the decimal marks or orders of day and month that some cell proves."""
        doubtful = ("integer", "number", "date")
        asked = [(name, kind == "date") for name, kind in self._types.items() if kind in doubtful]
        found = self._ask(asked)
        return {question[0]: set(found[question]) for question in asked}
