"""Bringing navigation up to date: neighbours, hubs' lists, breadcrumbs and the home page.

None of this makes a revision or moves a `lastmod`. It wraps live revisions again.
"""

from collections.abc import Iterator, Sequence

import orjson

from seo_pipeline.domain.content import Link
from seo_pipeline.domain.hashing import compact_json
from seo_pipeline.domain.pages import TOP_LEVEL
from seo_pipeline.ledger import marks, publications, revisions
from seo_pipeline.ledger.marks import Mark
from seo_pipeline.ledger.publications import Label
from seo_pipeline.stages.batches import chunks
from seo_pipeline.stages.public import FILES_PER_WRITE, PublicSite
from seo_pipeline.stages.wrapping import Wrapped, retire_surplus_lists, wrap

NEIGHBOURS_EACH_WAY = 3

_FAMILIES_AT_ONCE = 50
_ROWS_AT_ONCE = 5000


def relink(public: PublicSite) -> None:
    _choose_neighbours(public)
    while _rewrap_some(public):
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
            families = publications.children(tx, parents)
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


def _rewrap_some(public: PublicSite) -> bool:
    with public.read() as tx:
        stale = publications.stale(tx, FILES_PER_WRITE)
        stored = revisions.load(tx, [one.revision_id for one in stale.values()])
    if not stale:
        return False
    results = wrap(public, [(one, stored[one.revision_id].content) for one in stale.values()])
    wrapped = {page_id: one for page_id, one in results.items() if isinstance(one, Wrapped)}
    files = [file for one in wrapped.values() for file in one.files]
    public.store(files)
    with public.write() as tx:
        retire_surplus_lists(tx, wrapped, files)
        marks.set_stale(tx, stale, False)
        for page_id in results.keys() - wrapped.keys():
            public.report(tx, page_id, f"{stale[page_id].path}: {results[page_id]}")
    return True


def _write_home(public: PublicSite) -> None:
    with public.read() as tx:
        if not marks.names(tx, Mark.HOME):
            return
        top = publications.children(tx, [TOP_LEVEL])[TOP_LEVEL] if public.config.home else []
    public.store_set("home", public.layout.home([Link(one.path, one.title) for one in top]))
    with public.write() as tx:
        marks.clear(tx, Mark.HOME)
