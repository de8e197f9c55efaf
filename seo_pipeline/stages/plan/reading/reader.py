"""Reads a site's tables into the pages that they ask for."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, product

import orjson

from seo_pipeline.config.pages import ONE_OFF_KEY, PageType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.payload import Counted, row_of
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.digests import compact_json, digest_of
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.faults import UNUSED, WHOLE_ROW, Fault
from seo_pipeline.domain.pages import MAX_KEY_LENGTH, cell_text, page_key, page_name, split_type
from seo_pipeline.domain.rows import Row, Values
from seo_pipeline.sources import Table
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.reading import translations
from seo_pipeline.stages.plan.reading.groups import Groups, with_items
from seo_pipeline.stages.plan.reading.translations import Translator


@dataclass
class TypePages:
    pages: dict[str, DesiredPage] = field(default_factory=dict)
    unplaced: list[Values] = field(default_factory=list)
    """These are bad rows whose page cannot be identified for certain."""
    problems: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    """These are the same problems, a cell at a time."""
    fallback_rows: Mapping[str, list[int]] = field(default_factory=dict)
    numbers: list[int] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    """These two pair each row with each page that it goes into."""
    unsound: list[int] = field(default_factory=list)
    """These number the rows that are bad or have no key."""
    leaders: dict[str, list[int]] = field(default_factory=dict)
    """This numbers the rows that stand for each large group that is only counted."""

    def fallbacks(self) -> dict[str, int]:
        """Count, by column, the cells that a translation shows in the default language."""
        pairs = zip(self.numbers, self.keys, strict=True)
        shown = {number for number, key in pairs if not self.pages[key].untranslated}
        counts = {name: len(shown.intersection(rows)) for name, rows in self.fallback_rows.items()}
        return {column: count for column, count in counts.items() if count}


def read_pages(
    snapshot: Snapshot,
    templates: Mapping[str, PageTemplates],
    tables: Mapping[str, Table],
    *,
    whole_groups: bool = False,
    unread: Mapping[str, Mapping[str, int]] = {},
) -> dict[str, TypePages]:
    """Return each type's pages. Types that share a table share one pass over it, in all locales.

    `unread` counts, by type and key, the rows of counted groups that the tables leave out.
    """
    config, read = snapshot.config, dict[str, TypePages]()
    made = [n for n, own in config.types.items() if own.is_in(config.locale_of(n).language)]
    for table, names in readers_of(config, tables).items():
        translators = translations.translators(snapshot, names, table)
        readers = [
            [
                _Reader(config, own, templates[own], table, translators.get(own), whole_groups)
                for own in made
                if split_type(own)[0] == name
            ]
            for name in names
        ]
        for batch in table.rows_as([translations.column_types(config, name) for name in names]):
            for in_locales, rows in zip(readers, batch, strict=True):
                for row in rows:
                    for reader in in_locales:
                        reader.add(row)
        read |= {
            reader.name: reader.finish(unread.get(reader.name, {})) for reader in chain(*readers)
        }
    for name in (name for name in made if name not in read):  # a one-off page has one empty row
        read[name] = TypePages({ONE_OFF_KEY: DesiredPage(name, ONE_OFF_KEY, 0, b"{}")})
    read = {name: read.get(name) or TypePages() for name in config.types}
    desired = {name: own.pages for name, own in read.items()}
    translations.leave_out_namesakes(desired)
    translations.leave_out_dependants(config, templates, desired)
    return read


def readers_of(config: SiteConfig, tables: Mapping[str, Table]) -> dict[Table, list[str]]:
    """Name the page types that read each table."""
    found: dict[Table, list[str]] = {}
    for name in config.page_types:
        found.setdefault(tables[name], []).append(name)
    return found


class _Reader:
    """Gathers one page type's rows into its pages."""

    def __init__(
        self,
        config: SiteConfig,
        name: str,
        templates: PageTemplates,
        table: Table,
        translator: Translator | None,
        whole: bool,
    ) -> None:
        self.name = name
        self._type = page_type = config.types[name]
        self._locale = config.locale_of(name)
        self._identity = page_type.identity
        self._templates, self._translator = templates, translator
        self._table = table.name
        self._result = TypePages(fallback_rows=translator.fallbacks if translator else {})
        kinds = {**table.own_types, **page_type.columns}
        self._dates = [c for c in kinds if kinds[c] == "date" and c not in page_type.columns]
        grouped_by = config.page_types[split_type(name)[0]].group_by
        self._is_by_item = any(kinds.get(column) == "list" for column in grouped_by)
        only_counted = templates.only_counts_rows and not whole
        names = [] if self._is_by_item else [c for c in grouped_by if c in page_type.localized]
        shared = [] if self._locale.is_default else [*page_type.require, *names]
        self._groups = Groups(
            page_type.order_by, self._locale.language, shared, only_counted=only_counted
        )
        self._bad_members: dict[str, DesiredPage] = {}
        self._duplicates: dict[str, list[int]] = {}
        self._unchanged: dict[str, Sequence[str]] = {}

    def add(self, given: Row) -> None:
        try:
            included, fault = self._templates.included(given.values), {}
        except PageError as error:
            included, fault = True, {error.field: error.cause}
        if not (included or given.problems):
            return
        row = self._translator(given) if self._translator else given
        errors = dict(row.problems) or fault
        if not (included or errors):
            return
        if errors and self._translator and self._translator.is_missing(given):
            included = False  # so it fails only a translation that exists, which it must not remove
        if not self._is_by_item:
            return self._place(given, row, row, errors, included)
        cells = [row.values[column] for column in self._identity]
        if None in cells and not errors:  # a row with no items is sound, and in no group
            return None
        for items in product(*(cell if isinstance(cell, list) else [cell] for cell in cells)):
            narrowed = row._replace(values=dict(zip(self._identity, items, strict=True)))
            self._place(given, row, narrowed, errors, included)

    def _place(
        self, given: Row, row: Row, identifying: Row, errors: dict[str, str], included: bool
    ) -> None:
        """`given` is the source's row, and `row` has the cells of this type's language."""
        former = self._translator.former(given) if self._translator else None
        unchanged = self._translator.unchanged(given) if self._translator else ()
        key, unusable = _identify(identifying, self._identity)
        if key is None or errors:
            self._result.unsound.append(row.number)
        if key is not None:
            self._result.numbers.append(row.number)
            self._result.keys.append(key)
        if key is None or "" in row.problems:  # a ragged row's cells may have slipped
            self._result.unplaced.append(row.values)
        if key is None:
            if included and (self._type.key or errors):
                self._report(row, errors or {"": unusable})
        elif errors:
            self._add_bad(row, key, errors, included)
        elif self._type.group_by:
            self._groups.add(key, row, former)
            if self._translator:
                so_far = self._unchanged.get(key, unchanged)
                self._unchanged[key] = [column for column in so_far if column in unchanged]
        else:
            page = DesiredPage(self.name, key, row.number, compact_json(row.values))
            page.former_rows, page.unchanged = former, unchanged
            self._add_page(self._describe(page, row.values))

    def _add_page(self, page: DesiredPage) -> None:
        first = self._result.pages.setdefault(page.key, page)
        if first is page or page.excluded:
            return
        if first.excluded:
            self._result.pages[page.key] = page
        else:
            self._duplicates.setdefault(page.key, [first.row_number]).append(page.row_number)

    def _report(self, row: Row, errors: dict[str, str], group: DesiredPage | None = None) -> None:
        place, end = f"{self._table}, row {row.number}: ", ""
        effect = UNUSED
        if group:
            end = f"; left out of {group.name}"
            effect = f"row left out of {split_type(self.name)[0]} pages"
        self._result.problems.append(place + _sentence(errors) + end)
        for column in [""] if "" in errors else errors:
            alone = place + _sentence({column: errors[column]}) + end
            fault = Fault(effect, column or WHOLE_ROW, place + errors[column], alone=alone)
            self._result.faults.append(fault)

    def _add_bad(self, row: Row, key: str, errors: dict[str, str], included: bool) -> None:
        place = f"{self._table}, row {row.number}"
        located = {column or WHOLE_ROW: f"{place}: {cause}" for column, cause in errors.items()}
        bad = DesiredPage(self.name, key, row.number, errors=located, excluded=not included)
        bad.bad_row = row.values
        if "" not in errors:
            bad.bad_links = _links(row.values, self._type)
        if not errors.keys() & {"", self._type.partition_by}:
            bad.partition_value = _partition_value(row.values, self._type)
        if not self._type.group_by:
            self._add_page(bad)
            return
        self._bad_members[key] = bad
        if included:
            self._report(row, errors, bad)

    def finish(self, unread: Mapping[str, int]) -> TypePages:
        pages = self._result.pages
        self._groups.add_unread(unread)
        for key, row_number, rows, former, leaders in self._groups:
            if isinstance(rows, Counted):
                self._result.leaders[key] = leaders
            page = DesiredPage(self.name, key, row_number, rows, former_rows=former)
            page.unchanged = self._unchanged.get(key, ())
            first = orjson.loads(page.first_row)
            first = with_items(first, self._identity, key) if self._is_by_item else first
            pages[key] = self._describe(page, first)
        for page in pages.values() if self._dates else ():
            page.dates = self._dates
        for page in pages.values() if self._type.redirect_to else ():
            self._note_redirect(page)
        for key, bad in self._bad_members.items():
            pages.setdefault(key, bad)
        for key, numbers in self._duplicates.items():
            cause = f"{self._table}, rows {', '.join(map(str, numbers))}: each has the key {key!r}"
            twice = DesiredPage(self.name, key, numbers[0], errors={"key": cause})
            twice.partition_value = pages[key].partition_value
            one = pages[key]
            twice.bad_links = one.bad_links or (one.parent_key, one.ref_keys)
            twice.bad_row = orjson.loads(one.first_row) if one.rows else one.bad_row
            pages[key] = twice
        return self._result

    def _describe(self, page: DesiredPage, values: Values) -> DesiredPage:
        """Note what planning needs from the row, so that it need not be decoded again."""
        own, locale = self._type, self._locale
        if own.parent and (key := key_in(values, own.parent.column)):
            page.parent_key = sys.intern(key)
        if own.refs:
            page.ref_keys = tuple(key_in(values, ref.column) for ref in own.refs.values())
        page.partition_value = _partition_value(values, own)
        if own.publish_with and (value := values[own.publish_with]) is not None:
            of_locale = [] if locale.is_default else [locale.language]  # none waits for another
            page.group = digest_of([own.publish_with, cell_text(value), *of_locale])
        if empty := [column for column in own.require if values[column] is None]:
            if locale.is_default:
                page.blocked = dict.fromkeys(empty, "is required, and is empty")
            else:
                names = [locale.column(name) if name in own.localized else name for name in empty]
                page.untranslated = f"{' and '.join(names)} {'are' if names[1:] else 'is'} empty"
        return page

    def _note_redirect(self, page: DesiredPage) -> None:
        if not page.rows:
            return
        try:
            to = self._templates.redirect_to(row_of(page.first_row, self._type, page.dates))
        except PageError as error:
            page.errors = {error.field: f"{self._table}, row {page.row_number}: {error.cause}"}
        else:
            original_name = page_name(split_type(page.type)[0], page.key)
            page.redirect_to = None if to in (page.key, page.name, original_name) else to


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


def _links(values: Values, own: PageType) -> tuple[str | None, tuple[str | None, ...]]:
    refs = tuple(key_in(values, ref.column) for ref in own.refs.values())
    return key_in(values, own.parent.column) if own.parent else None, refs


def _partition_value(values: Values, page_type: PageType) -> str | None:
    value = values.get(page_type.partition_by) if page_type.partition_by else None
    return None if value is None else sys.intern(cell_text(value))
