"""From paths within the site to posts: slugs, parents, permalinks and lookups in bulk."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from seo_pipeline.destinations.protocol import Location
from seo_pipeline.destinations.wordpress.client import Client
from seo_pipeline.destinations.wordpress.fields import names_in
from seo_pipeline.destinations.wordpress.preflight import Profile
from seo_pipeline.destinations.wordpress.stored import HEAD_FIELD, Stored, id_in

Slugs = tuple[str, ...]
Place = tuple[int, str]
"""A parent's id and a slug."""

_LONGEST_LIST = 5000
"""Characters of a query. Web servers stop at about 8,000."""
_ALWAYS = "id,guid,slug,parent,status,password,link,title.raw,content.raw"
_RESERVED = {"feed", "rdf", "rss", "rss2", "atom", "embed"}
_WELL_FORMED = re.compile(r"(?:[a-z0-9_]|%[89a-f][0-9a-f])+(?:-(?:[a-z0-9_]|%[89a-f][0-9a-f])+)*")


class Node(NamedTuple):
    id: int
    link: str
    status: str


class Found(NamedTuple):
    """What there is for one location."""

    post: Stored | None
    """The page's own post, wherever it is now."""
    copies: list[Stored]
    """Untouched duplicates of it, left by a write that landed late."""
    other: Stored | None
    """Any other post that has its place."""


class Finder:
    def __init__(self, client: Client, profile: Profile) -> None:
        self._client, self._profile = client, profile
        settings = client.settings
        self.under = _slugs(settings.under or "")
        self.root = "/".join([profile.home, *self.under])
        self.names = list(names_in(settings.fields))
        extra = [*settings.fields, *[HEAD_FIELD] * profile.has_plugin]
        self._fields = ",".join([_ALWAYS, *extra])
        self._nodes: dict[Slugs, Node] = {}

    def slugs(self, path: str) -> Slugs:
        """From the top of WordPress's tree. A type with no tree has only the last."""
        return self.under + _slugs(path) if self._profile.hierarchical else _slugs(path)[-1:]

    def slug_problem(self, path: str) -> str | None:
        """Why WordPress would not keep the path's last part as it is."""
        if path == "/":
            return "the front page is WordPress's own; give this page another url"
        text, slug = path.strip("/").rpartition("/")[2], self.slugs(path)[-1]
        if slug in _RESERVED or (self._profile.hierarchical and re.fullmatch(r"(page)?\d+", slug)):
            return f"WordPress reserves the slug {text!r} and would add -2; change the url pattern"
        respelt = any(
            unicodedata.category(sign)[0] not in "LMN" or "LATIN" in unicodedata.name(sign, "")
            for sign in text
            if not sign.isascii()
        )
        if respelt or text != text.lower() or len(slug) > 200 or not _WELL_FORMED.fullmatch(slug):
            return f"WordPress would respell the slug {text!r}; pass it through `| slug`"
        return None

    def nodes(self, wanted: Collection[Slugs]) -> dict[Slugs, Node]:
        """Those that exist, ours or not, found a level at a time."""
        known = self._nodes
        for depth in range(1, max(map(len, wanted), default=0) + 1):
            level = {one[:depth] for one in wanted if len(one) >= depth} - known.keys()
            places = {
                (known[one[:-1]].id if depth > 1 else 0, one[-1]): one
                for one in level
                if depth == 1 or one[:-1] in known
            }
            for data in self._at(places, _fields="id,slug,parent,status,link"):
                slugs = places.get((data.get("parent", 0), data["slug"]))
                if slugs and (slugs not in known or data["status"] == "publish"):
                    known[slugs] = Node(data["id"], data["link"], data["status"])
        return {one: known[one] for one in wanted if one in known}

    def forget(self) -> None:
        """For when posts have moved or gone."""
        self._nodes.clear()

    def places(self, paths: Collection[str]) -> dict[str, Place]:
        """For the paths whose parent exists."""
        slugs = {path: one for path in paths if (one := self.slugs(path))}
        parents = {
            above: node.id
            for above, node in self.nodes({one[:-1] for one in slugs.values()}).items()
        }
        parents[()] = 0
        return {
            path: (parents[one[:-1]], one[-1]) for path, one in slugs.items() if one[:-1] in parents
        }

    def find(self, locations: Sequence[Location]) -> list[Found]:
        """By place, which also shows rivals and copies, and by id for those that are not there."""
        places = self.places({one.path for one in locations})
        renamed = [(parent, f"{slug}-2") for parent, slug in places.values()]
        wanted = [*places.values(), *renamed]
        posts = {one.id: one for one in map(self._stored, self._at(wanted, **self._in_full))}
        ids = {number for one in locations if (number := id_in(one.receipt))}
        for some in _in_lists(sorted(map(str, ids - posts.keys()))):
            posts.update((one.id, one) for one in self.every("any,trash", include=",".join(some)))

        by_identity: dict[str | None, list[Stored]] = defaultdict(list)
        by_place: dict[Place | None, list[Stored]] = defaultdict(list)
        for _, post in sorted(posts.items()):
            by_identity[post.identity].append(post)
            by_place[post.place].append(post)
        return [
            _choose(
                one,
                posts.get(id_in(one.receipt) or 0),
                by_identity[one.identity] if one.identity else [],
                by_place[places.get(one.path)],
            )
            for one in locations
        ]

    def every(self, status: str = "any", **query: object) -> Iterator[Stored]:
        found = self._client.each(self._profile.route, status=status, **self._in_full, **query)
        return map(self._stored, found)

    def children(self, ids: Collection[int]) -> dict[int, set[int]]:
        found: dict[int, set[int]] = defaultdict(set)
        for some in _in_lists(sorted(map(str, ids)) if self._profile.hierarchical else ()):
            query = {"parent": ",".join(some), "status": "any", "_fields": "id,parent"}
            for data in self._client.each(self._profile.route, **query):
                found[data["parent"]].add(data["id"])
        return found

    @property
    def _in_full(self) -> dict[str, str]:
        return {"context": "edit", "_fields": self._fields}

    def _stored(self, data: dict[str, Any]) -> Stored:
        return Stored.of(data, self.names)

    def _at(self, places: Collection[Place], **query: object) -> Iterator[dict[str, Any]]:
        """May give more than was asked for."""
        parents: dict[str, set[int]] = defaultdict(set)
        for parent, slug in places:
            parents[slug].add(parent)
        for some in _in_lists(sorted(parents)):
            above = sorted({str(parent) for slug in some for parent in parents[slug]})
            for few in _in_lists(above, _LONGEST_LIST // 3):
                within = {"parent": ",".join(few)} if self._profile.hierarchical else {}
                yield from self._client.each(
                    self._profile.route, slug=",".join(some), status="any", **within, **query
                )


def _choose(
    location: Location, by_id: Stored | None, marked: list[Stored], in_place: list[Stored]
) -> Found:
    # A person who replaces the content takes the marker with it, but not the receipt.
    if by_id and (by_id.receipt == location.receipt or by_id in marked):
        post: Stored | None = by_id
    else:
        post = next((one for one in marked if one in in_place), marked[0] if marked else None)
    post = post or next((one for one in in_place if one.is_withdrawn), None)
    copies = [one for one in marked if one is not post and (one.is_intact or one.is_stray)]
    if post and post.is_stray and (first := next((c for c in copies if c in in_place), None)):
        post, copies = first, [post, *(one for one in copies if one is not first)]
    others = [one for one in in_place if one is not post and one not in copies]
    return Found(post, copies, others[0] if others and post not in in_place else None)


def _slugs(path: str) -> Slugs:
    return tuple(quote(part, safe="").lower() for part in path.split("/") if part)


def _in_lists(items: Iterable[str], longest: int = _LONGEST_LIST) -> Iterator[list[str]]:
    some: list[str] = []
    length = 0
    for item in items:
        size = len(quote(item)) + 1
        if some and length + size > longest:
            yield some
            some, length = [], 0
        some.append(item)
        length += size
    if some:
        yield some
