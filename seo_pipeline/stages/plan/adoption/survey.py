"""Reads what a destination holds, without any record of it."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree import ElementTree

from seo_pipeline.config.home import HOME_TYPE
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content import urls
from seo_pipeline.content.hosts import host_of
from seo_pipeline.content.hosts.base import rules_in
from seo_pipeline.content.site_paths import site_paths
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.destinations.protocol import Destination, Location
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.files import NO_FILE
from seo_pipeline.stages.audit.markup import parse_page
from seo_pipeline.stages.publish.compute import renderer_of

_SITEMAP = re.compile(r"/[^/]*sitemap[^/]*\.xml")
_NOINDEX = re.compile(rb"""content=["']?[^"'>]*\bnoindex|\bnoindex"?: true""", re.IGNORECASE)
_STUB = b'<meta http-equiv="refresh" content="0; url='
_READ_AT_ONCE = 200


class Item(NamedTuple):
    place: str
    digest: str
    receipt: str | None
    is_ours: bool
    redirect_to: str | None = None
    identity: str | None = None
    in_search: bool = True


class Survey:
    def __init__(self, snapshot: Snapshot, destination: Destination) -> None:
        self._config, self._destination = snapshot.config, destination
        self.renderer = renderer_of(snapshot)
        self.pages: dict[str, Item] = {}
        """This has all that may be a page or a stub, by its place."""
        self.site_files: dict[str, Item] = {}
        """This has what stands where the site would write a file that is no page's."""
        self.lastmods: dict[str, float] = {}
        self.listed: dict[str, str | None] = {}
        """This has the receipt of everything, whether it was read or not."""
        self._posts: dict[str, bytes] = {}
        if capabilities_of(self._config).by_identity:
            self._read_posts()
        else:
            self._read_files(snapshot)

    def read(self, places: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each place's bytes, unless it has gone meanwhile."""
        if self._posts:
            yield from ((place, zlib.decompress(self._posts[place])) for place in places)
            return
        for batch in chunks(list(places), _READ_AT_ONCE):
            bodies = self._destination.read([Location(place) for place in batch])
            yield from (
                (at, body) for at, body in zip(batch, bodies, strict=True) if body is not None
            )

    def add(self, places: Collection[str]) -> None:
        """Also read these, though their names are not those of pages."""
        self._add_pages(self.listed.keys() & places - self.pages.keys())

    def path_at(self, place: str) -> str:
        """Return the URL at which the site would serve a place."""
        paths = self.renderer.paths_at(place) or [place]
        is_bare = not (self._config.urls.trailing_slash or place.endswith("/"))
        return next((path for path in paths if is_bare and urls.is_bare(path)), paths[0])

    def _read_posts(self) -> None:
        for found in self._destination.survey():
            place, receipt, identity = found.location
            is_ours = bool(identity or found.redirect_to)
            self.pages[place] = Item(
                place, found.digest, receipt, is_ours, found.redirect_to, identity, not is_ours
            )
            self.listed[place], self._posts[place] = receipt, zlib.compress(found.body)
            if found.modified:
                self.lastmods[place] = found.modified

    def _read_files(self, snapshot: Snapshot) -> None:
        # A name that is not UTF-8 is no URL of ours, and the ledger could not hold it.
        listing = (at for at in self._destination.listing() if at.path.isprintable())
        self.listed = {at.path: at.receipt for at in listing}
        homes = set(map(self.renderer.place_of, self._config.home_paths))
        own = {f"/{name}" for name in host_of(self._config).files}
        if capabilities_of(self._config).site_files:
            own |= site_paths(snapshot) - self._config.home_paths.keys() | homes
        for place, body in self.read(sorted(own & self.listed.keys())):
            item = self._item(place, body)
            # A home page with lists is drafted and dated as any other page is.
            is_page = place in homes and item.is_ours and HOME_TYPE in self._config.types
            (self.pages if is_page else self.site_files)[place] = item
        self._add_pages(
            [place for place in self.listed if place not in own and self._is_page(place)]
        )
        for _, body in self.read(filter(_SITEMAP.fullmatch, self.listed)):
            self._note_dates(body)
        if not self.renderer.has_stubs and (rules := self.site_files.get("/_redirects")):
            for _, body in self.read([rules.place] * rules.is_ours):
                self._note_rules(body.decode(errors="replace"))

    def _is_page(self, place: str) -> bool:
        paths = self.renderer.paths_at(place)
        is_other_file = paths == [place] and urls.is_bare(place) and "." in place.rpartition("/")[2]
        return bool(paths) and not is_other_file and not place.startswith("/seo-pipeline/")

    def _add_pages(self, places: Collection[str]) -> None:
        for place, body in self.read(sorted(places)):
            self.pages[place] = self._item(place, body)
            if not self.renderer.has_stubs and (lastmod := self.renderer.lastmod_in(body)):
                self.lastmods[place] = lastmod

    def _item(self, place: str, body: bytes) -> Item:
        is_ours, to = is_stamped(body), None
        if is_ours and _STUB in body.partition(b"</head>")[0]:
            page = parse_page(body, place, self.renderer.address)
            to = page.redirect or next(iter(page.canonicals), None)
        in_search = not _NOINDEX.search(body)
        if in_search and any(own.canonical for own in self._config.types.values()):
            given = map(
                self.renderer.address.path_of,
                parse_page(body, place, self.renderer.address).canonicals,
            )
            in_search = all(path and self.renderer.place_of(path) == place for path in given)
        return Item(place, digest(body), self.listed[place], is_ours, to, None, in_search)

    def _note_dates(self, sitemap: bytes) -> None:
        try:
            entries = ElementTree.fromstring(sitemap).iterfind("{*}url")
        except (ElementTree.ParseError, ValueError, LookupError):
            return
        for entry in entries:
            if path := self.renderer.address.path_of(entry.findtext("{*}loc", "").strip()):
                with suppress(ValueError):
                    moment = datetime.fromisoformat(entry.findtext("{*}lastmod", "").strip())
                    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
                    self.lastmods[self.renderer.place_of(path)] = moment.timestamp()

    def _note_rules(self, text: str) -> None:
        """A format that has no stubs keeps its old URLs only here."""
        for old, new, *_ in (rule for rule in rules_in(text) if rule[2:] in (["301"], ["301!"])):
            if (path := self.renderer.address.path_of(old)) and not re.search(r"[*:]", old):
                place, to = self.renderer.place_of(path), self.renderer.address.path_of(new) or new
                self.pages.setdefault(place, Item(place, NO_FILE, None, True, to))
