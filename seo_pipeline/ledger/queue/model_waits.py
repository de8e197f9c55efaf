"""Jobs that wait for a model whose calls have stopped."""

import sqlalchemy as sa

from seo_pipeline.domain.jobs import RUNNABLE, Stage
from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.db.schema import WAITS_FOR_MODEL, jobs, partitions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import unfinished

_OTHER_TRIALS = 4


def to_wake(tx: Transaction) -> list[int]:
    """Return the waiting jobs to wake: all if their model works, and a few if a trial is due."""
    waiting = WAITS_FOR_MODEL, tx.in_site(jobs)
    if not tx.exists(jobs, *waiting):
        return []
    states = budgets.read(tx, tx.site.config.models)
    job_ids = []
    for name, page_type in tx.site.config.row_types.items():
        partition_ids = sa.select(partitions.c.id).where(partitions.c.type == name)
        for stage in (Stage.DRAFT, Stage.VALIDATE):
            used = (states[model] for model in page_type.models_at(stage))
            stopped = [budget for budget in used if budget.stopped]
            here = jobs.c.partition_id.in_(partition_ids), jobs.c.stage == stage
            query = sa.select(jobs.c.id).where(*waiting, *here, jobs.c.recheck_at.is_(None))
            is_due = all(budget.retry_at <= tx.now for budget in stopped)
            if not stopped:
                job_ids += tx.scalars(query)
            elif is_due and not tx.exists(jobs, *unfinished(tx, RUNNABLE), *here):
                job_ids += tx.scalars(query.order_by(jobs.c.priority.desc(), jobs.c.id).limit(1))
                # The best page may be the odd one, so refusals are also tried on others.
                if any(
                    budget.stopped_by and not budget.only_thinks(budget.stopped_by)
                    for budget in stopped
                ):
                    job_ids += tx.scalars(query.order_by(sa.func.random()).limit(_OTHER_TRIALS))
    return job_ids


def wake(tx: Transaction) -> None:
    tx.execute(jobs.update().where(tx.among(jobs.c.id, to_wake(tx))).values(recheck_at=0))
