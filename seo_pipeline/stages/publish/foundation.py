"""What every page links to: the stylesheet, static files and a first home page."""

from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.destinations.protocol import Destination, Location
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import ASSETS, HOME, SITE, STATIC, File
from seo_pipeline.ledger.outputs import dirty, objects
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.stages.publish import static
from seo_pipeline.stages.publish.compute import layout_version
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.worker import Worker


def lay_foundation(writer: SiteWriter) -> None:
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
        homeless = writer.config.home and "/" not in objects.at(tx, ["/"])
    writer.store_set(ASSETS, writer.renderer.assets())
    _store_static(writer)
    if homeless:
        writer.store([File.of(path, body, SITE, HOME) for path, body in writer.renderer.home([])])


def _store_static(writer: SiteWriter) -> None:
    def report(cause: str) -> None:
        with writer.write() as tx:
            writer.report(tx, SITE, STATIC, cause)

    with writer.read() as tx:
        names, surplus = dirty.static_files(tx, writer.snapshot)
    if names:
        with writer.write() as tx:
            static.revive_links(tx, names)
    for batch in static.batches(writer.snapshot, writer.worker.site.directory, names, report):
        writer.store(batch)
    if surplus:
        with writer.write() as tx:
            dirty.mark(tx, Dirty.OBSOLETE, surplus)


def was_emptied(worker: Worker, destination: Destination) -> bool:
    """Whether someone deleted the site, as judged by the one file that every page needs."""
    with worker.read() as tx:
        expected = objects.at(tx, [STYLESHEET_PATH])
    return bool(expected) and destination.inspect([Location(STYLESHEET_PATH)]) == [None]
