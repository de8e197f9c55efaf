"""The kinds of link between published pages.

Each kind is one subclass of `Relation` in `RELATIONS`, which says both how to load its links and
which pages must be written again when another page changes. `stages.preview.surroundings` repeats
them in memory, and a test holds the two to the same bytes.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from seo_pipeline.content.renderers.base import Renderer
from seo_pipeline.domain.pages import LinkedPage
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.relations.alternates import Alternates
from seo_pipeline.ledger.outputs.relations.base import Batch, Changes, Relation, show
from seo_pipeline.ledger.outputs.relations.content_links import ContentLinks
from seo_pipeline.ledger.outputs.relations.hierarchy import Children, Parent, top_level
from seo_pipeline.ledger.outputs.relations.refs import Referrers, Refs
from seo_pipeline.ledger.outputs.relations.related import Neighbours, Related
from seo_pipeline.ledger.outputs.relations.shown_rows import load_rows

__all__ = [
    "RELATIONS",
    "Changes",
    "Marks",
    "Neighbours",
    "Relation",
    "affected",
    "load",
    "mark_affected",
    "show",
    "top_level",
]

Marks = dict[Dirty, set[Any]]

RELATIONS: list[Relation] = [
    Parent(),
    Children(),
    Refs(),
    Referrers(),
    Neighbours(),
    Related(),
    Alternates(),
    ContentLinks(),
]
"""Those that fill the same list, as refs and neighbours fill `related`, do so in this order."""


def load(
    tx: Transaction,
    linked: Sequence[LinkedPage],
    renderer: Renderer,
    *,
    chained: bool = False,
    chains: int = 1,
) -> Sequence[LinkedPage]:
    """Give the pages every kind of link that the renderer shows, and return them."""
    chained &= not renderer.reads.links  # a page that is not live yet has no row to show
    for relation in RELATIONS:
        if relation.name not in renderer.omits:
            relation.load(tx, Batch(linked, renderer.address, renderer.reads, chained, chains))
    if renderer.reads.shown_types:
        load_rows(tx, linked, renderer.reads)
    return linked


def affected(tx: Transaction, changes: Changes) -> Marks:
    """Return the names that these changes make dirty, for every cause."""
    found: Marks = defaultdict(set)
    for relation in RELATIONS:
        for cause, names in relation.affected_by(tx, changes).items():
            found[cause].update(names)
    return found


def mark_affected(tx: Transaction, changes: Changes) -> None:
    for cause, names in affected(tx, changes).items():
        dirty.mark(tx, cause, names)
