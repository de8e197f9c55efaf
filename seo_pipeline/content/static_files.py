"""A site's `static` folder: which of its files are published, at which paths, and their digests."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from seo_pipeline.config.project import Site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.text import decode
from seo_pipeline.content import urls
from seo_pipeline.content.hosts import host_of
from seo_pipeline.domain.clock import SYSTEM_CLOCK, Clock
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError

MAX_FILE_BYTES = 100_000_000
"""A destination takes a file whole, so one is in memory at a time."""

_WELL_KNOWN = ".well-known"
_UNUSABLE = re.compile(r"[\\\x00-\x1f\x7f\ud800-\udfff]")
_SETTLED_NS = 2 * 10**9


def list_static(site: Site, clock: Clock = SYSTEM_CLOCK) -> dict[str, str]:
    """Return each file's digest, by its name within the folder. Raises `InputError`."""
    listing: dict[str, str] = {}
    places: dict[str, str] = {}
    for name, file, stat in walk(site):
        if cause := _fault(site.config, name, stat):
            raise site.error(f"the static file {name!r} {cause}", "static")
        if (other := places.setdefault(_place(path_of(name)), name)) != name:
            cause = f"the static files {other!r} and {name!r} differ only by case or accent coding"
            raise site.error(cause, "static")
        # A file that was just written may change again and keep its times.
        settled = clock.time() * 10**9 - stat.st_ctime_ns > _SETTLED_NS
        try:
            listing[name] = (_digest if settled else _digest.__wrapped__)(file, version_of(stat))
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror}", file) from None
    return listing


def walk(site: Site) -> Iterator[tuple[str, Path, os.stat_result]]:
    """The files to publish, in a fixed order, without reading any. Raises InputError."""
    if site.config.static is None:
        return
    root = _folder(site.config, site.directory)
    destination = site.destination_directory
    if not root.is_dir():
        raise site.error(f"static: {root} is not a folder", "static")
    if site.directory.is_relative_to(root):
        cause = "holds the site's own files, which would all go public; give it a folder of its own"
        raise site.error(f"static: {root} {cause}", "static")
    if destination and (root.is_relative_to(destination) or destination.is_relative_to(root)):
        raise site.error(f"static: {root} overlaps the destination {destination}", "static")
    try:
        yield from _files_below(root, "", (root,))
        if site.config.host == "apache" and (rules := root / ".htaccess").is_file():
            yield rules.name, rules, rules.stat()
    except OSError as error:
        cause = f"static: cannot read {error.filename}: {error.strerror}"
        raise site.error(cause, "static") from None


def version_of(stat: os.stat_result) -> str:
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def path_of(name: str) -> str:
    """Return where a file is served. `about/index.html` is `/about/`, as for a page."""
    path = unicodedata.normalize("NFC", f"/{name}")
    return path.removesuffix("index.html") if path.endswith("/index.html") else path


def name_at(path: str, names: Iterable[str]) -> str | None:
    """Return the one of `names` that is served at a path."""
    return next((name for name in names if path_of(name) == path), None)


def read_planned(config: SiteConfig, directory: Path, name: str, planned: str) -> bytes | None:
    """Return a file's bytes, or None unless they are still what the plan saw."""
    file = _folder(config, directory) / name
    try:
        if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            return None
        body = file.read_bytes()
    except OSError:
        return None
    return body if digest(body) == planned else None


def own_rules(
    config: SiteConfig, directory: Path, planned: Mapping[str, str]
) -> dict[str, str | None]:
    """Read the files that are merged into the host's. None stands for one that has changed."""
    names = [name for name in host_of(config).files if name in planned]
    bodies = {name: read_planned(config, directory, name, planned[name]) for name in names}
    return {
        name: None if body is None else decode(body, Path(name), config.language)
        for name, body in bodies.items()
    }


def check_apart(site: Site, names: Iterable[str], pages: Iterable[tuple[str, str]]) -> None:
    """Raise InputError if a file is in the way of one of these paths, each given with its owner."""
    files = {_place(path_of(name)): name for name in names}
    if not files:
        return
    folders = {folder: name for place, name in files.items() for folder in _folders_of(place)}
    for path, owner in pages:
        place = _place(urls.html_place(path))
        above = (files[folder] for folder in _folders_of(place) if folder in files)
        if name := files.get(place) or folders.get(place) or next(above, ""):
            cause = (
                f"the static file {name!r} clashes with {path}, which belongs to {owner}; rename "
                "the file or change that URL. A published page must be gone before a file takes "
                "its place"
            )
            raise site.error(cause, "static")


def _place(path: str) -> str:
    return urls.identity(urls.file_name(path))


def _folders_of(place: str) -> Iterator[str]:
    while place := place.rpartition("/")[0]:
        yield place


def _folder(config: SiteConfig, directory: Path) -> Path:
    return Path(os.path.realpath(directory / os.path.expanduser(config.static or "")))


def _files_below(
    root: Path, prefix: str, ancestors: tuple[Path, ...]
) -> Iterator[tuple[str, Path, os.stat_result]]:
    """`ancestors` are the real folders that led here. A link back to one is not followed."""
    for file in sorted(ancestors[-1].iterdir()):
        name = prefix + file.name
        if _is_hidden(name):
            continue
        if file.is_symlink():
            file = Path(os.path.realpath(file))
            if not file.is_relative_to(root) or _is_hidden(file.relative_to(root).as_posix()):
                continue
        if file.is_file():
            yield name, file, file.stat()
        elif file.is_dir() and file not in ancestors:
            yield from _files_below(root, f"{name}/", (*ancestors, file))


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") and part != _WELL_KNOWN for part in name.split("/"))


def _fault(config: SiteConfig, name: str, stat: os.stat_result) -> str | None:
    if _UNUSABLE.search(name):
        return "has a backslash, a control character or bytes that are not UTF-8 in its name"
    if stat.st_size > MAX_FILE_BYTES:
        return f"is over the limit of {MAX_FILE_BYTES // 10**6} MB"
    path = path_of(name).casefold()
    top = _place(path).partition("/")[0]
    switched = {
        "home": top == "index.html"
        or any(urls.page_identity(at) == urls.identity(path) for at in config.home_paths),
        "robots": top == "robots.txt",
        "sitemap": re.fullmatch(r"sitemap(-.*)?\.xml", top),
        "not_found": config.not_found_template
        and path in map(str.casefold, config.not_found_paths),
    }
    if any(path == feed.url.casefold() for feed in config.feeds.values()):
        return "has the URL of a feed; rename the file or change that URL"
    for setting, clashes in switched.items():
        if clashes and getattr(config, setting):
            remedy = f"set `{setting}: false` to use yours"
            return f"clashes with a file that seo-pipeline writes; {remedy}"
    is_reserved = top in ("seo-pipeline", "_redirects") and name != "_redirects"
    if is_reserved or (path.endswith("/") and urls.is_list_path(path)):
        return "is at a path that is reserved for what seo-pipeline writes itself"
    return None


@lru_cache(maxsize=100_000)  # the plan sensor takes a snapshot every minute
def _digest(file: Path, _version: str) -> str:
    return digest(file.read_bytes())
