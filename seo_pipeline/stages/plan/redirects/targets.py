"""Follows a redirect's target, through any other redirects, to where it ends."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import quote, unquote

from seo_pipeline.config.project import Site
from seo_pipeline.content import urls
from seo_pipeline.content.links import decoded_path
from seo_pipeline.content.site_urls import SiteUrls
from seo_pipeline.domain.pages import page_name
from seo_pipeline.stages.plan.desired_page import DesiredPage

Target = DesiredPage | str
"""A page, a path within the site that is no page's, or an outside URL."""

_SUFFIX = re.compile(r"[?#].*")
_MOST_NAMED = 6


class BadTarget(Exception):
    """There is no such target, or the way to it is a loop."""


class Removed(BadTarget):
    """The target was a page, which has gone."""


@dataclass(eq=False, slots=True)
class Hop:
    """A URL or a former page that leads on."""

    name: str
    to: "str | Hop | DesiredPage | None"
    """Text is as someone wrote it. None is for a page that has gone and leads nowhere."""
    ends_at: Target | BadTarget | None = None


class Targets:
    def __init__(self, site: Site, pages: Iterable[DesiredPage], files: set[str]) -> None:
        self._config, self._address = site.config, urls.Address(site.config.base_url)
        self._site_urls = SiteUrls(site.base_urls)
        self.files = files
        """These are the paths of what else the site serves."""
        self.by_name: dict[str, DesiredPage | Hop] = {page.name: page for page in pages}
        self.live: Mapping[str, DesiredPage] = {
            urls.page_identity(page.path): page
            for page in self.by_name.values()
            if isinstance(page, DesiredPage) and page.path
        }
        self.old: dict[str, DesiredPage | Hop] = {}
        """This has every other path that leads somewhere."""
        self.in_production: Callable[[], Mapping[str, tuple[str | None, str | None]]] = dict
        """An environment shares its redirects with production, but not the URLs that pages had."""
        self._inherited: dict[str, Hop] = {}

    def page_at(self, path: str) -> DesiredPage | None:
        """Return the planned page that a host would serve at this path."""
        found = self.live.get(urls.page_identity(path))
        return found or self.live.get(urls.page_identity(urls.respelled(path)))

    def follow(self, start: Hop) -> Target:
        """Raises `BadTarget`. Each hop is followed once, however long the chain."""
        trail: dict[Hop, None] = {}
        step: Target | BadTarget | Hop = start
        while isinstance(step, Hop):
            if step.ends_at is not None:
                step = step.ends_at
            elif step in trail:
                names = [hop.name for hop in list(trail)[list(trail).index(step) :]]
                shown = [*names[:_MOST_NAMED], *["..."] * (len(names) > _MOST_NAMED), step.name]
                step = BadTarget(f"the redirects go round in a loop: {' -> '.join(shown)}")
            else:
                trail[step] = None
                step = self._next(step)
        for hop in trail:
            hop.ends_at = step
        if isinstance(step, BadTarget):
            raise step.with_traceback(None)
        return step

    def _next(self, hop: Hop) -> Target | BadTarget | Hop:
        if hop.to is None:
            return Removed(f"{hop.name} has been removed")
        if not isinstance(hop.to, str):
            return hop.to
        text, shown = hop.to, repr(hop.to[:120])
        name = text.removeprefix(f"{self._config.name}:")
        if page := self.by_name.get(name) or self.by_name.get(unquote(name)):
            return page
        if not urls.is_web_url(text):
            return BadTarget(f"there is no page {shown}; give type/key, a /path or a whole URL")
        plain, is_path = _SUFFIX.sub("", text), text.startswith("/")
        path = decoded_path(plain) if is_path else self._site_urls.within(plain)
        found = self._at(path) if path else None
        if found is None and is_path:
            remedy = "if something else serves it, give its whole URL"
            return BadTarget(f"nothing on the site is at {shown}; {remedy}")
        if found is None:
            return urls.outside_url(text)
        return found if plain == text else self._with_suffix(found, text.removeprefix(plain))

    def _at(self, path: str) -> Target | Hop | None:
        if page := self.page_at(path):
            return page
        if hop := self.old.get(path) or self.old.get(urls.respelled(path)):
            return hop
        file = next((form for form in (path, f"{path}/") if form in self.files), None)
        return file or self._once_at(path) or self._once_at(urls.respelled(path))

    def _once_at(self, path: str) -> DesiredPage | Hop | None:
        name, to = self.in_production().get(path, (None, None))
        if name:
            return self.by_name.get(name) or Hop(name, None)
        return self._inherited.setdefault(path, Hop(path, to)) if to else None

    def _with_suffix(self, found: Target | Hop, suffix: str) -> Target | BadTarget:
        """A query or a fragment makes it a plain URL, which each plan writes anew."""
        if isinstance(found, Hop):
            cause = (
                f"{found.name} is itself redirected; with {suffix!r}, give the URL that it has now"
            )
            return BadTarget(cause)
        path = found if isinstance(found, str) else found.path or ""
        return self._address.absolute(path) + urls.outside_url(suffix)


def name_by_key(page_type: str, key: str, *, columns: int) -> str:
    """Name the page that a cell means by its key. A key of several cells has them joined by /."""
    return page_name(page_type, quote(key, safe="/") if columns > 1 else key)
