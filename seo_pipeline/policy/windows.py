"""Readings of a site's counters. Backpressure and the breaker judge the change between two."""

from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.transaction import Transaction

Reading = dict[str, float]
"""A reading has the watched counters by name, and its own time as `at`."""

BOOKKEEPING = {"at", "writes", "lock_wait_seconds"}
"""These move with every write, so a change in them alone is no sign of work."""
_FAILURES = ("failed_attempts:", "failures:transient", "failures:throttled", "ledger_faults")
_WATCHED = ("reservations:", *_FAILURES, *BOOKKEEPING)


def read(tx: Transaction) -> Reading:
    watched = {name: n for name, n in counters.of_site(tx).items() if name.startswith(_WATCHED)}
    return {**watched, "at": tx.now}


def increase(now: Reading, opened: Reading, *names: str) -> float:
    return sum(now.get(name, 0) - opened.get(name, 0) for name in names)
