"""The files that a site writes to its destination, and the kinds that they come in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.pages import Publication

SITE = 0
"""Files that belong to no page have this `page_id`. Their `kind` names the set they are in."""
PAGE_KINDS = PAGE, LIST, REDIRECT = "page", "list", "redirect"
"""These are the kinds of a page's files."""
HOME, ASSETS, STATIC, RELEASE = "home", "assets", "static", "release"
INDEX, ROBOTS, RULES = "index", "robots", "redirects"
FEED, NOT_FOUND = "feed", "not_found"
DECLARED = "declared"
SHARD = "shard:"
"""These are the kinds of the site's own files. A shard's name follows its colon."""
PLACED_KINDS = frozenset({*PAGE_KINDS, HOME, DECLARED})
"""The renderer says where these are kept. Other files are at their paths."""
NO_FILE = "none"
"""This is the digest of an old URL that only the host's rules serve."""


@dataclass(slots=True)
class Entry:
    """One intended write, with all that confirming it needs, even after its writer has died.

    Its field names are stored JSON.
    """

    path: str
    digest: str
    page_id: int
    kind: str
    publication: Publication | None = None
    """This is set when the write changes what is published, not just the layout or links."""
    links: list[str] = field(default_factory=list)
    job_id: int | None = None
    receipt: str | None = None
    identity: str | None = None
    overwrite: bool = False


class File(NamedTuple):
    entry: Entry
    body: bytes
    after: tuple[str, ...] = ()
    """It links to these paths, which are written earlier in the same batch."""

    @classmethod
    def of(
        cls, path: str, body: bytes, page_id: int, kind: str, after: tuple[str, ...] = ()
    ) -> "File":
        return cls(Entry(path, digest(body), page_id, kind), body, after)
