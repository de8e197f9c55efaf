"""Renders whole HTML pages, by putting a head and navigation around checked content."""

import re
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from posixpath import normpath
from typing import Any, NamedTuple

import orjson
from jinja2 import TemplateNotFound, TemplateSyntaxError
from markupsafe import Markup, escape

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.links import rewrite_links
from seo_pipeline.content.renderers.base import Files, Moved, Renderer, Surroundings
from seo_pipeline.content.stamp import MARKUP_STAMP
from seo_pipeline.content.templates.loop_limit import LoopLimit
from seo_pipeline.content.templates.sandbox import environment, site_variables, template_text
from seo_pipeline.content.templates.syntax import reachable_templates
from seo_pipeline.content.urls import Address, list_path
from seo_pipeline.domain.content import Content, Link
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError, PageError

LINKS_PER_PAGE = 100
STYLESHEET_PATH = "/seo-pipeline/style.css"

_PAGED = ("children", "referrers")
"""These lists go on over further pages. The others are cut off after the first."""
_NO_LINKS: dict[str, object] = {name: [] for name in ("related", *_PAGED)}
_LAYOUT = "seo-pipeline/layout.html"
_REDIRECT = "seo-pipeline/redirect.html"
_STYLESHEET = "seo-pipeline/style.css"
_LABELS = {
    "skip": "Skip to content",
    "breadcrumbs": "Breadcrumbs",
    "children": "Explore",
    "related": "Related",
    "referrers": "Pages that link here",
    "pager": "Pages of this list",
    "page": "Page",
    "previous": "Previous",
    "next": "Next",
    "moved": "This page has moved",
    "home_description": "",
}
_RIGHT_TO_LEFT = frozenset({"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"})
_H1 = re.compile(r"<h1[\s>]", re.IGNORECASE)


class _Anchor(NamedTuple):
    url: Markup
    title: Markup


class _PagerEntry(NamedTuple):
    url: str
    number: int


class HtmlRenderer(Renderer):
    """Renders content in the built-in layout, or in the site's own."""

    def __init__(self, config: SiteConfig, files: Mapping[str, str]) -> None:
        super().__init__(config, files)
        self._environment = environment(files, html=True)
        self._template_name = normpath(config.layout or _LAYOUT)
        self._site = site_variables(config)
        self._labels = labels_of(config)
        self._home_trail = (Link("/", self._site["title"]),) if config.home else ()
        # A user's layout may write links of its own, so its whole output gets the base path
        # afterwards, and the links that it is given must not have it yet.
        self._href = Address("").href if config.layout else self.address.href
        self._anchor = lru_cache(maxsize=4096)(self._make_anchor)
        self._on_every_page = {
            "site": self._site,
            "site_title": escape(self._site["title"]),
            "language": escape(config.language),
            "direction": "rtl" if config.language.split("-")[0] in _RIGHT_TO_LEFT else "ltr",
            "labels": {name: escape(text) for name, text in self._labels.items()},
            "home_url": self._href("/") if config.home else None,
            "stylesheet": self._href(STYLESHEET_PATH),
        }

    def page(self, path: str, content: Content, around: Surroundings, moved: Moved) -> Files:
        try:
            with LoopLimit():
                return self._pages(path, content, around, moved)
        except Exception as error:  # a template can raise anything
            raise PageError("layout", str(self._locate(error))) from error

    def home(self, children: Sequence[Link]) -> Files:
        """Make the home page and its further list pages, or nothing for a site that has none."""
        if self._config.home is None:
            return []
        try:
            with LoopLimit():
                content = self._home_content(children)
        except Exception as error:
            raise PageError("layout", str(self._locate(error))) from error
        return self.page("/", content, {"children": children}, {})

    def redirect(self, to_path: str) -> bytes:
        urls = {"url": self.address.href(to_path), "canonical": self.address.absolute(to_path)}
        html = self._environment.get_template(_REDIRECT).render(self._on_every_page, **urls)
        return _stamped(html)

    def assets(self) -> Files:
        return [(STYLESHEET_PATH, _stamped(template_text({}, _STYLESHEET) or ""))]

    @cached_property
    def fingerprint(self) -> str:
        """Digest the settings and templates that the layout uses, and no others."""
        home = self._config.home
        roots = [self._template_name, _REDIRECT, *([home.template or _LAYOUT] if home else [])]
        templates = sorted(reachable_templates(self._files, roots).items())
        texts = [templates, template_text({}, _STYLESHEET)]
        settings = [self._site, self._labels, self._config.layout, home]
        # `vars` may hold whatever YAML can, which is more than JSON can.
        return digest(repr([settings, texts]).encode())

    def check(self) -> None:
        """Render each kind of page, so that a broken template is found before anything changes."""
        links = [Link(f"/trial/{n}/", f"Trial {n}") for n in range(LINKS_PER_PAGE + 1)]
        words = "The words of a trial page."
        plain = Content("Trial", words, "<h1>Trial</h1><p>Trial content</p>")
        rich = replace(plain, structured_data={"@type": "Thing"}, noindex=True)
        navigation = {"breadcrumbs": links[:1], "related": links[1:3], "referrers": links[3:5]}
        trials: list[tuple[str, Content, Surroundings]] = [
            ("/trial/", plain, {}),
            ("/trial/", plain, {"children": links}),
            ("/trial/0/leaf/", rich, navigation),
        ]
        try:
            with LoopLimit():
                pages = [self._pages(*trial, {})[0][1] for trial in trials]
                if self._config.home:
                    home = self._home_content(links)
                    self._pages("/", home, {"children": links}, {})
        except Exception as error:
            raise self._locate(error) from error
        if not all(b"Trial content" in page for page in pages):
            cause = "the layout leaves out the page's content; print it with {{ content }}"
            raise InputError(cause, self._template_name, 1)

    def _pages(self, path: str, content: Content, around: Surroundings, moved: Moved) -> Files:
        lists = {name: around.get(name, ()) for name in _PAGED}
        count = -(-max(1, *map(len, lists.values())) // LINKS_PER_PAGE)
        trail = [*(self._home_trail if path != "/" else ()), *around.get("breadcrumbs", ())]
        pages = [self._page(path, 1, count, content, trail, around, moved)]
        trail.append(Link(path, content.title))
        for number in range(2, count + 1):
            continued = self._continuation(content, number)
            pages.append(self._page(path, number, count, continued, trail, lists, moved))
        return pages

    def _continuation(self, content: Content, number: int) -> Content:
        page = f"{self._labels['page']} {number}"
        title = f"{content.title} – {page}"
        body = f"<h1>{escape(title)}</h1>"
        return Content(title, f"{page}: {content.description}", body, noindex=content.noindex)

    def _page(
        self,
        hub_path: str,
        number: int,
        count: int,
        content: Content,
        trail: Sequence[Link],
        around: Surroundings,
        moved: Moved,
    ) -> tuple[str, bytes]:
        path = list_path(hub_path, number)
        own_layout = bool(self._config.layout)
        body = content.body if own_layout else rewrite_links(content.body, self.address, moved)
        start = (number - 1) * LINKS_PER_PAGE
        pager = {n: self._href(list_path(hub_path, n)) for n in _pager_numbers(number, count)}
        variables: dict[str, object] = {**_NO_LINKS, **self._on_every_page}
        for name, links in around.items():
            variables[name] = list(map(self._anchor, links[start : start + LINKS_PER_PAGE]))
        html = self._environment.get_template(self._template_name).render(
            variables,
            path=path,
            canonical=self.address.absolute(path),
            title=escape(content.title),
            description=escape(content.description),
            noindex=content.noindex,
            content=Markup(body),
            json_ld=self._json_ld(path, content, trail),
            breadcrumbs=list(map(self._anchor, trail)),
            page_number=number,
            pager=[_PagerEntry(url, n) for n, url in pager.items()],
            previous_url=pager.get(number - 1),
            next_url=pager.get(number + 1),
        )
        return path, _stamped(rewrite_links(html, self.address, moved) if own_layout else html)

    def _make_anchor(self, link: Link) -> _Anchor:
        return _Anchor(escape(self._href(link.path)), escape(link.title))

    def _json_ld(self, path: str, content: Content, trail: Sequence[Link]) -> Markup:
        things = [content.structured_data] if content.structured_data else []
        if trail:
            absolute = self.address.absolute
            steps = [
                {"@type": "ListItem", "position": position, "name": name, "item": absolute(step)}
                for position, (step, name) in enumerate([*trail, Link(path, content.title)], 1)
            ]
            things.append({"@type": "BreadcrumbList", "itemListElement": steps})
        return Markup("\n".join(map(_json_ld_script, things)))

    def _home_content(self, children: Sequence[Link]) -> Content:
        title = self._site["title"]
        description = self._labels["home_description"] or _summary(title, children)
        template = self._config.home and self._config.home.template
        if template:
            body = self._environment.get_template(normpath(template)).render(site=self._site)
        else:
            lead = escape(self._labels["home_description"])
            body = f'<p class="lead">{lead}</p>' if lead else ""
        if not _H1.search(body):
            body = f"<h1>{escape(title)}</h1>\n{body}"
        website = {"@type": "WebSite", "name": title, "url": self.address.absolute("/")}
        return Content(title, description, body, website)

    def _locate(self, error: Exception) -> InputError:
        """Return the error with the innermost line of a user's template that led to it."""
        if isinstance(error, TemplateSyntaxError):
            return InputError(error.message or "bad syntax", error.name, error.lineno)
        cause = str(error) or type(error).__name__
        if isinstance(error, TemplateNotFound):
            cause = f"there is no template {error.name!r}"
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_code.co_filename in self._files:
                return InputError(cause, frame.f_code.co_filename, line)
        return InputError(cause, self._config.layout)


def labels_of(config: SiteConfig) -> dict[str, str]:
    """Return the layout's own words, which `vars.labels` may reword or translate."""
    given = config.vars.get("labels")
    if not isinstance(given, dict):
        return _LABELS
    return {name: str(given.get(name) or text) for name, text in _LABELS.items()}


def _summary(title: str, children: Sequence[Link]) -> str:
    """Describe the home page with only the site's own words, so that it suits any language."""
    text = ", ".join(child.title for child in children[:5])
    text = f"{title}: {text}" if text else title
    return text if len(text) <= 160 else f"{text[:159].rstrip()}…"


def _pager_numbers(number: int, count: int) -> list[int]:
    """List the ends, the neighbours and leaps of 10, 100 and so on, so few clicks reach any."""
    if count == 1:
        return []
    leaps = [0, 1, 2, *(10**power for power in range(1, len(str(count))))]
    near = {number + sign * leap for leap in leaps for sign in (-1, 1)}
    return sorted(n for n in near | {1, count} if 1 <= n <= count)


def _json_ld_script(thing: dict[str, Any]) -> str:
    data = orjson.dumps({"@context": "https://schema.org", **thing}, option=orjson.OPT_SORT_KEYS)
    # Entities mean nothing in a script; only a JSON escape keeps `</script>` from ending it.
    text = data.decode().replace("<", "\\u003c")
    return f'<script type="application/ld+json">{text}</script>'


def _stamped(text: str) -> bytes:
    return f"{text.rstrip()}\n{MARKUP_STAMP}".encode()
