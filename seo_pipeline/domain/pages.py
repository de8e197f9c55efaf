"""A page's identity, its place in the site, and its record at a destination."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote

from seo_pipeline.domain.content import Content, Link

TOP_LEVEL = 0
"""The `parent_id` of a page with no parent."""
MAX_KEY_LENGTH = 500


def cell_text(value: object) -> str:
    """A typed cell as it is spelled in keys and partition names."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.isoformat() if isinstance(value, date) else str(value)


def page_key(parts: Sequence[object]) -> str:
    if len(parts) == 1:
        return cell_text(parts[0])
    return "/".join(quote(cell_text(part), safe="") for part in parts)


@dataclass(slots=True)
class Page:
    """What the latest plan wants a page to be."""

    id: int
    type: str
    key: str
    partition_id: int
    parent_id: int
    path: str | None
    wanted_path: str | None
    """What the `url` pattern gave, when another page already had it."""
    priority: int
    publish_group: str | None
    input_hash: str
    checks_hash: str
    generation: int = 0
    removed: bool = False
    pinned: bool = False

    @property
    def name(self) -> str:
        return f"{self.type}/{self.key}"


@dataclass(slots=True)
class Publication:
    """The revision of a page that a destination was confirmed to hold, and where."""

    page_id: int
    revision_id: int
    content_hash: str
    type: str
    key: str
    path: str
    title: str
    noindex: bool
    parent_id: int
    shard: str
    refs: list[int] = field(default_factory=list)
    neighbours: str = ""
    """A digest of the links to its siblings, as it was last written."""
    lastmod: float = 0

    @property
    def placement(self) -> tuple[str, int, str, list[int]]:
        return self.path, self.parent_id, self.shard, self.refs


class Change(NamedTuple):
    """A page's publication before and after a write. None means that it is not published."""

    before: Publication | None
    after: Publication | None

    @property
    def versions(self) -> list[Publication]:
        return [version for version in self if version]

    @property
    def page_id(self) -> int:
        return self.versions[0].page_id

    def alters(self, *fields: str) -> bool:
        """Tell whether the page came or went, or else differs in any of these fields."""
        before, after = self
        return not (before and after) or attrgetter(*fields)(before) != attrgetter(*fields)(after)


@dataclass(slots=True)
class LinkedPage:
    """All that rendering a page needs: its content, and what its relations have loaded."""

    publication: Publication
    content: Content
    links: dict[str, list[Link]] = field(default_factory=dict)
    """Each list that the layout shows, under the name of its variable."""
    moved: dict[str, str | None] = field(default_factory=dict)
    """For paths that the content links to, where each leads now, or None if it is gone."""
    targets: list[str] = field(default_factory=list)
    """What the page points at. The ledger keeps these to find it when one of them changes."""
    after: tuple[str, ...] = ()
    """Paths that it links to and that are written earlier in the same batch."""
