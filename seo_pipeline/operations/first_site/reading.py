"""A user's file as columns, with the settings that its source needs to be read as it looks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seo_pipeline.config.sources import Source
from seo_pipeline.config.validation_errors import explain
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import listed
from seo_pipeline.operations.first_site.blanks import find_empty_words
from seo_pipeline.operations.first_site.choices import NONE, Choices
from seo_pipeline.operations.first_site.columns import Column, Kind, is_date, is_number
from seo_pipeline.operations.first_site.exclusions import find_exclusions
from seo_pipeline.sources import Table, open_table
from seo_pipeline.sources.cells.parsers import parse_json
from seo_pipeline.sources.delimited.widths import SHORT_REMEDY
from seo_pipeline.sources.formats import GEOJSON
from seo_pipeline.sources.json.records import SeveralPlaces
from seo_pipeline.sources.json.table import JsonTable

_SOME_ROWS = 3
_MOST_MEMBERS = 12
_WRAPPER_COLUMNS = 6
_SETTING = re.compile(r"(?:the source's|its) `(\w+)`")


class Reading:
    table: Table
    columns: list[Column]
    numbers: list[int]
    """The number of each sound row."""

    def __init__(self, file: Path, choices: Choices) -> None:
        self._file, self._choices = file, choices
        self._given = {k: _as_typed(k, text) for k, text in choices.source.items() if text != NONE}
        self.notes: list[str] = []
        try:
            self._settle()
        except InputError as error:
            raise InputError(with_option(error.cause), error.file, error.line) from None

    @property
    def settings(self) -> dict[str, Any]:
        """The source's keys, other than its path."""
        return {key: getattr(self._source, key) for key in self._given if key != "path"}

    def _settle(self) -> None:
        try:
            self._read()
        except SeveralPlaces as several:
            self._add("records", several.largest, f"{several.largest!r} has the most records")
        if self.table.sheet is not None:
            self._settle_workbook(self.table.sheet)
        if isinstance(self.table, JsonTable):
            self._settle_json(self.table)
        if footer := self.table.footer:
            self._add("stop_at", footer, f"the totals or notes from {footer!r} on are no rows")
        short = sum(cause.endswith(SHORT_REMEDY) for cause in self.faults.values())
        if short >= max(_SOME_ROWS, len(self.numbers) / 10):  # a few would be mistakes
            self._add(
                "short_rows", True, f"{short:,} rows end early, so their last cells are empty"
            )
        if empty := find_empty_words(self.columns):
            self._add("empty", empty, f"a cell with just {listed(list(map(repr, empty)))} is empty")
        self._leave_out()

    def _leave_out(self) -> None:
        self.exclusions, gone = find_exclusions(self.columns), set[int]()
        for exclusion in self.exclusions:
            if rows := exclusion.rows() - gone:
                numbers = row_list([self.numbers[at] for at in sorted(rows)])
                self.notes.append(
                    f"Left out by {exclusion.column!r}, as {exclusion.reason}: {numbers}."
                )
                gone |= rows
        if gone:
            kept = [at for at in range(len(self.numbers)) if at not in gone]
            self.numbers = [self.numbers[at] for at in kept]
            self.columns = [col.of_rows(kept, is_alike=False) for col in self.columns]

    def _settle_workbook(self, sheet: str) -> None:
        others = listed(list(map(repr, self.table.sheets)))
        self._add("sheet", sheet, f"{sheet!r} has a larger table than {others}" if others else "")
        if any("`links`" in notice for notice in self.table.notices):
            self._add("links", True, "the addresses of its links are columns too")

    def _settle_json(self, table: JsonTable) -> None:
        if table.largest_place != table.place:
            self._add(
                "records", table.largest_place, f"{table.largest_place!r} has the most records"
            )
        if table.has_features and Path(table.name).suffix.lower() not in GEOJSON:
            self._add("geojson", True, "the records are GeoJSON features")
        is_wrapped = len(self.columns) <= _WRAPPER_COLUMNS
        nested = [col for col in self.columns if col.kind is Kind.JSON and col.name != "geometry"]
        cells = {col.name: list(map(parse_json, col.sample)) for col in nested}
        if flat := [at for name in cells for at in _records_in(name, cells[name], is_wrapped)]:
            self._add(
                "flatten", flat, f"the members of {listed(list(map(repr, flat)))} are columns"
            )

    def _add(self, key: str, value: object, reason: str) -> None:
        if key not in self._choices.source:
            self._given[key] = value
            self.notes += [f"Source: {reason} ({_option(key)})."] if reason else []
            self._read()

    def _read(self) -> None:
        try:
            self._source = Source.model_validate({**self._given, "path": str(self._file)})
        except ValidationError as failure:
            raise InputError(f"--source: {explain(failure, self._file, {}).cause}") from None
        self.table = open_table(self._source, Path(), language=self._choices.language or "en")
        self.numbers = []
        self.faults: dict[int, str] = {}
        cells: dict[str, list[str | None]] = {name: [] for name in self.table.columns}
        for row in self.table.rows({}):
            if row.problems:
                self.faults[row.number] = next(iter(row.problems.values()))
                continue
            self.numbers.append(row.number)
            for name, cell in row.values.items():
                cells[name].append(cell)
        self.columns = [Column(name, at, own) for at, (name, own) in enumerate(cells.items())]

    @property
    def lacks_header(self) -> bool:
        """Whether the columns' names look like one more row."""
        figures = [col for col in self.columns if col.kind in (Kind.NUMBER, Kind.DATE)]
        names = [col.name for col in figures]
        are_counted = all(name.isdigit() for name in names) and len(names) > 2  # as years are
        return bool(names) and not are_counted and all(is_number(n) or is_date(n) for n in names)


def _as_typed(key: str, value: str) -> object:
    return value.split(",") if key in ("empty", "flatten") else value


def with_option(message: str) -> str:
    """There is no `site.yaml` yet in which to set what a message asks for."""
    if message.startswith("the header has"):
        return f"{message}; each column needs a name of its own, in a row above the data"
    key = _SETTING.search(message)
    return f"{message} (with init, that is {_option(key[1])})" if key else message


def _option(key: str) -> str:
    return f"--{key}" if key in ("encoding", "sheet") else f"--source {key}=VALUE"


def _records_in(name: str, cells: Sequence[Any], is_wrapped: bool) -> Iterator[str]:
    """Name the nested objects that have much the same few members in each row."""
    objects = [cell for cell in cells if isinstance(cell, dict) and cell]
    members = dict.fromkeys(key for record in objects for key in record)
    is_regular = 2 * sum(map(len, objects)) >= len(members) * len(objects) > 0
    if (
        is_regular
        and len(objects) > len(cells) / 2
        and (is_wrapped or len(members) <= _MOST_MEMBERS)
    ):
        yield name
        for key in members:
            inner = [record[key] for record in objects if record.get(key) is not None]
            yield from _records_in(f"{name}.{key.strip()}", inner, len(members) == 1)


def row_list(numbers: Sequence[int]) -> str:
    some = listed(list(map(str, numbers)))
    return f"{len(numbers):,} rows ({some})" if numbers[1:] else f"row {some}"
