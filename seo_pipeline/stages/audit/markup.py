"""Reads a page, a sitemap or `_redirects` as a crawler would."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urljoin
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.content.hosts.base import rules_in
from seo_pipeline.content.urls import Address

_NOINDEX = re.compile(r"(?:^|[\s,])(?:noindex|none)(?:$|[\s,])|:\s*noindex", re.IGNORECASE)
_PREVIEW_SETTING = re.compile(r"max-[\w-]+\s*:\s*[\w-]+", re.IGNORECASE)
_REFRESH_URL = re.compile(r"""url\s*=\s*['"]?([^'"]+)""", re.IGNORECASE)
_LINKS = "a[href], link[rel~=stylesheet i][href], img[src], script[src]"


class Markup(NamedTuple):
    title: str
    canonicals: list[str]
    noindex: bool
    redirect: str | None
    alternates: set[str]
    links: set[str]
    """These, like `redirect` and `alternates`, are paths within the site."""


def forbids_indexing(directives: str) -> bool:
    return bool(_NOINDEX.search(_PREVIEW_SETTING.sub("", directives)))


def parse_page(body: bytes, path: str, address: Address) -> Markup:
    tree = LexborHTMLParser(body.decode(errors="replace"))

    def values(selector: str, attribute: str) -> list[str]:
        return [(node.attributes.get(attribute) or "").strip() for node in tree.css(selector)]

    def within(reference: str) -> str | None:
        if reference.startswith("/"):
            return _path_of(address, reference)
        with suppress(ValueError):
            return _path_of(address, urljoin(address.absolute(path), reference))
        return None

    title = tree.css_first("title")
    robots = values("meta[name=robots i], meta[name=googlebot i]", "content")
    refresh = _REFRESH_URL.search(" ".join(values("meta[http-equiv=refresh i]", "content")))
    references = {node.attrs.get("href") or node.attrs.get("src") for node in tree.css(_LINKS)}
    versions = values('link[rel~=alternate i][hreflang]:not([type^="application/" i])', "href")
    return Markup(
        " ".join(title.text().split()) if title else "",
        values("link[rel~=canonical i]", "href"),
        any(map(forbids_indexing, robots)),
        within(refresh[1]) if refresh else None,
        {target for link in versions if link and (target := within(link))},
        {target for link in references if link and (target := within(link.strip()))},
    )


@lru_cache(maxsize=4096)
def _path_of(address: Address, reference: str) -> str | None:
    path = address.path_of(reference)
    if path and "\0" not in path:
        return path.removesuffix("index.html") if path.endswith("/index.html") else path
    return None


def sitemap_urls(body: bytes) -> set[str] | None:
    """Return the URLs that a sitemap lists, or None if it is not XML."""
    try:
        root = ElementTree.fromstring(body)
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    return {(loc.text or "").strip() for loc in root.iterfind("*/{*}loc")}


def redirect_rules(body: bytes, address: Address) -> list[tuple[str, str]]:
    rules = (rule[:2] for rule in rules_in(body.decode(errors="replace")))
    ends = ([address.path_of(end) for end in rule] for rule in rules if len(rule) == 2)
    return [(old, new) for old, new in ends if old and new]
