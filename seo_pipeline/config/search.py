"""`search`: where a site's search figures come from, and the rules that act on them."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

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
    credentials_env: Annotated[Text, variable_name(_NOT_A_NAME)]
    inspect_per_day: Count = Field(500, ge=0, le=MOST_INSPECTIONS)
    history: Annotated[Duration, Field(ge=DAY)] = 90 * DAY
    """The first sync goes this far back."""
    submit_sitemap: bool = True
    endpoint: Annotated[Text, AfterValidator(_endpoint)] = "https://searchconsole.googleapis.com"


class Search(Settings):
    console: SearchConsole | None = None
    source: Source | None = None
    logs: Patterns = []
    retention: Duration = 480 * DAY

    @property
    def has_sources(self) -> bool:
        return bool(self.console or self.source or self.logs)

    @field_validator("source", mode="before")
    @classmethod
    def _path_alone(cls, source: object) -> object:
        return {"path": source} if isinstance(source, str) else source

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
    refresh: Expression | None = None
    noindex: Expression | None = None

    @property
    def given(self) -> dict[str, str]:
        return {name: expression for name, expression in self if expression}
