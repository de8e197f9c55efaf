"""Completes a person's change under a pause, and leaves all else dirty for after `resume`.

A mark does not say who made it, so what the change needs is worked out from the change itself.
"""

from collections.abc import Collection, Sequence

from seo_pipeline.content.renderers.layout_reads import layout_reads_of
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import DECLARED, INDEX, LIST, PAGE, RULES, SHARD
from seo_pipeline.domain.pages import Change, Publication
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import (
    dirty,
    live_settings,
    neighbours,
    objects,
    publications,
    relations,
    translations,
)
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile
from seo_pipeline.stages.deploy.completion import redirect_and_remove
from seo_pipeline.stages.deploy.relink import render_again
from seo_pipeline.stages.publish.home_pages import write_homes
from seo_pipeline.stages.publish.site_pages import write_feeds
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter
from seo_pipeline.stages.sitemap import write_sitemaps


def changes_since(
    tx: Transaction, before: dict[int, Publication], page_ids: Collection[int]
) -> list[Change]:
    """Compare these pages' publications with what they were."""
    after = publications.of(tx, page_ids)
    before = before | _withdrawn(tx, set(page_ids) - before.keys())
    return [Change(before.get(n), after.get(n)) for n in before.keys() | after.keys()]


def _withdrawn(tx: Transaction, page_ids: Collection[int]) -> dict[int, Publication]:
    """Make up the publications of pages that were withdrawn earlier, but are still public."""
    files = [f for f in objects.of_pages(tx, page_ids, PAGE) if f.state == FileState.OBSOLETE]
    planned = pages.by_id(tx, [file.page_id for file in files])
    shards = pages.shards(tx, {page.partition_id for page in planned.values()})
    refs, found = pages.refs_of(tx, planned), {}
    for file in files:
        page = planned[file.page_id]
        place = page.parent_id, shards[page.partition_id]
        own = Publication(page.id, 0, "", page.type, page.key, file.path, "", False, *place)
        own.refs = [ref.to_page_id for ref in refs.get(page.id, ())]
        found[page.id] = own
    return found


def complete_only(writer: SiteWriter, changes: Sequence[Change]) -> None:
    """Do what `complete` does, in its order, for these changes alone."""
    own = {change.page_id for change in changes}
    with writer.read() as tx:
        affected = relations.affected(
            tx, relations.Changes(changes, layout_reads_of(writer.snapshot))
        )
        linking = _pages_among(tx, writer, affected)
        is_target = any(old.to_page_id in own for old in live_settings.declared_redirects(tx))
    with writer.write() as tx:
        dirty.mark(tx, Dirty.PAGE, linking)
        dirty.mark(tx, Dirty.HOME, affected[Dirty.HOME])
        dirty.mark(tx, Dirty.REDIRECTS, [""] * is_target)
        dirty.mark(tx, Dirty.SITE_FILES)  # so that a whole deploy follows the pause
    for batch in chunks(sorted(own | linking), FILES_PER_WRITE):
        with writer.read() as tx:
            stale = publications.stale_among(tx, batch)
        render_again(writer, stale)
    if affected[Dirty.HOME]:
        write_homes(writer)
    write_feeds(writer)
    write_sitemaps(writer, {page.shard for change in changes for page in change.versions})

    def may_go(file: StoredFile) -> bool:
        only_points = file.kind in (DECLARED, RULES, INDEX) or file.kind.startswith(SHARD)
        return only_points or file.page_id in own or (file.kind == LIST and file.page_id in linking)

    redirect_and_remove(writer, may_go)


def _pages_among(tx: Transaction, writer: SiteWriter, affected: relations.Marks) -> set[int]:
    """Return the pages that these marks would come to have written again."""
    found = set(affected[Dirty.PAGE])
    if relations.Neighbours.name not in writer.renderer.omits:
        found.update(neighbours.outdated(tx, list(affected[Dirty.SIBLINGS])))
    sets = translations.versions_in(tx, list(affected[Dirty.ALTERNATES])).values()
    found.update(version.page_id for versions in sets for version in versions)
    return set(publications.labels(tx, found))
