"""The record of how a site's runs ended, for reports that cannot ask Dagster."""

from dataclasses import dataclass

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events

KINDS = (EventKind.STEP_BEGAN, EventKind.STEP_ENDED)


@dataclass
class LastRun:
    at: float
    run_id: str | None
    error: str | None
    stopped: str | None
    """This says which pause it stopped at."""
    is_open: bool
    """Its last step has begun, and has not said how it ended."""
    is_alive: bool


def begin_step(tx: Transaction) -> None:
    tx.events.add(EventKind.STEP_BEGAN)


def end_step(tx: Transaction, error: str | None, stopped: str | None) -> None:
    tx.events.add(EventKind.STEP_ENDED, detail={"error": error, "stopped": stopped})


def last(tx: Transaction) -> LastRun | None:
    for event in events.of_site(tx, KINDS, 1):
        alive = event.run_id and any(row.run_id == event.run_id for row in leases.live(tx).values())
        ended = event.detail.get("error"), event.detail.get("stopped")
        is_open = event.kind == EventKind.STEP_BEGAN
        return LastRun(event.at, event.run_id, *ended, is_open, bool(alive))
    return None


def any_under_way(tx: Transaction) -> bool:
    """Tell whether any process is at work in this environment. Each holds a lease."""
    return bool(leases.of_environment(tx))


def is_up(tx: Transaction) -> bool:
    """Tell whether `up` is there to start whatever work is due."""
    return leases.UP in leases.live(tx)


def any_alive(tx: Transaction) -> bool:
    """Tell whether any of those processes is a Dagster run's."""
    return any(lease.run_id for lease in leases.of_environment(tx))
