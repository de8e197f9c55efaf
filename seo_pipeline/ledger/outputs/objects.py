"""Every URL we have written to a destination, and the writes that are not yet confirmed."""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.files import SITE, Entry
from seo_pipeline.domain.pages import Publication
from seo_pipeline.ledger.db.schema import IS_OBSOLETE, IS_REDIRECT, intents, objects
from seo_pipeline.ledger.db.transaction import Transaction


class State(StrEnum):
    PRESENT = "held"
    OBSOLETE = "doomed"
    """To be removed once nothing links to it."""
    GONE = "gone"
    """Removed. The row stays, so that links to the path are known to be dead."""


class Object(NamedTuple):
    path: str
    page_id: int
    kind: str
    digest: str
    state: str
    receipt: str | None


_COLUMNS = [objects.c[name] for name in Object._fields]


def _select(tx: Transaction, *conditions: Any) -> Any:
    return sa.select(*_COLUMNS).where(objects.c.target_id == tx.site.target_id, *conditions)


def _load(tx: Transaction, query: Any) -> list[Object]:
    return [Object(*row) for row in tx.rows(query)]


def at(tx: Transaction, paths: Collection[str]) -> dict[str, Object]:
    query = _select(tx, tx.among(objects.c.path, paths), objects.c.state != State.GONE)
    return {found.path: found for found in _load(tx, query)}


def of_pages(tx: Transaction, page_ids: Collection[int], *kinds: str) -> list[Object]:
    chosen = tx.among(objects.c.page_id, page_ids), objects.c.kind.in_(kinds)
    return _load(tx, _select(tx, *chosen))


def site_files_of(tx: Transaction, kind_prefix: str) -> list[Object]:
    mine = objects.c.page_id == SITE, objects.c.state == State.PRESENT
    return _load(tx, _select(tx, *mine, objects.c.kind.startswith(kind_prefix, autoescape=True)))


def redirects(tx: Transaction) -> list[Object]:
    return _load(tx, _select(tx, IS_REDIRECT, objects.c.state == State.PRESENT))


def obsolete(tx: Transaction) -> list[Object]:
    return _load(tx, _select(tx, IS_OBSOLETE))


def any_obsolete(tx: Transaction) -> bool:
    return tx.exists(objects, IS_OBSOLETE, objects.c.target_id == tx.site.target_id)


def owners(tx: Transaction, target_id: int) -> Iterator[tuple[str, int]]:
    """Each path that answers, or may answer, for a page."""
    query = sa.select(objects.c.path, objects.c.page_id).where(
        objects.c.target_id == target_id, objects.c.state != State.GONE, objects.c.page_id != SITE
    )
    yield from tx.stream(query)
    for entries in unconfirmed(tx, target_id).values():
        yield from ((entry.path, entry.page_id) for entry in entries if entry.page_id != SITE)


def save(tx: Transaction, entries: Sequence[Entry]) -> None:
    target = tx.site.target_id
    rows = [
        (one.path, target, one.page_id, one.kind, one.digest, State.PRESENT, one.receipt)
        for one in entries
    ]
    tx.upsert(objects, objects.c.keys(), rows)


def update(tx: Transaction, paths: Collection[str], **changes: Any) -> None:
    if paths:
        chosen = objects.c.target_id == tx.site.target_id, tx.among(objects.c.path, paths)
        tx.execute(objects.update().where(*chosen).values(changes))


def remove_again(tx: Transaction, paths: Collection[str]) -> None:
    """Those of these paths that were removed may have come back."""
    chosen = objects.c.target_id == tx.site.target_id, tx.among(objects.c.path, paths)
    tx.execute(
        objects.update().where(*chosen, objects.c.state == State.GONE).values(state=State.OBSOLETE)
    )


def forget_contents(tx: Transaction) -> None:
    """The destination was emptied, so no digest can be trusted."""
    tx.execute(objects.update().where(objects.c.target_id == tx.site.target_id).values(digest=""))


def intend(tx: Transaction, entries: Sequence[Entry]) -> int:
    insert = intents.insert().values(target_id=tx.site.target_id, entries=orjson.dumps(entries))
    return int(tx.scalar(insert.returning(intents.c.id)))


def resolve(tx: Transaction, intent_id: int) -> None:
    tx.execute(intents.delete().where(intents.c.id == intent_id))


def any_unconfirmed(tx: Transaction) -> bool:
    return tx.exists(intents, intents.c.target_id == tx.site.target_id)


def unconfirmed(tx: Transaction, target_id: int) -> dict[int, list[Entry]]:
    """Intents by id, oldest first."""
    query = sa.select(intents).where(intents.c.target_id == target_id).order_by(intents.c.id)
    return {row.id: [_entry(one) for one in orjson.loads(row.entries)] for row in tx.rows(query)}


def _entry(stored: dict[str, Any]) -> Entry:
    publication = stored.pop("publication")
    return Entry(**stored, publication=publication and Publication(**publication))
