"""`search`: where a site's search figures come from, and the rules that act on them."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from seo_pipeline.config.sources import Source
from seo_pipeline.config.values import (
    Count,
    Duration,
    Expression,
    Patterns,
    SettingError,
    Settings,
    Text,
    variable_name,
)
from seo_pipeline.domain.search import DAY, WINDOW

MOST_INSPECTIONS = 2000
"""Google allows a property this many a day."""
_NOT_A_NAME = "must be the name of the environment variable that holds the key file's path"


def _property(text: str) -> str:
    text = text.strip()
    if re.fullmatch(r"sc-domain:[^\s/:]+", text, re.IGNORECASE):
        return text.lower()
    if re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", text):
        return f"{text.removesuffix('/')}/"
    raise ValueError(
        "must be as Search Console has it: sc-domain:example.com, or https://example.com/"
    )


def _endpoint(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError("must be a URL that starts with https://, with no query or password")
    return url.rstrip("/")


class SearchConsole(Settings):
    property: Annotated[Text, AfterValidator(_property)]
    """`sc-domain:example.com` or `https://example.com/`.

    Write it as Search Console has it. It must cover `base_url`.
    """
    credentials_env: Annotated[Text, variable_name(_NOT_A_NAME)]
    """The variable with a service account's key file or JSON.

    A path must be absolute. The key and its tokens are never logged or stored.
    """
    inspect_per_day: Count = Field(500, ge=0, le=MOST_INSPECTIONS)
    """URLs to inspect a day, up to 2,000.

    That is over all syncs. Google's quota is for a property, so sites that share one must divide
    it.
    """
    history: Annotated[Duration, Field(ge=DAY)] = 90 * DAY
    """How far back to read.

    It is bounded by `search.retention` and by Google's 16 months. Raising it fetches the older
    days.
    """
    submit_sitemap: bool = True
    """Submits the sitemap whenever it changes."""
    endpoint: Annotated[Text, AfterValidator(_endpoint)] = "https://searchconsole.googleapis.com"
    """The API's address.

    Tokens come from the key's `token_uri`.
    """


class Search(Settings):
    console: SearchConsole | None = None
    """Reads the Search Console API.

    It gives traffic, queries, and a sample of what is indexed. Add the service account's address to
    the property as a Full user.

    Days are Pacific ones, of web search. Google hides rare queries, so those add up to less than
    the totals. Only submitting the sitemap uses the scope `webmasters`, and the rest uses
    `webmasters.readonly`.
    """
    source: Source | None = None
    """Search Console's bulk export.

    Its columns are `date` or `data_date`, `url`, `clicks`, `impressions`, and `position` or
    `sum_position`. `query` and `search_type` are optional; only `WEB` rows count. Give whole days,
    since a page that a day leaves out has zero.

    Each sync reads the whole result, and stored days that it leaves out stay. It cannot read
    `tables`, and takes no `poll`.

    In BigQuery, sum `searchdata_url_impression` by `data_date`, `url` and `query`. With `query`,
    keep at least the latest 28 days in the result. A day with an impossible cell keeps what it had.
    A query's rows are not limited, and are sorted in a file under `TMPDIR`, at about 32 bytes each.
    """
    logs: Patterns = []
    """Globs for web server logs, which show crawls.

    They are in the `combined` format of nginx and Apache, plain or packed by gzip, bzip2 or xz. A
    relative glob starts at the site's folder. Crawlers are known by their user agent alone, which
    anyone can send.

    A crawl is a `GET` that was answered with 200 or 304, by Googlebot, Bingbot, Applebot,
    DuckDuckBot, YandexBot, Baiduspider, SeznamBot or Yeti. If lines start with a virtual host, only
    the site's own count; otherwise give the site a log of its own. To keep forgeries out, have the
    server write a log of only the addresses that search engines publish.
    """
    retention: Duration = 480 * DAY
    """How long figures are kept.

    It is counted from the last day with data, and is at least `56d`.
    """

    @property
    def has_sources(self) -> bool:
        return bool(self.console or self.source or self.logs)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.retention < 2 * WINDOW * DAY:
            raise SettingError(
                f"must be at least the {2 * WINDOW}d that rules compare", "retention"
            )
        if self.source and self.source.reads_tables:
            raise SettingError(
                "needs a database, a file or a URL of its own, not `tables`", "source"
            )
        if self.source and self.source.poll:
            raise SettingError(
                "is not used, since `schedules.search` says when to read it", "source", "poll"
            )
        return self


class SearchRules(Settings):
    priority: Expression | None = None
    """Replaces the type's `priority`."""
    refresh: Expression | None = None
    """When true, the page's sections are written again.

    The rule then leaves the page alone for 56 days. It passes over a page that a person has edited.
    The change guard counts the page as `changed`. Prompts see `search` as it was when the rule last
    fired.
    """
    noindex: Expression | None = None
    """When true, the page is kept out of search.

    The same revision is published as `noindex`, and its `lastmod` stays. That holds until its
    content changes, or a person runs `release PAGE` or a rollback. The rule then leaves the page
    alone for 180 days.
    """

    @property
    def given(self) -> dict[str, str]:
        return {name: expression for name, expression in self if expression}
