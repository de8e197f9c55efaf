"""The settings of `kind: wordpress`, apart from the HTTP client, which is slow to import."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import Field, field_validator

from seo_pipeline.config.destinations import POST_STORE, DestinationSettings
from seo_pipeline.config.values import JsonObject, PlainUrl, Text, Variable
from seo_pipeline.domain.clock import Clock


class WordPressSettings(DestinationSettings):
    label = "WordPress"
    capabilities = POST_STORE

    kind: Literal["wordpress"]
    """Posts, through the REST API.

    The theme supplies the layout, so `layout`, `home`, `robots` and `sitemap` do not apply. Set
    `base_url` to WordPress's address plus `under`.
    """
    url: PlainUrl
    """WordPress's address.

    It takes application passwords only over https, or in a `local` environment.
    """
    username: Text
    """The account to publish as."""
    password_env: Variable
    """The variable that holds its application password."""
    post_type: Text = "page"
    """The type of the posts.

    It may be any public type that is in the REST API and has a title and an editor. A type with no
    hierarchy, such as `post`, uses only the URL's last part, which must then be unique.
    """
    under: Text | None = None
    """The path of a published post that the site goes below."""
    fields: JsonObject = {}
    """Extra REST fields, whose strings are patterns.

    Every page type renders them, so use `default` for a column that some types lack. A value that
    becomes empty clears its field. A field that WordPress does not know stops the run, and a value
    that it drops fails the page. Setting `featured_media`, even to 0, turns featured images off.
    `id`, `title`, `content`, `slug`, `parent` and `status` are refused.
    """
    requests_per_minute: float | None = Field(None, gt=0)
    """A limit on reads and writes.

    They are evenly spaced. A batch of 25 posts is one request.
    """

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
