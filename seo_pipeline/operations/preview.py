"""A site's files as publishing makes them, from the ledger and plan, whatever the destination."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import lru_cache

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.links import rewrite_links
from seo_pipeline.content.renderers.html import HtmlRenderer
from seo_pipeline.content.urls import Address
from seo_pipeline.domain.content import Content, Link
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.pages import TOP_LEVEL, Page, Publication
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects, publications
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.stages.publish import static
from seo_pipeline.stages.publish.compute import wrap
from seo_pipeline.stages.publish.publisher import publications_wanted
from seo_pipeline.stages.worker import Worker

_HOME = re.compile(r"/(page/[0-9]+/)?")


@lru_cache(maxsize=8)
def _html_layout(snapshot: Snapshot) -> HtmlRenderer:
    """Also for a CMS, whose own theme cannot be had from here."""
    return HtmlRenderer(snapshot.config, snapshot.files)


class Preview:
    """Its methods raise PageError if the layout fails."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        with self.read() as tx:
            self._snapshot = tx.site.snapshot
            self.layout = _html_layout(tx.site.snapshot)
            self.address = Address(tx.site.config.base_url)
            self._has_home = bool(tx.site.config.home)

    def read(self) -> AbstractContextManager[Transaction]:
        return self._worker.read()

    def revision(self, page: Page, revision_id: int) -> bytes | None:
        """The page as it would be with its newest revision, or is with its published one."""
        with self.read() as tx:
            job = jobs.latest(tx, [page.id])[page.id]
            live = publications.of(tx, [page.id]).get(page.id)
            if revision_id not in (job.revision_id, live and live.revision_id):
                return None
            if page.path and not page.removed:
                (wanted,) = publications_wanted(tx, [replace(job, revision_id=revision_id)])
            elif live:
                wanted = live, revisions.load(tx, [revision_id])[revision_id].content
            else:
                return None
        return self._files(*wanted)[wanted[0].path]

    def file(self, path: str) -> bytes | None:
        """What is published at a path. An old URL gives the page that it leads to."""
        if asset := dict(self.layout.assets()).get(path):
            return asset
        if name := static.name_at(self._snapshot, path):
            return static.read(self._snapshot, self._worker.site.directory, name)
        with self.read() as tx:
            found = objects.at(tx, [path]).get(path)
            live = publications.of(tx, [found.page_id]).get(found.page_id) if found else None
            stored = revisions.load(tx, [live.revision_id] if live else [])
            is_home = not live and self._has_home and _HOME.fullmatch(path)
            top = publications.children(tx, [TOP_LEVEL])[TOP_LEVEL] if is_home else []
        if live and found:
            files = self._files(live, stored[live.revision_id].content)
            return files.get(live.path if found.kind == objects.REDIRECT else path)
        return self._home(top).get(path) if is_home else None

    def _home(self, top: Sequence[publications.Label]) -> dict[str, bytes]:
        return dict(self.layout.home([Link(one.path, one.title) for one in top]))

    def _files(self, publication: Publication, content: Content) -> dict[str, bytes]:
        result = wrap(self, [(publication, content)])[publication.page_id]
        if isinstance(result, PageError):
            raise result
        return {file.entry.path: file.body for file in result.files}


def served_under(prefix: str, html: bytes) -> str:
    """A page whose links within the site all start with `prefix`."""
    return rewrite_links(html.decode(errors="replace"), Address(prefix), {})
