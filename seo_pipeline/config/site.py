"""The top level of `site.yaml`, and the rules that tie its page types together."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AnyHttpUrl,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from seo_pipeline.config.deploy import DeploySettings
from seo_pipeline.config.destinations import (
    AnyDestination,
    CustomSettings,
    FolderSettings,
    Host,
    settings_of,
)
from seo_pipeline.config.home import HOME_TYPE, NOT_FOUND_PATH, Home, NotFound
from seo_pipeline.config.language_codes import hreflang_code
from seo_pipeline.config.lists import Feed
from seo_pipeline.config.locales import (
    Locale,
    LocaleSettings,
    check_known,
    check_locales,
    translated,
    with_usual_codes,
)
from seo_pipeline.config.models import Model
from seo_pipeline.config.pages import OneOff, OneOffType, PageType, Parent
from seo_pipeline.config.queue import Publishing, Queue
from seo_pipeline.config.schedules import Schedules
from seo_pipeline.config.search import Search
from seo_pipeline.config.site_rules import check_lists, check_renames, check_type
from seo_pipeline.config.sources import Source
from seo_pipeline.config.tables import (
    TableSetting,
    check_table_names,
    check_tables_read,
    source_name,
    tables_read,
    with_table_columns,
)
from seo_pipeline.config.urls import Urls
from seo_pipeline.config.values import (
    JsonObject,
    Name,
    SettingError,
    Settings,
    Text,
    added_later,
    as_switch,
    merged,
)
from seo_pipeline.domain.errors import suggest
from seo_pipeline.domain.pages import split_type

REDIRECTS = "site:redirects"
"""No page type's name holds a colon."""

LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")
_HOST = re.compile(r"([a-z0-9_-]+\.)*[a-z0-9_-]+\.?|\[[0-9a-f:]+\]")


class SiteConfig(Settings):
    name: Name
    """The site's name in commands and in Dagster.

    Up to 64 ASCII letters, digits, `_` and `-`, not starting with `-`. Two sites of a project must
    differ by more than case, `-` and `_`. To change it, see `renamed_from`.
    """
    base_url: str  # ASCII, percent-encoded, and with no final slash
    """The `http` or `https` URL that the site is served at. It may have a path.

    It takes no query, fragment or credentials. The host is lower-cased and IDNA-encoded, the path
    is percent-encoded, and a trailing slash is dropped. A new one moves every page.

    With a path such as `/atlas`, a link that starts with `/` is within the site: `/a/` is published
    as `/atlas/a/`.
    """
    title: Text = ""
    """The title that visitors see. Default: the name."""
    language: str = "en"
    """The default language, as a tag such as `pt-BR`.

    It sets the layout's own words and direction, the formats of numbers and dates, and how
    `order_by` sorts text. It also gives the code page that is tried for files that are not Unicode.
    """
    timezone: str = "UTC"
    """An IANA time zone, for dates, schedules and daily limits."""
    automation: Literal["auto", "manual"] = "auto"
    """With `manual`, `up` plans, but only a person's runs move pages.

    Pages that such a run has published are still deployed.
    """
    layout: Text | None = None
    """The template that wraps every page's content. Default: the built-in one.

    It may extend `seo-pipeline/layout.html`, and must print `content`. A change rewrites the files,
    but makes no revision and moves no `lastmod`. WordPress and exports do not use it.
    """
    static: Text | None = None
    """A folder of files to publish as they are.

    `static/img/logo.svg` is published as `/img/logo.svg`, before any page. Links inside these files
    are not rewritten, so write them relative. Names that start with a dot, other than
    `.well-known`, and symbolic links that leave the folder are left out. A `_redirects`, `_headers`
    or `.htaccess` is merged into the host's file of that name.

    The plan stops for a file at a page's URL or at an old one that still redirects; for
    `index.html`, `robots.txt` or `sitemap*.xml` at the top, unless `home`, `robots` or `sitemap` is
    off; for `seo-pipeline/` and `page/N/index.html`; for two names that differ only by case; and
    for a folder that holds `site.yaml` or overlaps the destination.

    Every process that publishes needs the folder. WordPress takes no files, and an export copies
    only the host's.
    """
    vars: JsonObject = {}
    """Any JSON values, which templates see as `site.vars`.

    `vars.labels` rewords the layout's own words, as in `{labels: {related: See also}}`.
    """
    home: Home | None = Home()  # None for `home: false`
    """The home page. `false` omits it.

    Its children are the pages that have no parent. WordPress has none, and an export has one only
    with `lists`.
    """
    robots: bool = True
    """Whether to write `robots.txt`.

    It allows everything and names the sitemap. Crawlers read it only at the root of a host, so turn
    it off for a site under a path.
    """
    sitemap: bool = True
    """Whether to write the sitemap.

    `sitemap.xml` is an index of shards, one for each partition.
    """
    tables: dict[Name, TableSetting] = added_later({})
    """Sources by name, for page types and queries to share.

    Each is read once for a plan, and only if a `table` names it or its name is a word in a query.
    Each is watched, polled or tied to an `asset` as its own keys say. A table cannot read other
    tables, and two names may not differ only by case.
    """
    page_types: dict[Name, PageType]  # each one's `columns` include those of its table
    """The kinds of page that rows make, by name. At least one."""
    models: dict[Name, Model] = {}
    """Language models by name.

    All processes, runs, sites and environments share one budget for each name.
    """
    destination: AnyDestination = Field(default_factory=lambda: settings_of({}))
    """Where the site is published. Default: the folder `public`.

    A new destination is held by the change guard. After `confirm` the site is published there in
    full, with its redirects, and the old one is left as it is.
    """
    publishing: Publishing = Publishing()
    """The daily limit and the change guard."""
    deploy: DeploySettings = DeploySettings()
    """When deploys happen, and what they call.

    `run` and `deploy` use this block as it is in the file, so a mended hook needs no new plan.
    """
    queue: Queue = Queue()
    """Leases, retries, lanes and retention."""
    schedules: Schedules = Schedules()
    """When Dagster starts recurring work. Each is five cron fields in the site's `timezone`,
    `@hourly`, `@daily`, `@weekly`, `@monthly`, or `false`.
    """
    pages: dict[Name, OneOff] = added_later({})
    """One-off pages by name, which no row makes. A `template` ending in `.md` writes Markdown.

    Each is planned, checked, published and rolled back like any other, as the page `NAME/page`. It
    gets its title as its `<h1>` if it writes none, and is never thin. It has no parent, so the home
    page lists it. It takes no suffix: a URL that another page already has is an error.
    """
    not_found: NotFound | Literal[False] | None = added_later(None)
    """`true`, `false` or a mapping, for `/404.html`. Default: on with a home page.

    It is in the layout, is `noindex` and is in no sitemap. While this key is not set, it yields to
    a static file, a page or someone else's file at that path, and WordPress has none.
    """
    feeds: dict[Name, Feed] = added_later({})
    """Atom feeds by name.

    Each has a type's live, indexable pages that changed last, is written at each deploy, and is
    linked from every head. An entry keeps its id when its page moves. WordPress and exports refuse
    feeds.
    """
    urls: Urls = added_later(Urls())
    """How paths are spelled."""
    redirects: Source | None = added_later(None)
    """A source with the columns `from` and `to`. Each row is a 301.

    `from` is a path, or a URL on this site with either scheme and with or without `www.`. It takes
    no query, fragment or wildcard. `to` is a page such as `type/key`, a path within the site, or a
    whole URL; use a whole URL for anything that seo-pipeline does not write. Other columns are
    ignored.

    A chain is written as one hop, and follows its page through moves. A loop, an unknown target, or
    a redirect from a live page or file stops the plan. A plan that drops over half of the declared
    redirects, and over 10, is held for `confirm`.
    """
    renamed_from: Name | None = added_later(None)
    """The site's earlier `name`.

    Without it, a run under a new name stops at the destination. Stop `up` first. Dagster's assets
    get new keys, and a pause stays. It does nothing after the rename, so it can stay until every
    environment has run.
    """
    noindex: bool = added_later(False)  # it is in no page's content
    """Marks every page `noindex`, and omits the sitemap and IndexNow."""
    locales: dict[str, LocaleSettings] = added_later({})
    """The site's other languages: a list of codes, or settings by code.

    A code is what search engines take: an ISO 639-1 language, with perhaps a script and an ISO
    3166-1 country, as in `pt-BR` or `zh-Hant`. A translation is a page of its own, such as
    `city/123@de`. All locales share `base_url`. WordPress refuses them.
    """
    search: Search = added_later(Search())
    """Where search figures come from.

    `search sync` reads these sources, and `up` does so by `schedules.search`. Other environments do
    not inherit them.
    """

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

    def keys_of(self, type_name: str) -> tuple[str, ...]:
        """Return the keys that lead to a type's settings in `site.yaml`."""
        name, _ = split_type(type_name)
        if name in self.page_types:
            return "page_types", name
        return ("pages", name) if name in self.pages else ("home",)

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

    @model_validator(mode="before")
    @classmethod
    def _title_from_name(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("title") in (None, ""):
            return {**given, "title": given.get("name")}
        return given

    @field_validator("base_url")
    @classmethod
    def _normal_url(cls, text: str) -> str:
        # These messages leave the URL out, since it may hold a password.
        text = text.strip()
        if not re.match(r"https?://[^/]", text, re.IGNORECASE):
            raise ValueError("must start with https:// or http:// and a host name")
        if "?" in text or "#" in text:
            raise ValueError("must not have a query (?) or a fragment (#)")
        if "@" in text.split("/")[2]:
            raise ValueError("must not hold a user name or password")
        if re.search(r"[\s\\]|%(?![0-9A-Fa-f]{2})", text):
            raise ValueError("must not hold a space, a backslash or a bare %")
        try:
            url = AnyHttpUrl(text)
        except ValidationError as error:
            raise ValueError(f"is not a URL: {error.errors()[0]['ctx']['error']}") from None
        if not _HOST.fullmatch(url.host or ""):
            raise ValueError("does not have a valid host name")
        if "//" in (url.path or "").rstrip("/"):
            raise ValueError("must not have // in its path")
        return str(url).rstrip("/")

    @field_validator("language")
    @classmethod
    def _language_tag(cls, language: str) -> str:
        if not LANGUAGE_TAG.fullmatch(language):
            raise ValueError(f"{language!r} is not a language tag; write one like en or pt-BR")
        return language

    @field_validator("locales", mode="before")
    @classmethod
    def _locale_codes(cls, locales: object) -> object:
        return with_usual_codes(locales)

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            cause = f"{timezone!r} is not a time zone; write one like UTC or Europe/Oslo"
            raise ValueError(cause) from None
        return timezone

    @field_validator("tables")
    @classmethod
    def _distinct_in_sql(cls, tables: dict[str, TableSetting]) -> dict[str, TableSetting]:
        check_table_names(tables)
        return tables

    @field_validator("page_types")
    @classmethod
    def _read_tables(cls, types: dict[str, PageType], info: ValidationInfo) -> dict[str, PageType]:
        tables = info.data.get("tables", {})
        return {name: with_table_columns(name, own, tables) for name, own in types.items()}

    @field_validator("redirects", mode="before")
    @classmethod
    def _path_alone(cls, source: object) -> object:
        return {"path": source} if isinstance(source, str) else source

    @field_validator("redirects")
    @classmethod
    def _table_exists(cls, source: Source | None, info: ValidationInfo) -> Source | None:
        if source:
            check_tables_read(source, info.data.get("tables", {}))
        return source

    @field_validator("home", mode="before")
    @classmethod
    def _home_switch(cls, home: object) -> object:
        switch = as_switch(home)
        if switch is not None:
            return Home() if switch else None
        if not isinstance(home, dict | Home | None):
            raise ValueError("must be true, false or {template: PATH}")
        return home

    @field_validator("not_found", mode="before")
    @classmethod
    def _not_found_switch(cls, page: object) -> object:
        if (switch := as_switch(page)) is not None:
            return NotFound() if switch else False
        if not isinstance(page, dict | NotFound | None):
            raise ValueError("must be true, false or {template: PATH}")
        return NotFound.model_validate(page) if isinstance(page, dict) else page

    @model_validator(mode="after")
    def _page_types_fit(self) -> Self:
        if not self.page_types:
            raise SettingError("needs at least one page type", "page_types")
        for name, page_type in self.page_types.items():
            if page_type.parent:
                self._check_link(page_type.parent, "page_types", name, "parent")
            for ref_name, ref in page_type.refs.items():
                self._check_link(ref, "page_types", name, "refs", ref_name)
            for section_name, section in page_type.sections.items():
                self._check_model(section.model, "page_types", name, "sections", section_name)
            if (claims := page_type.checks.claims) and claims.model:
                self._check_model(claims.model, "page_types", name, "checks", "ungrounded_claims")
        for name in self.page_types:
            self._check_ancestors(name)
        return self

    @model_validator(mode="after")
    def _lists_fit(self) -> Self:
        for name in self.pages.keys() & self.page_types.keys():
            raise SettingError("is also the name of a page type", "pages", name)
        if self.home and self.home.lists and HOME_TYPE in {*self.pages, *self.page_types}:
            raise SettingError(f"need the name {HOME_TYPE!r} for the home page", "home", "lists")
        for name, page_type in self.declared_types.items():
            check_lists(page_type, self.page_types, *self.keys_of(name))
        check_renames(self.declared_types, self.keys_of)
        urls: dict[str, str] = {}
        for name, feed in self.feeds.items():
            check_type(feed.type, self.page_types, "feeds", name)
            if (first := urls.setdefault(feed.url.lower(), name)) != name:
                raise SettingError(f"is also the URL of the feed {first!r}", "feeds", name, "url")
        return self

    @model_validator(mode="after")
    def _locales_fit(self) -> Self:
        try:
            default = hreflang_code(self.language) if self.locales else None
        except ValueError as error:
            raise SettingError(str(error), "language") from None
        if default in self.locales:
            cause = "is the site's `language`, whose pages have no prefix; leave it out here"
            raise SettingError(cause, "locales", str(default))
        for name, own in self.declared_types.items():
            for index, code in enumerate(own.locales):
                check_known(code, self.all_locales, *self.keys_of(name), "locales", index)
        for name, feed in self.feeds.items():
            check_known(feed.locale or self.language, self.all_locales, "feeds", name, "locale")
        check_locales(self.all_locales, self.page_types)
        return self

    @model_validator(mode="after")
    def _deploy_fits_destination(self) -> Self:
        place = self.destination
        if not (isinstance(place, CustomSettings) or place.capabilities.site_files):
            for key, file in (("indexnow", "key"), ("confirm_live", "release marker")):
                if getattr(self.deploy, key):
                    cause = f"needs a {file} file on the site, which {place.label} cannot be given"
                    raise SettingError(cause, "deploy", key)
        return self

    def _check_model(self, model: str, *keys: str) -> None:
        if model not in self.models:
            hint = suggest(model, self.models) if self.models else "add it to `models`"
            raise SettingError(f"there is no model {model!r}; {hint}", *keys, "model")

    def _check_link(self, link: Parent, *keys: str) -> None:
        check_type(link.type, self.page_types, *keys)
        target = self.page_types[link.type]
        if len(link.column) != len(target.identity):
            cause = (
                f"needs one column for each that identifies a {link.type!r} page "
                f"({', '.join(target.identity)}), but names {len(link.column)}"
            )
            raise SettingError(cause, *keys, "column")

    def _check_ancestors(self, name: str) -> None:
        chain = [name]
        # A type that is its own parent is a tree of rows, which ends the chain of types.
        while (parent := self.page_types[chain[-1]].parent) and parent.type != chain[-1]:
            if parent.type in chain:
                cycle = [*chain[chain.index(parent.type) :], parent.type]
                cause = f"the parents form a cycle: {' -> '.join(cycle)}"
                raise SettingError(cause, "page_types", parent.type, "parent")
            chain.append(parent.type)
