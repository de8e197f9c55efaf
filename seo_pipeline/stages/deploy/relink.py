"""Brings navigation up to date: neighbours, hubs' lists, breadcrumbs and the home page.

It renders live revisions again, so it makes no revision and moves no `lastmod`. Links name only
confirmed pages, so this is where a page that went out before those that it links to gets them.
"""

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.files import PAGE
from seo_pipeline.domain.pages import LinkedPage, Publication
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.outputs import dirty, neighbours, publications, relations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.stages.deploy.alternates import link_versions
from seo_pipeline.stages.publish.compute import render_pages
from seo_pipeline.stages.publish.home_pages import write_homes
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter
from seo_pipeline.stages.publish.writes import retire_lists

_PARENTS_AT_ONCE = 50
_ROWS_AT_ONCE = 5000


def relink(writer: SiteWriter) -> None:
    _mark_redirected_links(writer)
    _mark_new_neighbours(writer)
    link_versions(writer)
    after = 0
    while after := _render_stale_batch(writer, after):
        pass
    write_homes(writer)


def _mark_redirected_links(writer: SiteWriter) -> None:
    with writer.read() as tx:
        paths = dirty.marked(tx, Dirty.LINKS)
    for batch in chunks(paths, _ROWS_AT_ONCE):
        with writer.write() as tx:
            dirty.mark(tx, Dirty.PAGE, publications.pointing_at(tx, batch))
            dirty.clear(tx, Dirty.LINKS, batch)


def _mark_new_neighbours(writer: SiteWriter) -> None:
    while True:
        with writer.read() as tx:
            parents = [int(name) for name in dirty.marked(tx, Dirty.SIBLINGS, _PARENTS_AT_ONCE)]
            if not parents:
                return
            shown = relations.Neighbours.name not in writer.renderer.omits
            outdated = neighbours.outdated(tx, parents) if shown else []
        for batch in chunks(outdated, _ROWS_AT_ONCE):
            with writer.write() as tx:
                dirty.mark(tx, Dirty.PAGE, batch)
        with writer.write() as tx:
            dirty.clear(tx, Dirty.SIBLINGS, parents)


def _render_stale_batch(writer: SiteWriter, after: int) -> int:
    """Return the last page id tried, or 0. Pages that fail stay stale for the next deploy."""
    with writer.read() as tx:
        stale = publications.stale(tx, FILES_PER_WRITE, after)
    render_again(writer, stale)
    return max(stale, default=0)


def render_again(writer: SiteWriter, stale: dict[int, Publication]) -> None:
    if not stale:
        return
    with writer.read() as tx:
        stored = revisions.load(tx, [page.revision_id for page in stale.values()])
        linked = [LinkedPage(page, stored[page.revision_id].content) for page in stale.values()]
        relations.load(tx, linked, writer.renderer)
    rendered = render_pages(writer.renderer, linked)
    files = [file for page_files in rendered.files.values() for file in page_files]
    failed = writer.store(files)
    done = rendered.files.keys() - {entry.page_id for entry, _, _ in files if entry.path in failed}
    with writer.write() as tx:
        retire_lists(tx, done, files)
        publications.refresh(tx, {page_id: stale[page_id].neighbours for page_id in done})
        for page_id, error in rendered.errors.items():
            path = stale[page_id].path
            writer.report(tx, page_id, PAGE, path, f"{path}: {error}")
            writer.outdated = True
