"""A page's identity, its place in the site, and its record at a destination."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote

from seo_pipeline.domain.content import Content, Link
from seo_pipeline.domain.rows import Values

TOP_LEVEL = 0
"""A page with no parent has this `parent_id`."""
MAX_KEY_LENGTH = 500


def cell_text(value: object) -> str:
    """Spell a typed cell as it appears in keys and partition names."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.isoformat() if isinstance(value, date) else str(value)


def page_key(parts: Sequence[object]) -> str:
    if len(parts) == 1:
        return cell_text(parts[0])
    return "/".join(quote(cell_text(part), safe="") for part in parts)


def translated_type(page_type: str, locale: str) -> str:
    """The ledger keeps a type's translations as a type of their own, with the same keys."""
    return f"{page_type}@{locale}"


def split_type(page_type: str) -> tuple[str, str | None]:
    """Return a type's name in `site.yaml`, and its locale unless that is the default language."""
    declared, _, locale = page_type.partition("@")
    return declared, locale or None


def page_name(page_type: str, key: str) -> str:
    """Name a page as people do: `city/123`, or `city/123@de` for its translation."""
    declared, at, locale = page_type.partition("@")
    return f"{declared}/{key}{at}{locale}"


def set_name(page_type: str, key: str) -> str:
    """Name all the versions of a page, as the default language's is named."""
    return page_name(split_type(page_type)[0], key)


def readings(name: str) -> list[tuple[str, str]]:
    """Return each type and key that a page's name may mean, since a key may hold an @ too."""
    page_type, _, key = name.partition("/")
    stem, at, locale = key.rpartition("@")
    return [(page_type, key), *[(translated_type(page_type, locale), stem)] * bool(at)]


@dataclass(slots=True)
class Page:
    """A page as the latest plan defines it."""

    id: int
    type: str
    key: str
    partition_id: int
    parent_id: int
    path: str | None
    wanted_path: str | None
    """This is what the `url` pattern gave, if another page already had that path."""
    priority: int
    publish_group: str | None
    input_hash: str
    checks_hash: str
    generation: int = 0
    removed: bool = False
    pinned: bool = False
    title: str | None = None
    label: str | None = None
    """These two are kept if other pages show them, so that later plans need not render them."""
    known_as: str | None = None
    """A renamed page keeps the `site:type/key` by which a CMS first knew it."""

    @property
    def name(self) -> str:
        return page_name(self.type, self.key)

    def post_identity(self, site: str) -> str:
        return self.known_as or f"{site}:{self.name}"


@dataclass(slots=True)
class Publication:
    """The revision of a page that a destination was confirmed to hold, and where.

    Its field names are columns, and are stored as JSON in intents.
    """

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
    """This is a digest of its links to its siblings, as they were last written."""
    lastmod: float = 0
    input_id: int | None = None
    """This is the newest input that makes its revision. None stands for the revision's own."""
    label: str | None = None
    image: str | None = None
    canonical: str | None = None

    @property
    def is_in_search(self) -> bool:
        return not (self.noindex or self.canonical)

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
    row: Values | None = None
    """This is loaded only for a layout that reads it."""
    is_new: bool = False
    """The destination does not have the page yet, or not at this path."""
    links: dict[str, list[Link]] = field(default_factory=dict)
    """This has each list that the layout shows, under the name of its variable."""
    moved: dict[str, str | None] = field(default_factory=dict)
    """This maps each path that the content links to onto its new path, or None if it is gone."""
    targets: list[str] = field(default_factory=list)
    """The page points at these. The ledger keeps them to find it when one of them changes."""
    after: tuple[str, ...] = ()
    """It links to these paths, which are written earlier in the same batch."""
