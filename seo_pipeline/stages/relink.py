"""Bringing navigation up to date: neighbours, hubs' lists, breadcrumbs and the home page.

None of this makes a revision or moves a `lastmod`. It wraps live revisions again.
"""

from collections.abc import Iterator, Sequence

import orjson

from seo_pipeline.domain.content import Link
from seo_pipeline.domain.hashing import compact_json
from seo_pipeline.domain.pages import TOP_LEVEL
from seo_pipeline.ledger import marks, objects, publications, revisions
from seo_pipeline.ledger.marks import Mark
from seo_pipeline.ledger.objects import PAGE, State
from seo_pipeline.ledger.publications import Label
from seo_pipeline.stages.batches import chunks
from seo_pipeline.stages.public import FILES_PER_WRITE, PublicSite
from seo_pipeline.stages.wrapping import Wrapped, retire_surplus_lists, wrap

NEIGHBOURS_EACH_WAY = 3
HOME = "home"
"""The kind of the home page's files."""

_FAMILIES_AT_ONCE = 50
_ROWS_AT_ONCE = 5000


def relink(public: PublicSite) -> None:
    _choose_neighbours(public)
    after = 0
    while after := _rewrap_some(public, after):
        pass
    _write_home(public)


def neighbours(siblings: Sequence[Label]) -> Iterator[tuple[int, list[int]]]:
    """Those just before and after each page, in a ring, so a new page changes only six others."""
    by_type: dict[str, list[int]] = {}
    for label in siblings:
        by_type.setdefault(label.type, []).append(label.page_id)
    reach = NEIGHBOURS_EACH_WAY
    for ring in by_type.values():
        small = len(ring) <= 2 * reach
        padded = [*ring[-reach:], *ring, *ring[:reach]]
        for place, page_id in enumerate(ring):
            window = ring if small else padded[place : place + 2 * reach + 1]
            yield page_id, [other for other in window if other != page_id]


def _choose_neighbours(public: PublicSite) -> None:
    while True:
        with public.read() as tx:
            parents = [int(name) for name in marks.names(tx, Mark.FAMILY, _FAMILIES_AT_ONCE)]
            if not parents:
                return
            # A post has no neighbours: each new one would cost a request for six others.
            families = publications.children(tx, parents) if public.destination.holds_files else {}
            stored = publications.related_within(tx, parents)
        changed = [
            (page_id, encoded)
            for siblings in families.values()
            for page_id, related in neighbours(siblings)
            if (encoded := compact_json(related)) != stored[page_id]
        ]
        for batch in chunks(changed, _ROWS_AT_ONCE):
            with public.write() as tx:
                publications.set_related(tx, batch)
                # A neighbour that was wrapped while this page was away has the same list as ever.
                marks.set_stale(tx, _newly_beside(batch, stored))
        with public.write() as tx:
            marks.clear(tx, Mark.FAMILY, parents)


def _newly_beside(changed: Sequence[tuple[int, bytes]], stored: dict[int, bytes]) -> set[int]:
    return {
        other
        for page_id, related in changed
        for other in set(orjson.loads(related)) - set(orjson.loads(stored[page_id]))
    }


def _rewrap_some(public: PublicSite, after: int) -> int:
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
        marks.set_stale(tx, done, False)
        for page_id in results.keys() - wrapped.keys():
            public.report(tx, page_id, f"{stale[page_id].path}: {results[page_id]}")
            public.outdated = True
    return max(stale)


def _write_home(public: PublicSite) -> None:
    with public.read() as tx:
        root = objects.at(tx, ["/"]).get("/")
        # A page made from a row may be at `/` from when the site had no home page.
        taken = root and root.kind == PAGE and root.state == State.HELD
        wanted = bool(public.config.home) and not taken
        vacated = wanted and root and root.kind != HOME
        if not (vacated or marks.names(tx, Mark.HOME)):
            return
        top = publications.children(tx, [TOP_LEVEL])[TOP_LEVEL] if wanted else []
    files = public.layout.home([Link(one.path, one.title) for one in top]) if wanted else []
    if public.store_set(HOME, files):
        with public.write() as tx:
            marks.clear(tx, Mark.HOME)
