"""A site's running counts, which let reports avoid reading pages and jobs."""

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import arrivals, counters, tallies
from seo_pipeline.ledger.db.transaction import Transaction

DAILY, NEW_PAGES = "daily:", "new_pages:"
"""Each day adds a counter with each of these prefixes, so `of_site` leaves them out."""


def value(tx: Transaction, name: str) -> float:
    """Read one counter, with what this transaction has added to it."""
    query = sa.select(counters.c.n).where(tx.in_site(counters), counters.c.name == name)
    return float(tx.scalar(query) or 0) + tx.metrics.counters.get(name, 0)


def of_site(tx: Transaction) -> dict[str, float]:
    query = sa.select(counters.c.name, counters.c.n).where(tx.in_site(counters))
    undated = (~counters.c.name.startswith(prefix) for prefix in (DAILY, NEW_PAGES))
    return dict(tx.rows(query.where(*undated)))


def family(tx: Transaction, prefix: str) -> dict[str, float]:
    """Read the counters whose names start so, by the rest of their names."""
    named = tx.in_site(counters), counters.c.name.startswith(prefix, autoescape=True)
    rows = tx.rows(sa.select(counters.c.name, counters.c.n).where(*named))
    return {name.removeprefix(prefix): n for name, n in rows}


def save_buffered(tx: Transaction) -> None:
    site_id, metrics = tx.site.id, tx.metrics
    tx.increment(tallies, [(site_id, *key, n) for key, n in metrics.tallies.items() if n])
    tx.increment(counters, [(site_id, name, n) for name, n in metrics.counters.items()])
    tx.increment(arrivals, [(site_id, *key, n) for key, n in metrics.arrivals.items() if n])
    if any(n < 0 for n in metrics.arrivals.values()):
        tx.execute(arrivals.delete().where(arrivals.c.site_id == site_id, arrivals.c.n <= 0))
