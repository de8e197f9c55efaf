"""Reads a site's tables into the pages that they ask for."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import orjson

from seo_pipeline.config.pages import ONE_OFF_KEY, PageType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.payload import row_of
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.digests import compact_json, digest_of
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.pages import MAX_KEY_LENGTH, cell_text, page_key
from seo_pipeline.domain.rows import Row, Values
from seo_pipeline.sources import Table
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.groups import Groups, with_items


@dataclass
class TypePages:
    pages: dict[str, DesiredPage] = field(default_factory=dict)
    unplaced: list[Values] = field(default_factory=list)
    """These are bad rows whose page cannot be identified for certain."""
    problems: list[str] = field(default_factory=list)


def read_pages(
    config: SiteConfig,
    templates: Mapping[str, PageTemplates],
    tables: Mapping[str, Table],
    *,
    whole_groups: bool = False,
) -> dict[str, TypePages]:
    """Return each page type's pages. Types that share a table share one pass over it."""
    readers = {
        name: _Reader(config, name, templates[name], tables[name], whole_groups)
        for name in config.page_types
    }
    for table in dict.fromkeys(tables[name] for name in readers):
        names = [name for name in readers if tables[name] is table]
        for batch in table.rows_as([config.types[name].columns for name in names]):
            for name, rows in zip(names, batch, strict=True):
                for row in rows:
                    readers[name].add(row)
    read = {name: reader.finish() for name, reader in readers.items()}
    for name in (name for name in config.types if name not in read):
        read[name] = TypePages({ONE_OFF_KEY: DesiredPage(name, ONE_OFF_KEY, 0, b"{}")})
    return read


class _Reader:
    """Gathers one page type's rows into its pages."""

    def __init__(
        self, config: SiteConfig, name: str, templates: PageTemplates, table: Table, whole: bool
    ) -> None:
        self._name = name
        self._type = page_type = config.page_types[name]
        self._identity = page_type.identity
        self._templates = templates
        self._table = table.name
        self._result = TypePages()
        kinds = {**table.own_types, **page_type.columns}
        self._dates = [c for c in kinds if kinds[c] == "date" and c not in page_type.columns]
        self._is_by_item = any(kinds.get(column) == "list" for column in page_type.group_by)
        only_counted = templates.only_counts_rows and not whole
        self._groups = Groups(page_type.order_by, config.language, only_counted=only_counted)
        self._bad_members: dict[str, DesiredPage] = {}
        self._duplicates: dict[str, list[int]] = {}

    def add(self, row: Row) -> None:
        errors = dict(row.problems)
        try:
            included = self._type.where is None or self._templates.included(row.values)
        except PageError as error:
            errors, included = errors or {error.field: error.cause}, True
        if not (included or errors):
            return
        if not self._is_by_item:
            return self._place(row, row, errors, included)
        cells = [row.values[column] for column in self._identity]
        if None in cells and not errors:  # a row with no items is sound, and in no group
            return None
        for items in product(*(cell if isinstance(cell, list) else [cell] for cell in cells)):
            narrowed = row._replace(values=dict(zip(self._identity, items, strict=True)))
            self._place(row, narrowed, errors, included)

    def _place(self, row: Row, identifying: Row, errors: dict[str, str], included: bool) -> None:
        key, unusable = _identify(identifying, self._identity)
        if key is None or "" in row.problems:  # a ragged row's cells may have slipped
            self._result.unplaced.append(row.values)
        if key is None:
            if included and (self._type.key or errors):
                self._report(row, _sentence(errors) or unusable)
        elif errors:
            self._add_bad(row, key, errors, included)
        elif self._type.group_by:
            self._groups.add(key, row)
        else:
            page = DesiredPage(self._name, key, row.number, compact_json(row.values))
            self._add_page(_describe(page, row.values, self._type))

    def _add_page(self, page: DesiredPage) -> None:
        first = self._result.pages.setdefault(page.key, page)
        if first is page or page.excluded:
            return
        if first.excluded:
            self._result.pages[page.key] = page
        else:
            self._duplicates.setdefault(page.key, [first.row_number]).append(page.row_number)

    def _report(self, row: Row, cause: str) -> None:
        self._result.problems.append(f"{self._table}, row {row.number}: {cause}")

    def _add_bad(self, row: Row, key: str, errors: dict[str, str], included: bool) -> None:
        place = f"{self._table}, row {row.number}"
        located = {column or "row": f"{place}: {cause}" for column, cause in errors.items()}
        bad = DesiredPage(self._name, key, row.number, errors=located, excluded=not included)
        bad.bad_row = row.values
        if not errors.keys() & {"", self._type.partition_by}:
            bad.partition_value = _partition_value(row.values, self._type)
        if not self._type.group_by:
            self._add_page(bad)
            return
        self._bad_members[key] = bad
        if included:
            self._report(row, f"{_sentence(errors)}; left out of {bad.name}")

    def finish(self) -> TypePages:
        pages = self._result.pages
        for key, row_number, rows, former in self._groups:
            page = DesiredPage(self._name, key, row_number, rows, former_rows=former)
            first = orjson.loads(page.first_row)
            first = with_items(first, self._identity, key) if self._is_by_item else first
            pages[key] = _describe(page, first, self._type)
        for page in pages.values() if self._dates else ():
            page.dates = self._dates
        for page in pages.values() if self._type.redirect_to else ():
            self._note_redirect(page)
        for key, bad in self._bad_members.items():
            pages.setdefault(key, bad)
        for key, numbers in self._duplicates.items():
            cause = f"{self._table}, rows {', '.join(map(str, numbers))}: each has the key {key!r}"
            twice = DesiredPage(self._name, key, numbers[0], errors={"key": cause})
            twice.partition_value = pages[key].partition_value
            one = pages[key]
            twice.bad_row = orjson.loads(one.first_row) if one.rows else one.bad_row
            pages[key] = twice
        return self._result

    def _note_redirect(self, page: DesiredPage) -> None:
        if not page.rows:
            return
        try:
            to = self._templates.redirect_to(row_of(page.first_row, self._type, page.dates))
        except PageError as error:
            page.errors = {error.field: f"{self._table}, row {page.row_number}: {error.cause}"}
        else:
            page.redirect_to = None if to in (page.key, page.name) else to


def _sentence(errors: dict[str, str]) -> str:
    return "; ".join(f"{column}: {cause}" if column else cause for column, cause in errors.items())


def _identify(row: Row, columns: Sequence[str]) -> tuple[str | None, str]:
    """Return the row's key, or None and the reason why it has none."""
    key = key_in(row.values, columns)
    if key is None or (row.problems and any(column in row.problems for column in columns)):
        return None, f"the key ({', '.join(columns)}) is empty"
    if len(key) > MAX_KEY_LENGTH or "\x00" in key:
        return None, f"the key is over {MAX_KEY_LENGTH} characters or holds a NUL"
    return key, ""


def key_in(values: Values, columns: Sequence[str]) -> str | None:
    if len(columns) == 1 and type(only := values.get(columns[0])) is str:
        return only
    parts = [values.get(column) for column in columns]
    return None if None in parts else page_key(parts)


def _describe(page: DesiredPage, values: Values, page_type: PageType) -> DesiredPage:
    """Note what planning needs from the row, so that it need not be decoded again."""
    if page_type.parent and (key := key_in(values, page_type.parent.column)):
        page.parent_key = sys.intern(key)
    if page_type.refs:
        page.ref_keys = tuple(key_in(values, ref.column) for ref in page_type.refs.values())
    page.partition_value = _partition_value(values, page_type)
    if page_type.publish_with and (value := values[page_type.publish_with]) is not None:
        page.group = digest_of([page_type.publish_with, cell_text(value)])
    if empty := [column for column in page_type.require if values[column] is None]:
        page.blocked = dict.fromkeys(empty, "is required, and is empty")
    return page


def _partition_value(values: Values, page_type: PageType) -> str | None:
    value = values.get(page_type.partition_by) if page_type.partition_by else None
    return None if value is None else sys.intern(cell_text(value))
