"""Which partitions still have work queued, as opposed to pages that are set aside.

A page is set aside if it has failed or waits for a person, a cell, a date or a stopped model. One
that waits for another page counts as that page does.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.jobs import RUNNABLE, Status, Wait
from seo_pipeline.ledger.db.schema import IS_UNFINISHED, jobs
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts
from seo_pipeline.ledger.queue.jobs import unfinished


def by_partition(tx: Transaction, partition_ids: Collection[int]) -> dict[int, Counter[str]]:
    """Count the pages with work queued, by partition and stage."""
    found: dict[int, Counter[str]] = defaultdict(Counter)
    with_pending = set()
    for partition_id, tally in counts.by_partition(tx, partition_ids).items():
        for (stage, status), n in tally.items():
            if status in RUNNABLE:
                found[partition_id][stage] += n
            elif status == Status.PENDING:
                with_pending.add(partition_id)
    if not with_pending:
        return found
    pending = *unfinished(tx, [Status.PENDING]), tx.among(jobs.c.partition_id, with_pending)
    columns = jobs.c.partition_id, jobs.c.stage, jobs.c.blocked_on, _moves(tx).label("moves")
    each = sa.select(*columns).where(*pending).subquery()
    groups = tx.rows(sa.select(each, sa.func.count()).group_by(*each.c))
    on_their_way = _on_their_way(tx, {group.blocked_on for group in groups} - {None})
    for partition_id, stage, blocked_on, moves, n in groups:
        if moves or blocked_on in on_their_way:
            found[partition_id][stage] += n
    return found


def _moves(tx: Transaction) -> Any:
    """Build a column that is true for a job that needs nothing but a worker, now or on a retry."""
    moving = jobs.c.status.in_(sorted(RUNNABLE)) | (jobs.c.waits_for == Wait.RETRY)
    return sa.case((moving | (jobs.c.recheck_at <= tx.now), True), else_=False)


def _on_their_way(tx: Transaction, page_ids: set[int]) -> set[int]:
    """Return those of the pages that have work queued, or wait for one that has."""
    moving: set[int] = set()
    waiters: dict[int, list[int]] = defaultdict(list)
    seen, frontier = set(page_ids), page_ids
    while frontier:
        query = sa.select(jobs.c.page_id, jobs.c.blocked_on, _moves(tx))
        rows = tx.rows(query.where(tx.among(jobs.c.page_id, frontier), IS_UNFINISHED))
        for page_id, blocked_on, moves in rows:
            if moves:
                moving.add(page_id)
            elif blocked_on:
                waiters[blocked_on].append(page_id)
        frontier = waiters.keys() - seen
        seen |= frontier
    stack = list(moving)
    while stack:
        freed = waiters.pop(stack.pop(), [])
        moving.update(freed)
        stack += freed
    return moving
