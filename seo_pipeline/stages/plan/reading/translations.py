"""Gives each locale's pages their own cells of a row, and leaves out what is not translated.

The ledger knows a type's translations as a type of their own, `city@de`, with the same keys.
`SiteConfig.types` points its parent, refs and lists at that locale's types, so later steps treat it
as any other.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from seo_pipeline.config.language_codes import is_language
from seo_pipeline.config.locales import Locale, original
from seo_pipeline.config.pages import PageType
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.content.templates.reads.columns import column_names
from seo_pipeline.domain.digests import compact_json
from seo_pipeline.domain.pages import split_type
from seo_pipeline.domain.rows import ColumnType, Row
from seo_pipeline.sources import Table
from seo_pipeline.sources.headers import fold
from seo_pipeline.stages.plan.desired_page import DesiredPage

_WITH_CODE = re.compile(r"(.+?) ([a-z]{2})(?: [a-z]{4})?(?: [a-z]{2})?")
_USUALLY_NO_LANGUAGE = ("id", "no")


def translation_columns(config: SiteConfig, type_name: str) -> Iterator[tuple[str, Locale, str]]:
    """Yield each `localized` column with each other locale of its type, and its column there."""
    own = config.page_types[type_name]
    for locale in config.all_locales.values():
        for column in own.localized if own.is_in(locale.language) and locale.prefix else ():
            yield column, locale, locale.column(column)


def is_localized_anew(before: SiteConfig | None, now: SiteConfig) -> bool:
    """Tell whether the site's languages have changed, or the columns that they translate."""

    def settings(config: SiteConfig) -> object:
        columns = {name: own.localized for name, own in config.page_types.items() if own.localized}
        return config.locales.keys(), columns

    return before is not None and settings(before) != settings(now)


def column_types(config: SiteConfig, type_name: str) -> dict[str, ColumnType]:
    """A column's translations are read as it is."""
    kinds = config.page_types[type_name].columns
    found = translation_columns(config, type_name)
    return {other: kinds[column] for column, _, other in found if column in kinds} | kinds


def _foreign_columns(config: SiteConfig, type_names: Collection[str], table: Table) -> set[str]:
    """Find the translations in these types' table, also those for locales that are yet to come."""
    # Another type's query may select them from the same rows.
    localized = {fold(column) for own in config.page_types.values() for column in own.localized}
    in_use = {fold(c) for name in type_names for *_, c in translation_columns(config, name)}

    def is_foreign(column: str) -> bool:
        found = _WITH_CODE.fullmatch(column)
        if column in in_use or not (found and found[1] in localized):
            return column in in_use
        return found[2] not in _USUALLY_NO_LANGUAGE and is_language(found[2])

    return {column for column in table.columns if is_foreign(fold(column))}


class Translator:
    """Other locales' cells are left out of a page's row, so editing them changes nothing of it."""

    def __init__(
        self, config: SiteConfig, type_name: str, table: Table, hidden: Collection[str]
    ) -> None:
        own, locale = config.types[type_name], config.locale_of(type_name)
        localized = [] if locale.is_default else own.localized
        self._is_default = locale.is_default
        self._kept = [column for column in table.columns if column not in hidden]
        self._translations = {column: locale.column(column) for column in localized}
        self._required = frozenset(own.require)
        joined_by = _joining_columns(config, type_name)
        self._originals = {original(c): c for c in localized if original(c) in joined_by}
        self._read = {"", *self._kept, *self._translations.values()}
        self.fallbacks: dict[str, list[int]] = defaultdict(list)
        """This numbers, by column, the rows where the default language's cell stands in."""

    def __call__(self, row: Row) -> Row:
        given = row.values
        values = {column: given[column] for column in self._kept}
        lacking = []
        for column, translation in self._translations.items():
            if given[translation] is not None or column in self._required:
                values[column] = given[translation]
            elif given[column] is not None:
                lacking.append(translation)
        if lacking and all(values[column] is not None for column in self._required):
            for translation in lacking:
                self.fallbacks[translation].append(row.number)
        for kept_as, column in self._originals.items():
            values[kept_as] = given[column]
        problems = row.problems and {c: why for c, why in row.problems.items() if c in self._read}
        return Row(row.number, values, problems)

    def is_missing(self, given: Row) -> bool:
        """Tell whether a required translation is empty, rather than unreadable."""
        needed = (self._translations[c] for c in self._required if c in self._translations)
        return any(given.values[c] is None and c not in given.problems for c in needed)

    def former(self, given: Row) -> bytes | None:
        """Return the row as it was before the site had locales, for which text may be bought."""
        return compact_json(given.values) if self._is_default else None

    def unchanged(self, given: Row) -> tuple[str, ...]:
        """Name the columns whose text fell back to the default language's, or is a copy of it."""
        cells = given.values
        return tuple(
            column
            for column, translation in self._translations.items()
            if isinstance(cells[column], str | list) and cells[translation] in (None, cells[column])
        )


def translators(
    snapshot: Snapshot, type_names: Collection[str], table: Table
) -> dict[str, Translator]:
    """Return one for each of these types in each locale, unless their table has no translations."""
    config = snapshot.config
    if not (foreign := _foreign_columns(config, type_names, table)):
        return {}
    certain, possible = column_names(config, snapshot.files)
    return {
        own: Translator(config, own, table, foreign - certain[name] - possible)
        for name in type_names
        for own in (locale.type_of(name) for locale in config.all_locales.values())
    }


def _joining_columns(config: SiteConfig, type_name: str) -> set[str | None]:
    own = config.types[type_name]
    columns = {*own.identity, own.partition_by, own.publish_with}
    for link in filter(None, (own.parent, *own.refs.values())):
        columns.update(link.column)
    for listed in own.lists.values():
        columns.update(listed.match.values(), [listed.keys])
    lists = (listed for other in config.types.values() for listed in other.lists.values())
    return columns.union(*(listed.match for listed in lists if listed.type == type_name))


def leave_out_namesakes(desired: Mapping[str, Mapping[str, DesiredPage]]) -> None:
    """The German page for the key `a` would have the name of the page for the key `a@de`."""
    for name, pages in desired.items():
        declared, locale = split_type(name)
        for key in (key for key in desired[declared] if "@" in key) if locale else ():
            stem, _, code = key.rpartition("@")
            if code == locale and stem in pages:
                pages[stem].untranslated = f"the row with the key {key!r} has its name"


def leave_out_dependants(
    config: SiteConfig,
    templates: Mapping[str, PageTemplates],
    desired: Mapping[str, Mapping[str, DesiredPage]],
) -> None:
    """A page cannot be in a language that its parent, or a ref that it needs, is not in."""
    translations = {name: desired[name].values() for name in desired if split_type(name)[1]}
    missing = [page for pages in translations.values() for page in pages if page.untranslated]
    dependants: dict[tuple[str, str | None], list[DesiredPage]] = defaultdict(list)
    for name, pages in translations.items() if missing else ():
        for page in pages:
            for needed in _needs(page, config.types[name], templates[name].refs_in_url):
                dependants[needed].append(page)
    for lacking in missing:
        for page in dependants.get((lacking.type, lacking.key), ()):
            if not page.untranslated:
                page.untranslated = f"it needs {lacking.name}, which is untranslated"
                missing.append(page)


def _needs(
    page: DesiredPage, own: PageType, in_url: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    parent_key, ref_keys = page.bad_links or (page.parent_key, page.ref_keys)
    if own.parent:
        yield own.parent.type, parent_key
    for (name, ref), key in zip(own.refs.items(), ref_keys, strict=False):
        if ref.wait or name in in_url:
            yield ref.type, key
