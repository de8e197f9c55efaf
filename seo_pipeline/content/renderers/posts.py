"""Renders pages as JSON posts, for a destination with its own layout, such as WordPress."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape, unescape
from typing import Any

import orjson

from seo_pipeline.content.images import image_url
from seo_pipeline.content.links import rewrite_links
from seo_pipeline.content.renderers.base import (
    ANY_PAGE,
    LINKS_PER_PAGE,
    Files,
    Moved,
    Renderer,
    Surroundings,
    live_canonical,
)
from seo_pipeline.content.renderers.children import navigation_settings
from seo_pipeline.content.renderers.recognition import outline
from seo_pipeline.content.urls import AT_ROOT, Address
from seo_pipeline.domain.content import Content, Identity, Link
from seo_pipeline.domain.digests import digest_of

_H1_OR_HIDDEN = re.compile(
    r"(?P<hidden><!--.*?-->|<(script|style|template|textarea)\b.*?</\2\s*>)"
    r"|<h1(?=[\s>/]).*?</h[1-6]\s*>",
    re.DOTALL | re.IGNORECASE,
)
_NAVIGATION = re.compile(r'<nav class="seo-pipeline-\w+"[^>]*>.*?</nav>', re.DOTALL)


@dataclass(frozen=True)
class Post:
    title: str
    description: str
    html: str
    """It has no `<h1>`, which the theme prints. Its links are paths within the site."""
    noindex: bool = False
    structured_data: list[dict[str, Any]] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    trail: Sequence[Sequence[str]] = ()
    """Each ancestor and the page itself give a path and a title, so a move changes the digest."""
    canonical: str = ""
    """This is a path within the site, or a whole URL."""
    image: dict[str, str] | None = None
    """This has an absolute `url`, and `alt`."""

    def to_json(self) -> bytes:
        """The last two are left out unless set, so that older posts keep their digests."""
        unset = [name for name in ("canonical", "image") if not getattr(self, name)]
        return orjson.dumps({key: value for key, value in vars(self).items() if key not in unset})


@dataclass(frozen=True)
class Shown:
    """A post as its destination reads it back."""

    title: str
    html: str
    fields: dict[str, Any]
    head: dict[str, Any] | None
    """This has `description`, `noindex`, `structured_data`, `canonical` and `image`, if known."""


@dataclass(frozen=True)
class Redirect:
    to: str
    """This is a path within the site, or a whole URL."""


def parse(body: bytes) -> Post | Redirect:
    data = orjson.loads(body)
    return Redirect(**data) if "to" in data else Post(**data)


class _WithoutBasePath(Address):
    """Leaves the base path off links, as only the destination knows what goes before a path."""

    def href(self, path: str) -> str:
        return AT_ROOT.href(path)

    def absolute(self, path: str) -> str:
        return self._host_url + super().href(path)


class PostRenderer(Renderer):
    omits = frozenset({"neighbours"})  # each new post would cost a request for six others

    @cached_property
    def _address(self) -> Address:
        return _WithoutBasePath(self._config.base_url)

    @cached_property
    def fingerprint(self) -> str:
        config, templates = self._config, self._layout_texts
        site = self._site if templates else None
        parts = [config.base_url, self._labels, navigation_settings(config), templates, site]
        return digest_of(
            ["posts", *parts, *["noindex"] * config.noindex, *self._of_locales(templates)]
        )

    def page(
        self,
        path: str,
        content: Content,
        around: Surroundings,
        moved: Moved,
        identity: Identity = ANY_PAGE,
    ) -> Files:
        ancestors = around.get("breadcrumbs", ())
        canonical = live_canonical(content, moved)
        parts = [
            self._breadcrumbs(ancestors),
            rewrite_links(_without_h1(content.body), self._address, moved).strip(),
            self._children_html(path, content, around, identity),
            self._list("related", around.get("related", ())[:LINKS_PER_PAGE]),
            self._list("referrers", around.get("referrers", ())[:LINKS_PER_PAGE]),
        ]
        post = Post(
            content.title,
            content.description,
            "\n".join(filter(None, parts)),
            content.noindex or self._config.noindex,
            [content.structured_data] if content.structured_data else [],
            content.fields or {},
            [
                *([step.path, step.text] for step in ancestors),
                [path, content.label or content.title],
            ],
            canonical if canonical and canonical != path else "",
            self._image(content),
        )
        return [(path, post.to_json())]

    def redirect(self, to: str) -> bytes:
        return orjson.dumps(Redirect(to))

    def still_shows(self, stored: bytes, content: Content) -> bool:
        try:
            shown = Shown(**orjson.loads(stored))
        except (orjson.JSONDecodeError, TypeError):
            return False
        # The destination has put the site's folder before the paths of images and the like.
        body = rewrite_links(_without_h1(content.body), self.address, {})
        head = {
            "description": content.description,
            "noindex": content.noindex or self._config.noindex,
            "structured_data": [content.structured_data] if content.structured_data else [],
            "canonical": self.address.url_of(content.canonical or ""),
            "image": self._image(content),
        }
        found, made = (
            outline(_NAVIGATION.sub("", own), self.address) for own in (shown.html, body)
        )
        return (
            shown.title == content.title
            and shown.head in (None, head)
            and _as_text(shown.fields) == _as_text(content.fields or {})
            and found == made
        )

    def _image(self, content: Content) -> dict[str, str] | None:
        image = image_url(content.image, self.address)
        return {"url": image.url, "alt": image.alt} if image else None

    def _children_html(
        self, path: str, content: Content, around: Surroundings, identity: Identity
    ) -> str:
        links, settings = self._children(around, identity)
        if not (links and settings and settings.template):
            return self._list("children", links)
        page = self._page_variable(path, content, identity)
        with self._as_page_error():
            html = self._listing(settings.template, links, page)
        return rewrite_links(html, self._address, {}).strip()

    def _breadcrumbs(self, links: Sequence[Link]) -> str:
        if not links:
            return ""
        label, steps = escape(self._labels["breadcrumbs"]), " › ".join(map(_anchor, links))
        return f'<nav class="seo-pipeline-breadcrumbs" aria-label="{label}">{steps}</nav>'

    def _list(self, name: str, links: Sequence[Link]) -> str:
        if not links:
            return ""
        items = "".join(f"<li>{_anchor(link)}</li>" for link in links)
        heading = escape(self._labels[name])
        return f'<nav class="seo-pipeline-{name}"><h2>{heading}</h2><ul>{items}</ul></nav>'


def _without_h1(body: str) -> str:
    return _H1_OR_HIDDEN.sub(lambda found: found["hidden"] or "", body)


def _anchor(link: Link) -> str:
    return f'<a href="{AT_ROOT.href(link.path)}">{escape(link.text)}</a>'


def _as_text(value: Any) -> object:
    """A destination may give a field back as another type, and a blank one in many ways."""
    if isinstance(value, dict):
        return {key: text for key, item in value.items() if (text := _as_text(item))}
    if isinstance(value, list):
        return sorted(map(str, value))
    return unescape(str(value)) if value and value != "0" else ""
