"""What an audit asks of the ledger while others go on publishing, and the record of audits."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import HOME, LIST, PAGE, SITE
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.db.schema import publications
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events
from seo_pipeline.ledger.history.events import Event
from seo_pipeline.ledger.outputs import deploys, objects
from seo_pipeline.ledger.outputs.objects import Object, State

_rows = schema.objects.c


def _objects(tx: Transaction, *conditions: Any, limit: int | None = None) -> list[Object]:
    query = sa.select(*(_rows[name] for name in Object._fields)).order_by(_rows.path).limit(limit)
    found = tx.rows(query.where(_rows.target_id == tx.site.target_id, *conditions))
    return [Object(*row) for row in found]


def present_after(tx: Transaction, path: str, limit: int) -> list[Object]:
    return _objects(tx, _rows.path > path, _rows.state == State.PRESENT, limit=limit)


def ever_written(tx: Transaction, paths: Collection[str]) -> dict[str, Object]:
    return {one.path: one for one in _objects(tx, tx.among(_rows.path, paths))}


def being_written(tx: Transaction) -> set[str]:
    intents = objects.unconfirmed(tx, tx.site.target_id)
    return {entry.path for entries in intents.values() for entry in entries}


def settled(tx: Transaction, seen: Sequence[Object]) -> list[Object]:
    """Those that no writer has touched since they were loaded, or is about to replace."""
    # Intents first: a write that is confirmed between the two queries then shows in the second.
    busy = being_written(tx)
    now = ever_written(tx, [one.path for one in seen])
    return [one for one in seen if one.digest and one.path not in busy and now[one.path] == one]


def hubs_among(tx: Transaction, page_ids: Collection[int]) -> set[int]:
    below = tx.among(publications.c.parent_id, page_ids)
    query = sa.select(publications.c.parent_id).where(publications.c.target_id == tx.site.target_id)
    return set(tx.scalars(query.where(below).distinct()))


def files_of_hub(tx: Transaction, page_id: int) -> list[Object]:
    """A page and its further list pages. The top level's hub is the home page."""
    kinds = [HOME] if page_id == SITE else [PAGE, LIST]
    return [one for one in objects.of_pages(tx, [page_id], *kinds) if one.state == State.PRESENT]


def not_yet_live(tx: Transaction) -> set[str]:
    unfinished = deploys.unfinished(tx)
    pending = [deploys.changes_of(tx, one) for one in {None, unfinished.id if unfinished else None}]
    return {path for one in pending for path in (*one.added, *one.changed, *one.removed)}


def record(tx: Transaction, summary: dict[str, Any]) -> None:
    tx.events.add(EventKind.AUDITED, detail={**summary, "target": tx.site.target_id})


def last(tx: Transaction) -> Event | None:
    """None if the latest audit was of an earlier destination."""
    latest = events.of_site(tx, [EventKind.AUDITED], 1)
    return latest[0] if latest and latest[0].detail.pop("target") == tx.site.target_id else None
