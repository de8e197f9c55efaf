"""How many pages are where. These read the tallies, so they cost the same at any size."""

from collections import Counter, defaultdict
from collections.abc import Collection

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import partitions, tallies
from seo_pipeline.ledger.db.transaction import Transaction

Tally = Counter[tuple[str, str]]
"""Latest jobs by stage and status."""


def by_partition(tx: Transaction, partition_ids: Collection[int] | None = None) -> dict[int, Tally]:
    query = sa.select(tallies).where(tallies.c.site_id == tx.site.id, tallies.c.n != 0)
    if partition_ids is not None:
        query = query.where(tx.among(tallies.c.partition_id, partition_ids))
    found: dict[int, Tally] = defaultdict(Counter)
    for row in tx.rows(query):
        found[row.partition_id][row.stage, row.status] = row.n
    return found


def of_site(tx: Transaction) -> Tally:
    query = (
        sa.select(tallies.c.stage, tallies.c.status, sa.func.sum(tallies.c.n))
        .where(tallies.c.site_id == tx.site.id, tallies.c.n != 0)
        .group_by(tallies.c.stage, tallies.c.status)
    )
    return Counter({(stage, status): int(n) for stage, status, n in tx.rows(query)})


def by_status(tally: Tally) -> Counter[str]:
    totals: Counter[str] = Counter()
    for (_, status), n in tally.items():
        totals[status] += n
    return totals


def by_type(tx: Transaction) -> dict[str, Counter[str]]:
    """Latest jobs by page type and status."""
    query = (
        sa.select(partitions.c.type, tallies.c.status, sa.func.sum(tallies.c.n))
        .join_from(tallies, partitions, partitions.c.id == tallies.c.partition_id)
        .where(tallies.c.site_id == tx.site.id, tallies.c.n != 0)
        .group_by(partitions.c.type, tallies.c.status)
    )
    found: dict[str, Counter[str]] = {name: Counter() for name in tx.site.config.page_types}
    for page_type, status, n in tx.rows(query):
        found.setdefault(page_type, Counter())[status] = int(n)
    return found
