"""A site's settings, and what follows from them: its types, locales and sources."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from pydantic import ConfigDict, model_validator

from seo_pipeline.config.destinations import CustomSettings, FolderSettings, Host
from seo_pipeline.config.home import HOME_TYPE, NOT_FOUND_PATH
from seo_pipeline.config.locales import Locale, translated
from seo_pipeline.config.pages import OneOffType, PageType
from seo_pipeline.config.site_rules import check_site
from seo_pipeline.config.sources import Source
from seo_pipeline.config.tables import source_name, tables_read
from seo_pipeline.config.top_level import TopLevel
from seo_pipeline.config.values import merged
from seo_pipeline.domain.pages import split_type

REDIRECTS = "site:redirects"
"""No page type's name holds a colon."""


class SiteConfig(TopLevel):
    model_config = ConfigDict(defer_build=False)

    @cached_property
    def declared_types(self) -> dict[str, PageType]:
        """The page types, and one more for each one-off page."""
        return self._types_with(self.vars)

    @cached_property
    def types(self) -> dict[str, PageType]:
        """Every type that the ledger may know: `declared_types`, then each in each locale."""
        types = dict(self.declared_types)
        for code, settings in self.locales.items():
            locale, own = self.all_locales[code], self._types_with(settings.vars)
            types |= {locale.type_of(name): translated(name, own, locale) for name in own}
        return types

    def _types_with(self, variables: Mapping[str, Any]) -> dict[str, PageType]:
        """`variables` are one language's own, which may describe its home page."""
        one_offs = {name: OneOffType.of(page) for name, page in self.pages.items()}
        home = {HOME_TYPE: self.home.as_type(variables)} if self.home and self.home.lists else {}
        return {**self.page_types, **one_offs, **home}

    @cached_property
    def row_types(self) -> dict[str, PageType]:
        """Those of `types` whose pages are made from rows."""
        return {n: own for n, own in self.types.items() if split_type(n)[0] in self.page_types}

    @cached_property
    def all_locales(self) -> dict[str, Locale]:
        """The default language and then the `locales`, by their codes."""
        found = {self.language: Locale(self.language, "", self.title, self.vars, self.urls)}
        for code, own in self.locales.items():
            prefix, title = own.prefix or f"/{code.lower()}", own.title or self.title
            variables = merged(self.vars, own.vars)
            found[code] = Locale(code, prefix, title, variables, self.urls, own.renamed_from)
        return found

    @property
    def default_locale(self) -> Locale:
        return self.all_locales[self.language]

    def locale_named(self, code: str | None) -> Locale:
        """Pages of a locale that the site has dropped count as the default's until they go."""
        matching = (
            own for name, own in self.all_locales.items() if name.lower() == str(code).lower()
        )
        return self.all_locales.get(code or self.language) or next(matching, self.default_locale)

    def locale_of(self, type_name: str) -> Locale:
        return self.locale_named(split_type(type_name)[1])

    @property
    def sources(self) -> dict[str, Source]:
        """The files, URLs and databases that the site reads, by page type or as `table:NAME`."""
        return {
            name: source
            for reader in self.readers
            for name, source in self.sources_of(reader).items()
        }

    @cached_property
    def readers(self) -> dict[str, Source]:
        """The `source` of each page type, and under `REDIRECTS` the table of redirects."""
        own = {name: page_type.source for name, page_type in self.page_types.items()}
        return own | ({REDIRECTS: self.redirects} if self.redirects else {})

    def sources_of(self, type_name: str) -> dict[str, Source]:
        """Return those of `sources` that the rows of one of `readers` come from."""
        source = self.readers[type_name]
        if not source.reads_tables:
            return {type_name: source}
        names = tables_read(source, self.tables)
        return {source_name(name): self.tables[name].source for name in names}

    def source_label(self, type_name: str) -> str:
        """Name what the numbers of a page type's rows count in: its file, or its query."""
        source = self.row_types[type_name].source
        return (self.tables[source.table] if source.table else source).label

    @cached_property
    def listed_types(self) -> list[str]:
        """The page types that any list draws on."""
        lists = (listed for own in self.types.values() for listed in own.lists.values())
        return list(dict.fromkeys(listed.type for listed in lists))

    @cached_property
    def has_search_rules(self) -> bool:
        return any(own.search.given for own in self.page_types.values())

    @property
    def has_not_found(self) -> bool:
        """A site with no home page is a part of another, whose 404 page it must not replace."""
        return bool(self.home if self.not_found is None else self.not_found)

    @property
    def not_found_template(self) -> str | None:
        """Without one the 404 page is the default, which yields to any other."""
        return self.not_found.template if self.not_found else None

    @cached_property
    def home_paths(self) -> dict[str, Locale]:
        """The home page of each locale, if the site has any."""
        return {own.home_path: own for own in self.all_locales.values() if self.home}

    @cached_property
    def not_found_paths(self) -> dict[str, Locale]:
        locales = self.all_locales.values()
        return {own.path(NOT_FOUND_PATH): own for own in locales if self.has_not_found}

    def child_types(self, parent: str | None) -> list[str]:
        """Name the types whose pages a type's pages list, or with None the home page."""
        types = self.declared_types.items()
        return [name for name, own in types if (own.parent and own.parent.type) == parent]

    def calls_models_at(self, stage: str) -> bool:
        return any(own.models_at(stage) for own in self.page_types.values())

    @property
    def has_sitemap(self) -> bool:
        return self.sitemap and not self.noindex

    @property
    def host(self) -> Host | None:
        return self.destination.host if isinstance(self.destination, FolderSettings) else None

    @property
    def post_fields(self) -> dict[str, Any]:
        place = self.destination
        return {} if isinstance(place, CustomSettings) else place.page_fields()

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        check_site(self, self.declared_types, self.all_locales)
        return self
