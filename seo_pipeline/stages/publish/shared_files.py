"""Writes what every page links to: the stylesheet, static files, feeds and a first home."""

from collections.abc import Collection

from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.content.static_files import path_of, read_planned
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.destinations.protocol import Destination
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import ASSETS, SITE, STATIC, File
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.outputs import dirty, live_settings, objects, publications
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.stages.publish.compute import layout_version
from seo_pipeline.stages.publish.home_pages import unopened_locales, write_first_homes
from seo_pipeline.stages.publish.site_pages import open_feeds, write_feeds
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.publish.writes import locations_of
from seo_pipeline.stages.worker import Worker

BYTES_PER_WRITE = 16_000_000
STATIC_CHANGED = "the static file has changed or gone since the last plan"


def write_shared_files(writer: SiteWriter) -> None:
    """Write what every page links to, and notice a new layout or an emptied destination."""
    emptied = was_emptied(writer.worker, writer.destination)
    with writer.write() as tx:
        writer.require_running(tx)
        if emptied:
            objects.forget_contents(tx)
            tx.events.add(EventKind.DESTINATION_EMPTIED)
        is_outdated = emptied or dirty.written_layout(tx) != layout_version(writer.snapshot)
        writer.unopened = unopened_locales(tx, writer.config)
        if writer.is_confined:  # all of this is left to the first writer after the pause
            if is_outdated:
                dirty.outdate_layout(tx)
            return
        if is_outdated:
            dirty.mark_everything(tx, layout_version(writer.snapshot))
        live_settings.save_snapshot(tx, writer.snapshot)
        dirty.resolve_suspects(tx)
        feeds = [feed.url for feed in open_feeds(writer)]
        needs_feeds = feeds and len(objects.at(tx, feeds)) < len(feeds)
    writer.store_set(ASSETS, writer.renderer.assets())
    store_static_files(writer)
    if needs_feeds:
        write_feeds(writer)
    write_first_homes(writer)


def open_locales(writer: SiteWriter, page_ids: Collection[int]) -> None:
    """Write what these pages link to, if any is the first of its language."""
    with writer.write() as tx:
        types = {page.type for page in pages.by_id(tx, page_ids).values()}
        opening = writer.unopened & {writer.config.locale_of(name).language for name in types}
        if not opening:
            return
        dirty.mark(tx, Dirty.HOME)
    writer.unopened -= opening
    write_feeds(writer)
    write_first_homes(writer)


def was_emptied(worker: Worker, destination: Destination) -> bool:
    """Return whether someone deleted the site, judging by its stylesheet or else its first file."""
    with worker.read() as tx:
        snapshot, capabilities = tx.site.snapshot, capabilities_of(tx.site.config)
        expected = list(objects.at(tx, [STYLESHEET_PATH]).values())
        if not (capabilities.site_files or capabilities.by_identity):
            expected = objects.first_page(tx)
    return bool(expected) and destination.inspect(locations_of(snapshot, expected, {})) == [None]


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
            writer.report_unmade(STATIC, path_of(name), STATIC_CHANGED)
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
