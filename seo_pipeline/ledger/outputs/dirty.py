"""What must be written again before the site can be deployed, by cause.

Only the holder of the site's lease clears a mark, so none is lost between a write and its clearing.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cache
from typing import Any

import sqlalchemy as sa

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.hosts import host_of
from seo_pipeline.content.static_files import path_of
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.domain.files import DECLARED, HOME, INDEX, REDIRECT, RULES, SHARD, SITE, STATIC
from seo_pipeline.domain.pages import set_name
from seo_pipeline.ledger.db.schema import IS_STALE, marks, publications, targets
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import failed_writes, objects, owner_marks
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile


class Dirty(StrEnum):
    PAGE = "page"
    """The links of the page with this id have changed."""
    LINKS = "links"
    """This path leads elsewhere since a writer loaded its links. Marking it needs no lease."""
    SIBLINGS = "family"
    """The children of the page with this id have changed, and so may their neighbours."""
    ALTERNATES = "alternates"
    """A version of the page with this name has come, gone, moved, or entered or left search."""
    HOME = "home"
    SHARD = "shard"
    REDIRECTS = "redirects"
    """Some old URL, or the host's rules, may be behind. A plan's mark has a name of its own."""
    SITE_FILES = "site_files"
    SUSPECT = "doubted"
    """This path may not hold what was confirmed there. Marking it needs no lease."""
    OBSOLETE = "obsolete"
    """This path is to be removed once nothing links to it."""
    # Nothing marks these. They follow from comparing the ledger with itself.
    LAYOUT = "layout"
    STATIC_FILES = "static_files"
    UNCONFIRMED_WRITE = "unconfirmed_write"
    FAILED_WRITE = "failed_write"
    OWNER = "owner"


def mark(tx: Transaction, cause: Dirty, names: Collection[Any] = ("",)) -> None:
    if not names:
        return
    if cause == Dirty.PAGE:  # a flag on its own row, since all of a site's pages may need it
        named = tx.among(publications.c.page_id, names)
        clean = tx.at_target(publications), ~publications.c.stale, named
        tx.execute(publications.update().where(*clean).values(stale=True))
    elif cause == Dirty.OBSOLETE:
        objects.update(tx, names, state=FileState.OBSOLETE)
    else:
        tx.upsert(marks, marks.c.keys(), {(tx.site.target_id, cause, str(n)) for n in names})


def marked(tx: Transaction, cause: Dirty, limit: int | None = None) -> list[str]:
    """List the names marked with a cause. For pages, see `publications.stale`."""
    return tx.scalars(sa.select(marks.c.name).where(*_marks(tx, cause)).limit(limit))


def clear(tx: Transaction, cause: Dirty, names: Iterable[object] = ("",)) -> None:
    tx.delete(marks.c.name, list(map(str, names)), *_marks(tx, cause))


def causes(tx: Transaction, current_layout: str) -> Iterator[Dirty]:
    """Yield each reason for which the destination is behind. Each costs a query or so."""
    kinds = sa.select(marks.c.kind).where(tx.at_target(marks)).distinct()
    yield from map(Dirty, tx.scalars(kinds))
    tests: dict[Dirty, Callable[[], object]] = {
        Dirty.PAGE: lambda: tx.exists(publications, IS_STALE, tx.at_target(publications)),
        Dirty.OBSOLETE: lambda: objects.any_obsolete(tx),
        Dirty.UNCONFIRMED_WRITE: lambda: objects.any_unconfirmed(tx),
        Dirty.FAILED_WRITE: lambda: failed_writes.last_tried(tx),
        Dirty.OWNER: lambda: not owner_marks.any_confirmed(tx),
        Dirty.LAYOUT: lambda: written_layout(tx) != current_layout,
        Dirty.STATIC_FILES: lambda: any(static_files(tx, tx.site.snapshot)),
    }
    yield from (cause for cause, test in tests.items() if test())


def written_layout(tx: Transaction) -> str | None:
    """Return the layout version that `mark_everything` was last called with."""
    query = sa.select(targets.c.look).where(targets.c.id == tx.site.target_id)
    return next(iter(tx.scalars(query)), None)


def outdate_layout(tx: Transaction) -> None:
    """Have the next writer call `mark_everything`. This needs no lease."""
    written = targets.c.id == tx.site.target_id, targets.c.look.is_not(None)
    tx.execute(targets.update().where(*written).values(look=""))


def mark_everything(tx: Transaction, layout: str) -> None:
    """Mark every page and site file, because the layout or the site's address has changed."""
    published = tx.at_target(publications)
    tx.execute(publications.update().where(published).values(stale=True))
    mark(tx, Dirty.SHARD, tx.scalars(sa.select(publications.c.shard).where(published).distinct()))
    mark(tx, Dirty.REDIRECTS)
    mark(tx, Dirty.HOME)
    mark(tx, Dirty.SITE_FILES)
    tx.execute(targets.update().where(targets.c.id == tx.site.target_id).values(look=layout))


def static_files(tx: Transaction, snapshot: Snapshot) -> tuple[list[str], list[str]]:
    """Return the names of the static files to write, and the paths of those to remove."""
    if not capabilities_of(snapshot.config).site_files:
        return [], []
    written = {file.path: file.digest for file in objects.site_files_of(tx, STATIC)}
    merged = host_of(snapshot.config).files
    planned = (file for file in snapshot.static.items() if file[0] not in merged)
    new = [name for name, digest in planned if written.pop(path_of(name), None) != digest]
    return new, list(written)


def resolve_suspects(tx: Transaction) -> None:
    """Replace each suspect path by the mark that has it written again. This needs the lease."""
    if not (paths := marked(tx, Dirty.SUSPECT)):
        return
    files = [file for file in objects.at(tx, paths).values() if file.state == FileState.PRESENT]
    objects.update(tx, [file.path for file in files], digest="")
    needed = {_mark_of(file) for file in files} | {(Dirty.SITE_FILES, "")}
    if (Dirty.REDIRECTS, None) in needed:
        mark(tx, Dirty.REDIRECTS)
    for cause in {cause for cause, _ in needed}:
        mark(tx, cause, [name for kind, name in needed if kind == cause and name is not None])
    objects.remove_again(tx, paths)
    clear(tx, Dirty.SUSPECT, paths)


def up_to_date(tx: Transaction, files: Sequence[StoredFile]) -> list[StoredFile]:
    """Select the files whose links and lists no deploy is due to change."""
    needed = {file: _mark_of(file) for file in files}
    page_ids = tx.among(publications.c.page_id, {file.page_id for file in files})
    clean = tx.at_target(publications), ~publications.c.stale
    query = sa.select(publications.c.page_id, publications.c.type, publications.c.key)
    fresh = {page_id: set_name(*name) for page_id, *name in tx.rows(query.where(*clean, page_ids))}

    names = tx.among(marks.c.name, {*fresh.values(), *(str(name) for _, name in needed.values())})
    query = sa.select(marks.c.kind, marks.c.name).where(tx.at_target(marks))
    pending = {(kind, name) for kind, name in tx.rows(query.where(names))}

    @cache
    def is_behind(cause: Dirty, name: object) -> bool:
        if cause == Dirty.PAGE:
            return name not in fresh or (Dirty.ALTERNATES, fresh[name]) in pending
        if name is None:
            return tx.exists(marks, *_marks(tx, cause))
        return cause != Dirty.SITE_FILES and (cause, str(name)) in pending

    return [file for file in files if not is_behind(*needed[file])]


def _mark_of(file: StoredFile) -> tuple[Dirty, object]:
    """Return the mark that has a file written again. A name of None stands for any."""
    if file.kind in (REDIRECT, DECLARED, RULES):
        return Dirty.REDIRECTS, None
    if file.page_id != SITE:
        return Dirty.PAGE, file.page_id
    if file.kind.startswith(SHARD):
        return Dirty.SHARD, file.kind.removeprefix(SHARD)
    others = {HOME: (Dirty.HOME, ""), INDEX: (Dirty.SHARD, None)}
    return others.get(file.kind, (Dirty.SITE_FILES, ""))


def _marks(tx: Transaction, cause: Dirty) -> tuple[Any, ...]:
    return tx.at_target(marks), marks.c.kind == cause
