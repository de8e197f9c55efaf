"""Pages for a destination that has its own layout, such as WordPress: JSON in place of HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.layout import Surroundings
from seo_pipeline.domain.content import Content, Link


@dataclass(frozen=True)
class Post:
    title: str
    description: str
    html: str
    """With no `<h1>`, which the theme prints. Its links are paths within the site."""
    noindex: bool
    structured_data: list[dict[str, Any]]
    fields: dict[str, Any]


@dataclass(frozen=True)
class Redirect:
    to: str


def parse(body: bytes) -> Post | Redirect:
    data = orjson.loads(body)
    return Redirect(**data) if "to" in data else Post(**data)


class PostLayout:
    """Stands in for `Layout`."""

    fingerprint = "posts"

    def __init__(self, config: SiteConfig, files: Mapping[str, str]) -> None:
        self._config = config

    def wrap(
        self, path: str, content: Content, around: Surroundings, moved: Mapping[str, str | None]
    ) -> list[tuple[str, bytes]]:
        data = [content.structured_data] if content.structured_data else []
        post = Post(content.title, content.description, content.body, content.noindex, data, {})
        return [(path, orjson.dumps(post))]

    def redirect(self, to_path: str) -> bytes:
        return orjson.dumps(Redirect(to_path))

    def home(self, children: Sequence[Link]) -> list[tuple[str, bytes]]:
        return []

    def assets(self) -> list[tuple[str, bytes]]:
        return []
