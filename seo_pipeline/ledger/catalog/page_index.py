"""Queries that list pages a screenful at a time, each along an index from a starting point."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.jobs import Status
from seo_pipeline.ledger.db.schema import jobs, pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import unfinished


def of_type(tx: Transaction, page_type: str, start: str, limit: int) -> Sequence[Any]:
    """Return page ids and keys, from the key `start` on."""
    conditions = tx.in_site(pages), pages.c.type == page_type, pages.c.key >= start
    query = sa.select(pages.c.id, pages.c.key).where(*conditions)
    return tx.rows(query.order_by(pages.c.key).limit(limit))


def from_path(tx: Transaction, start: str, limit: int) -> Sequence[Any]:
    """Return page ids and paths, from the path `start` on."""
    # The sum keeps the planner off the site's own index, from which it would have to sort.
    conditions = pages.c.path >= start, pages.c.site_id + 0 == tx.site.id
    query = sa.select(pages.c.id, pages.c.path).where(*conditions)
    return tx.rows(query.order_by(pages.c.path).limit(limit))


def in_status(tx: Transaction, status: Status, start: int, limit: int) -> Sequence[Any]:
    """Return page ids and job ids, from the job `start` on. It cannot list `succeeded` jobs."""
    query = sa.select(jobs.c.page_id, jobs.c.id).where(*unfinished(tx, [status]))
    if status != Status.PENDING:
        query = query.where(jobs.c.recheck_at.is_(None))  # always so; the index is then in order
    return tx.rows(query.where(jobs.c.id >= start).order_by(jobs.c.id).limit(limit))
