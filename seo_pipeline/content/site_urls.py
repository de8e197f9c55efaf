"""Reads a site's URLs as people, logs and search engines write them."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from seo_pipeline.content import urls
from seo_pipeline.content.links import decoded_path

_STARTS_WITH_HOST = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#]*)", re.IGNORECASE)
_WILDCARD = re.compile(r"\*|/:\w")
_ESCAPE = re.compile(r"%[89a-f][0-9a-f]", re.IGNORECASE)
_OWN_RULES = "put such a rule in the host's own file, in the `static` folder"


class SiteUrls:
    """Turns a URL into a path within the site. Its scheme and `www.` may have been others."""

    def __init__(self, base_urls: Sequence[str]) -> None:
        self._base_urls = base_urls
        parts = [urlsplit(url) for url in base_urls]
        self._sites = [(at.netloc.removeprefix("www."), urls.Address(at.path)) for at in parts]

    def within(self, url: str) -> str | None:
        """Return the path of a whole URL, if it is one of this site's."""
        if not (found := _STARTS_WITH_HOST.match(url)):
            return None
        addresses = (address for host, address in self._sites if host == found[1].lower())
        paths = (address.path_of(url[found.end() :] or "/") for address in addresses)
        return next(filter(None, paths), None)

    def path_of(self, text: str) -> str:
        """Raises `ValueError`, with the cause."""
        shown = repr(text[:120])
        if "?" in text or "#" in text:
            raise ValueError(f"{shown} has a query or a fragment, and only paths can be redirected")
        if _WILDCARD.search(text):
            raise ValueError(f"{shown} is a pattern; {_OWN_RULES}")
        is_whole = _STARTS_WITH_HOST.match(text)
        if text.startswith("/") and not is_whole:
            path: str | None = decoded_path(text)
        else:
            path = (
                self.within(text)
                if is_whole
                else self.within(f"//{text}") or decoded_path(f"/{text}")
            )
        if path is None:
            raise ValueError(f"{shown} is not under {self._base_urls[-1]}")
        if "\ufffd" in path or _ESCAPE.search(path):
            raise ValueError(f"{shown} is not encoded as UTF-8; {_OWN_RULES}")
        if problem := urls.unstorable(path):
            raise ValueError(f"{shown} {problem.partition(';')[0]}")
        return path
