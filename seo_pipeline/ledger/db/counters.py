"""A site's running counts, which let reports avoid reading pages and jobs."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import arrivals, counters, tallies
from seo_pipeline.ledger.db.transaction import Transaction


def value(tx: Transaction, name: str) -> float:
    """Read one counter, with what this transaction has added to it."""
    query = sa.select(counters.c.n).where(counters.c.site_id == tx.site.id, counters.c.name == name)
    return float(tx.scalar(query) or 0) + tx.metrics.counters.get(name, 0)


def of_site(tx: Transaction) -> dict[str, float]:
    query = sa.select(counters.c.name, counters.c.n).where(counters.c.site_id == tx.site.id)
    return dict(tx.rows(query))


def save_buffered(tx: Transaction) -> None:
    _add(tx, tallies, [(*key, n) for key, n in tx.metrics.tallies.items() if n])
    _add(tx, counters, list(tx.metrics.counters.items()))
    _add(tx, arrivals, [(*key, n) for key, n in tx.metrics.arrivals.items() if n])
    if any(n < 0 for n in tx.metrics.arrivals.values()):
        tx.execute(arrivals.delete().where(arrivals.c.site_id == tx.site.id, arrivals.c.n <= 0))


def _add(tx: Transaction, table: sa.Table, amounts: Sequence[tuple[Any, ...]]) -> None:
    keys = ", ".join(column.name for column in table.primary_key)
    clash = f"ON CONFLICT ({keys}) DO UPDATE SET n = {table.name}.n + excluded.n"
    tx.insert(table, table.c.keys(), [(tx.site.id, *amount) for amount in amounts], clash)
