"""The outbox of alerts. A row commits with its events, and is deleted once it is delivered.

Each hook has its own queue for each event. The head of a queue is sealed with a key, so that a
repeat is the same call, and what arrives meanwhile becomes one batch behind it.
"""

import secrets
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.db.schema import alerts
from seo_pipeline.ledger.db.transaction import Transaction

_ALERTING_EVENTS = frozenset({EventKind.PAUSED, EventKind.HELD, EventKind.DEAD_LETTERED})
_MOST_LISTED = 100

Queue = tuple[str, int]
"""A queue is an event kind, and the index of one of the hooks that subscribe to it."""


@dataclass
class Alert:
    id: int
    event: str
    key: str
    total: int
    items: list[dict[str, Any]]
    """These are the first events, each with its time, page and detail."""
    failures: int


def queue_for_buffered_events(tx: Transaction) -> None:
    alarming = [row for row in tx.events.rows if row[0] in _ALERTING_EVENTS]
    for event in sorted({row[0] for row in alarming}) if tx.site.snapshot_digest else ():
        alike = [row for row in alarming if row[0] == event]
        items = [
            {**orjson.loads(detail or b"{}"), "at": tx.now, "page_id": page_id}
            for _, page_id, *_, detail in alike[:_MOST_LISTED]
        ]
        rows = [
            (tx.site.id, event, hook, len(alike), orjson.dumps(items), tx.now)
            for hook in range(len(tx.site.config.deploy.hooks_for(event)))
        ]
        tx.insert(alerts, ["site_id", "event", "hook", "total", "listed", "due_at"], rows)


def due(tx: Transaction) -> list[Queue]:
    """Return the queues that have alerts and are not backing off, oldest first."""
    queue = alerts.c.event, alerts.c.hook
    query = sa.select(*queue).where(tx.in_site(alerts)).group_by(*queue)
    ready = query.having(sa.func.max(alerts.c.due_at) <= tx.now)
    return [(event, hook) for event, hook in tx.rows(ready.order_by(sa.func.min(alerts.c.id)))]


def _in_queue(tx: Transaction, queue: Queue) -> tuple[Any, ...]:
    return tx.in_site(alerts), alerts.c.event == queue[0], alerts.c.hook == queue[1]


def head(tx: Transaction, queue: Queue) -> Alert | None:
    """Return the alert that was tried last, or else merge all that waits into a new one."""
    oldest = sa.select(alerts).where(*_in_queue(tx, queue)).order_by(alerts.c.id)
    rows = tx.rows(oldest.limit(_MOST_LISTED))
    if not rows:
        return None
    first = rows[0]
    if first.key:
        items = orjson.loads(first.listed)
        return Alert(first.id, first.event, first.key, first.total, items, first.failures)
    total = int(tx.scalar(sa.select(sa.func.sum(alerts.c.total)).where(*_in_queue(tx, queue))))
    items = [item for row in rows for item in orjson.loads(row.listed)][:_MOST_LISTED]
    alert = Alert(first.id, first.event, secrets.token_hex(6), total, items, 0)
    tx.execute(alerts.delete().where(*_in_queue(tx, queue), alerts.c.id != first.id))
    _update(tx, alert, key=alert.key, total=total, listed=orjson.dumps(items))
    return alert


def remove(tx: Transaction, alert: Alert) -> None:
    tx.execute(alerts.delete().where(alerts.c.id == alert.id))


def postpone(tx: Transaction, alert: Alert, seconds: float, error: str) -> None:
    _update(tx, alert, failures=alert.failures + 1, due_at=tx.now + seconds, error=error)


def errors(tx: Transaction) -> list[str]:
    """Return the last error of each alert that is still undelivered."""
    failed = tx.in_site(alerts), alerts.c.error.is_not(None)
    return tx.scalars(sa.select(alerts.c.error).where(*failed).order_by(alerts.c.id))


def _update(tx: Transaction, alert: Alert, **changes: Any) -> None:
    tx.execute(alerts.update().where(alerts.c.id == alert.id).values(changes))
