"""The queries that an audit makes while others go on publishing, and the record of audits."""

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
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile


def present_after(tx: Transaction, path: str, limit: int) -> list[StoredFile]:
    later = schema.objects.c.path > path, schema.objects.c.state == FileState.PRESENT
    return objects.select(tx, *later, limit=limit)


def ever_written(tx: Transaction, paths: Collection[str]) -> dict[str, StoredFile]:
    return {file.path: file for file in objects.select(tx, tx.among(schema.objects.c.path, paths))}


def being_written(tx: Transaction) -> set[str]:
    intents = objects.unconfirmed(tx, tx.site.target_id)
    return {entry.path for entries in intents.values() for entry in entries}


def settled(tx: Transaction, seen: Sequence[StoredFile]) -> list[StoredFile]:
    """Select the files that no writer has touched since they were loaded, or is about to."""
    # Intents first: a write that is confirmed between the two queries then shows in the second.
    busy = being_written(tx)
    now = ever_written(tx, [file.path for file in seen])
    idle = [file for file in seen if file.digest and file.path not in busy]
    return [file for file in idle if now[file.path] == file]


def hubs_among(tx: Transaction, page_ids: Collection[int]) -> set[int]:
    below = tx.among(publications.c.parent_id, page_ids)
    query = sa.select(publications.c.parent_id).where(tx.at_target(publications))
    return set(tx.scalars(query.where(below).distinct()))


def files_of_hub(tx: Transaction, page_id: int) -> list[StoredFile]:
    """Return a hub's own file and further list pages. The top level's hub is the home page."""
    kinds = [HOME] if page_id == SITE else [PAGE, LIST]
    files = objects.of_pages(tx, [page_id], *kinds)
    return [file for file in files if file.state == FileState.PRESENT]


def not_yet_live(tx: Transaction) -> set[str]:
    pending = [deploys.changes_of(tx, deploy_id) for deploy_id in deploys.open_ids(tx)]
    return {path for net in pending for path in (*net.added, *net.changed, *net.removed)}


def record(tx: Transaction, summary: dict[str, Any]) -> None:
    tx.events.add(EventKind.AUDITED, detail={**summary, "target": tx.site.target_id})


def record_failure(tx: Transaction, cause: str) -> None:
    tx.events.add(EventKind.AUDIT_FAILED, detail={"cause": cause, "target": tx.site.target_id})


def last_attempt(tx: Transaction) -> Event | None:
    return _latest(tx, EventKind.AUDITED, EventKind.AUDIT_FAILED)


def last(tx: Transaction) -> Event | None:
    return _latest(tx, EventKind.AUDITED)


def _latest(tx: Transaction, *kinds: EventKind) -> Event | None:
    """Return the latest audit, unless it was of an earlier destination."""
    latest = events.of_site(tx, kinds, 1)
    return latest[0] if latest and latest[0].detail.pop("target") == tx.site.target_id else None
