"""Writes the site's own pages that no job makes: its feeds and its 404 pages."""

from seo_pipeline.config.lists import Feed
from seo_pipeline.content.feeds import FeedEntry, atom
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.content.static_files import path_of
from seo_pipeline.destinations.protocol import Location
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.files import FEED, NOT_FOUND
from seo_pipeline.ledger.catalog import pages, revisions
from seo_pipeline.ledger.outputs import objects, publications
from seo_pipeline.ledger.outputs.objects import FileState
from seo_pipeline.stages.publish.site_writer import SiteWriter


def open_feeds(writer: SiteWriter) -> list[Feed]:
    feeds, named = writer.config.feeds.values(), writer.config.locale_named
    return [feed for feed in feeds if named(feed.locale).language not in writer.unopened]


def write_feeds(writer: SiteWriter) -> None:
    files = []
    for feed in open_feeds(writer):
        with writer.read() as tx:
            page_type = writer.config.locale_named(feed.locale).type_of(feed.type)
            newest = publications.newest(tx, page_type, feed.limit)
            stored = revisions.load(tx, [page.revision_id for page in newest])
        entries = [
            FeedEntry(page.key, page.path, page.title, description, page.lastmod)
            for page in newest
            for description in [stored[page.revision_id].content.description]
        ]
        files.append((feed.url, atom(writer.config, feed, entries)))
    writer.store_set(FEED, files)


def write_not_found(writer: SiteWriter) -> None:
    if not writer.capabilities.site_files:
        return
    files: list[tuple[str, bytes]] = []
    for path, locale in writer.config.not_found_paths.items():
        if locale.language in writer.unopened:
            continue
        try:
            files += (
                [] if _is_taken(writer, path) else writer.renderer.in_locale(locale).not_found()
            )
        except PageError as error:
            writer.report_unmade(NOT_FOUND, path, error)
            return
    writer.store_set(NOT_FOUND, files)


def _is_taken(writer: SiteWriter, path: str) -> bool:
    """Tell whether a static file, a page or, by default, a stranger has the 404 page's place."""
    if path in map(path_of, writer.snapshot.static):
        return True
    with writer.read() as tx:
        written = objects.at(tx, [path]).get(path)
        owners = pages.by_id(tx, pages.ids_at(tx, [path]).values()).values()
    if written and written.kind != NOT_FOUND and written.state == FileState.PRESENT:
        return True
    if not written and any(not page.removed for page in owners):
        return True
    if writer.config.not_found_template or (written and written.kind != NOT_FOUND):
        return False
    (body,) = writer.destination.read([Location(path)])
    if body is None or is_stamped(body) or (written and not body):  # a power cut empties files
        return False
    if written:  # someone has put theirs in place of ours, and it is not ours to remove
        with writer.write() as tx:
            objects.update(tx, [path], state=FileState.GONE)
    return True
