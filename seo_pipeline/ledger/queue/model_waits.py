"""Jobs that wait for a model whose calls have stopped."""

import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, Stage, Status
from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.db.schema import WAITS_FOR_MODEL, jobs, partitions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import unfinished


def to_wake(tx: Transaction) -> list[int]:
    """Jobs that waited for a model: all if it works again, and one if it is time to try it."""
    waiting = WAITS_FOR_MODEL, jobs.c.site_id == tx.site.id
    if not tx.exists(jobs, *waiting):
        return []
    states = budgets.read(tx, tx.site.config.models)
    job_ids = []
    for name, page_type in tx.site.config.page_types.items():
        used = [states[section.model] for section in page_type.sections.values()]
        stopped = [budget for budget in used if budget.stopped]
        of_type = jobs.c.partition_id.in_(
            sa.select(partitions.c.id).where(partitions.c.type == name)
        )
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
