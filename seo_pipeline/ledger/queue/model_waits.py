"""Jobs that wait for a model whose calls have stopped."""

import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, Stage, Status
from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.db.schema import WAITS_FOR_MODEL, jobs, partitions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import unfinished


def to_wake(tx: Transaction) -> list[int]:
    """Return the waiting jobs to wake: all if their model works, and one if a trial is due."""
    waiting = WAITS_FOR_MODEL, tx.in_site(jobs)
    if not tx.exists(jobs, *waiting):
        return []
    states = budgets.read(tx, tx.site.config.models)
    job_ids = []
    for name, page_type in tx.site.config.page_types.items():
        used = [states[section.model] for section in page_type.sections.values()]
        stopped = [budget for budget in used if budget.stopped]
        partition_ids = sa.select(partitions.c.id).where(partitions.c.type == name)
        of_type = jobs.c.partition_id.in_(partition_ids)
        query = sa.select(jobs.c.id).where(*waiting, of_type, jobs.c.recheck_at.is_(None))
        if not stopped:
            job_ids += tx.scalars(query)
        elif all(budget.retry_at <= tx.now for budget in stopped):
            drafting = *unfinished(tx, [Status.ELIGIBLE, *LEASED]), jobs.c.stage == Stage.DRAFT
            if not tx.exists(jobs, *drafting, of_type):
                job_ids += tx.scalars(query.order_by(jobs.c.priority.desc(), jobs.c.id).limit(1))
    return job_ids


def wake(tx: Transaction) -> None:
    tx.execute(jobs.update().where(tx.among(jobs.c.id, to_wake(tx))).values(recheck_at=0))
