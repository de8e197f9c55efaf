"""Renders whole HTML pages, by putting a head and navigation around checked content."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from posixpath import normpath
from typing import Any

from markupsafe import escape

from seo_pipeline.config.destinations import CustomSettings
from seo_pipeline.config.home import NOT_FOUND_PATH
from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import urls
from seo_pipeline.content.feeds import title_of
from seo_pipeline.content.images import image_url
from seo_pipeline.content.links import rewrite_links
from seo_pipeline.content.locales.catalog_files import is_catalog
from seo_pipeline.content.locales.languages import direction
from seo_pipeline.content.renderers import samples
from seo_pipeline.content.renderers.alternates import (
    Alternate,
    alternates_of,
    hreflang_tags,
    marked,
    replaced,
    switcher,
)
from seo_pipeline.content.renderers.base import (
    ANY_PAGE,
    LINKS_PER_PAGE,
    Files,
    Moved,
    Renderer,
    Surroundings,
    live_canonical,
)
from seo_pipeline.content.renderers.bidi import with_left_to_right_isolated
from seo_pipeline.content.renderers.children import navigation_settings
from seo_pipeline.content.renderers.head import icons, json_ld, with_hreflang, with_noindex
from seo_pipeline.content.renderers.layout import NO_LINKS, Anchor, Layout, PageTexts, pager_numbers
from seo_pipeline.content.renderers.recognition import shows
from seo_pipeline.content.renderers.site_pages import HOME, NOT_FOUND, SitePages
from seo_pipeline.content.renderers.stencils import Stencils
from seo_pipeline.content.stamp import MARKUP_STAMP
from seo_pipeline.content.templates.safe_links import without_script_urls
from seo_pipeline.content.templates.sandbox import escaped, template_text
from seo_pipeline.content.templates.syntax import reachable_templates
from seo_pipeline.content.templates.template_files import layout_templates
from seo_pipeline.domain.content import Content, Identity, Link
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.plain_text import without_controls

STYLESHEET_PATH = "/seo-pipeline/style.css"

_LAYOUT = "seo-pipeline/layout.html"
_REDIRECT = "seo-pipeline/redirect.html"
_STYLESHEET = "seo-pipeline/style.css"


class HtmlRenderer(Renderer):
    """Renders content in the built-in layout, or in the site's own."""

    media_type = "text/html"

    def __init__(
        self,
        config: SiteConfig,
        files: Mapping[str, str],
        static: Collection[str] = (),
        locale: Locale | None = None,
    ) -> None:
        super().__init__(config, files, static, locale)
        language, self._home_path = self.locale.language, self.locale.home_path
        self._template_name = normpath(config.layout or _LAYOUT)
        self._list_path = partial(urls.list_path, trailing_slash=config.urls.trailing_slash)
        place = config.destination
        self._bare_paths = not isinstance(place, CustomSettings) and place.capabilities.bare_paths
        self._home_trail = (Link(self._home_path, self._site["title"]),) if config.home else ()
        # A user's layout may write links of its own, so its whole output gets the base path
        # afterwards, and the links that it is given must not have it yet.
        self._href = urls.AT_ROOT.href if config.layout else self.address.href
        self._rowless_anchor: Callable[..., Anchor] = lru_cache(maxsize=4096)(self._make_anchor)
        # Only a translation falls back to another language's cells.
        self._needs_bdi = not self.locale.is_default and direction(language) == "rtl"
        self._on_every_page = {
            "site": self._site,
            "site_title": escape(self._site["title"]),
            "language": escape(language),
            "direction": direction(language),
            "labels": {name: escape(text) for name, text in self._labels.items()},
            "home_url": self._href(self._home_path) if config.home else None,
            "stylesheet": self._href(STYLESHEET_PATH),
            "icons": [(rel, self._href(path)) for rel, path in icons(static)],
            "feeds": [
                (self._href(feed.url), title_of(config, feed))
                for feed in config.feeds.values()
                if config.locale_named(feed.locale).language == language
            ],
        }
        self._layout = Layout(self._environment, self._template_name, self._on_every_page)
        self._stencils = Stencils(self._layout.render)
        self._site_pages = SitePages(
            config, files, self.locale, self._labels, self._environment, self._page_variable
        )

    def page(
        self,
        path: str,
        content: Content,
        around: Surroundings,
        moved: Moved,
        identity: Identity = ANY_PAGE,
    ) -> Files:
        with self._as_page_error():
            return self._pages(path, content, around, moved, identity)

    def file(
        self,
        wanted: str,
        path: str,
        content: Content,
        around: Surroundings,
        moved: Moved,
        identity: Identity,
    ) -> bytes | None:
        """Make just one of the files that `page` would, if it is one of them."""
        with self._as_page_error():
            return dict(self._pages(path, content, around, moved, identity, wanted)).get(wanted)

    def home(self, children: Sequence[Link], alternates: Sequence[Link] = ()) -> Files:
        """Make the home page and its further list pages, or nothing for a site that has none."""
        if self._config.home is None:
            return []
        with self._as_page_error():
            around = {"children": children, "alternates": alternates}
            content = self._site_pages.home(children)
            return self._pages(self._home_path, content, around, {}, HOME)

    def not_found(self) -> Files:
        with self._as_page_error():
            content = self._site_pages.not_found()
            return self._pages(self.locale.path(NOT_FOUND_PATH), content, {}, {}, NOT_FOUND)

    def redirect(self, to: str) -> bytes:
        links = {"url": self.address.link_to(to), "canonical": self.address.url_of(to)}
        html = self._environment.get_template(_REDIRECT).render(self._on_every_page, **links)
        return _stamped(html)

    def place_of(self, path: str) -> str:
        return path if self._bare_paths and urls.is_bare(path) else urls.html_place(path)

    def paths_at(self, place: str) -> list[str]:
        file = f"/{urls.file_name(place)}"
        spellings = dict.fromkeys([place, file, file.removesuffix(".html")])
        return [path for path in spellings if self.place_of(path) == place]

    def in_the_way_of(self, path: str) -> str | None:
        return urls.respelled(path) if urls.extension(path.removesuffix("/")) else None

    def still_shows(self, stored: bytes, content: Content) -> bool:
        may_go_on = any(
            own.children and own.children.template for own in self._config.types.values()
        )
        return shows(stored, content, whole=not (may_go_on or self._config.layout))

    def assets(self) -> Files:
        return [(STYLESHEET_PATH, _stamped(template_text({}, _STYLESHEET) or ""))]

    @cached_property
    def fingerprint(self) -> str:
        """Digest the settings and templates that the layout uses, and no others."""
        config = self._config
        roots = [self._template_name, _REDIRECT, *layout_templates(config).values()]
        templates = sorted(reachable_templates(self._files, roots).items())
        texts = [templates, template_text({}, _STYLESHEET)]
        home = config.home and (config.home.template, config.home.children, bool(config.home.lists))
        settings: list[object] = [self._site, self._labels, config.layout, home, config.not_found]
        settings += [config.feeds, icons(self._static), navigation_settings(config)]
        if config.noindex or config.urls.trailing_slash is False:
            settings += [config.noindex, config.urls.trailing_slash]
        settings += self._of_locales(roots)
        # `vars` may hold whatever YAML can, which is more than JSON can.
        return digest(repr([settings, texts]).encode())

    def check(self) -> None:
        """Render each kind of page, so that a broken template is found before anything changes."""
        try:
            self._environment.get_template(self._template_name)
            trials = samples.pages(self._config)
            pages = [self._pages(*trial, {}, samples.IDENTITY)[0][1] for trial in trials]
            if self._config.home:
                self._pages(self._home_path, self._site_pages.home(samples.links()), {}, {}, HOME)
            if self._config.not_found:
                self._site_pages.not_found()
        except Exception as error:
            if "None" in str(error) and self.reads.any_row:
                return  # the trial's cells are all empty, which real ones need not be
            raise self._locate(error) from error
        if not all(samples.TEXT.encode() in page for page in pages):
            cause = "the layout leaves out the page's content; print it with {{ content }}"
            raise InputError(cause, self._template_name, 1)

    def _pages(
        self,
        path: str,
        content: Content,
        around: Surroundings,
        moved: Moved,
        identity: Identity,
        only: str | None = None,
    ) -> Files:
        """Share a page's children and referrers among it and as many further pages as they need."""
        children, settings = self._children(around, identity)
        per_page = (settings and settings.per_page) or LINKS_PER_PAGE
        referrers = around.get("referrers", ())
        count = max(1, -(-len(children) // per_page), -(-len(referrers) // LINKS_PER_PAGE))
        trail = [
            *(self._home_trail if path != self._home_path else ()),
            *around.get("breadcrumbs", ()),
        ]
        if content.canonical:
            content = replace(content, canonical=live_canonical(content, moved))
        page, files = self._page_variable(path, content, identity), []
        versions = alternates_of(
            self._config, around.get("alternates", ()), self.address, self._href
        )
        for number in range(1, count + 1):
            if only and only != self._list_path(path, number):
                continue
            # Lists differ between languages, so only their first pages are versions of each other.
            page["alternates"] = versions if number == 1 else []
            links = {
                **(around if number == 1 else {}),
                "breadcrumbs": trail
                if number == 1
                else [*trail, Link(path, content.title, content.label, row=identity.row)],
                "children": children[(number - 1) * per_page : number * per_page],
                "referrers": referrers[(number - 1) * LINKS_PER_PAGE : number * LINKS_PER_PAGE],
            }
            links.pop("alternates", None)
            shown = content if number == 1 else self._continuation(content, number)
            if settings and settings.template and (listed := links.pop("children")):
                html = self._listing(settings.template, listed, page, number)
                shown = replace(shown, body=shown.body + html)
            files.append(self._page(path, number, count, shown, links, moved, page))
        return files

    def _continuation(self, content: Content, number: int) -> Content:
        """A further page of a list is its own canonical, and does not repeat the content."""
        page = f"{self._labels['page']} {number}"
        title = f"{content.title} – {page}"
        description, body = f"{page}: {content.description}", f"<h1>{escape(title)}</h1>"
        label = content.label and f"{content.label} – {page}"
        return Content(
            title, description, body, noindex=content.noindex, label=label, image=content.image
        )

    def _page(
        self,
        hub_path: str,
        number: int,
        count: int,
        content: Content,
        around: Surroundings,
        moved: Moved,
        page: Mapping[str, Any],
    ) -> tuple[str, bytes]:
        """Wrap page `number` of `count` in the layout. A plain one only fills a stencil."""
        path = self._list_path(hub_path, number)
        anchors = {
            name: list(map(self._anchor, links if name == "children" else links[:LINKS_PER_PAGE]))
            for name, links in around.items()
            if links or name not in NO_LINKS
        }
        own_layout = bool(self._config.layout)
        body = content.body if own_layout else rewrite_links(content.body, self.address, moved)
        if self._needs_bdi:
            body = with_left_to_right_isolated(body)
        hreflang = language_menu = ""
        if self._config.locales:
            parts = self._language_parts(page["alternates"])
            hreflang, language_menu = (marked(*part) for part in parts.items())
        canonical = self.address.url_of(content.canonical or path)
        plain = canonical, content.title, content.description, content.label or content.title
        data = json_ld(self.address, path, content, around["breadcrumbs"])
        noindex = content.noindex or self._config.noindex
        if own_layout or count > 1 or content.image or page["type"] == NOT_FOUND.type:
            texts = PageTexts(*plain, body, data, hreflang, language_menu)
            pager = {
                n: self._href(self._list_path(hub_path, n)) for n in pager_numbers(number, count)
            }
            image = image_url(content.image, self.address)
            html = self._layout.render(texts, anchors, noindex, page, path, image, number, pager)
        else:
            texts = PageTexts._make([*map(escaped, plain), body, data, hreflang, language_menu])
            html = self._stencils.fill(texts, anchors, noindex)
        if self.reads.any_row:
            html = without_script_urls(html, self._authored)
        if own_layout and self._config.noindex:
            html = with_noindex(html)
        if own_layout and hreflang:
            html = with_hreflang(html, hreflang)
        return path, _stamped(rewrite_links(html, self.address, moved) if own_layout else html)

    def _language_parts(self, versions: Sequence[Alternate]) -> dict[str, str]:
        """A site that is out of search keeps its switcher."""
        return {
            "hreflang": "" if self._config.noindex else hreflang_tags(versions),
            "switcher": switcher(versions, self.locale.language, self._labels["languages"]),
        }

    def with_alternates(self, stored: bytes, versions: Sequence[Alternate]) -> bytes:
        for name, html in self._language_parts(versions).items():
            stored = replaced(stored, name, html)
        return stored

    @cached_property
    def can_replace_alternates(self) -> bool:
        return not any("alternates" in text for text in self._layout_texts.values())

    @cached_property
    def _authored(self) -> str:
        """A script URL that this spells out is the owner's, and `data:,` is our empty icon."""
        templates = (text for name, text in self._files.items() if not is_catalog(name))
        return "\n".join([*templates, repr(self.locale.vars), '"data:,"'])

    def _anchor(self, link: Link) -> Anchor:
        return self._make_anchor(link) if link.row is not None else self._rowless_anchor(link)

    def _make_anchor(self, link: Link) -> Anchor:
        return Anchor.of(self._href(link.path), link)


def _stamped(text: str) -> bytes:
    """The content has no controls, but a layout may print cells and keys of its own."""
    return without_controls(f"{text.rstrip()}\n{MARKUP_STAMP}".encode())
