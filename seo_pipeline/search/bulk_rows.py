"""The rows of Search Console's bulk export, checked and turned into columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.rows import ColumnType, Row
from seo_pipeline.sources import Names
from seo_pipeline.sources.streams import QueryBatch, Stream
from seo_pipeline.sources.table import Table

_NEEDED = (
    ("date", "data_date"),
    ("url",),
    ("clicks",),
    ("impressions",),
    ("position", "sum_position"),
)
NAMES = Names(frozenset({"query", "search_type"}.union(*_NEEDED)))

_WEB = "web"
_MOST = 10**12
_WHOLE_URL = ("https://", "http://", "/")


class Columns(NamedTuple):
    days: NDArray[np.int64]
    urls: Sequence[str]
    amounts: NDArray[np.float64]
    """Each row has its clicks, its impressions, and the sum of their positions from 1."""
    queries: Sequence[str | None] | None


class BulkRows:
    """Gives the sound rows of web search. A bad row with no date raises `InputError`."""

    def __init__(self, stream: Stream, today: date) -> None:
        self._stream, self._latest = stream, today + timedelta(1)
        self._date, _, *self._amounts = (self._column(choices) for choices in _NEEDED)
        self._is_summed = self._amounts[-1] == "sum_position"
        self.has_queries = "query" in stream.columns
        self.bad_rows = self.other_rows = 0
        self.spoiled: dict[date, str] = {}
        """Each day that has a bad row is here, with what is wrong with its first."""

    def __iter__(self) -> Iterator[Columns]:
        for part in self._stream.parts:
            if not isinstance(part, QueryBatch):
                yield from self._parsed(part)
            elif plain := self._plain(part.columns()):
                yield plain
            else:
                yield from self._parsed(part.table())

    def _column(self, choices: Sequence[str]) -> str:
        if found := next((name for name in choices if name in self._stream.columns), None):
            return found
        cause = f"there is no column {' or '.join(map(repr, choices))}"
        needs = "search figures need date, url, clicks, impressions and position"
        raise InputError(f"{cause}; {needs}", self._stream.name)

    def _plain(self, cells: Mapping[str, list[Any]]) -> Columns | None:
        """Take a database's own values if they need no parsing, and none of them is bad."""
        given = len(cells["url"])
        if "search_type" in cells:
            if not _are(cells["search_type"], str) or not all(map(str.strip, cells["search_type"])):
                return None
            is_web = _each(cells["search_type"], _is_web)
            cells = {name: list(compress(own, is_web)) for name, own in cells.items()}
        if not (
            _are(cells[self._date], str, date)
            and _are(cells["url"], str)
            and _are(cells.get("query", ()), str, type(None))
            and all(_are(cells[name], int, float, Decimal) for name in self._amounts)
            and all(url.startswith(_WHOLE_URL) for url in cells["url"])
        ):
            return None
        with suppress(ValueError):
            days = _each(cells[self._date], lambda day: date.fromisoformat(str(day)).toordinal())
            amounts = np.array([cells[name] for name in self._amounts], np.float64).T
            least = (0, 0, 0 if self._is_summed else 1)
            in_range = ((amounts >= least) & (amounts <= _MOST)).all()
            if in_range and max(days, default=0) <= self._latest.toordinal():
                self.other_rows += given - len(days)
                return self._columns(days, cells["url"], amounts, cells.get("query"))
        return None

    def _parsed(self, table: Table) -> Iterator[Columns]:
        types: dict[str, ColumnType] = {self._date: "date", self._amounts[-1]: "number"}
        # As whole numbers, 1,234 clicks are not ambiguous.
        types |= {"clicks": "integer", "impressions": "integer"}
        for (rows,) in table.rows_as([types]):
            if sound := [row.values for row in rows if self._counts(row)]:
                days = [cells[self._date].toordinal() for cells in sound]
                amounts = [[cells[name] or 0 for name in self._amounts] for cells in sound]
                queries = [cells["query"] for cells in sound] if self.has_queries else None
                urls = [cells["url"] for cells in sound]
                yield self._columns(days, urls, np.array(amounts, np.float64), queries)

    def _counts(self, row: Row) -> bool:
        kind, day = row.values.get("search_type"), row.values[self._date]
        if kind and not _is_web(kind) and "" not in row.problems:
            self.other_rows += 1
            return False
        if not (fault := self._fault(row)):
            return True
        # The cells of a ragged row may have slipped, but a date among them is still its date.
        if not isinstance(day, date) or day > self._latest:
            cause = f"row {row.number}: {fault}. Any day may lack that row, so none was stored"
            raise InputError(cause, self._stream.name)
        self.bad_rows += 1
        self.spoiled.setdefault(day, f"row {row.number}: {fault}")
        return False

    def _fault(self, row: Row) -> str | None:
        cells, position = row.values, self._amounts[-1]
        if "" in row.problems:
            return row.problems[""]
        for name in (self._date, "search_type", "url", *self._amounts):
            if name in row.problems:
                return f"{name}: {row.problems[name]}"
            if name == position and not cells["impressions"]:
                break  # what was not shown has no position
            if cells.get(name, "") is None:
                return f"{name} is empty"
            if name == self._date and cells[name] > self._latest:
                return f"{name}: {cells[name]} is in the future"
            if name == "url" and not cells[name].lower().startswith(_WHOLE_URL):
                return "url must start with https://, http:// or /"
            least = 1 if name == "position" else 0
            if name in self._amounts and not least <= cells[name] <= _MOST:
                return f"{name}: {cells[name]} is not between {least} and {_MOST:,}"
        return None

    def _columns(
        self,
        days: Sequence[int],
        urls: Sequence[str],
        amounts: NDArray[np.float64],
        queries: Sequence[str | None] | None,
    ) -> Columns:
        _, seen, position = amounts.T
        # The export counts positions from 0.
        amounts[:, 2] = (position + seen) * (seen > 0) if self._is_summed else position * seen
        return Columns(np.array(days, np.int64), urls, amounts, queries)


def _are(cells: Sequence[Any], *types: type) -> bool:
    return set(map(type, cells)).issubset(types)


def _each(cells: Sequence[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Convert a column that has few distinct values."""
    return list(map({cell: convert(cell) for cell in set(cells)}.__getitem__, cells))


def _is_web(kind: str) -> bool:
    return kind.strip().lower() == _WEB
