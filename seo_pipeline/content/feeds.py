"""Atom feeds (RFC 4287) of a page type's most recently changed pages."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

from seo_pipeline.config.lists import Feed
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.stamp import MARKUP_STAMP
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.pages import page_name

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class FeedEntry(NamedTuple):
    key: str
    path: str
    title: str
    description: str
    lastmod: float


def title_of(config: SiteConfig, feed: Feed) -> str:
    return feed.title or config.locale_named(feed.locale).title


def atom(config: SiteConfig, feed: Feed, entries: Sequence[FeedEntry]) -> bytes:
    absolute, locale = Address(config.base_url).absolute, config.locale_named(feed.locale)
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{locale.language}">',
        _element("id", absolute(feed.url)),
        _element("title", title_of(config, feed)),
        _updated(max((entry.lastmod for entry in entries), default=0)),
        f"<author>{_element('name', locale.title)}</author>",
        f'<link rel="self" href="{escape(absolute(feed.url))}"/>',
        *([f'<link href="{escape(absolute(locale.home_path))}"/>'] if config.home else []),
    ]
    for entry in entries:
        # Not its URL, or a reader would show a moved page as a new one.
        name = page_name(locale.type_of(feed.type), entry.key)
        identity = uuid5(NAMESPACE_URL, f"{config.base_url}#{name}").urn
        parts = [
            _element("id", identity),
            _element("title", entry.title),
            f'<link href="{escape(absolute(entry.path))}"/>',
            _updated(entry.lastmod),
            _element("summary", entry.description),
        ]
        lines.append(f"<entry>{''.join(parts)}</entry>")
    return "\n".join([*lines, "</feed>", MARKUP_STAMP]).encode()


def _element(name: str, text: str) -> str:
    return f"<{name}>{escape(_NOT_XML.sub('', text))}</{name}>"


def _updated(seconds: float) -> str:
    return f"<updated>{datetime.fromtimestamp(int(seconds), UTC):%Y-%m-%dT%H:%M:%SZ}</updated>"
