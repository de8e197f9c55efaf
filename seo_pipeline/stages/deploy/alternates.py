"""Has the versions of a page name each other, all in one write.

A page can name only versions that are live before it, so a translated site writes each page twice.
Where it can, the second write changes just those parts of the file, and renders nothing.
"""

from collections.abc import Collection, Iterator, Sequence

from seo_pipeline.content.renderers.alternates import Alternate, alternates_of
from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.files import PAGE, File
from seo_pipeline.ledger.outputs import dirty, objects, translations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.translations import Version
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter


def link_versions(writer: SiteWriter) -> None:
    """Call this before stale pages are rendered, as it may leave some of its own to that."""
    with writer.read() as tx:
        names = dirty.marked(tx, Dirty.ALTERNATES)
    can_replace = writer.destination.is_local and writer.renderer.can_replace_alternates
    for batch in chunks(names, max(1, FILES_PER_WRITE // len(writer.config.all_locales))):
        with writer.read() as tx:
            sets = translations.versions_in(tx, batch)
        files = list(_changed_files(writer, sets.values())) if can_replace else []
        failed = writer.store(files)
        left = {version.page_id for versions in sets.values() for version in versions}
        left -= {file.entry.page_id for file in files}
        done = (name for name in batch if failed.isdisjoint(own.path for own in sets[name]))
        with writer.write() as tx:
            dirty.mark(tx, Dirty.PAGE, left)
            dirty.clear(tx, Dirty.ALTERNATES, done)


def _changed_files(writer: SiteWriter, sets: Collection[Sequence[Version]]) -> Iterator[File]:
    """Yield the pages that are as they were last confirmed, each with its new alternates."""
    wanted: dict[Version, list[Alternate]] = {}
    for versions in sets:
        named = alternates_of(writer.config, translations.links(versions), writer.address)
        wanted |= {own: named if own.in_search else [] for own in versions if not own.is_stale}
    with writer.read() as tx:
        confirmed = objects.at(tx, [version.path for version in wanted])
    places = [Location(writer.renderer.place_of(version.path)) for version in wanted]
    for version, stored in zip(wanted, writer.destination.read(places), strict=True):
        record = confirmed.get(version.path)
        if stored and record and record.digest == digest(stored):
            body = writer.renderer.of_type(version.type).with_alternates(stored, wanted[version])
            yield File.of(version.path, body, version.page_id, PAGE)
