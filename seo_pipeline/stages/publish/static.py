"""Copies a plan's static files to the destination."""

from seo_pipeline.content.static_files import path_of, read_planned
from seo_pipeline.domain.files import SITE, STATIC, File
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.outputs import dirty, publications
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.stages.publish.site_writer import SiteWriter

BYTES_PER_WRITE = 16_000_000


def store_static_files(writer: SiteWriter) -> None:
    """Write new and changed files a few megabytes at a time, and mark dropped ones for removal."""
    snapshot, directory = writer.snapshot, writer.worker.site.directory
    with writer.read() as tx:
        names, surplus = dirty.static_files(tx, snapshot)
    if names:
        # Links to a removed page were dropped. They come back when a file takes its URL.
        with writer.write() as tx:
            inherited = pages.ids_at(tx, [path_of(name) for name in names])
            dirty.mark(tx, Dirty.PAGE, publications.pointing_at(tx, inherited))
    batch: list[File] = []
    size = 0
    for name in names:
        body = read_planned(snapshot.config, directory, name, snapshot.static[name])
        if body is None:
            cause = f"{path_of(name)}: the static file has changed or gone since the last plan"
            with writer.write() as tx:
                writer.report(tx, SITE, STATIC, cause)
            continue
        batch.append(File.of(path_of(name), body, SITE, STATIC))
        size += len(body)
        if size >= BYTES_PER_WRITE:
            writer.store(batch)
            batch, size = [], 0
    writer.store(batch)
    if surplus:
        with writer.write() as tx:
            dirty.mark(tx, Dirty.OBSOLETE, surplus)
