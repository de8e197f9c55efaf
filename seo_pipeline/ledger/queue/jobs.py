"""The functions that create, read and move jobs. Every change of status passes through `move`."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import repeat
from operator import attrgetter
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import (
    BROKEN,
    CLOSED,
    LEASED,
    OPEN,
    PAYLOAD_VERSION,
    QUEUED,
    TRANSITIONS,
    Job,
    Kind,
    Lane,
    Stage,
    Status,
    Wait,
)
from seo_pipeline.ledger.db import compression
from seo_pipeline.ledger.db.schema import IS_UNFINISHED, inputs, jobs, pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import flow

_FIELDS = [field.name for field in fields(Job)]
COLUMNS = [jobs.c[name] for name in _FIELDS]
_STATE = attrgetter("partition_id", "stage", "status")
PerJob = Mapping[str, Sequence[Any]]
"""This maps each column to a value for each job of a batch."""
_IS_LATEST = (jobs.c.page_id == pages.c.id) & (jobs.c.generation == pages.c.generation)
LATEST = pages.join(jobs, _IS_LATEST)
"""This joins each page to its latest job."""


class IllegalMove(Exception):
    """A bug moved a job against the state machine, or from a state that it was no longer in."""


@dataclass(slots=True)
class NewJob:
    """A request for work on a page. It supersedes whatever the page has open."""

    page_id: int
    partition_id: int
    kind: Kind
    stage: Stage
    lane: Lane
    priority: int
    payload: bytes | None = None
    """This is new input. Without it the job keeps the last job's, unless its row is at fault."""
    keeps_input: bool = True
    row_number: int | None = None
    revision_id: int | None = None
    publish_after: float | None = None
    blocked: Mapping[str, str] | None = None
    """This says, by field, why its input is not enough to start on."""
    failure: Failure | None = None
    cause: str | None = None
    """This says what has changed, for the page's history."""


def select(tx: Transaction, *conditions: Any, limit: int | None = None) -> list[Job]:
    return [Job(*row) for row in tx.rows(sa.select(*COLUMNS).where(*conditions).limit(limit))]


def unfinished(tx: Transaction, statuses: Iterable[Status]) -> tuple[Any, ...]:
    """Build conditions for the site's latest jobs in these statuses, which skip all history."""
    return IS_UNFINISHED, tx.in_site(jobs), jobs.c.status.in_(sorted(statuses))


def in_statuses(tx: Transaction, statuses: Iterable[Status]) -> list[Job]:
    return select(tx, *unfinished(tx, statuses))


def failed_in(tx: Transaction, stage: Stage, field: str) -> list[Job]:
    """Return the latest jobs that failed or were given up in a stage, with a field at fault."""
    broken = *unfinished(tx, BROKEN), jobs.c.stage == stage
    found = tx.rows(sa.select(jobs.c.errors, *COLUMNS).where(*broken))
    return [Job(*job) for errors, *job in found if field in orjson.loads(errors or b"{}")]


def parents_of_unfinished(tx: Transaction, page_ids: Collection[int]) -> set[int]:
    """Select the pages that have a child whose job is still on its way."""
    query = sa.select(pages.c.parent_id).join_from(jobs, pages, pages.c.id == jobs.c.page_id)
    under_way = *unfinished(tx, QUEUED | LEASED), tx.among(pages.c.parent_id, page_ids)
    return set(tx.scalars(query.where(*under_way).distinct()))


def latest(tx: Transaction, page_ids: Collection[int]) -> dict[int, Job]:
    query = sa.select(*COLUMNS).select_from(LATEST).where(tx.among(pages.c.id, page_ids))
    return {row.page_id: Job(*row) for row in tx.rows(query)}


def move(
    tx: Transaction,
    batch: Sequence[Job],
    status: Status,
    each: PerJob | None = None,
    **changes: Any,
) -> None:
    """Give jobs a new status, with `changes` for all and `each` job's own values by column.

    The write is conditional on the status and lease that each job was read with.
    """
    if not batch:
        return
    changes = {**_consequences(tx, status), **changes, "status": status}
    states = Counter(map(_STATE, batch))
    for _, _, was in states:
        if status not in TRANSITIONS[was]:
            job = next(job for job in batch if job.status == was)
            raise IllegalMove(f"job {job.id} cannot go from {was} to {status}")
    each = each or {}
    moved = _write_each(tx, batch, changes, each) if each else _write_all(tx, batch, changes)
    if moved != len(batch):
        raise IllegalMove(f"only {moved} of {len(batch)} jobs were as they had been read")
    flow.leave(tx, batch, status, changes.get("stage"))
    for (partition_id, stage, was), n in states.items():
        tx.metrics.tallies[partition_id, stage, was] -= n
        tx.metrics.tallies[partition_id, changes.get("stage", stage), status] += n
    for name in changes.keys() & _FIELDS:
        # This sets it on every job without a loop in Python.
        deque(map(setattr, batch, repeat(name), repeat(changes[name])), 0)
    for name in each.keys() & _FIELDS:
        for job, value in zip(batch, each[name], strict=True):
            setattr(job, name, value)
    flow.enter(tx, batch, status)


def _consequences(tx: Transaction, status: Status) -> dict[str, Any]:
    """Return the other columns that change for any job that enters a status."""
    if status in LEASED:
        return {}
    changes: dict[str, Any] = dict.fromkeys(["lease", "waits_for", "blocked_on", "recheck_at"])
    changes["ready_at"] = flow.next_review_mark(tx) if status == Status.READY_FOR_REVIEW else tx.now
    if status in CLOSED:
        changes["finished_at"] = tx.now
    if status in CLOSED or status == Status.READY_FOR_REVIEW:
        changes["admitted"] = False
    if status == Status.SUCCEEDED:
        changes["unfinished"] = False
    return changes


def _write_all(tx: Transaction, batch: Sequence[Job], changes: Mapping[str, Any]) -> int:
    by_state = defaultdict(list)
    for job in batch:
        by_state[job.status, job.lease].append(job.id)
    # With `=`, PostgreSQL may reach the jobs by scanning the index of all that are eligible.
    written = 0
    for (status, lease), ids in by_state.items():
        unchanged = jobs.c.lease == lease, jobs.c.status.is_not_distinct_from(status)
        written += tx.execute(
            jobs.update().where(tx.among(jobs.c.id, ids), *unchanged).values(changes)
        )
    return written


def _write_each(
    tx: Transaction, batch: Sequence[Job], changes: Mapping[str, Any], each: PerJob
) -> int:
    shared = {name: value for name, value in changes.items() if name not in each}
    common = tuple(shared.values())
    rows = [
        (*common, *values, job.id, job.status, job.lease)
        for job, values in zip(batch, zip(*each.values(), strict=True), strict=True)
    ]
    return tx.update(jobs, [*shared, *each], ["id", "status", "lease"], rows)


def record(tx: Transaction, kind: EventKind, batch: Iterable[Job], **detail: Any) -> None:
    for job in batch:
        tx.events.add(kind, job.page_id, job.id, job.stage, job.revision_id, None, detail)


def enqueue(
    tx: Transaction, requests: Sequence[NewJob], event: EventKind, **detail: Any
) -> list[int]:
    """Start a new generation of each page, and return the jobs' ids."""
    previous = latest(tx, [request.page_id for request in requests])
    _supersede(tx, list(previous.values()))
    ids = list(tx.new_ids(jobs, len(requests)))
    rows, payloads, generations = [], [], []
    for job_id, request in zip(ids, requests, strict=True):
        before = previous.get(request.page_id)
        row = _first_state(tx, job_id, request, before)
        rows.append(row)
        if request.payload is not None:
            payloads.append((job_id, request.row_number, request.payload))
        generations.append((row["generation"], request.page_id))
        errors = request.failure.errors if request.failure else request.blocked
        event_detail = {**detail, "cause": request.cause} if request.cause else detail
        event_detail = {**event_detail, "errors": errors} if errors else event_detail
        subject = request.page_id, job_id, request.stage, request.revision_id
        tx.events.add(event, *subject, detail=event_detail)
    states = [(row["partition_id"], row["stage"], row["status"]) for row in rows]
    for (partition_id, stage, status), n in Counter(states).items():
        tx.metrics.tallies[partition_id, stage, status] += n
        tx.metrics.arrivals[stage, int(tx.now)] += n * (status == Status.ELIGIBLE)
    if rows:
        tx.insert(jobs, list(rows[0]), [tuple(row.values()) for row in rows])
    flow.count_waits(tx, [row["waits_for"] for row in rows], 1)
    _add_inputs(tx, payloads)
    tx.update(pages, ["generation"], ["id"], generations)
    return ids


def _add_inputs(tx: Transaction, payloads: Sequence[tuple[int, int | None, bytes]]) -> None:
    dictionary_id, stored = compression.compress(tx, [payload for _, _, payload in payloads])
    rows = [
        (job_id, tx.site.plan_id, row_number, data, dictionary_id)
        for (job_id, row_number, _), data in zip(payloads, stored, strict=True)
    ]
    tx.insert(inputs, inputs.c.keys(), rows)


def follow(
    job: Job, kind: Kind, stage: Stage, lane: Lane, revision_id: int | None = None
) -> NewJob:
    """Build a request for more work on the same input as `job`."""
    return NewJob(
        job.page_id, job.partition_id, kind, stage, lane, job.priority, revision_id=revision_id
    )


def _first_state(
    tx: Transaction, job_id: int, request: NewJob, before: Job | None
) -> dict[str, Any]:
    status, waits_for, recheck_at, errors = Status.ELIGIBLE, None, None, None
    if request.failure:
        status, errors = Status.FAILED, orjson.dumps(request.failure.errors)
    elif request.blocked:
        status, waits_for, errors = Status.PENDING, Wait.INPUT, orjson.dumps(request.blocked)
    elif request.stage == Stage.PUBLISH:
        status, recheck_at = Status.PENDING, 0.0  # until `eligibility` has checked it
    inherits = request.payload is None and request.keeps_input and status != Status.FAILED
    inherited = before if inherits else None
    input_id = job_id if request.payload is not None else inherited and inherited.input_id
    return {
        "id": job_id,
        "site_id": tx.site.id,
        "page_id": request.page_id,
        "generation": before.generation + 1 if before else 1,
        "partition_id": request.partition_id,
        "kind": request.kind,
        "stage": request.stage,
        "status": status,
        "unfinished": True,
        "lane": request.lane,
        "priority": request.priority,
        "payload_version": inherited.payload_version if inherited else PAYLOAD_VERSION,
        "input_id": input_id,
        "revision_id": request.revision_id,
        "previous_id": before.id if before else None,
        "publish_after": inherited.publish_after if inherited else request.publish_after,
        "waits_for": waits_for,
        "recheck_at": recheck_at,
        "error_class": request.failure.kind if request.failure else None,
        "errors": errors,
        "created_at": tx.now,
        "ready_at": tx.now,
    }


def _supersede(tx: Transaction, previous: Sequence[Job]) -> None:
    """Retire pages' latest jobs. Clearing a job's lease fences out the worker that has it."""
    still_open = [job for job in previous if job.status in OPEN]
    record(tx, EventKind.SUPERSEDED, still_open)
    move(tx, still_open, Status.CANCELED, error_class=FailureClass.CANCELED)
    retired = [job.id for job in previous if job.status != Status.SUCCEEDED]
    if retired:
        tx.execute(jobs.update().where(tx.among(jobs.c.id, retired)).values(unfinished=False))
    for job in previous:
        tx.metrics.tallies[job.partition_id, job.stage, job.status] -= 1
