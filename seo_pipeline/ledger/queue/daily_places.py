"""Which jobs have been admitted to one of the day's places for new pages."""

from collections.abc import Collection

import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, QUEUED, Lane, Wait
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.schema import IS_ADMITTED, jobs
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import unfinished


def today_counter(tx: Transaction) -> str:
    """Return the name of the counter of the pages that were first published today."""
    return f"{counters.NEW_PAGES}{tx.site.target_id}:{tx.site.local_time(tx.now).date()}"


def admitted_pages(tx: Transaction) -> list[int]:
    return tx.scalars(sa.select(jobs.c.page_id).where(IS_ADMITTED, tx.in_site(jobs)))


def grant(tx: Transaction, job_ids: Collection[int]) -> None:
    if job_ids:
        named = jobs.update().where(tx.among(jobs.c.id, job_ids))
        tx.execute(named.values(admitted=True))
        tx.execute(named.where(jobs.c.waits_for == Wait.DAILY_LIMIT).values(recheck_at=0))


def take_back_idle(tx: Transaction, deadlocked: set[int]) -> None:
    """Take back the places of pages whose prerequisites failed or went to review."""
    conditions = IS_ADMITTED, tx.in_site(jobs)
    columns = jobs.c.page_id, jobs.c.blocked_on, jobs.c.recheck_at
    admitted = tx.rows(sa.select(*columns).where(*conditions))
    holders = {row.page_id for row in admitted}
    awaited = {row.blocked_on for row in admitted if row.blocked_on and row.recheck_at is None}
    others = tx.among(jobs.c.page_id, awaited - holders), jobs.c.lane != Lane.NEW
    moving = sa.select(jobs.c.page_id).where(*unfinished(tx, QUEUED | LEASED), *others)
    stuck = (awaited - holders - set(tx.scalars(moving))) | (awaited & deadlocked)
    if stuck:
        idle = jobs.update().where(*conditions, tx.among(jobs.c.blocked_on, stuck))
        tx.execute(idle.values(admitted=False))
        take_back_idle(tx, deadlocked)
