"""Making a destination whole, in the order that never leaves a link pointing at nothing."""

from seo_pipeline.content import site_files
from seo_pipeline.domain.batches import chunks
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys, dirty, objects, publications
from seo_pipeline.ledger.outputs.deploys import Changes
from seo_pipeline.ledger.outputs.dirty import Mark
from seo_pipeline.ledger.outputs.objects import INDEX, PAGE, REDIRECT, RULES, Object, State
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.deploy.relink import relink
from seo_pipeline.stages.publish import static
from seo_pipeline.stages.publish.files import File, location_of
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter, layout_version
from seo_pipeline.stages.sitemap import behind, write_sitemaps


def is_incomplete(tx: Transaction) -> bool:
    return (
        dirty.any_left(tx)
        or objects.any_obsolete(tx)
        or objects.any_unconfirmed(tx)
        or dirty.look(tx) != layout_version(tx.site.snapshot)
        or any(static.differences(tx, tx.site.snapshot))
    )


def complete(public: SiteWriter) -> None:
    """Links, then sitemaps, then redirects from the old URLs, and removals last."""
    relink(public)
    with public.read() as tx:
        shards = behind(tx, Scope())
    write_sitemaps(public, shards)
    _redirect(public)
    if not public.outdated:  # else some file may still link to what would be removed
        _sweep(public)
    with public.write() as tx:
        (dirty.add if public.problems else dirty.clear)(tx, Mark.SITE_FILES)


def _redirect(public: SiteWriter) -> None:
    """Every old URL of a page leads straight to its current one."""
    with public.read() as tx:
        moved = {int(name) for name in dirty.names(tx, Mark.REDIRECTS)}
        old = objects.redirects(tx)
        now = publications.labels(tx, {one.page_id for one in old})
    moves = sorted((one.path, now[one.page_id].path) for one in old)
    rules = [("/_redirects", site_files.redirects(public.address, moves))] if moves else []
    public.store_set(RULES, rules)
    unfinished: set[int] = set()
    for batch in chunks([one for one in old if one.page_id in moved], FILES_PER_WRITE):
        bodies = [public.layout.redirect(now[one.page_id].path) for one in batch]
        pairs = zip(batch, bodies, strict=True)
        files = [File.of(one.path, body, one.page_id, REDIRECT) for one, body in pairs]
        failed = public.store(files)
        unfinished.update(one.page_id for one in batch if one.path in failed)
    with public.write() as tx:
        dirty.clear(tx, Mark.REDIRECTS, moved - unfinished)


def _sweep(public: SiteWriter) -> None:
    with public.read() as tx:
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

    for batch in chunks(sorted(doomed, key=order), public.destination.batch_size):
        public.last_put = paths = [one.path for one in batch]
        with public.write() as tx:
            public.begin_writing(tx, f"a removal of {len(batch)} pages")
        public.destination.remove(
            [location_of(public.config, one, planned.get(one.page_id)) for one in batch]
        )
        with public.write() as tx:
            public.end_writing(tx)
            objects.update(tx, paths, state=State.GONE)
            deploys.request(tx, Changes(removed=paths))
