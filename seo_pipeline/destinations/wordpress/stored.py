"""A post as WordPress holds it, and the marker comment by which we know ours and its state."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import orjson

from seo_pipeline.destinations.wordpress.fields import Name, comparable, value_at
from seo_pipeline.domain.digests import digest_of

HEAD_FIELD = "seo_pipeline"
"""The plugin's REST field."""
WITHDRAWN = "withdrawn"
"""This stands in place of a digest, on a post that we took down ourselves."""

_OPEN, _CLOSE = "<!-- wp:html -->\n", "\n<!-- /wp:html -->"  # keeps paragraphs from being added
_MARKER = re.compile(r"\n?<!-- seo-pipeline((?: [\w%.~/:]+){8}) -->")
_SUFFIX = re.compile(r"-\d+\Z")


class Marker(NamedTuple):
    identity: str
    path: str
    digest: str
    """This is the digest of the document that was put."""
    sent: str
    """A hash of all that was sent, links resolved."""
    parent: str = "0"
    seal: str = "0"
    """A hash of the title, content, slug and status as they were saved."""
    field_names: str = "0"
    field_values: str = "0"

    @property
    def comment(self) -> str:
        values = (quote(value, safe="/:").replace("-", "%2D") or "0" for value in self)
        return f"\n<!-- seo-pipeline {' '.join(values)} -->"


def in_block(html: str) -> str:
    return _OPEN + html + _CLOSE


def sealed(post: Mapping[str, Any], marker: Marker, names: Sequence[Name]) -> str:
    """The post's content, with a marker that vouches for the post as it is."""
    marker = marker._replace(
        parent=str(post.get("parent", 0)),
        seal=_seal(post),
        field_names=_hash(names),
        field_values=_field_values(post, names),
    )
    content = _unmarked(post)
    # Inside the block, where the block editor leaves it alone.
    ending = _CLOSE if content.endswith(_CLOSE) else ""
    return content.removesuffix(ending) + marker.comment + ending


def without_wrapping(post: Mapping[str, Any]) -> str:
    return _unmarked(post).removeprefix(_OPEN).removesuffix(_CLOSE)


def _unmarked(post: Mapping[str, Any]) -> str:
    return _MARKER.sub("", value_at(post, ("content",)) or "")


def _seal(post: Mapping[str, Any]) -> str:
    title = value_at(post, ("title",))
    return _hash([title, _unmarked(post), post["slug"], post["status"], post.get("password") or ""])


def _field_values(post: Mapping[str, Any], names: Sequence[Name]) -> str:
    return _hash([comparable(value_at(post, name)) for name in names])


def _hash(value: object) -> str:
    return digest_of(value)[:12]


def id_in(receipt: str | None) -> int | None:
    number = (receipt or "").partition(":")[0]
    return int(number) if number.isdecimal() else None


@dataclass(frozen=True)
class Stored:
    data: dict[str, Any]
    marker: Marker | None
    names: Sequence[Name]

    @classmethod
    def of(cls, data: dict[str, Any], names: Sequence[Name]) -> "Stored":
        found = _MARKER.findall(value_at(data, ("content",)) or "")
        return cls(data, Marker(*map(unquote, found[-1].split())) if found else None, names)

    @property
    def id(self) -> int:
        return int(self.data["id"])

    @property
    def place(self) -> tuple[int, str]:
        return self.data.get("parent", 0), self.data["slug"]

    @property
    def identity(self) -> str | None:
        return self.marker.identity if self.marker else None

    @property
    def receipt(self) -> str:
        """It includes the guid, since a restored database gives the same ids to other posts."""
        return f"{self.id}:{_hash(value_at(self.data, ('guid',)))}"

    @cached_property
    def head(self) -> dict[str, Any]:
        """This is what the plugin was last given."""
        try:
            head = orjson.loads(self.data.get(HEAD_FIELD) or "{}")
        except orjson.JSONDecodeError:
            return {}
        return head if isinstance(head, dict) else {}

    @property
    def image(self) -> dict[str, Any]:
        """This has the `id`, `url` and `alt` of the featured image that we last set, if any."""
        image = self.head.get("image")
        return image if isinstance(image, dict) else {}

    @property
    def featured(self) -> int:
        return int(self.data.get("featured_media") or 0)

    @property
    def is_down(self) -> bool:
        return self.data["status"] == "trash" or self.is_withdrawn

    @property
    def is_intact(self) -> bool:
        """Say if it is as we wrote it. WordPress changes a parent itself, so that is ignored."""
        return self._matches(self.data) and self.image.get("id", self.featured) == self.featured

    @property
    def is_stray(self) -> bool:
        """Say if it is as we wrote it, but for a number that WordPress added to the slug."""
        slug = self.data["slug"]
        plain = _SUFFIX.sub("", slug)
        return plain != slug and self._matches({**self.data, "slug": plain})

    @property
    def is_withdrawn(self) -> bool:
        is_marked = self.marker is not None and self.marker.digest == WITHDRAWN
        return is_marked and (self.data["status"] == "trash" or self._matches(self.data))

    @property
    def digest(self) -> str:
        """The document's, or else one that no document has."""
        if self.marker and self.is_intact and self.marker.parent == str(self.place[0]):
            return self.marker.digest
        # Not its link, which changes when a post above it moves.
        values = _field_values(self.data, self.names)
        content = value_at(self.data, ("content",))
        return digest_of([_seal(self.data), content, self.place[0], self.featured, values])

    def _matches(self, data: Mapping[str, Any]) -> bool:
        marker = self.marker
        if marker is None or marker.seal != _seal(data):
            return False
        other_fields = marker.field_names != _hash(self.names)
        return other_fields or marker.field_values == _field_values(data, self.names)
