"""Brings a destination up to date, in an order that never leaves a link pointing at nothing."""

from collections.abc import Callable

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import INDEX, PAGE, RULES
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.outputs import dirty, objects
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.deploy.redirects import write_redirects
from seo_pipeline.stages.deploy.relink import relink
from seo_pipeline.stages.publish.site_pages import write_feeds, write_not_found
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.sitemap import behind, write_sitemaps


def complete(writer: SiteWriter) -> None:
    """Update links, feeds and 404 pages, then sitemaps, then redirects, and remove files last."""
    relink(writer)
    write_feeds(writer)
    write_not_found(writer)
    with writer.read() as tx:
        shards = behind(tx, Scope())
    write_sitemaps(writer, shards)
    redirect_and_remove(writer, lambda _: True)
    with writer.write() as tx:
        (dirty.mark if writer.problems else dirty.clear)(tx, Dirty.SITE_FILES)


def redirect_and_remove(writer: SiteWriter, may_go: Callable[[StoredFile], bool]) -> None:
    some_wait = write_redirects(writer)
    if not writer.outdated:  # else some file may still link to what would be removed
        _remove_obsolete(writer, may_go)
        if some_wait:
            write_redirects(writer)


def _remove_obsolete(writer: SiteWriter, may_go: Callable[[StoredFile], bool]) -> None:
    with writer.read() as tx:
        obsolete = list(filter(may_go, objects.obsolete(tx)))
        planned = pages.by_id(tx, {file.page_id for file in obsolete if file.kind == PAGE})

    def order(file: StoredFile) -> tuple[bool, bool, int]:
        """Sort files that point at pages first, then children, then their parents."""
        ancestors: set[int] = set()
        page = planned.get(file.page_id)
        while page and page.id not in ancestors:
            ancestors.add(page.id)
            page = planned.get(page.parent_id)
        return file.kind not in (RULES, INDEX), file.kind == PAGE, -len(ancestors)

    for batch in chunks(sorted(obsolete, key=order), writer.destination.batch_size):
        writer.remove(batch, state=FileState.GONE)
