"""The append-only history of each page and each site."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.db.schema import events
from seo_pipeline.ledger.db.transaction import Transaction


@dataclass
class Event:
    at: float
    kind: EventKind
    job_id: int | None = None
    stage: str | None = None
    revision_id: int | None = None
    request_id: int | None = None
    actor: str | None = None
    run_id: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)


def _events(tx: Transaction, *conditions: Any, limit: int | None = None) -> list[Event]:
    """Return the newest `limit` events that match, oldest first."""
    columns = [events.c[column.name] for column in fields(Event)]
    query = sa.select(*columns).where(*conditions).order_by(events.c.id.desc()).limit(limit)
    rows = (row._mapping for row in reversed(tx.rows(query)))
    return [Event(**{**row, "detail": orjson.loads(row["detail"] or b"{}")}) for row in rows]


def of_page(tx: Transaction, page_id: int) -> list[Event]:
    return _events(tx, events.c.page_id == page_id, events.c.page_id.is_not(None))


def of_site(tx: Transaction, kinds: Collection[EventKind], limit: int) -> list[Event]:
    conditions = [tx.in_site(events), events.c.page_id.is_(None), events.c.kind.in_(kinds)]
    return _events(tx, *conditions, limit=limit)


def save_buffered(tx: Transaction) -> None:
    shared = tx.site.id, tx.now, tx.by, tx.run_id
    columns = ["site_id", "at", "actor", "run_id", *tx.events.COLUMNS]
    tx.insert(events, columns, [shared + row for row in tx.events.rows])
