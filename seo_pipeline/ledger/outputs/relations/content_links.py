"""Links within a page's content."""

from seo_pipeline.content.links import content_links
from seo_pipeline.content.static_files import path_of
from seo_pipeline.content.urls import respelled
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects, publications, redirects
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.relations.base import Affected, Batch, Changes, Relation

_NOBODY = -1


class ContentLinks(Relation):
    """The links that a template wrote, which follow their pages through moves and removals."""

    name = "content"

    def load(self, tx: Transaction, batch: Batch) -> None:
        paths = [content_links(page.content.body, batch.address) for page in batch.pages]
        for page, linked_paths in zip(batch.pages, paths, strict=True):
            if (page.content.canonical or "").startswith("/"):
                linked_paths.add(page.content.canonical or "")
        # A static file may have taken the URL of a page that was removed.
        static = map(path_of, tx.site.snapshot.static)
        wanted = set().union(*paths).difference(static)
        owners = publications.where_live(tx, wanted) if wanted else {}
        former = pages.ids_at(tx, wanted.difference(owners))
        labels = publications.labels(tx, set(former.values()))
        for path, owner in former.items():
            owners[path] = owner, labels[owner].path if owner in labels else None
        if unserved := {path for path in wanted if not owners.get(path, (0, None))[1]}:
            for path, to in redirects.targets(tx, unserved).items():
                owners[path] = _NOBODY, to if not to or to.startswith("/") else path
        if tx.site.config.urls.trailing_slash is not True:
            others = {respelled(path): path for path in wanted.difference(owners)}
            owners |= {
                others[at]: found for at, found in publications.where_live(tx, others).items()
            }
        for page, linked_paths in zip(batch.pages, paths, strict=True):
            own_id, parent_id = page.publication.page_id, page.publication.parent_id
            for path in linked_paths:
                owner, leads_to = owners.get(path) or (_NOBODY, path)
                if owner == own_id:
                    leads_to = page.publication.path
                elif owner != parent_id:  # `Parent` covers a parent's change
                    page.targets.append(path)
                if leads_to != path:
                    page.moved[path] = leads_to

    def affected_by(self, tx: Transaction, changes: Changes) -> Affected:
        moved = [change.page_id for change in changes.all if change.alters("path")]
        if not (moved and publications.any_links(tx)):
            return {}
        paths = {page.path for page in pages.by_id(tx, moved).values() if page.path}
        paths.update(file.path for file in objects.of_pages(tx, moved, PAGE, REDIRECT))
        paths.update(redirects.leading_to(tx, moved))
        if tx.site.config.urls.trailing_slash is not True:
            paths.update([*map(respelled, paths)])
        return {Dirty.PAGE: publications.pointing_at(tx, paths)}
