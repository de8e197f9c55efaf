"""What every page links to: the stylesheet, static files and a first home page."""

from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.destinations.protocol import Destination, Location
from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.outputs import dirty, drift, objects
from seo_pipeline.ledger.outputs.objects import ASSETS, HOME, SITE, State
from seo_pipeline.stages.publish import static
from seo_pipeline.stages.publish.files import File
from seo_pipeline.stages.publish.site_writer import SiteWriter, layout_version
from seo_pipeline.stages.worker import Worker


def lay_foundation(public: SiteWriter) -> None:
    """Write what every page links to, and notice a new layout or an emptied destination."""
    emptied = was_emptied(public.worker, public.destination)
    with public.write() as tx:
        public.require_running(tx)
        if emptied:
            objects.forget_contents(tx)
            tx.events.add(EventKind.DESTINATION_EMPTIED)
        if emptied or dirty.look(tx) != layout_version(public.snapshot):
            dirty.restyle(tx, layout_version(public.snapshot))
        drift.settle_doubts(tx)
        homeless = public.config.home and "/" not in objects.at(tx, ["/"])
    public.store_set(ASSETS, public.layout.assets())
    _store_static(public)
    if homeless:
        public.store([File.of(path, body, SITE, HOME) for path, body in public.layout.home([])])


def _store_static(public: SiteWriter) -> None:
    def report(cause: str) -> None:
        with public.write() as tx:
            public.report(tx, SITE, cause)

    with public.read() as tx:
        names, surplus = static.differences(tx, public.snapshot)
    if names:
        with public.write() as tx:
            static.revive_links(tx, names)
    for batch in static.batches(public.snapshot, public.worker.site.directory, names, report):
        public.store(batch)
    if surplus:
        with public.write() as tx:
            objects.update(tx, surplus, state=State.OBSOLETE)


def was_emptied(worker: Worker, destination: Destination) -> bool:
    """Whether someone deleted the site, as judged by the one file that every page needs."""
    with worker.read() as tx:
        expected = objects.at(tx, [STYLESHEET_PATH])
    return bool(expected) and destination.inspect([Location(STYLESHEET_PATH)]) == [None]
