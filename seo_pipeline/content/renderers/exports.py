"""Renders each page as a Markdown or JSON file, for another site generator to build.

`/a/b/` is the file `a/b.md`. A body is HTML in both formats, so that no cell is read as Markdown or
as a shortcode. The names of the fields are public.

A JSON file ends with the member `generator`, by which we know our files. A `canonical` that names
an unpublished page gives the page's own URL.
"""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar

import orjson

from seo_pipeline.content.images import image_url
from seo_pipeline.content.links import rewrite_links
from seo_pipeline.content.payload import naming
from seo_pipeline.content.renderers.alternates import alternates_of, hreflang_pairs
from seo_pipeline.content.renderers.base import (
    ANY_PAGE,
    Files,
    Moved,
    Renderer,
    Surroundings,
    live_canonical,
)
from seo_pipeline.content.renderers.children import navigation_settings
from seo_pipeline.content.renderers.head import json_ld
from seo_pipeline.content.renderers.html_block import html_block
from seo_pipeline.content.stamp import JSON_STAMP, MARKUP_STAMP
from seo_pipeline.domain.content import Content, Identity, Link, Revision
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.plain_text import escaped_json

_OWN_PAGE = "/_index"
# These pages are a folder's own. Hugo would write its list of the folder `a/` over a top `a.md`,
# take `a/index.md` for the page of `a/`, and `a/b.en.md` for a translation of `a/b.md`.
_NEEDS_A_FOLDER = re.compile(r"\A(?:/[^/]*)?\Z|/(?:_?index|[^/]*\.[^/]*)\Z", re.IGNORECASE)
# JSON is YAML, but for these characters. `---` and `{{` are for tools that only search for them.
_UNSAFE_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|-(?=--)|(?<=\{)\{")


class ExportRenderer(Renderer):
    """The generator has the layout, so a file holds a page's facts, its links and its body."""

    has_stubs = False
    ending: ClassVar[str]

    @cached_property
    def fingerprint(self) -> str:
        config, templates = self._config, self._layout_texts
        variables = [self._site, self._labels] if templates else None
        settings = [config.base_url, config.language, config.noindex, navigation_settings(config)]
        return digest_of(
            [self.ending, settings, templates, variables, *self._of_locales(templates)]
        )

    def place_of(self, path: str) -> str:
        stem = path.removesuffix("/")
        return (stem + _OWN_PAGE if _NEEDS_A_FOLDER.search(stem) else stem) + self.ending

    def paths_at(self, place: str) -> list[str]:
        stem = place.removesuffix(self.ending).removesuffix(_OWN_PAGE)
        return [path for path in (f"{stem}/", stem) if path and self.place_of(path) == place]

    def page(
        self,
        path: str,
        content: Content,
        around: Surroundings,
        moved: Moved,
        identity: Identity = ANY_PAGE,
    ) -> Files:
        address, trail = self.address, around.get("breadcrumbs", ())
        children, settings = self._children(around, identity)
        body, template = content.body, settings.template if settings and children else None
        if template:
            page = self._page_variable(path, content, identity)
            with self._as_page_error():
                body += self._listing(template, children, page)
        canonical = live_canonical(content, moved)
        image = image_url(content.image, address)
        named = naming(self._config, self.locale, identity.type, identity.key)
        facts = {
            "title": content.title,
            "description": content.description,
            "label": content.label or content.title,
            "url": path,
            "type": named["type"],
            "key": named["key"],
            "lastmod": datetime.fromtimestamp(int(identity.lastmod), UTC).isoformat(),
            "revision": Revision.of(content).hash,
            "noindex": content.noindex or self._config.noindex,
            "canonical": address.url_of(canonical or path),
            "image": image and {"url": image.url, "alt": image.alt},
            "structured_data": content.structured_data,
            # Finished, since Hugo puts the keys of front matter in lower case.
            "json_ld": str(json_ld(address, path, content, trail)),
            "breadcrumbs": self._links(trail),
            "children": self._links(children),
            "children_in_body": bool(template),
            "related": self._links(around.get("related", ())),
            "referrers": self._links(around.get("referrers", ())),
        }
        if self._config.locales:
            versions = alternates_of(self._config, around.get("alternates", ()), address)
            named_versions = hreflang_pairs(versions) if not self._config.noindex else []
            facts["locale"] = self.locale.language
            facts["alternates"] = [{"hreflang": code, "href": url} for code, url in named_versions]
        return [(path, self._file(facts, rewrite_links(body, address, moved).strip()))]

    def still_shows(self, stored: bytes, content: Content) -> bool:
        return self._fact(stored, "revision") == Revision.of(content).hash

    def key_in(self, stored: bytes) -> str | None:
        return self._fact(stored, "key")

    def lastmod_in(self, stored: bytes) -> float | None:
        with suppress(ValueError):
            return datetime.fromisoformat(self._fact(stored, "lastmod") or "").timestamp()
        return None

    def _links(self, links: Sequence[Link]) -> list[dict[str, str]]:
        href = self.address.href
        return [{"href": href(to.path), "title": to.title, "label": to.text} for to in links]

    @staticmethod
    def _fact(stored: bytes, name: str) -> str | None:
        """Read a text field. Both formats give it a line, before any text of the body."""
        if found := re.search(rf'^(?:{name}|  "{name}"): (".*"),?$'.encode(), stored, re.MULTILINE):
            with suppress(orjson.JSONDecodeError):  # the file may be someone else's
                return str(orjson.loads(found[1]))
        return None

    @abstractmethod
    def _file(self, facts: Mapping[str, Any], body: str) -> bytes: ...


class MarkdownRenderer(ExportRenderer):
    media_type = "text/markdown"
    ending = ".md"

    def _file(self, facts: Mapping[str, Any], body: str) -> bytes:
        """Each value is one line of JSON, in which no cell can pass for a number or a new key."""
        lines = (f"{name}: {orjson.dumps(value).decode()}\n" for name, value in facts.items())
        front = _UNSAFE_IN_YAML.sub(lambda sign: f"\\u{ord(sign[0]):04x}", "".join(lines))
        return f"---\n{front}---\n\n{html_block(body)}\n\n{MARKUP_STAMP}".encode()


class JsonRenderer(ExportRenderer):
    media_type = "application/json"
    ending = ".json"

    def _file(self, facts: Mapping[str, Any], body: str) -> bytes:
        layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        file = orjson.dumps({**facts, "body": body, **JSON_STAMP}, option=layout)
        return file if facts["key"].isprintable() else escaped_json(file)
