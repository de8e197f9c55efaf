"""Bringing navigation up to date: neighbours, hubs' lists, breadcrumbs and the home page.

None of this makes a revision or moves a `lastmod`. It wraps live revisions again.
"""

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.content import Link
from seo_pipeline.domain.pages import TOP_LEVEL
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.outputs import dirty, neighbours, objects, publications
from seo_pipeline.ledger.outputs.dirty import Mark
from seo_pipeline.ledger.outputs.objects import HOME, PAGE, State
from seo_pipeline.stages.publish.compute import Wrapped, retire_surplus_lists, wrap
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter

_FAMILIES_AT_ONCE = 50
_ROWS_AT_ONCE = 5000


def relink(public: SiteWriter) -> None:
    _mark_new_neighbours(public)
    after = 0
    while after := _rewrap_some(public, after):
        pass
    _write_home(public)


def _mark_new_neighbours(public: SiteWriter) -> None:
    while True:
        with public.read() as tx:
            parents = [int(name) for name in dirty.names(tx, Mark.FAMILY, _FAMILIES_AT_ONCE)]
            if not parents:
                return
            behind = neighbours.outdated(tx, parents) if public.destination.holds_files else []
        for batch in chunks(behind, _ROWS_AT_ONCE):
            with public.write() as tx:
                dirty.set_stale(tx, batch)
        with public.write() as tx:
            dirty.clear(tx, Mark.FAMILY, parents)


def _rewrap_some(public: SiteWriter, after: int) -> int:
    """Returns the last page id it tried, or 0. Pages that fail stay stale, for the next deploy."""
    with public.read() as tx:
        stale = publications.stale(tx, FILES_PER_WRITE, after)
        stored = revisions.load(tx, [one.revision_id for one in stale.values()])
    if not stale:
        return 0
    results = wrap(public, [(one, stored[one.revision_id].content) for one in stale.values()])
    wrapped = {page_id: one for page_id, one in results.items() if isinstance(one, Wrapped)}
    files = [file for one in wrapped.values() for file in one.files]
    failed = public.store(files)
    done = wrapped.keys() - {file.entry.page_id for file in files if file.entry.path in failed}
    with public.write() as tx:
        retire_surplus_lists(tx, done, files)
        publications.refresh(tx, {page_id: wrapped[page_id].neighbours for page_id in done})
        for page_id in results.keys() - wrapped.keys():
            public.report(tx, page_id, f"{stale[page_id].path}: {results[page_id]}")
            public.outdated = True
    return max(stale)


def _write_home(public: SiteWriter) -> None:
    with public.read() as tx:
        root = objects.at(tx, ["/"]).get("/")
        # A page made from a row may be at `/` from when the site had no home page.
        taken = root and root.kind == PAGE and root.state == State.PRESENT
        wanted = bool(public.config.home) and not taken
        vacated = wanted and root and root.kind != HOME
        if not (vacated or dirty.names(tx, Mark.HOME)):
            return
        top = publications.children(tx, [TOP_LEVEL])[TOP_LEVEL] if wanted else []
    files = public.layout.home([Link(one.path, one.title) for one in top]) if wanted else []
    if public.store_set(HOME, files):
        with public.write() as tx:
            dirty.clear(tx, Mark.HOME)
