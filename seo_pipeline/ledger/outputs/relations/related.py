"""Links between pages of a kind: a page's neighbours, or the list that takes their place."""

from collections import defaultdict
from itertools import chain
from operator import attrgetter

from seo_pipeline.content import payload
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.neighbours import Rings, digest_of_links, with_related
from seo_pipeline.ledger.outputs.publications import related_link
from seo_pipeline.ledger.outputs.relations.base import Affected, Batch, Changes, Relation, show


class Neighbours(Relation):
    name = "neighbours"

    def load(self, tx: Transaction, batch: Batch) -> None:
        others = with_related(tx)
        ringed = [page for page in batch.pages if page.publication.type not in others]
        rings = Rings(tx, [page.publication for page in ringed], batch.chains)
        unwritten: set[str] = set()
        for page in ringed:
            beside = rings.neighbours_of(page.publication)
            page.publication.neighbours = digest_of_links(beside)
            related = chain(page.links.get("related", ()), sorted(beside, key=attrgetter("text")))
            page.links["related"] = list(dict.fromkeys(related))
            page.after += tuple(link.path for link in beside if link.path in unwritten)
            if batch.chained and rings.join(page.publication):
                unwritten.add(page.publication.path)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        if changes.reads.links:  # their rows are in no digest, so each may have to be seen again
            families = publications.children(tx, changes.parents).values()
            return {Dirty.PAGE: [label.page_id for family in families for label in family]}
        return {Dirty.SIBLINGS: changes.parents}  # the deploy works out which pages, just once


class Related(Relation):
    """The live members of the list that a page type's `related` names."""

    name = "related"

    def load(self, tx: Transaction, batch: Batch) -> None:
        types = with_related(tx)
        listing = {p.publication.page_id: p for p in batch.pages if p.publication.type in types}
        if not listing:
            return
        inputs = publications.inputs_of(tx, {n: page.publication for n, page in listing.items()})
        lists = {page_id: payload.related_of(stored) for page_id, stored in inputs.items()}
        keys: dict[str, set[str]] = defaultdict(set)
        for listed_type, its_keys in lists.values():
            keys[listed_type].update(its_keys)
        ids = {name: pages.ids_by_key(tx, name, keys[name]) for name in keys}
        labels = publications.labels(tx, {n for found in ids.values() for n in found.values()})
        for page_id, (listed_type, its_keys) in lists.items():
            page, found = listing[page_id], ids[listed_type]
            members = [found[key] for key in its_keys if key in found]
            live = (labels[n] for n in members if n in labels and n not in page.publication.refs)
            show(page, "related", live)
            page.targets += map(related_link, members)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        listed = [*map(related_link, changes.relabelled)] if with_related(tx) else []
        return {Dirty.PAGE: publications.pointing_at(tx, listed)}
