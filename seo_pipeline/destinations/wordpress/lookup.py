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
_ALWAYS = "id,guid,slug,parent,status,password,link,title.raw,content.raw,featured_media"
_RESERVED = {"feed", "rdf", "rss", "rss2", "atom", "embed"}
_WELL_FORMED = re.compile(r"(?:[a-z0-9_]|%[89a-f][0-9a-f])+(?:-(?:[a-z0-9_]|%[89a-f][0-9a-f])+)*")


class Node(NamedTuple):
    id: int
    link: str
    status: str


class Match(NamedTuple):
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
        extra = [*settings.fields, *[HEAD_FIELD] * bool(profile.plugin)]
        self._fields = ",".join([_ALWAYS, *extra])
        self._nodes: dict[Slugs, Node] = {}

    def slugs(self, path: str) -> Slugs:
        """Return the slugs from the top of WordPress's tree, or the last if the type has none."""
        return self.under + _slugs(path) if self._profile.hierarchical else _slugs(path)[-1:]

    def slug_problem(self, path: str) -> str | None:
        """Say why WordPress would not keep the path's last part as it is."""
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
        """Find the posts at these slugs, ours or not, a level at a time."""
        known = self._nodes
        for depth in range(1, max(map(len, wanted), default=0) + 1):
            level = {slugs[:depth] for slugs in wanted if len(slugs) >= depth} - known.keys()
            reachable = (slugs for slugs in level if depth == 1 or slugs[:-1] in known)
            places = {(known[at[:-1]].id if depth > 1 else 0, at[-1]): at for at in reachable}
            for data in self._at(places, _fields="id,slug,parent,status,link"):
                slugs = places.get((data.get("parent", 0), data["slug"]))
                if slugs and (slugs not in known or data["status"] == "publish"):
                    known[slugs] = Node(data["id"], data["link"], data["status"])
        return {slugs: known[slugs] for slugs in wanted if slugs in known}

    def forget(self) -> None:
        """Drop what is known of the tree, after posts have moved or gone."""
        self._nodes.clear()

    def places(self, paths: Collection[str]) -> dict[str, Place]:
        """Return the parent's id and the slug of each path whose parent exists."""
        slugs = {path: parts for path in paths if (parts := self.slugs(path))}
        nodes = self.nodes({own[:-1] for own in slugs.values()})
        parents = {above: node.id for above, node in nodes.items()}
        parents[()] = 0
        placed = {path: own for path, own in slugs.items() if own[:-1] in parents}
        return {path: (parents[own[:-1]], own[-1]) for path, own in placed.items()}

    def find(self, locations: Sequence[Location]) -> list[Match]:
        """Look for posts by place, which also shows rivals and copies, and then by id."""
        places = self.places({location.path for location in locations})
        renamed = [(parent, f"{slug}-2") for parent, slug in places.values()]
        wanted = [*places.values(), *renamed]
        posts = {post.id: post for post in map(self._stored, self._at(wanted, **self._in_full))}
        ids = {number for location in locations if (number := id_in(location.receipt))}
        for some in in_lists(sorted(map(str, ids - posts.keys()))):
            posts.update(
                (post.id, post) for post in self.every("any,trash", include=",".join(some))
            )

        by_identity: dict[str | None, list[Stored]] = defaultdict(list)
        by_place: dict[Place | None, list[Stored]] = defaultdict(list)
        for _, post in sorted(posts.items()):
            by_identity[post.identity].append(post)
            by_place[post.place].append(post)
        # After a rename or an adoption, one page's post may bear the identity of another.
        claimed = {location.receipt for location in locations}
        found = []
        for location in locations:
            by_id = posts.get(id_in(location.receipt) or 0)
            bearers = by_identity[location.identity] if location.identity else []
            marked = [post for post in bearers if post is by_id or post.receipt not in claimed]
            found.append(_choose(location, by_id, marked, by_place[places.get(location.path)]))
        return found

    def every(self, status: str, also: Sequence[str] = (), **query: object) -> Iterator[Stored]:
        """Yield posts with the usual fields, and `also` these."""
        asked = {**self._in_full, "_fields": ",".join([self._fields, *also]), **query}
        return map(self._stored, self._client.each(self._profile.route, status=status, **asked))

    def tree(self) -> dict[int, Place]:
        """Return the place of every post that can be a parent."""
        if not self._profile.hierarchical:
            return {}
        posts = self._client.each(self._profile.route, status="any", _fields="id,parent,slug")
        return {data["id"]: (data["parent"], data["slug"]) for data in posts}

    def children(self, ids: Collection[int]) -> dict[int, set[int]]:
        found: dict[int, set[int]] = defaultdict(set)
        for some in in_lists(sorted(map(str, ids)) if self._profile.hierarchical else ()):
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
        """Yield the posts at these places, and perhaps some others."""
        parents: dict[str, set[int]] = defaultdict(set)
        for parent, slug in places:
            parents[slug].add(parent)
        for some in in_lists(sorted(parents)):
            above = sorted({str(parent) for slug in some for parent in parents[slug]})
            for few in in_lists(above, _LONGEST_LIST // 3):
                within = {"parent": ",".join(few)} if self._profile.hierarchical else {}
                filters = {"slug": ",".join(some), "status": "any", **within, **query}
                yield from self._client.each(self._profile.route, **filters)


def _choose(
    location: Location, by_id: Stored | None, marked: list[Stored], in_place: list[Stored]
) -> Match:
    # A person who replaces the content takes the marker with it, but not the receipt.
    if by_id and (by_id.receipt == location.receipt or by_id in marked):
        post: Stored | None = by_id
    else:
        post = next((own for own in marked if own in in_place), marked[0] if marked else None)
    post = post or next((rival for rival in in_place if rival.is_withdrawn), None)
    copies = [own for own in marked if own is not post and (own.is_intact or own.is_stray)]
    if post and post.is_stray and (first := next((c for c in copies if c in in_place), None)):
        post, copies = first, [post, *(copy for copy in copies if copy is not first)]
    others = [rival for rival in in_place if rival is not post and rival not in copies]
    return Match(post, copies, others[0] if others and post not in in_place else None)


def _slugs(path: str) -> Slugs:
    return tuple(quote(part, safe="").lower() for part in path.split("/") if part)


def in_lists(items: Iterable[str], longest: int = _LONGEST_LIST) -> Iterator[list[str]]:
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
