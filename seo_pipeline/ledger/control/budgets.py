"""Each model's budget, which all processes, runs and sites of a project share."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, Stage, Status
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.schema import WAITS_FOR_MODEL, budgets, jobs, partitions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import unfinished
from seo_pipeline.llm.limiter.budget import Budget, Holder


def _budget(state: bytes) -> Budget:
    stored = orjson.loads(state)
    holders = {token: Holder(**one) for token, one in stored.pop("holders", {}).items()}
    return Budget(**stored, holders=holders)


def read(tx: Transaction, names: Collection[str]) -> dict[str, Budget]:
    stored = dict(tx.rows(sa.select(budgets).where(tx.among(budgets.c.name, names))))
    return {name: _budget(stored.get(name, b"{}")) for name in names}


@contextmanager
def locked(tx: Transaction, names: Collection[str]) -> Iterator[dict[str, Budget]]:
    """Budgets to change. Calls of workers that have died no longer count."""
    ordered = sorted(names)
    query = sa.select(budgets).where(budgets.c.name.in_(ordered)).order_by(budgets.c.name)
    stored = dict(tx.rows(query.with_for_update()))
    if len(stored) < len(ordered):
        tx.insert(
            budgets, ["name", "state"], [(one, b"{}") for one in ordered], "ON CONFLICT DO NOTHING"
        )
        stored = dict(tx.rows(query.with_for_update()))
    found = {name: _budget(state) for name, state in stored.items()}
    alive = {row.token for row in leases.live(tx).values()}
    for budget in found.values():
        budget.holders = {token: one for token, one in budget.holders.items() if token in alive}
    yield found
    tx.update(
        budgets, ["state"], ["name"], [(orjson.dumps(one), name) for name, one in found.items()]
    )


def try_again(tx: Transaction) -> None:
    """Let one call try each of the site's stopped models now, as its cause may be mended."""
    if tx.config.models:
        with locked(tx, tx.config.models) as found:
            for budget in found.values():
                budget.retry_at = 0


def to_wake(tx: Transaction) -> list[int]:
    """Jobs that waited for a model: all if it works again, and one if it is time to try it."""
    waiting = WAITS_FOR_MODEL, jobs.c.site_id == tx.site.id
    if not tx.exists(jobs, *waiting):
        return []
    states = read(tx, tx.config.models)
    job_ids = []
    for name, page_type in tx.config.page_types.items():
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
