"""What the publisher asks of any place that holds a site.

A writer can stall, lose the site's lease, and wake while a successor is at work. Where a
destination `fences`, nothing of it lands. S3's conditional writes let the rest of one round land
only on keys that hold just what they held before the stall. Anywhere else it may land over
anything, so the writer marks its last batch as doubted and the next deploy writes it again.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from seo_pipeline.domain.digests import digest

OWNER_PATH = "/seo-pipeline/.owner"


class DestinationError(Exception):
    """The destination as a whole cannot be used now. No page is to blame."""


class Location(NamedTuple):
    path: str
    """The path is within the site and not percent-encoded: `/a/b/` or `/sitemap.xml`."""
    receipt: str | None = None
    """What the destination called it when it was last confirmed: an ETag, a post's id."""
    identity: str | None = None
    """`site:type/key`, for a page that is held as a post. It stays when the page moves."""


@dataclass(frozen=True, slots=True)
class Document:
    """What one URL should serve."""

    path: str
    body: bytes
    digest: str
    expected: str | None = None
    """The digest last confirmed for it; None if nothing of ours is there."""
    overwrite: bool = False
    """Write in spite of a conflict. A post that is not ours is never written, even so."""
    receipt: str | None = None
    identity: str | None = None
    after: tuple[str, ...] = ()
    """Paths that it links to, earlier in the same `put`. Empty unless that `keeps_order`."""
    media_type: str | None = None
    """The content type of a page. Other files have None, and go by their names."""
    adopts: bool = False
    """A person has allowed it to replace what has the `expected` digest, even if not ours."""

    @property
    def location(self) -> Location:
        return Location(self.path, self.receipt, self.identity)


@dataclass(frozen=True, slots=True)
class Held:
    """What the destination holds, as just read. Altered content has some other digest."""

    digest: str
    receipt: str | None = None


@dataclass(frozen=True, slots=True)
class Conflict:
    """It holds neither what was expected nor the document. Nothing was written."""

    ours: bool
    """Whether this product made it."""
    edited: bool = False
    """Whether a person changed it, where the destination is made for that."""


@dataclass(frozen=True, slots=True)
class Refused:
    """This document was not confirmed, though others can be."""

    cause: str
    transient: bool = False
    partial: bool = False
    """It may have been written. The publisher finds out with `inspect`."""
    retry_after: float | None = None
    """This is set when the destination asks for less traffic, which costs no attempt."""
    request_id: str | None = None


class Found(NamedTuple):
    """A post or a redirect that a CMS serves, as `adopt` finds it."""

    location: Location
    """Only a post that this product wrote has an identity."""
    digest: str
    body: bytes = b""
    """This is all that is needed to have it back, as JSON."""
    modified: float | None = None
    redirect_to: str | None = None
    """For a redirect of ours, this is a path within the site or an outside URL."""


Outcome = Held | Conflict | Refused

SKIPPED = Refused("it links to a document that was not stored", transient=True)


class Destination(ABC):
    """Only the holder of the site's lease writes, after it has called `fence`."""

    holds_files: ClassVar[bool] = True
    """If false, it takes posts as JSON, and has no home page, sitemap or stylesheet."""
    fences: ClassVar[bool] = False
    """Whether `fence` stops a write that is already on its way. If not, `pause` waits for it."""
    keeps_order: ClassVar[bool] = False
    """Whether `put` answers `SKIPPED` for a document until all that it is `after` is stored."""
    chains: ClassVar[int] = 1
    """If it `keeps_order`, how many chains of documents it needs side by side to be kept busy."""
    is_local: ClassVar[bool] = False
    """Whether reading a page back is cheaper than rendering it again."""
    batch_size = 500
    """The most documents for one `put`."""

    @abstractmethod
    def check(self) -> list[str]:
        """Raise `DestinationError` unless writes would be accepted. Return what it cannot do."""

    @abstractmethod
    def fence(self, epoch: int, proceed: Callable[[], None] = lambda: None) -> None:
        """Start writing under `epoch`, and stop writers of lower epochs as far as is possible.

        A destination that cannot stop them calls `proceed` before each round of writes, and lets
        whatever that raises pass.
        """

    @abstractmethod
    def put(self, documents: Sequence[Document]) -> list[Outcome]:
        """Store each document whole and read it back. One that is already there is left alone."""

    @abstractmethod
    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        """Read what each location holds."""

    @abstractmethod
    def remove(self, locations: Sequence[Location]) -> None:
        """Take these down, in order. One that is already gone is no error."""

    @abstractmethod
    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        """The HTML or other bytes that each location holds, for an audit."""

    @abstractmethod
    def listing(self) -> Iterator[Location]:
        """Everything that it holds within the site's place, ours or not, for an audit."""

    @abstractmethod
    def close(self) -> None:
        """Give up this epoch, and any connections."""

    def read_owner(self, site: str) -> bytes | None:
        """Return the record of which site and ledger wrote here last. It needs no `fence`."""
        return self.read([Location(OWNER_PATH)])[0] if self.holds_files else None

    def write_owner(self, site: str, record: bytes, replaces: bytes | None) -> bool:
        """Store that record if this place can. Return False if another than `replaces` is there."""
        if not self.holds_files:
            return True
        expected = None if replaces is None else digest(replaces)
        (outcome,) = self.put([Document(OWNER_PATH, record, digest(record), expected)])
        return not isinstance(outcome, Conflict)

    def shows_noindex(self) -> bool:
        """Say whether a page that is `noindex` would be served so."""
        return True

    def survey(self) -> Iterator[Found]:
        """A CMS yields all that it serves within the site's place. Files are read instead."""
        raise DestinationError("this destination cannot say what it holds, so it cannot be adopted")
