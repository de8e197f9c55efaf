"""Metrics that are updated as jobs move, so that no report has to read the jobs themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, Job, Status, Wait
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.schema import arrivals, findings
from seo_pipeline.ledger.db.transaction import Transaction

IN_REVIEW = "in_review:"
_WAITING = "waiting_for:"
_REVIEW_MARK = "review_mark"


def leave(tx: Transaction, batch: Sequence[Job], status: Status, stage: str | None) -> None:
    """Count jobs out of the states they are in, on their way to `status`."""
    states = defaultdict(list)
    for job in batch:
        states[job.stage, job.status].append(job)
    for (was_at, was), group in states.items():
        if was not in LEASED:
            entered = [job.ready_at or tx.now for job in group]
        elif status not in LEASED:  # reserved and running are one stay, under one lease
            was, entered = Status.RUNNING, [job.reserved_at or tx.now for job in group]
        else:
            continue
        tx.metrics.add(f"state_seconds:{was_at}:{was}", sum(max(0, tx.now - at) for at in entered))
        if (was_at, was) != (stage or was_at, status):
            tx.metrics.add(f"state_exits:{was_at}:{was}", len(group))
        if was == Status.ELIGIBLE:
            tx.metrics.arrivals.subtract(Counter((was_at, int(at)) for at in entered))
        elif was == Status.READY_FOR_REVIEW:
            count_causes(tx, group, -1)
        elif was == Status.PENDING:
            count_waits(tx, [job.waits_for for job in group], -1)


def enter(tx: Transaction, batch: Sequence[Job], status: Status) -> None:
    """Count jobs into the status that they have just been given."""
    if status == Status.ELIGIBLE:
        tx.metrics.arrivals.update((job.stage, int(tx.now)) for job in batch)
    elif status == Status.READY_FOR_REVIEW:
        count_causes(tx, batch, 1)
    elif status == Status.PENDING:
        count_waits(tx, [job.waits_for for job in batch], 1)


def count_waits(tx: Transaction, reasons: Iterable[Wait | None], sign: int) -> None:
    for reason, n in Counter(filter(None, reasons)).items():
        tx.metrics.add(_WAITING + reason, sign * n)


def waits(tx: Transaction) -> dict[str, int]:
    """Count the pending jobs by what they wait for."""
    totals = counters.of_site(tx)
    return {reason.value: int(n) for reason in Wait if (n := totals.get(_WAITING + reason))}


def count_causes(tx: Transaction, batch: Sequence[Job], sign: int) -> None:
    """Add the findings of jobs in review to the counts by cause, or with -1 take them off."""
    if not batch:
        return
    query = sa.select(findings.c.check, sa.func.count(findings.c.revision_id.distinct()))
    of_batch = tx.among(findings.c.revision_id, [job.revision_id for job in batch])
    query = query.where(of_batch, findings.c.severity != "note")
    for check, n in tx.rows(query.group_by(findings.c.check)):
        tx.metrics.add(IN_REVIEW + check, sign * n)


def review_mark(tx: Transaction) -> float:
    """Return a `ready_at` that no job now in review exceeds, and that every later one will."""
    return counters.value(tx, _REVIEW_MARK) / 1000


def next_review_mark(tx: Transaction) -> float:
    """Return the time, made to rise strictly. The clock alone misses an uncommitted write."""
    tx.metrics.add(_REVIEW_MARK, max(1, int(tx.now * 1000) - counters.value(tx, _REVIEW_MARK)))
    return review_mark(tx)


def oldest_eligible(tx: Transaction) -> dict[str, float]:
    """Return, by stage, the age of the longest-waiting eligible job, to within a second."""
    query = sa.select(arrivals.c.stage, sa.func.min(arrivals.c.second))
    found = tx.rows(query.where(tx.in_site(arrivals)).group_by(arrivals.c.stage))
    return {stage: max(0, tx.now - second) for stage, second in found}
