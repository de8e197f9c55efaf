"""Handing jobs to workers and taking them back: claim, settle, rescue."""

import logging
import math
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.failures import Failure, FailureClass, backoff
from seo_pipeline.domain.jobs import LEASED, PAYLOAD_VERSION, QUEUED, Job, Lane, Stage, Status, Wait
from seo_pipeline.ledger.control import leases, pressure
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.schema import IS_ELIGIBLE, IS_OF_LATER_VERSION, jobs
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import eligibility
from seo_pipeline.ledger.queue.jobs import COLUMNS, move, record, select, unfinished
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import canary

log = logging.getLogger(__name__)

SHORT_RETRY = 60.0
"""A step waits for a retry that is due within this many seconds."""

# A job that was in hand when its worker died goes out in a small batch, and then alone.
_SUSPECT_BATCH = {1: 32}
_FRESH_START = {"attempts": 0, "crashes": 0, "error_class": None, "errors": None}
_FAILURE_EVENTS = {Status.PENDING: "retry_scheduled", Status.ELIGIBLE: "handed_back"}
_WITHOUT_RETRY = {
    FailureClass.TERMINAL: Status.FAILED,
    FailureClass.NEEDS_REVIEW: Status.READY_FOR_REVIEW,
    FailureClass.PAUSED: Status.ELIGIBLE,
    FailureClass.CANCELED: Status.CANCELED,
}


def claim(tx: Transaction, lease: Lease, stage: Stage, scope: Scope, limit: int) -> list[Job]:
    """Reserve the next jobs of a stage, best first within each lane."""
    leases.verify(tx, lease)
    if tx.site.half_planned and not tx.urgent:
        return []
    while batch := _share_out(tx, stage, scope, limit):
        if suspicion := max(job.crashes for job in batch):
            suspects = [job for job in batch if job.crashes == suspicion]
            batch = suspects[: _SUSPECT_BATCH.get(suspicion, 1)]
        if stage == Stage.PUBLISH:
            if not suspicion and not tx.urgent:
                batch = eligibility.with_group_mates(tx, batch)
            batch = eligibility.gate(tx, batch)  # what was true when they queued may not be now
        if batch:
            tx.count(f"reservations:{stage}", len(batch))
            waited = sum(tx.now - (job.ready_at or tx.now) for job in batch)
            tx.count(f"reservation_seconds:{stage}", waited)
            move(
                tx,
                batch,
                Status.RESERVED,
                lease=lease.token,
                worker=lease.token,
                reserved_at=tx.now,
            )
            return batch
    return []


def _takeable(tx: Transaction, scope: Scope) -> tuple[Any, ...]:
    return scope.covers(tx), jobs.c.payload_version <= PAYLOAD_VERSION, canary.allows(tx)


def _share_out(tx: Transaction, stage: Stage, scope: Scope, limit: int) -> list[Job]:
    """Fill a batch from the lanes by their shares. A short lane lends its places."""
    if tx.postgresql:  # with stale statistics it would sort the whole backlog
        tx.connection.exec_driver_sql("SET LOCAL enable_sort = off")
    query = (
        sa.select(*COLUMNS)
        .where(IS_ELIGIBLE, jobs.c.site_id == tx.site.id, jobs.c.stage == stage)
        .where(*_takeable(tx, scope))
        .order_by(jobs.c.priority.desc(), jobs.c.id)
        .limit(limit)
    )
    strained = pressure.current(tx).speed < 1
    turns: list[tuple[float, Any]] = []
    for lane in Lane:
        share = getattr(tx.config.queue.lanes, lane)
        # A random phase keeps the shares even when batches are of one job.
        phase = random.random()
        if strained and lane == Lane.REFRESH:  # it gives way first, to the back of the batch
            phase += limit * share
        rows = tx.rows(query.where(jobs.c.lane == lane))
        turns += [((place + phase) / share, row) for place, row in enumerate(rows)]
    if tx.postgresql:
        tx.connection.exec_driver_sql("SET LOCAL enable_sort = on")
    turns.sort(key=lambda turn: turn[0])
    batch = [Job(*row) for _, row in turns[:limit]]
    return sorted(batch, key=lambda job: (-job.priority, job.id))


def still_leased(tx: Transaction, lease: Lease, batch: Sequence[Job]) -> list[Job]:
    """The fence: those of a worker's jobs that were neither superseded nor rescued."""
    mine = tx.among(jobs.c.id, [job.id for job in batch]), jobs.c.lease == lease.token
    held = set(tx.scalars(sa.select(jobs.c.id).where(*mine)))
    return [job for job in batch if job.id in held]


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
    if eligibility.has_groups(tx):  # one that needs no publishing no longer holds its group back
        eligibility.wake(tx, [job.page_id for job in batch])


def fail(tx: Transaction, failures: Sequence[tuple[Job, Failure]]) -> None:
    """Settle jobs that did not finish, each as its class of failure asks."""
    outcomes: dict[Status, list[tuple[Job, dict[str, Any]]]] = defaultdict(list)
    least_delay = _throttled_delay(tx, [failure for _, failure in failures])
    for job, failure in failures:
        status, changes = _after_failure(tx, job, failure, least_delay)
        outcomes[status].append((job, changes))
        _count_failures(tx, failure.kind, 1, retried=status in QUEUED)
        tx.count(f"failed_attempts:{job.stage}", changes["attempts"] - job.attempts)
        record(
            tx,
            _FAILURE_EVENTS.get(status, status),
            [job],
            error_class=failure.kind,
            errors=failure.errors,
            attempt=changes["attempts"],
            request_id=failure.request_id,
        )
        log.info("job %d: %s failure in %s: %s", job.id, failure.kind, job.stage, failure.errors)
    for status, settled in outcomes.items():
        each = {name: [changes[name] for _, changes in settled] for name in settled[0][1]}
        move(tx, [job for job, _ in settled], status, each)


def _count_failures(tx: Transaction, kind: FailureClass, n: int, *, retried: bool) -> None:
    if kind != FailureClass.PAUSED:  # a pause is no fault, and must not set off a monitor
        tx.count(f"failures:{kind}", n)
        tx.count(f"retries:{kind}", n * retried)


def _asked_delay(failure: Failure) -> float:
    asked = failure.retry_after or 0
    return asked if 0 < asked < math.inf else 0  # services send nonsense too


def _throttled_delay(tx: Transaction, failures: Sequence[Failure]) -> float:
    """The least that throttled jobs wait. It grows while waiting as asked does not help."""
    failure = next((one for one in failures if one.kind == FailureClass.THROTTLED), None)
    if failure is None:
        return 0
    rules = tx.config.queue.backoff
    with pressure.throttled(tx, "; ".join(failure.errors.values())) as spell:
        # Within a step's patience, so that it stays to see the breaker trip.
        grown = backoff(spell.rounds, rules.first, min(rules.max, SHORT_RETRY))
        delay = grown if spell.rounds > 1 else 0
        spell.waits_until(tx.now, tx.now + max(delay, _asked_delay(failure) or grown))
    return delay


def _after_failure(
    tx: Transaction, job: Job, failure: Failure, throttled_delay: float
) -> tuple[Status, dict[str, Any]]:
    rules = tx.config.queue
    counts = failure.kind in (FailureClass.TRANSIENT, FailureClass.TERMINAL)
    attempts = job.attempts + counts
    changes = {
        "attempts": attempts,
        "error_class": failure.kind,
        "errors": orjson.dumps(failure.errors),
    }
    if failure.kind in _WITHOUT_RETRY:
        return _WITHOUT_RETRY[failure.kind], changes
    if counts and attempts >= rules.max_attempts:
        return Status.DEAD_LETTERED, changes
    delay = backoff(max(attempts, 1), rules.backoff.first, rules.backoff.max)
    if asked := _asked_delay(failure):
        delay = max(delay if counts else 0, asked)
    if failure.kind == FailureClass.THROTTLED:
        delay = max(delay, throttled_delay)
    return Status.PENDING, {**changes, "waits_for": Wait.RETRY, "recheck_at": tx.now + delay}


def hand_back(tx: Transaction, lease: Lease, why: FailureClass, cause: str) -> None:
    """Return all that a worker has in hand. The jobs keep their places and their attempts."""
    batch = select(tx, *unfinished(tx, LEASED), jobs.c.lease == lease.token)
    record(tx, "handed_back", batch, error_class=why, cause=cause)
    _count_failures(tx, why, len(batch), retried=True)
    move(tx, batch, Status.ELIGIBLE)


def abandoned(tx: Transaction) -> bool:
    """Whether `rescue` has anything to do."""
    alive = {row.token for row in leases.live(tx).values()}
    holders = tx.scalars(sa.select(jobs.c.lease).where(*unfinished(tx, LEASED)).distinct())
    return not alive.issuperset(holders)


def rescue(tx: Transaction) -> list[Job]:
    """Take back the jobs of workers whose leases have lapsed."""
    alive = leases.reap(tx)
    by_lease: dict[str | None, list[Job]] = defaultdict(list)
    for job in select(tx, *unfinished(tx, LEASED)):
        if job.lease not in alive:
            by_lease[job.lease].append(job)
    for token, batch in by_lease.items():
        tx.count("expired_leases")
        record(tx, "rescued", batch, error_class=FailureClass.INFRASTRUCTURE, lease=token)
        log.warning("jobs %s: rescued from worker %s", _id_list(batch), token)
        crashes = batch[0].crashes + 1
        # Only a job that was alone can be blamed.
        if len(batch) == 1 and crashes >= max(2, tx.config.queue.max_attempts):
            _dead_letter_killer(tx, batch[0], crashes)
        else:
            tx.count(f"retries:{FailureClass.INFRASTRUCTURE}", len(batch))
            move(tx, batch, Status.ELIGIBLE, {"crashes": [job.crashes + 1 for job in batch]})
    return [job for batch in by_lease.values() for job in batch]


def _dead_letter_killer(tx: Transaction, job: Job, crashes: int) -> None:
    errors: Mapping[str, str] = {"worker": f"its worker died {crashes} times, lastly on it alone"}
    blame = FailureClass.INFRASTRUCTURE
    record(tx, Status.DEAD_LETTERED, [job], error_class=blame, errors=errors, lease=job.lease)
    changes = {"crashes": crashes, "error_class": blame, "errors": orjson.dumps(errors)}
    move(tx, [job], Status.DEAD_LETTERED, None, **changes)


def _id_list(batch: Sequence[Job]) -> str:
    return ", ".join(str(job.id) for job in batch[:5]) + (", ..." if len(batch) > 5 else "")


def claimable(tx: Transaction, stage: Stage, scope: Scope) -> bool:
    mine = IS_ELIGIBLE, jobs.c.site_id == tx.site.id, jobs.c.stage == stage
    return tx.exists(jobs, *mine, *_takeable(tx, scope))


def behind_canary(tx: Transaction, stage: Stage, scope: Scope) -> bool:
    mine = IS_ELIGIBLE, jobs.c.site_id == tx.site.id, jobs.c.stage == stage
    return bool(canary.active(tx)) and tx.exists(jobs, *mine, scope.covers(tx), ~canary.allows(tx))


def expected_soon(tx: Transaction, stage: Stage, scope: Scope) -> bool:
    """Whether a job in scope is in another worker's hand, or is about to be tried again."""
    here = jobs.c.stage == stage, scope.covers(tx)
    in_hand = tx.exists(jobs, *unfinished(tx, LEASED), *here)
    if tx.urgent and pressure.is_throttled_out(tx):  # the breaker's pause does not stop this one
        return in_hand
    return in_hand or tx.exists(jobs, *_retrying_soon(tx), *here)


def outstanding(tx: Transaction, stages: Sequence[Stage], scope: Scope) -> dict[int, int]:
    """By partition, the jobs at these stages that a step would work on or wait for."""
    here = jobs.c.stage.in_(stages), *_takeable(tx, scope)
    count = sa.select(jobs.c.partition_id, sa.func.count()).group_by(jobs.c.partition_id)
    amounts: Counter[int] = Counter()
    for conditions in (unfinished(tx, [Status.ELIGIBLE, *LEASED]), _retrying_soon(tx)):
        amounts.update(dict(tx.rows(count.where(*conditions, *here))))
    return amounts


def urgency(tx: Transaction, stage: Stage) -> dict[int, tuple[int, bool]]:
    """By partition, the best priority of its eligible jobs, and whether any is not a refresh."""
    new = sa.func.max(sa.case((jobs.c.lane == Lane.REFRESH, 0), else_=1))
    query = (
        sa.select(jobs.c.partition_id, sa.func.max(jobs.c.priority), new)
        .where(IS_ELIGIBLE, jobs.c.site_id == tx.site.id, jobs.c.stage == stage)
        .group_by(jobs.c.partition_id)
    )
    return {partition: (best, bool(any_new)) for partition, best, any_new in tx.rows(query)}


def _retrying_soon(tx: Transaction) -> tuple[Any, ...]:
    soon = jobs.c.waits_for == Wait.RETRY, jobs.c.recheck_at <= tx.now + SHORT_RETRY
    return *unfinished(tx, [Status.PENDING]), *soon


def too_new(tx: Transaction) -> int:
    """How many runnable jobs were written by a later version of this program."""
    newer = IS_OF_LATER_VERSION, jobs.c.payload_version > PAYLOAD_VERSION
    query = sa.select(sa.func.count()).select_from(jobs).where(jobs.c.site_id == tx.site.id)
    return int(tx.scalar(query.where(*newer, jobs.c.status == Status.ELIGIBLE)))
