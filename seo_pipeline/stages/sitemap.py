"""The sitemap stage writes shards that name only confirmed pages, their index and `robots.txt`."""

from collections import deque
from collections.abc import Collection

from seo_pipeline.content import site_files
from seo_pipeline.domain.files import INDEX, ROBOTS, SHARD
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty, objects, publications
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import gate
from seo_pipeline.stages.publish.session import run_with_writer
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.worker import Worker

HOME_SHARD = "home.page"  # no partition's shard is named like this

_SHARDS_AT_ONCE = 200
_ENTRIES_AT_ONCE = 20_000


def behind(tx: Transaction, scope: Scope) -> set[str]:
    """Return the shards of a scope that no longer match their pages."""
    marked = set(dirty.marked(tx, Dirty.SHARD))
    if scope.partition_ids is None:
        return marked
    of_pages = {page.partition_id for page in pages.by_id(tx, scope.page_ids).values()}
    return marked & set(pages.shards(tx, scope.partition_ids | of_pages).values())


def update_sitemaps(worker: Worker, scope: Scope) -> int:
    """Run the sitemap stage, and return how many shards were out of date."""
    with worker.read() as tx:
        gate.require(tx, worker.actor, Stage.SITEMAP)
        if not behind(tx, scope):
            return 0

    def update(writer: SiteWriter) -> int:
        with writer.read() as tx:
            shards = behind(tx, scope)
        write_sitemaps(writer, shards)
        return len(shards)

    return run_with_writer(worker, Stage.SITEMAP, update)


def write_sitemaps(writer: SiteWriter, shards: Collection[str]) -> None:
    """Write the shards, the index and `robots.txt`. Any that fail stay marked for a deploy."""
    config, address = writer.config, writer.address
    left, failed = deque(sorted(shards)), set[str]()
    while left:
        failed |= writer.store_sets(_next_shards(writer, left))
    done = [name for name in shards if SHARD + name not in failed]
    with writer.read() as tx:
        home = [(path, 0.0, None) for path in objects.written_homes(tx) if config.has_sitemap]
    home_shard = site_files.sitemap_shard(address, HOME_SHARD, home)
    all_written = writer.store_set(SHARD + HOME_SHARD, home_shard)
    with writer.read() as tx:
        paths = sorted(shard.path for shard in objects.site_files_of(tx, SHARD))
    index = [("/sitemap.xml", site_files.sitemap_index(address, paths))] if paths else []
    all_written &= writer.store_set(INDEX, index)
    robots = [("/robots.txt", site_files.robots(address, bool(index)))] if config.robots else []
    if not writer.is_confined:
        all_written &= writer.store_set(ROBOTS, robots)
    with writer.write() as tx:
        dirty.clear(tx, Dirty.SHARD, done)
        if not all_written:
            dirty.mark(tx, Dirty.SITE_FILES)


def _next_shards(writer: SiteWriter, left: deque[str]) -> dict[str, list[tuple[str, bytes]]]:
    """Take a batch of shards, and return the files of each. A write for each would cost most."""
    sets: dict[str, list[tuple[str, bytes]]] = {}
    listed, has_sitemap = 0, writer.config.has_sitemap
    while left and len(sets) < _SHARDS_AT_ONCE and listed < _ENTRIES_AT_ONCE:
        name = left.popleft()
        with writer.read() as tx:
            entries = list(publications.sitemap_entries(tx, name)) if has_sitemap else []
        sets[SHARD + name] = site_files.sitemap_shard(writer.address, name, entries)
        listed += len(entries)
    return sets
