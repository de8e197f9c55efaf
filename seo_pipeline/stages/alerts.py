"""Delivers stored alerts to the hooks that subscribe to them, even while a site is paused."""

import logging
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from seo_pipeline.destinations import hooks
from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.control import alerts
from seo_pipeline.ledger.control.alerts import Alert, Queue
from seo_pipeline.ledger.control.leases import Lease, LeaseLost
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.worker import Worker

log = logging.getLogger(__name__)

_CALLS_PER_QUEUE = 2
"""The first call retries an alert that failed, and the second sends all that came after it."""


def any_due(tx: Transaction) -> bool:
    return bool(alerts.due(tx))


def deliver(worker: Worker) -> int:
    """Try each due alert once, and return how many were delivered. Any that fail are kept."""
    with worker.read() as tx:
        if not any_due(tx):
            return 0
    lease = worker.keeper.take([f"{worker.site_name}:alerts"], worker.lease_term(), worker.run_id)
    if lease is None:  # another process is delivering them
        return 0
    delivered = 0
    try:
        with worker.read() as tx:
            queues = alerts.due(tx)
        with suppress(LeaseLost):
            for queue in queues:
                for _ in range(_CALLS_PER_QUEUE):
                    if not _deliver_head(worker, lease, queue):
                        break
                    delivered += 1
    finally:
        worker.keeper.release(lease)
    return delivered


def _deliver_head(worker: Worker, lease: Lease, queue: Queue) -> bool:
    """Send a queue's oldest alert, and return whether its hook accepted it."""
    event, index = queue
    with worker.write(lease) as tx:
        config, alert = tx.site.config, alerts.head(tx, queue)
        if alert is None:
            return False
        subscribers = config.deploy.hooks_for(event)
        if index >= len(subscribers):  # the hook has been taken out of site.yaml
            alerts.remove(tx, alert)
            return False
        payload = _payload(tx, alert)
    number, hook = subscribers[index]
    try:
        hooks.call(hook, alert.key, payload, worker.site.directory, config.deploy.secret_variables)
    except CallFailed as error:
        cause = f"hook {number} ({hook.label}) did not take the {event} alert: {error}"
        log.warning("%s; it is kept for later", cause)
        wait = max(config.queue.backoff.after(alert.failures + 1), error.retry_after or 0)
        with worker.write(lease) as tx:
            alerts.postpone(tx, alert, wait, cause)
        return False
    with worker.write(lease) as tx:
        alerts.remove(tx, alert)
    return True


def _payload(tx: Transaction, alert: Alert) -> dict[str, Any]:
    named = pages.by_id(tx, [item["page_id"] for item in alert.items if item["page_id"]])
    items = []
    for stored in alert.items:
        item = {**stored, "at": datetime.fromtimestamp(stored["at"], UTC).isoformat()}
        page = named.get(item.pop("page_id"))
        items.append({"page": page.name, **item} if page else item)
    where = f" ({tx.environment})" if tx.environment else ""
    return {
        "event": alert.event,
        "site": tx.site.name,
        **({"environment": tx.environment} if tx.environment else {}),
        "deploy_id": None,
        "added": [],
        "changed": [],
        "removed": [],
        "alert_id": alert.key,
        "text": f"{tx.site.name}{where}: {_summary(alert)}",
        "count": alert.total,
        "items": items,
    }


def _summary(alert: Alert) -> str:
    last = alert.items[-1]
    if alert.event == "paused":
        return f"paused by {last['by']}: {last['reason']}"
    if alert.event == "held":
        return f"the change guard is holding a plan: {'; '.join(last['reasons'])}"
    return f"{alert.total:,} {'page was' if alert.total == 1 else 'pages were'} dead-lettered"
