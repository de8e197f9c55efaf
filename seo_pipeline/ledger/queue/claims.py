"""The leasing of jobs to workers: claims, their outcomes, and what is left to claim."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import FailureClass
from seo_pipeline.domain.jobs import (
    LEASED,
    PAYLOAD_VERSION,
    RUNNABLE,
    Job,
    Lane,
    Stage,
    Status,
    Wait,
)
from seo_pipeline.ledger.control import leases, pressure
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.schema import IS_ELIGIBLE, IS_OF_LATER_VERSION, jobs
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import eligibility
from seo_pipeline.ledger.queue.jobs import COLUMNS, move, record, select, unfinished
from seo_pipeline.ledger.queue.scope import Scope

SHORT_RETRY = 60.0
"""A step waits for a retry that is due within this many seconds."""

# A job whose worker died while it was leased goes out in a small batch, and then alone. That finds
# the page that kills its worker, so that no other is dead-lettered with it.
_SUSPECT_BATCH = {1: 32}
_FRESH_START = {"attempts": 0, "crashes": 0, "error_class": None, "errors": None}


def claim(
    tx: Transaction, lease: Lease, stage: Stage, scope: Scope, limit: int, *, groups: bool = True
) -> list[Job]:
    """Reserve the next jobs of a stage, best first within each lane.

    With `groups`, a batch that is to be published takes in the rest of each group that it begins.
    """
    leases.verify(tx, lease)
    while batch := _next_batch(tx, stage, scope, limit):
        if crashes := max(job.crashes for job in batch):
            suspects = [job for job in batch if job.crashes == crashes]
            batch = suspects[: _SUSPECT_BATCH.get(crashes, 1)]
        if stage == Stage.PUBLISH:
            if groups and not crashes:
                batch = eligibility.with_group_mates(tx, batch)
            batch = eligibility.reassess(tx, batch)  # what was true when they queued may not be now
        if batch:
            reserve(tx, lease, stage, batch)
            return batch
    return []


def reserve(tx: Transaction, lease: Lease, stage: Stage, batch: Sequence[Job]) -> None:
    """Lease jobs that this transaction has found or made eligible."""
    leases.verify(tx, lease)
    tx.metrics.add(f"reservations:{stage}", len(batch))
    waited = sum(tx.now - (job.ready_at or tx.now) for job in batch)
    tx.metrics.add(f"reservation_seconds:{stage}", waited)
    move(tx, batch, Status.RESERVED, lease=lease.token, worker=lease.token, reserved_at=tx.now)


def _eligible(tx: Transaction, stage: Stage) -> tuple[Any, ...]:
    return IS_ELIGIBLE, tx.in_site(jobs), jobs.c.stage == stage


def _claimable_in(tx: Transaction, scope: Scope) -> tuple[Any, ...]:
    return scope.covers(tx), jobs.c.payload_version <= PAYLOAD_VERSION


def _next_batch(tx: Transaction, stage: Stage, scope: Scope, limit: int) -> list[Job]:
    """Fill a batch from the lanes by their shares. A short lane lends its places."""
    if tx.postgresql:  # with stale statistics it would sort the whole backlog
        tx.connection.exec_driver_sql("SET LOCAL enable_sort = off")
    query = sa.select(*COLUMNS).where(*_eligible(tx, stage), *_claimable_in(tx, scope))
    query = query.order_by(jobs.c.priority.desc(), jobs.c.id).limit(limit)
    strained = pressure.current(tx).speed < 1
    ranked: list[tuple[float, Any]] = []
    for lane in Lane:
        share = getattr(tx.site.config.queue.lanes, lane)
        # A random phase keeps the shares even when batches are of one job.
        phase = random.random()
        if strained and lane == Lane.REFRESH:  # it gives way first, to the back of the batch
            phase += limit * share
        rows = tx.rows(query.where(jobs.c.lane == lane))
        ranked += [((place + phase) / share, row) for place, row in enumerate(rows)]
    if tx.postgresql:
        tx.connection.exec_driver_sql("SET LOCAL enable_sort = on")
    ranked.sort(key=lambda pair: pair[0])
    batch = [Job(*row) for _, row in ranked[:limit]]
    return sorted(batch, key=lambda job: (-job.priority, job.id))


def still_leased(tx: Transaction, lease: Lease, batch: Sequence[Job]) -> list[Job]:
    """Select those of a worker's jobs that were neither superseded nor rescued meanwhile."""
    conditions = tx.among(jobs.c.id, [job.id for job in batch]), jobs.c.lease == lease.token
    if tx.scalar(sa.select(sa.func.count()).where(*conditions)) == len(batch):
        return list(batch)
    leased = set(tx.scalars(sa.select(jobs.c.id).where(*conditions)))
    return [job for job in batch if job.id in leased]


def start(tx: Transaction, batch: Sequence[Job]) -> None:
    """Record that work with effects outside the ledger begins."""
    move(tx, [job for job in batch if job.status == Status.RESERVED], Status.RUNNING)


def advance(
    tx: Transaction,
    batch: Sequence[Job],
    stage: Stage,
    revision_ids: Sequence[int] | None = None,
    **changes: Any,
) -> None:
    """Pass jobs on to a later stage, with the revisions they have just made."""
    each = {"revision_id": revision_ids} if revision_ids else {}
    if stage == Stage.PUBLISH:
        eligibility.arrive(tx, batch, each, stage=stage, **_FRESH_START, **changes)
    else:
        move(tx, batch, Status.ELIGIBLE, each, stage=stage, **_FRESH_START, **changes)


def succeed(tx: Transaction, batch: Sequence[Job]) -> None:
    move(tx, batch, Status.SUCCEEDED, error_class=None, errors=None)
    if any(job.stage == Stage.PUBLISH for job in batch):
        pressure.end_throttling(tx)
    if eligibility.has_groups(tx):  # a job with nothing to publish no longer holds its group back
        eligibility.wake(tx, [job.page_id for job in batch])


def count_failures(tx: Transaction, kind: FailureClass, n: int, *, retried: bool) -> None:
    if kind != FailureClass.PAUSED:  # a pause is no fault, and must not set off a monitor
        tx.metrics.add(f"failures:{kind}", n)
        tx.metrics.add(f"retries:{kind}", n * retried)


def hand_back(tx: Transaction, lease: Lease, why: FailureClass, cause: str) -> None:
    """Requeue every job leased to a worker. The jobs keep their places and their attempts."""
    batch = select(tx, *unfinished(tx, LEASED), jobs.c.lease == lease.token)
    record(tx, EventKind.HANDED_BACK, batch, error_class=why, cause=cause)
    count_failures(tx, why, len(batch), retried=True)
    move(tx, batch, Status.ELIGIBLE)


def abandoned(tx: Transaction) -> bool:
    """Tell whether any job is leased to a worker whose lease has lapsed."""
    alive = {row.token for row in leases.live(tx).values()}
    holders = tx.scalars(sa.select(jobs.c.lease).where(*unfinished(tx, LEASED)).distinct())
    return not alive.issuperset(holders)


def claimable(tx: Transaction, stage: Stage, scope: Scope) -> bool:
    return tx.exists(jobs, *_eligible(tx, stage), *_claimable_in(tx, scope))


def expected_soon(tx: Transaction, stage: Stage, scope: Scope, *, retries: bool = True) -> bool:
    """Tell whether another worker has a job in scope, or one is about to be tried again."""
    here = jobs.c.stage == stage, scope.covers(tx)
    leased = tx.exists(jobs, *unfinished(tx, LEASED), *here)
    return leased or (retries and tx.exists(jobs, *_retrying_soon(tx), *here))


def outstanding(tx: Transaction, stages: Sequence[Stage], scope: Scope) -> dict[int, int]:
    """Count, by partition, the jobs at these stages that a step would work on or wait for."""
    here = jobs.c.stage.in_(stages), *_claimable_in(tx, scope)
    count = sa.select(jobs.c.partition_id, sa.func.count()).group_by(jobs.c.partition_id)
    amounts: Counter[int] = Counter()
    for conditions in (unfinished(tx, RUNNABLE), _retrying_soon(tx)):
        amounts.update(dict(tx.rows(count.where(*conditions, *here))))
    return amounts


def urgency(tx: Transaction, stage: Stage) -> dict[int, tuple[int, bool]]:
    """Return each partition's top eligible priority, and whether it has more than refreshes."""
    new = sa.func.max(sa.case((jobs.c.lane == Lane.REFRESH, 0), else_=1))
    query = sa.select(jobs.c.partition_id, sa.func.max(jobs.c.priority), new)
    query = query.where(*_eligible(tx, stage)).group_by(jobs.c.partition_id)
    return {partition: (best, bool(any_new)) for partition, best, any_new in tx.rows(query)}


def _retrying_soon(tx: Transaction) -> tuple[Any, ...]:
    soon = jobs.c.waits_for == Wait.RETRY, jobs.c.recheck_at <= tx.now + SHORT_RETRY
    return *unfinished(tx, [Status.PENDING]), *soon


def too_new(tx: Transaction) -> int:
    """Count the eligible jobs that were written by a later version of this program."""
    newer = IS_OF_LATER_VERSION, jobs.c.payload_version > PAYLOAD_VERSION
    query = sa.select(sa.func.count()).select_from(jobs).where(tx.in_site(jobs))
    return int(tx.scalar(query.where(*newer, jobs.c.status == Status.ELIGIBLE)))
