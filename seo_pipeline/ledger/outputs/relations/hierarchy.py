"""Links up and down the site's tree: breadcrumbs, and a hub's children."""

from seo_pipeline.config.home import HOME_TYPE, is_home
from seo_pipeline.config.pages import ONE_OFF_KEY
from seo_pipeline.content.renderers.base import Renderer
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.pages import TOP_LEVEL, split_type
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications, translations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.publications import Label
from seo_pipeline.ledger.outputs.relations.base import Affected, Batch, Changes, Relation, show
from seo_pipeline.ledger.outputs.relations.shown_rows import with_rows


class Parent(Relation):
    name = "parent"

    def load(self, tx: Transaction, batch: Batch) -> None:
        labels: dict[int, Label] = {}
        level = {page.publication.parent_id for page in batch.pages}
        while found := publications.labels(tx, level - labels.keys() - {TOP_LEVEL}):
            labels.update(found)
            level = {label.parent_id for label in found.values()}
        for page in batch.pages:
            trail: dict[int, Label] = {}
            up = page.publication.parent_id
            # Two pages that swap places are each other's parent until both are published.
            while up in labels and up not in trail and up != page.publication.page_id:
                trail[up] = labels[up]
                up = labels[up].parent_id
            show(page, "breadcrumbs", reversed(trail.values()))

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        return {Dirty.PAGE: publications.descendants(tx, changes.relabelled)}


class Children(Relation):
    name = "children"

    def load(self, tx: Transaction, batch: Batch) -> None:
        listing = [page for page in batch.pages if batch.reads.children_of(page.publication.type)]
        hubs = {p.publication.page_id: p for p in listing if not is_home(p.publication.type)}
        for hub_id, listed in publications.children(tx, hubs).items():
            show(hubs[hub_id], "children", listed)
        for home in (page for page in listing if is_home(page.publication.type)):
            show(home, "children", _top_level(tx, split_type(home.publication.type)[1]))

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        reread = (c for c in changes.all if c.versions[0].type in changes.reads.shown_types)
        hubs = changes.parents | {page.parent_id for change in reread for page in change.versions}
        if TOP_LEVEL not in hubs:
            return {Dirty.PAGE: hubs}
        for name in (locale.type_of(HOME_TYPE) for locale in tx.site.config.all_locales.values()):
            hubs.update(pages.ids_by_key(tx, name, [ONE_OFF_KEY]).values())
        return {Dirty.PAGE: hubs, Dirty.HOME: [""]}


def top_level(tx: Transaction, renderer: Renderer) -> list[Link]:
    """Return the links of the renderer's home page, which no job makes."""
    if not renderer.reads.children_of(None):
        return []
    locale = renderer.locale
    labels = _top_level(tx, None if locale.is_default else locale.language)
    links = [label.link for label in labels if label.path != locale.home_path]
    return with_rows(tx, links) if renderer.reads.children_rows(None) else links


def _top_level(tx: Transaction, locale: str | None) -> list[Label]:
    return publications.children(tx, [TOP_LEVEL], translations.locale_filter(locale))[TOP_LEVEL]
