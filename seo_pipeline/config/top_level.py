"""The keys at the top level of `site.yaml`, each checked by itself."""

import re
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AnyHttpUrl,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from seo_pipeline.config.deploy import DeploySettings
from seo_pipeline.config.destinations import AnyDestination, settings_of
from seo_pipeline.config.home import Home, NotFound
from seo_pipeline.config.lists import Feed
from seo_pipeline.config.locales import LocaleSettings, with_usual_codes
from seo_pipeline.config.models import Model
from seo_pipeline.config.pages import OneOff, PageType
from seo_pipeline.config.publishing import Publishing
from seo_pipeline.config.queue import Queue
from seo_pipeline.config.schedules import Schedules
from seo_pipeline.config.search import Search
from seo_pipeline.config.sources import Source
from seo_pipeline.config.tables import (
    NamedTable,
    check_table_names,
    check_tables_read,
    with_table_columns,
)
from seo_pipeline.config.urls import Urls
from seo_pipeline.config.values import JsonObject, Name, Settings, Text, added_later, switch_or
from seo_pipeline.domain.pages import split_type

LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")
_HOST = re.compile(r"([a-z0-9_-]+\.)*[a-z0-9_-]+\.?|\[[0-9a-f:]+\]")


class TopLevel(Settings):
    model_config = ConfigDict(defer_build=True)  # only `SiteConfig` is ever validated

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

    Its own words come, in a translation, from the first of: that locale's `vars.labels`, its `.po`
    file, the site's `vars.labels` if the language is the same, and the built-in ones.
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
    home: Annotated[Home | None, switch_or(Home, off=None)] = Home()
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
    tables: dict[Name, NamedTable] = added_later({})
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
    not_found: Annotated[NotFound | Literal[False] | None, switch_or(NotFound, off=False)] = (
        added_later(None)
    )
    """`true`, `false` or a mapping, for `/404.html`. Default: on with a home page.

    It is in the layout, is `noindex` and is in no sitemap. Unless it has a `template`, it yields
    to a static file, a page or someone else's file at that path, and to WordPress's own.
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
    redirects, and over 10, is held for `confirm`, unless `change_guard.removed` is off.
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

    def keys_of(self, type_name: str) -> tuple[str, ...]:
        """Return the keys that lead to a type's settings in `site.yaml`."""
        name, _ = split_type(type_name)
        if name in self.page_types:
            return "page_types", name
        return ("pages", name) if name in self.pages else ("home",)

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
    def _distinct_in_sql(cls, tables: dict[str, NamedTable]) -> dict[str, NamedTable]:
        check_table_names(tables)
        return tables

    @field_validator("page_types")
    @classmethod
    def _read_tables(cls, types: dict[str, PageType], info: ValidationInfo) -> dict[str, PageType]:
        tables = info.data.get("tables", {})
        return {name: with_table_columns(name, own, tables) for name, own in types.items()}

    @field_validator("redirects")
    @classmethod
    def _table_exists(cls, source: Source | None, info: ValidationInfo) -> Source | None:
        if source:
            check_tables_read(source, info.data.get("tables", {}))
        return source
