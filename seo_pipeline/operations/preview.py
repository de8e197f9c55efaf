"""Renders a site's files from the ledger as publishing would, whatever the destination.

This is the console's preview. `live_preview` renders from the files as they are now.
"""

from dataclasses import replace

from seo_pipeline.content.links import rewrite_links
from seo_pipeline.content.renderers.alternates import home_links
from seo_pipeline.content.static_files import name_at, read_planned
from seo_pipeline.content.urls import Address, hub_stem
from seo_pipeline.domain.content import UNSAVED, Revision
from seo_pipeline.domain.files import REDIRECT
from seo_pipeline.domain.pages import LinkedPage, Page
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.outputs import objects, publications, relations
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.stages.publish.batch import load_pages
from seo_pipeline.stages.publish.compute import render_pages, renderer_of
from seo_pipeline.stages.worker import Worker


class Preview:
    """A read-only view of a site's pages. Its methods raise `PageError` if the layout fails."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        with worker.read() as tx:
            self._snapshot = tx.site.snapshot
        # HTML even for a CMS, whose own theme is not available here.
        self._renderer = renderer_of(self._snapshot, "html")
        self.address = self._renderer.address

    def revision(self, page: Page, revision_id: int) -> bytes | None:
        """Render a page with its newest or its published revision. Return None for any other."""
        with self._worker.read() as tx:
            job = jobs.latest(tx, [page.id])[page.id]
            live = publications.of(tx, [page.id]).get(page.id)
            if revision_id not in (job.revision_id, live and live.revision_id):
                return None
            if page.path and not page.removed:
                (linked,) = load_pages(tx, [replace(job, revision_id=revision_id)])
            elif live:
                linked = LinkedPage(live, revisions.load(tx, [revision_id])[revision_id].content)
            else:
                return None
        return self._files(linked)[linked.publication.path]

    def draft(self, page: Page, revision: Revision) -> bytes | None:
        """Render a page with a revision that is not stored. Return None if it has no URL."""
        if page.removed or not page.path:
            return None
        with self._worker.read() as tx:
            job = replace(jobs.latest(tx, [page.id])[page.id], revision_id=UNSAVED)
            (linked,) = load_pages(tx, [job], revision)
        return self._files(linked)[linked.publication.path]

    def file(self, path: str) -> bytes | None:
        """Return what is published at a path. An old URL gives the page that it leads to."""
        if asset := dict(self._renderer.assets()).get(path):
            return asset
        config, static = self._snapshot.config, self._snapshot.static
        if name := name_at(path, static):
            return read_planned(config, self._worker.site.directory, name, static[name])
        with self._worker.read() as tx:
            found = objects.at(tx, [path]).get(path)
            live = publications.of(tx, [found.page_id]).get(found.page_id) if found else None
            stored = revisions.load(tx, [live.revision_id] if live else [])
            homes = {hub_stem(at): locale for at, locale in config.home_paths.items()}
            if not live and (locale := homes.get(hub_stem(path))):
                renderer = self._renderer.in_locale(locale)
                top = relations.top_level(tx, renderer)
                return dict(renderer.home(top, home_links(config))).get(path)
        if not live and (locale := config.not_found_paths.get(path)):
            return dict(self._renderer.in_locale(locale).not_found())[path]
        if live and found:
            files = self._files(LinkedPage(live, stored[live.revision_id].content))
            return files.get(live.path if found.kind == REDIRECT else path)
        return None

    def _files(self, page: LinkedPage) -> dict[str, bytes]:
        with self._worker.read() as tx:
            relations.load(tx, [page], self._renderer)
        rendered = render_pages(self._renderer, [page])
        for error in rendered.errors.values():
            raise error
        return {file.entry.path: file.body for file in rendered.files[page.publication.page_id]}


def served_under(prefix: str, html: bytes) -> str:
    """Return a page with `prefix` put before each of its links within the site."""
    return rewrite_links(html.decode(errors="replace"), Address(prefix), {})
