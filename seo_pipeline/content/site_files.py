"""The files that crawlers read: sitemaps and `robots.txt`.

Each partition has a shard of its own, so a change rewrites only that. A shard continues in
`sitemap-NAME.2.xml` at the protocol's limits.
"""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from html import escape

from anyascii import anyascii

from seo_pipeline.content.images import image_url
from seo_pipeline.content.stamp import MARKUP_STAMP, TEXT_STAMP
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.digests import digest

MAX_SITEMAP_URLS = 50_000
MAX_SITEMAP_BYTES = 50_000_000

_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
_IMAGE_NAMESPACE = ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
_TYPE_ALONE = re.compile(r"[a-z0-9_]{1,60}")
_UPPER_CASE_VALUE = re.compile(r"[a-z0-9_]{1,60}/[A-Z0-9_]{1,60}")
_LOWER_CASE_VALUE = re.compile(r"[a-z0-9_]{1,60}/[a-z0-9_]{1,60}")


def shard_name(partition: str) -> str:
    """A name that no other partition has, even on a disk that ignores case."""
    if _TYPE_ALONE.fullmatch(partition) or _UPPER_CASE_VALUE.fullmatch(partition):
        return partition.lower().replace("/", "-")
    if _LOWER_CASE_VALUE.fullmatch(partition):
        return partition.replace("/", "--")
    words = re.sub(r"[^a-z0-9_]+", "-", anyascii(partition).lower())[:60].strip("-")
    return f"{words or 'pages'}.{digest(partition.encode())[:16]}"


def sitemap_shard(
    address: Address, name: str, entries: Iterable[tuple[str, float, str | None]]
) -> list[tuple[str, bytes]]:
    """The files that list these (path, lastmod, image) entries, whatever order they come in."""
    room = MAX_SITEMAP_BYTES - len(_document("urlset", [])) - len(_IMAGE_NAMESPACE)
    files: list[list[bytes]] = []
    used = 0
    for path, lastmod, image in sorted(entries):
        shown = _image(address, image) if image else ""
        line = f"<url>{_loc(address, path)}{_lastmod(int(lastmod))}{shown}</url>\n".encode()
        if not files or len(files[-1]) == MAX_SITEMAP_URLS or used + len(line) > room:
            files.append([])
            used = 0
        files[-1].append(line)
        used += len(line)
    return [
        (f"/sitemap-{name}{f'.{number}' if number > 1 else ''}.xml", _document("urlset", lines))
        for number, lines in enumerate(files, 1)
    ]


def sitemap_index(address: Address, shard_paths: Iterable[str]) -> bytes:
    """It has no `lastmod`, so it changes only when a shard comes or goes."""
    lines = [f"<sitemap>{_loc(address, path)}</sitemap>\n" for path in sorted(set(shard_paths))]
    return _document("sitemapindex", [line.encode() for line in lines])


def robots(address: Address, sitemap: bool) -> bytes:
    pointer = f"Sitemap: {address.absolute('/sitemap.xml')}\n\n" if sitemap else ""
    return f"User-agent: *\nAllow: /\n\n{pointer}{TEXT_STAMP}".encode()


def _loc(address: Address, path: str) -> str:
    return f"<loc>{escape(address.absolute(path))}</loc>"


def _image(address: Address, url: str) -> str:
    absolute = escape(image_url({"url": url}, address) or "")
    return f"<image:image><image:loc>{absolute}</image:loc></image:image>"


@lru_cache(maxsize=1024)
def _lastmod(seconds: int) -> str:
    if not seconds:
        return ""
    return f"<lastmod>{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}</lastmod>"


def _document(root: str, lines: list[bytes]) -> bytes:
    images = _IMAGE_NAMESPACE if any(b"<image:" in line for line in lines) else ""
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="{_NAMESPACE}"{images}>\n'
    return head.encode() + b"".join(lines) + f"</{root}>\n{MARKUP_STAMP}".encode()
