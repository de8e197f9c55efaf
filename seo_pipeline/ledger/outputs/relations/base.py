"""What every kind of link is given, and must do."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from seo_pipeline.content.renderers.layout_reads import LayoutReads
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.pages import Change, LinkedPage
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.publications import Label

Affected = Mapping[Dirty, Collection[Any]]


class Batch(NamedTuple):
    pages: Sequence[LinkedPage]
    address: Address
    reads: LayoutReads
    chained: bool
    """If set, a page may link to earlier ones of the batch, and is then written `after` them."""
    chains: int
    """No chain of such pages is much longer than the batch divided by this."""

    @property
    def ids(self) -> list[int]:
        return [page.publication.page_id for page in self.pages]


class Changes:
    """Confirmed changes to publications, with what most relations ask about them."""

    def __init__(self, changes: Sequence[Change], reads: LayoutReads) -> None:
        self.all, self.reads = changes, reads
        shown = ["path", "title", "label", "parent_id", *["input_id"] * reads.links]
        renamed = [change for change in changes if change.alters(*shown)]
        self.relabelled = {change.page_id for change in renamed}
        """A link to any of these pages now looks different, or has come or gone."""
        self.parents = {version.parent_id for change in renamed for version in change.versions}
        """These are their parents, both old and new."""


class Relation(ABC):
    name: ClassVar[str]
    """A renderer that does not show this kind of link has the name in its `omits`."""

    @abstractmethod
    def load(self, tx: Transaction, batch: Batch) -> None:
        """Give each page its links of this kind, which may name only published pages."""

    @abstractmethod
    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        """Return what shows these changes through this kind of link."""


def show(page: LinkedPage, variable: str, labels: Iterable[Label]) -> None:
    """Add links to one of a page's lists. A page never lists itself."""
    others = (label for label in labels if label.page_id != page.publication.page_id)
    page.links.setdefault(variable, []).extend(label.link for label in others)
