"""Paths within a site, and their forms as files, links and absolute URLs.

A path is NFC and not percent-encoded, and leaves out the path of `base_url`: `/a/b/`,
`/a/b.html`, `/a/b.php`, or the bare `/a/b`.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from urllib.parse import quote, unquote, urlsplit

from seo_pipeline.config.urls import TrailingSlash
from seo_pipeline.content.slugs import short_hash, slug
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.wording import shortened

MAX_SEGMENT_BYTES = 200
# A sitemap takes URLs under 2,048 characters and S3 takes keys of 1,024 bytes. What is left over
# is for `base_url`, a suffix that settles a collision, and `page/N/index.html`.
MAX_ENCODED_LENGTH = 1700
MAX_PATH_BYTES = 800

_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")
_FORBIDDEN = re.compile(r"[\\?#\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_RESERVED = re.compile(r"/(?:sitemap(?:-[^/]*)?\.xml|robots\.txt|_redirects|seo-pipeline)/")
_LIST_TAIL = re.compile(r"/page/[0-9]+/?\Z")
# Only these, so that the page /tools/node.js is not served as a script.
_EXTENSION = re.compile(r"\.(?:[sxp]?html?|php[3-8]?|as[ph]x?|jspx?|cfm|cgi|do|action)\Z", re.I)
# Made of slugs, and too short for any limit.
_PLAIN_PATH = re.compile(r"(?!/seo-pipeline/)(?:/(?!page/)[a-z0-9-]{1,100}){1,7}/")
_NEEDS_NO_ENCODING = re.compile(r"[A-Za-z0-9/_.~-]*")
_NEVER_IN_A_URL = re.compile(r"[\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_HOST = re.compile(r"[^\s<>\"%^|{}`]+")
_OUTSIDE = "is not a path within the site; is a cell empty, or a whole URL?"
_DEFAULT_PORTS = {"http": 80, "https": 443}


def clean_path(raw: str, trailing_slash: TrailingSlash = True) -> str:
    """The path that a rendered `url` pattern means, or a PageError that says why it has none."""
    if trailing_slash and _PLAIN_PATH.fullmatch(raw):
        return raw
    path = unicodedata.normalize("NFC", raw.strip())
    if not path:
        raise PageError("url", "the URL is empty")
    is_outside = path.startswith("//") or _SCHEME.match(path)
    if not path.startswith("/"):
        path = f"/{path}"
    if trailing_slash is True and not path.endswith(("/", ".html")):
        path += "/"
    if problem := _OUTSIDE if is_outside else _problem(path):
        raise PageError("url", f"{shortened(raw, 120)!r} {problem}")
    return path if trailing_slash else path.removesuffix("/") or "/"


def _problem(path: str) -> str | None:
    if problem := unstorable(path):
        return problem
    folded = path.casefold()
    if "index.html" in folded.split("/"):
        return "names index.html, which is the file of the folder's own page"
    if _LIST_TAIL.search(folded):
        return "ends in /page/N/, which is reserved for the later pages of a list"
    return None


def unstorable(path: str) -> str | None:
    """Say why no file of the site can be at this path."""
    if forbidden := _FORBIDDEN.search(path):
        return f"holds {forbidden[0]!r}, which a path cannot; pass the cell through `| slug`"
    for segment in path.removesuffix("/").split("/")[1:]:
        if not segment.strip():
            return "has an empty segment; is a cell empty?"
        if segment in (".", ".."):
            return f"has the segment {segment!r}, which could lead out of the site"
        if segment[0] == ".":
            return "has a segment that starts with a dot, which servers hide"
        if len(segment.encode()) > MAX_SEGMENT_BYTES:
            return f"has a segment of over {MAX_SEGMENT_BYTES} bytes; `| slug` shortens it"
    if len(path.encode()) > MAX_PATH_BYTES or len(_encode(path)) > MAX_ENCODED_LENGTH:
        return "is too long for a sitemap"
    if _RESERVED.match(f"{path.casefold()}/"):
        return "is reserved for a file that seo-pipeline writes itself"
    return None


def is_web_url(text: str) -> bool:
    """Tell whether `text` is an http(s) URL with a host, or a path that starts with one `/`."""
    if _NEVER_IN_A_URL.search(text):
        return False
    if text.startswith("/"):
        return not text.startswith("//")
    if not text[:8].lower().startswith(("http://", "https://")):
        return False
    try:
        _, host, _ = _origin(text)
    except ValueError:
        return False
    return _HOST.fullmatch(host or "") is not None


def identity(path: str) -> str:
    """Return a key that is equal for paths which some file system would store in one place."""
    folded = unicodedata.normalize("NFC", path.casefold())
    return folded[:-1] if folded.endswith(".html/") else folded


def extension(path: str) -> str:
    """Return the ending, such as `.php`, by which a page's path names its own file."""
    found = _EXTENSION.search(path)
    return found[0] if found else ""


def is_bare(path: str) -> bool:
    return not (path.endswith("/") or _EXTENSION.search(path))


def html_place(path: str) -> str:
    """Return the path of the file that serves a page: `/a.html` for the bare `/a`."""
    place = f"{path}.html" if is_bare(path) else path
    return place.removesuffix("index.html") if place.endswith("/index.html") else place


def page_identity(path: str) -> str:
    return identity(html_place(path))


def respelled(path: str) -> str:
    """Return the path with its final slash added or taken away. Hosts take the two for one."""
    return path.removesuffix("/") if path.endswith("/") else f"{path}/"


def alternatives(path: str, key: str, *, columns: int = 1) -> Iterator[str]:
    """Paths for the page `key` to try, in order and without end, when `path` is taken.

    `columns` is how many cells make the key.
    """
    if readable := slug(key if columns == 1 else _unsaid(path, key)):
        first = _with_suffix(path, readable)
        if not _problem(first):
            yield first
    for attempt in count():
        yield _with_suffix(path, short_hash(f"{key}\n{attempt}"))


def _unsaid(path: str, key: str) -> str:
    """Return the cells of a key of several columns that `path` does not spell out already."""
    cells = [slug(unquote(part)) for part in key.split("/")]
    said = "/".join(f"-{slug(segment)}-" for segment in _stem(path).split("/"))
    # Words of the path stand for one cell only: Kansas City, Kansas still gets its state.
    for cell in sorted(cells, key=len, reverse=True):
        if f"-{cell}-" in said:
            said = said.replace(f"-{cell}-", "-/-", 1)
            cells.remove(cell)
    return " ".join(cells)


def _with_suffix(path: str, suffix: str) -> str:
    if path == "/":
        return f"/{suffix}/"
    ending = "/" if path.endswith("/") else extension(path)
    folder, _, name = path.removesuffix(ending).rpartition("/")
    room = MAX_SEGMENT_BYTES - len(f"-{suffix}{ending}")
    return f"{folder}/{name.encode()[:room].decode(errors='ignore')}-{suffix}{ending}"


def _stem(path: str) -> str:
    return path.removesuffix(extension(path))


def list_path(path: str, number: int, trailing_slash: TrailingSlash = True) -> str:
    """Return the path of page `number` of the list on `path`."""
    if number == 1:
        return path
    ending = "/" if trailing_slash and not is_bare(path) else ""
    return f"{_stem(path).removesuffix('/')}/page/{number}{ending}"


def hub_stem(path: str) -> str:
    """Return what a hub's path shares with those of its further list pages."""
    return _stem(_LIST_TAIL.sub("", path)).removesuffix("/")


def is_list_path(path: str) -> bool:
    return _LIST_TAIL.search(path) is not None


def file_name(path: str) -> str:
    """The file that serves `path`, relative to the destination."""
    return f"{path[1:]}index.html" if path.endswith("/") else path[1:]


def outside_url(url: str) -> str:
    """Return a web URL with nothing left in it that means something to a host's rules."""
    return quote(url, safe=":/?#[]@!&()+,=%~")


def _encode(path: str) -> str:
    # Encoding every sign leaves nothing that means something in HTML, XML or `_redirects`.
    return path if _NEEDS_NO_ENCODING.fullmatch(path) else quote(path)


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)


class Address:
    """Where a site is served."""

    def __init__(self, base_url: str) -> None:
        parts = urlsplit(base_url)
        self._origin = _origin(base_url)
        self._host_url = f"{parts.scheme}://{parts.netloc}"
        self.base_path = unicodedata.normalize("NFC", unquote(parts.path)).rstrip("/")
        self._base_href = _encode(self.base_path)

    def href(self, path: str) -> str:
        return self._base_href + _encode(path)

    def absolute(self, path: str) -> str:
        return self._host_url + self.href(path)

    def url_of(self, target: str) -> str:
        """Return the absolute URL of a path within the site. An outside URL is one already."""
        return self.absolute(target) if target.startswith("/") else target

    def link_to(self, target: str) -> str:
        return self.href(target) if target.startswith("/") else target

    def path_of(self, url_or_href: str) -> str | None:
        """The inverse of `absolute` and `href`; None for anything outside this site."""
        try:
            parts = urlsplit(url_or_href)
            if parts.scheme or parts.netloc:
                url = url_or_href if parts.scheme else f"{self._origin[0]}:{url_or_href}"
                if _origin(url) != self._origin:
                    return None
            elif not parts.path.startswith("/"):
                return None
        except ValueError:
            return None
        path = unicodedata.normalize("NFC", unquote(parts.path))
        if not f"{path}/".startswith(f"{self.base_path}/"):
            return None
        return path.removeprefix(self.base_path) or "/"


AT_ROOT = Address("")
"""Its `href` leaves out the base path, for links that are given that later."""
