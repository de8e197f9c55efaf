"""A page's identity, its place in the site, and its record at a destination."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from urllib.parse import quote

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
