"""A page's versions in the site's languages, as its layout and its head show them.

The tags and the switcher stand between comments, so that a deploy can replace them in a stored page
without rendering it again.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape

from seo_pipeline.config.home import HOME_TYPE
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.languages import direction, language_name
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Link

X_DEFAULT = "x-default"


class Alternate(NamedTuple):
    locale: str
    url: str
    """This is absolute, as hreflang needs it."""
    href: str
    language_name: str
    direction: str
    is_default: bool


def alternates_of(
    config: SiteConfig,
    links: Sequence[Link],
    address: Address,
    href: Callable[[str], str] | None = None,
) -> list[Alternate]:
    """List the versions in the order of the site's locales. One alone is no choice, so is none."""
    paths = {config.locale_of(link.type): link.path for link in links} if links[1:] else {}
    return [
        Alternate(
            code,
            address.absolute(paths[locale]),
            (href or address.href)(paths[locale]),
            language_name(code),
            direction(code),
            locale.is_default,
        )
        for code, locale in config.all_locales.items()
        if locale in paths
    ]


def home_links(config: SiteConfig) -> list[Link]:
    """A home page with lists is made by a job, and what stands in for it names no other."""
    homes = () if config.home and config.home.lists else config.home_paths.items()
    return [Link(path, "", type=locale.type_of(HOME_TYPE)) for path, locale in homes]


def hreflang_pairs(versions: Sequence[Alternate]) -> list[tuple[str, str]]:
    """Without the default language's version there is no `x-default`: no other page is this one."""
    named = [(version.locale, version.url) for version in versions]
    return named + [(X_DEFAULT, version.url) for version in versions if version.is_default]


def hreflang_tags(versions: Sequence[Alternate]) -> str:
    """Codes are checked and URLs are percent-encoded, so neither needs escaping."""
    pairs = hreflang_pairs(versions)
    return "".join([f'<link rel="alternate" hreflang="{c}" href="{url}">\n' for c, url in pairs])


def switcher(versions: Sequence[Alternate], current: str, label: str) -> str:
    items = [
        f'<li><span aria-current="true">{_text(own.language_name)}</span></li>'
        if own.locale == current
        else f'<li><a href="{own.href}" lang="{own.locale}" hreflang="{own.locale}"'
        f' dir="{own.direction}">{_text(own.language_name)}</a></li>'
        for own in versions
    ]
    nav = f'<nav class="languages" aria-label="{_text(label)}"><ul>{"".join(items)}</ul></nav>'
    return nav if items else ""


def marked(name: str, html: str) -> Markup:
    """Put a part of a page between comments, by which `replaced` finds it again."""
    return Markup(f"<!--{name}-->{html}<!--/{name}-->")


def replaced(page: bytes, name: str, html: str) -> bytes:
    start, end = f"<!--{name}-->".encode(), f"<!--/{name}-->".encode()
    first, *parts = page.split(start)
    rests = (part[part.find(end) :] if end in part else part for part in parts)
    return (start + html.encode()).join([first, *rests])


@lru_cache(maxsize=256)
def _text(words: str) -> str:
    return str(escape(words))
