"""The headers that a key is stored with, and so served with: its type, caching and redirect."""

import re
from html import unescape
from string import punctuation
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, model_validator

from seo_pipeline.config.values import Settings, Text
from seo_pipeline.content.media_types import media_type_of
from seo_pipeline.content.urls import file_name
from seo_pipeline.destinations import marker
from seo_pipeline.destinations.protocol import OWNER_PATH, Document

REDIRECT = "WebsiteRedirectLocation"

_REFRESH = re.compile(rb'<meta http-equiv="refresh" content="0; url=((?:/|(?i:https?://))[^"]*)">')
_LONGEST_REDIRECT = 2000
_IN_UTF_8 = {
    "text/html",
    "text/css",
    "text/markdown",
    "text/plain",
    "application/xml",
    "application/json",
}
# Sitemaps, feeds and robots.txt change with the pages.
_CACHED_AS_PAGES = {"text/html", "text/plain", "application/xml", "application/atom+xml"}


def _header_value(text: str) -> str:
    if not re.fullmatch(r"[ -~]+", text := text.strip()):
        raise ValueError("must be one line of ASCII, such as 'public, max-age=300'")
    return text


HeaderValue = Annotated[Text, AfterValidator(_header_value)]


class CacheControl(Settings):
    pages: HeaderValue | None = None
    """For HTML, XML and `.txt`.

    That covers redirects, sitemaps and feeds too.
    """
    files: HeaderValue | None = None
    """For the rest.

    Their URLs stay the same when they change, so do not call them `immutable`.
    """

    @model_validator(mode="before")
    @classmethod
    def _one_value_for_both(cls, given: Any) -> Any:
        return {"pages": given, "files": given} if isinstance(given, str) else given


def headers_of(document: Document, caching: CacheControl) -> dict[str, str]:
    """Return them by the names that `put_object` takes and `get_object` gives."""
    kind = (document.media_type or media_type_of(file_name(document.path))).partition(";")[0]
    headers = {"ContentType": f"{kind}; charset=utf-8" if kind in _IN_UTF_8 else kind}
    is_page = document.media_type or kind in _CACHED_AS_PAGES
    if document.path in (marker.PATH, OWNER_PATH):  # a CDN may ignore the query that defeats it
        headers["CacheControl"] = "no-store"
    elif value := caching.pages if is_page else caching.files:
        headers["CacheControl"] = value
    # A website endpoint answers with a 301; any other host serves the body, which also redirects.
    if kind == "text/html" and (found := _REFRESH.search(document.body.partition(b"</head>")[0])):
        target = quote(unescape(found[1].decode(errors="replace")), safe=punctuation)
        if len(target) <= _LONGEST_REDIRECT:
            headers[REDIRECT] = target
    return headers
