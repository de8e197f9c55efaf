"""What the publisher asks of any place that holds a site."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass


class DestinationError(Exception):
    """The destination as a whole cannot be used now. No page is to blame."""


@dataclass(frozen=True, slots=True)
class Document:
    """What one URL should serve."""

    path: str
    """Within the site and not percent-encoded: `/a/b/` or `/sitemap.xml`."""
    body: bytes
    digest: str
    expected: str | None = None
    """The digest last confirmed at this path; None if nothing of ours is there."""
    overwrite: bool = False
    """Write whatever the destination holds."""


@dataclass(frozen=True, slots=True)
class Held:
    """What the destination holds at a path, as just read."""

    digest: str


@dataclass(frozen=True, slots=True)
class Conflict:
    """The path holds neither what was expected nor the document. Nothing was written."""

    ours: bool
    """Whether it bears this product's stamp."""


@dataclass(frozen=True, slots=True)
class Refused:
    """This document cannot be stored, though others can."""

    cause: str
    transient: bool = False


Outcome = Held | Conflict | Refused


class Destination(ABC):
    """Only the holder of the site's lease writes, after it has called `fence`."""

    @abstractmethod
    def check(self) -> None:
        """Raise `DestinationError`, naming what is wrong, unless writes would be accepted."""

    @abstractmethod
    def fence(self, epoch: int) -> None:
        """Start writing under `epoch`, and stop writers of lower epochs from landing anything."""

    @abstractmethod
    def put(self, documents: Sequence[Document]) -> list[Outcome]:
        """Store each document whole and read it back. One that is already there is left alone."""

    @abstractmethod
    def inspect(self, paths: Sequence[str]) -> list[Held | None]:
        """Read what each path holds."""

    @abstractmethod
    def remove(self, paths: Sequence[str]) -> None:
        """Take these paths down, in order. One that is already gone is no error."""

    @abstractmethod
    def close(self) -> None:
        """Give up this epoch."""
