"""Links that a row's refs make, in both directions."""

from seo_pipeline.content.ordering import reading_order
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.publications import ref_link
from seo_pipeline.ledger.outputs.relations.base import Affected, Batch, Changes, Relation, show


class Refs(Relation):
    name = "refs"

    def load(self, tx: Transaction, batch: Batch) -> None:
        referring = [page for page in batch.pages if page.publication.refs]
        labels = publications.labels(tx, {to for page in referring for to in page.publication.refs})
        for page in referring:
            refs = dict.fromkeys(page.publication.refs)
            show(page, "related", (labels[to] for to in refs if to in labels))
            page.targets += map(ref_link, refs)

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        return {Dirty.PAGE: publications.pointing_at(tx, [*map(ref_link, changes.relabelled)])}


class Referrers(Relation):
    name = "referrers"

    def load(self, tx: Transaction, batch: Batch) -> None:
        referrers = publications.linking_to(tx, [*map(ref_link, batch.ids)])
        labels = publications.labels(tx, set().union(*referrers.values()))
        for page in batch.pages if referrers else ():
            link = ref_link(page.publication.page_id)
            listed = [labels[other] for other in referrers.get(link, ())]
            show(page, "referrers", sorted(listed, key=reading_order))

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        referring = (
            version
            for change in changes.all
            if change.page_id in changes.relabelled or change.alters("refs")
            for version in change.versions
        )
        return {Dirty.PAGE: {to for version in referring for to in version.refs}}
