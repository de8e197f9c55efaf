"""Links between a page's versions in the site's languages."""

from seo_pipeline.domain.content import Link
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import translations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.relations.base import Affected, Batch, Changes, Relation


class Alternates(Relation):
    """A page's versions in every language. One that is out of search names none, nor any it.

    A new or moved page names none until the deploy, which has its versions name each other.
    """

    name = "alternates"

    def load(self, tx: Transaction, batch: Batch) -> None:
        if not tx.site.config.locales:
            return
        listing = [
            page for page in batch.pages if page.publication.is_in_search and not page.is_new
        ]
        sets = translations.sets_of(tx, [page.publication.page_id for page in listing])
        found = translations.versions_in(tx, set(sets.values()))
        for page in (page for page in listing if page.publication.page_id in sets):
            own = page.publication  # its record may be older than this write
            others = (v for v in found[sets[own.page_id]] if v.page_id != own.page_id)
            page.links["alternates"] = [
                Link(own.path, "", type=own.type),
                *translations.links(others),
            ]

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        if not tx.site.config.locales:
            return {}
        ids = [change.page_id for change in changes.all if change.alters("path", "is_in_search")]
        return {Dirty.ALTERNATES: set(translations.sets_of(tx, ids).values())}
