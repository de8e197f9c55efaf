"""Every URL we have written to a destination, and the writes that are not yet confirmed.

A writer commits an intent before it writes, and resolves it as it confirms what it read back. The
next writer settles a dead one's intents by looking at what the destination holds.
"""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.files import HOME, LIST, PAGE, SHARD, SITE, Entry
from seo_pipeline.domain.pages import Publication
from seo_pipeline.ledger.db.schema import IS_OBSOLETE, IS_REDIRECT, intents, objects
from seo_pipeline.ledger.db.transaction import Transaction


class FileState(StrEnum):
    PRESENT = "held"
    OBSOLETE = "doomed"
    """It is to be removed once nothing links to it."""
    GONE = "gone"
    """It was removed. The row stays, so that links to the path are known to be dead."""


class StoredFile(NamedTuple):
    path: str
    page_id: int
    kind: str
    digest: str
    state: str
    receipt: str | None


_COLUMNS = [objects.c[name] for name in StoredFile._fields]


def select(tx: Transaction, *conditions: Any, limit: int | None = None) -> list[StoredFile]:
    """Load the current destination's objects, or with `limit` the first of them by path."""
    query = sa.select(*_COLUMNS).where(tx.at_target(objects), *conditions)
    if limit is not None:
        query = query.order_by(objects.c.path).limit(limit)
    return [StoredFile(*row) for row in tx.rows(query)]


def at(tx: Transaction, paths: Collection[str]) -> dict[str, StoredFile]:
    found = select(tx, tx.among(objects.c.path, paths), objects.c.state != FileState.GONE)
    return {file.path: file for file in found}


def of_pages(tx: Transaction, page_ids: Collection[int], *kinds: str) -> list[StoredFile]:
    return select(tx, tx.among(objects.c.page_id, page_ids), objects.c.kind.in_(kinds))


def site_files_of(tx: Transaction, kind: str) -> list[StoredFile]:
    """`SHARD` alone stands for every shard."""
    of_kind = objects.c.kind.startswith(kind) if kind == SHARD else objects.c.kind == kind
    return select(tx, objects.c.page_id == SITE, objects.c.state == FileState.PRESENT, of_kind)


def site_files_among(tx: Transaction, kinds: Collection[str]) -> list[StoredFile]:
    of_kinds = objects.c.kind.in_(kinds)
    return select(tx, objects.c.page_id == SITE, objects.c.state == FileState.PRESENT, of_kinds)


def redirects(tx: Transaction) -> list[StoredFile]:
    return select(tx, IS_REDIRECT, objects.c.state == FileState.PRESENT)


def first_page(tx: Transaction) -> list[StoredFile]:
    written = objects.c.state == FileState.PRESENT, objects.c.digest != ""
    return select(tx, objects.c.kind == PAGE, *written, limit=1)


def not_folders(tx: Transaction) -> list[str]:
    """Return the paths of the pages that do not end in a slash."""
    served = objects.c.state == FileState.PRESENT, objects.c.kind.in_([PAGE, LIST, HOME])
    query = sa.select(objects.c.path).where(tx.at_target(objects), *served)
    return tx.scalars(query.where(~objects.c.path.endswith("/")))


def obsolete(tx: Transaction) -> list[StoredFile]:
    return select(tx, IS_OBSOLETE)


def any_written(tx: Transaction, target_id: int) -> bool:
    return any(tx.exists(table, table.c.target_id == target_id) for table in (objects, intents))


def any_obsolete(tx: Transaction) -> bool:
    return tx.exists(objects, IS_OBSOLETE, tx.at_target(objects))


def owners(tx: Transaction, target_id: int) -> Iterator[tuple[str, int]]:
    """Yield each path that serves a page, or may do so, with that page's id."""
    query = sa.select(objects.c.path, objects.c.page_id).where(objects.c.target_id == target_id)
    yield from tx.stream(query.where(objects.c.state != FileState.GONE, objects.c.page_id != SITE))
    for entries in unconfirmed(tx, target_id).values():
        yield from ((entry.path, entry.page_id) for entry in entries if entry.page_id != SITE)


def save(tx: Transaction, entries: Sequence[Entry]) -> None:
    target = tx.site.target_id
    values = attrgetter("page_id", "kind", "digest")
    state = FileState.PRESENT
    rows = [(entry.path, target, *values(entry), state, entry.receipt) for entry in entries]
    tx.upsert(objects, objects.c.keys(), rows)


def update(tx: Transaction, paths: Collection[str], *conditions: Any, **changes: Any) -> None:
    if paths:
        chosen = tx.at_target(objects), tx.among(objects.c.path, paths), *conditions
        tx.execute(objects.update().where(*chosen).values(changes))


def remove_again(tx: Transaction, paths: Collection[str]) -> None:
    """Make the removed paths among these obsolete again, since they may have come back."""
    update(tx, paths, objects.c.state == FileState.GONE, state=FileState.OBSOLETE)


def forget_contents(tx: Transaction) -> None:
    """Blank every digest, because the destination was emptied."""
    tx.execute(objects.update().where(tx.at_target(objects)).values(digest=""))


def intend(tx: Transaction, entries: Sequence[Entry]) -> int:
    insert = intents.insert().values(target_id=tx.site.target_id, entries=orjson.dumps(entries))
    return int(tx.scalar(insert.returning(intents.c.id)))


def resolve(tx: Transaction, intent_id: int) -> None:
    tx.execute(intents.delete().where(intents.c.id == intent_id))


def any_unconfirmed(tx: Transaction) -> bool:
    return tx.exists(intents, tx.at_target(intents))


def unconfirmed(tx: Transaction, target_id: int) -> dict[int, list[Entry]]:
    """Return the entries of each open intent by its id, oldest first."""
    query = sa.select(intents).where(intents.c.target_id == target_id).order_by(intents.c.id)
    return {row.id: list(map(_entry, orjson.loads(row.entries))) for row in tx.rows(query)}


def _entry(stored: dict[str, Any]) -> Entry:
    publication = stored.pop("publication")
    return Entry(**stored, publication=publication and Publication(**publication))


def written_homes(tx: Transaction) -> list[str]:
    """Return the paths of the home pages that are confirmed, and that no job made."""
    written = {file.path for file in site_files_of(tx, HOME)}
    return [path for path in tx.site.config.home_paths if path in written]
