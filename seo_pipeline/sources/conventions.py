"""How a table writes numbers and dates: as its settings say, else as its own cells prove."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.rows import ColumnType
from seo_pipeline.sources import dates, numbers
from seo_pipeline.sources.cells import PARSERS
from seo_pipeline.sources.native import NativeNumber

_ALWAYS_FITS = 19
"""Fewer digits than this fit in 64 bits."""

Scan = Callable[[], Iterator[tuple[str, list[str]]]]
"""Goes through the whole table again, giving runs of cells with their column's name."""


class Conventions:
    def __init__(
        self, source: Source, types: Mapping[str, ColumnType], scan: Scan, semicolons: bool
    ) -> None:
        self._source = source
        self._types = types
        self._scan = scan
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
        detectors: dict[str, Callable[[str], Any]] = {
            column: dates.day_first_shown if kind == "date" else numbers.decimal_shown
            for column, kind in self._types.items()
            if kind in ("integer", "number", "date")
        }
        shown: dict[str, set[Any]] = {column: set() for column in detectors}
        for column, cells in self._scan():
            if column in detectors:
                written = {c.strip() for c in cells if type(c) is str and not c.isdigit()}
                shown[column] |= set(map(detectors[column], written)) - {None}
        return shown
