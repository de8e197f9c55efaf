"""The settings of `kind: wordpress`, apart from the HTTP client, which is slow to import."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import Field, field_validator

from seo_pipeline.config.destinations import POST_STORE, URL_PATTERN, DestinationSettings
from seo_pipeline.config.values import JsonObject, Text
from seo_pipeline.domain.clock import Clock


class WordPressSettings(DestinationSettings):
    label = "WordPress"
    capabilities = POST_STORE

    kind: Literal["wordpress"]
    url: str = Field(pattern=URL_PATTERN)
    username: Text
    password_env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    post_type: Text = "page"
    under: Text | None = None
    fields: JsonObject = {}
    requests_per_minute: float | None = Field(None, gt=0)

    @field_validator("fields")
    @classmethod
    def _only_extra_fields(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for name in ("id", "title", "content", "slug", "parent", "status", "seo_pipeline"):
            if name in fields:
                raise ValueError(f"may not set {name}, which seo-pipeline sets itself")
        return fields

    def identity(self) -> str:
        under = (self.under or "").strip("/")
        return f"wordpress:{self.url.rstrip('/')}/{under} ({self.post_type})"

    def open(self, site_directory: Path, clock: Clock) -> Any:
        return resolve_name(f"{__package__}.destination:WordPressDestination")(self, clock)

    def page_fields(self) -> dict[str, Any]:
        return self.fields
