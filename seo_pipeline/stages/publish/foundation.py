"""Writes the files that every page links to: the stylesheet, static files and a first home page."""

from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.destinations.protocol import Destination, Location
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import ASSETS, HOME, SITE, File
from seo_pipeline.ledger.outputs import dirty, objects
from seo_pipeline.stages.publish.compute import layout_version
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.publish.static import store_static_files
from seo_pipeline.stages.worker import Worker


def write_shared_files(writer: SiteWriter) -> None:
    """Write what every page links to, and notice a new layout or an emptied destination."""
    emptied = was_emptied(writer.worker, writer.destination)
    with writer.write() as tx:
        writer.require_running(tx)
        if emptied:
            objects.forget_contents(tx)
            tx.events.add(EventKind.DESTINATION_EMPTIED)
        if emptied or dirty.written_layout(tx) != layout_version(writer.snapshot):
            dirty.mark_everything(tx, layout_version(writer.snapshot))
        dirty.resolve_suspects(tx)
        needs_home = writer.config.home and "/" not in objects.at(tx, ["/"])
    writer.store_set(ASSETS, writer.renderer.assets())
    store_static_files(writer)
    if needs_home:
        writer.store([File.of(path, body, SITE, HOME) for path, body in writer.renderer.home([])])


def was_emptied(worker: Worker, destination: Destination) -> bool:
    """Return whether someone deleted the site, judging by the stylesheet that all pages need."""
    with worker.read() as tx:
        expected = objects.at(tx, [STYLESHEET_PATH])
    return bool(expected) and destination.inspect([Location(STYLESHEET_PATH)]) == [None]
