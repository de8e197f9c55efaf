"""Making a destination whole, in the order that never leaves a link pointing at nothing."""

from seo_pipeline.content import site_files
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import INDEX, PAGE, REDIRECT, RULES, File
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys, dirty, objects, publications
from seo_pipeline.ledger.outputs.deploys import Changes
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import Object, State
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.deploy.relink import relink
from seo_pipeline.stages.publish.compute import layout_version
from seo_pipeline.stages.publish.files import location_of
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter
from seo_pipeline.stages.sitemap import behind, write_sitemaps


def is_incomplete(tx: Transaction) -> bool:
    return any(dirty.causes(tx, layout_version(tx.site.snapshot)))


def complete(writer: SiteWriter) -> None:
    """Links, then sitemaps, then redirects from the old URLs, and removals last."""
    relink(writer)
    with writer.read() as tx:
        shards = behind(tx, Scope())
    write_sitemaps(writer, shards)
    _redirect(writer)
    if not writer.outdated:  # else some file may still link to what would be removed
        _sweep(writer)
    with writer.write() as tx:
        (dirty.mark if writer.problems else dirty.clear)(tx, Dirty.SITE_FILES)


def _redirect(writer: SiteWriter) -> None:
    """Every old URL of a page leads straight to its current one."""
    with writer.read() as tx:
        moved = {int(name) for name in dirty.marked(tx, Dirty.REDIRECTS)}
        old = objects.redirects(tx)
        now = publications.labels(tx, {one.page_id for one in old})
    moves = sorted((one.path, now[one.page_id].path) for one in old)
    rules = [("/_redirects", site_files.redirects(writer.address, moves))] if moves else []
    writer.store_set(RULES, rules)
    unfinished: set[int] = set()
    for batch in chunks([one for one in old if one.page_id in moved], FILES_PER_WRITE):
        bodies = [writer.renderer.redirect(now[one.page_id].path) for one in batch]
        pairs = zip(batch, bodies, strict=True)
        files = [File.of(one.path, body, one.page_id, REDIRECT) for one, body in pairs]
        failed = writer.store(files)
        unfinished.update(one.page_id for one in batch if one.path in failed)
    with writer.write() as tx:
        dirty.clear(tx, Dirty.REDIRECTS, moved - unfinished)


def _sweep(writer: SiteWriter) -> None:
    with writer.read() as tx:
        doomed = objects.obsolete(tx)
        planned = pages.by_id(tx, {one.page_id for one in doomed if one.kind == PAGE})

    def order(one: Object) -> tuple[bool, bool, int]:
        """What points at pages, then children, then their parents."""
        ancestors: set[int] = set()
        page = planned.get(one.page_id)
        while page and page.id not in ancestors:
            ancestors.add(page.id)
            page = planned.get(page.parent_id)
        return one.kind not in (RULES, INDEX), one.kind == PAGE, -len(ancestors)

    for batch in chunks(sorted(doomed, key=order), writer.destination.batch_size):
        writer.last_put = paths = [one.path for one in batch]
        with writer.write() as tx:
            writer.begin_writing(tx, f"a removal of {len(batch)} pages")
        writer.destination.remove(
            [location_of(writer.config, one, planned.get(one.page_id)) for one in batch]
        )
        with writer.write() as tx:
            writer.end_writing(tx)
            objects.update(tx, paths, state=State.GONE)
            deploys.request(tx, Changes(removed=paths))
