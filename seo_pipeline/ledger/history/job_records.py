"""The full record of jobs, for the people who ask about them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.failures import FailureClass
from seo_pipeline.domain.jobs import Job, Status
from seo_pipeline.ledger.db.expressions import name_in
from seo_pipeline.ledger.db.schema import inputs, jobs, pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import COLUMNS, LATEST, unfinished

_WORK_ORDER = (
    *(Status.RUNNING, Status.RESERVED, Status.ELIGIBLE, Status.PENDING, Status.READY_FOR_REVIEW),
    *(Status.FAILED, Status.DEAD_LETTERED, Status.CANCELED, Status.SUCCEEDED),
)
_AWAITED = pages.alias("awaited")


def _records(tx: Transaction, source: Any) -> Any:
    """Select jobs in full, each with its page, its input's origin and the page it waits for."""
    return (
        sa.select(jobs, pages.c.type, pages.c.key, pages.c.path, inputs.c.plan_id)
        .add_columns(inputs.c.row_number)
        .add_columns(name_in(tx, _AWAITED).label("awaited"))
        .select_from(source)
        .outerjoin(inputs, inputs.c.id == jobs.c.input_id)
        .outerjoin(_AWAITED, _AWAITED.c.id == jobs.c.blocked_on)
    )


@dataclass(frozen=True)
class JobFilter:
    """A selection of pages' latest jobs. By default it selects all that have not succeeded."""

    statuses: Collection[Status] = ()
    error_class: FailureClass | None = None
    page_ids: Collection[int] | None = None
    partition_ids: Collection[int] | None = None
    interrupted: bool = False
    """If set, only jobs that a worker took and did not finish are selected."""

    def conditions(self, tx: Transaction) -> list[Any]:
        """Return the conditions for a query over `LATEST`."""
        statuses = self.statuses or set(Status) - {Status.SUCCEEDED}
        if self.page_ids is not None:
            statuses = list(self.statuses or Status)
            found = [tx.among(pages.c.id, self.page_ids), jobs.c.status.in_(statuses)]
        elif Status.SUCCEEDED in statuses:
            found = [tx.in_site(pages), jobs.c.status.in_(statuses)]
        else:
            found = list(unfinished(tx, statuses))
        if self.error_class:
            found.append(jobs.c.error_class == self.error_class)
        if self.partition_ids is not None:
            found.append(tx.among(jobs.c.partition_id, self.partition_ids))
        if self.interrupted:
            passed = sa.func.coalesce(jobs.c.validated_at, jobs.c.drafted_at, 0)
            found.append(jobs.c.reserved_at > passed)
        return found

    def select(self, tx: Transaction, *columns: Any) -> Any:
        return sa.select(*columns).select_from(LATEST).where(*self.conditions(tx))


def latest_record(tx: Transaction, page_id: int) -> Any:
    return tx.first(_records(tx, LATEST).where(pages.c.id == page_id))


def record_by_id(tx: Transaction, job_id: int) -> Any:
    query = _records(tx, jobs.join(pages, pages.c.id == jobs.c.page_id))
    return tx.first(query.where(jobs.c.id == job_id, tx.in_site(jobs)))


def records(tx: Transaction, which: JobFilter, limit: int | None) -> Sequence[Any]:
    return tx.rows(_records(tx, LATEST).where(*which.conditions(tx)).limit(limit))


def next_first(tx: Transaction, which: JobFilter, limit: int) -> Sequence[Any]:
    """Return records in the order of work. Unlike `records`, this sorts all matches."""
    rank = sa.case({status.value: n for n, status in enumerate(_WORK_ORDER)}, value=jobs.c.status)
    order = rank, jobs.c.recheck_at.nulls_last(), jobs.c.priority.desc(), jobs.c.id
    ids = tx.scalars(which.select(tx, jobs.c.id).order_by(*order).limit(limit))
    return tx.rows(_records(tx, LATEST).where(tx.among(jobs.c.id, ids)).order_by(*order))


def worst_of_each_partition(
    tx: Transaction, which: JobFilter, stages: Collection[str], limit: int
) -> Sequence[Any]:
    """Return up to `limit` records for each partition, in the order of the filter's statuses."""
    places = {status.value: n for n, status in enumerate(which.statuses)}
    order = sa.case(places, value=jobs.c.status), jobs.c.id
    place = sa.func.row_number().over(partition_by=jobs.c.partition_id, order_by=order)
    ranked = sa.select(jobs.c.id, place.label("place"))
    found = ranked.where(*which.conditions(tx), jobs.c.stage.in_(stages)).subquery()
    ids = tx.scalars(sa.select(found.c.id).where(found.c.place <= limit))
    return tx.rows(_records(tx, LATEST).where(tx.among(jobs.c.id, ids)).order_by(*order))


def count(tx: Transaction, which: JobFilter) -> int:
    return int(tx.scalar(which.select(tx, sa.func.count())))


def job_ids(tx: Transaction, which: JobFilter) -> list[int]:
    return tx.scalars(which.select(tx, jobs.c.id))


def still_matching(tx: Transaction, which: JobFilter, ids: Collection[int]) -> list[Job]:
    query = which.select(tx, *COLUMNS).where(tx.among(jobs.c.id, ids))
    return [Job(*row) for row in tx.rows(query)]


def failure_counts(tx: Transaction, which: JobFilter) -> Sequence[Any]:
    """Return rows of error class, page type, worker and count."""
    by = jobs.c.error_class, pages.c.type, jobs.c.worker
    query = which.select(tx, *by, sa.func.count()).group_by(*by)
    return tx.rows(query.where(jobs.c.error_class.is_not(None)))
