"""Reading, retrying and canceling jobs, singly and in bulk."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import FailureClass
from seo_pipeline.domain.jobs import BROKEN, OPEN, Job, Kind, Lane, Stage, Status, Wait
from seo_pipeline.domain.pages import page_name, split_type
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.control import controls, leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events, job_records
from seo_pipeline.ledger.history.job_records import JobFilter as JobFilter
from seo_pipeline.ledger.queue import eligibility, jobs
from seo_pipeline.operations.formats import optional_timestamp
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.pages.explain import history_entry, source_of
from seo_pipeline.operations.phrases import errors_of, summarize
from seo_pipeline.operations.reports import Decided, HistoryEntry, JobSummary, SourceRow
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.worker import Worker

WhyNot = Callable[[Job], str | None]
Act = Callable[[Transaction, Sequence[Job]], None]

_ATTEMPT_EVENTS = (EventKind.RETRY_SCHEDULED, EventKind.RESCUED, EventKind.HANDED_BACK, *BROKEN)
_TIMES = ("created_at", "reserved_at", "drafted_at", "validated_at", "finished_at")


class JobList(TypedDict):
    total: int
    jobs: list[JobSummary]
    failures: dict[str, dict[str, int]]


class JobReport(JobSummary):
    site: str
    idempotency_key: str
    follows_job: int | None
    payload_hash: str | None
    payload_version: int
    source: SourceRow | None
    errors: dict[str, str]
    last_good_step: str | None
    revision: int | None
    external_request_id: str | None
    worker: str | None
    lease: str | None
    lease_expires_at: str | None
    lease_alive: bool | None
    next_try_at: str | None
    attempts: int
    crashes: int
    attempt_log: list[HistoryEntry]
    retry_safe: bool
    retry_note: str
    created_at: str | None
    reserved_at: str | None
    drafted_at: str | None
    validated_at: str | None
    finished_at: str | None


def jobs_of_locale(tx: Transaction, which: JobFilter, locale: str | None) -> JobFilter:
    return (
        replace(which, partition_ids=locale_choice.partition_ids(tx, locale)) if locale else which
    )


def list_jobs(tx: Transaction, which: JobFilter, limit: int) -> JobList:
    """List the matching jobs that come next, and group all their failures by likely cause."""
    mode = controls.mode(tx)
    groups = {name: Counter[str]() for name in ("class", "template", "source", "worker")}
    for error_class, stored_type, worker, n in job_records.failure_counts(tx, which):
        config, page_type = tx.site.config, split_type(stored_type)[0]
        settings, has_rows = config.types.get(page_type), page_type in config.row_types
        groups["class"][error_class] += n
        groups["template"][settings.template if settings else page_type] += n
        groups["source"][config.source_label(page_type) if has_rows else page_type] += n
        groups["worker"][worker.rpartition(":")[0] if worker else "planner"] += n
    return {
        "total": job_records.count(tx, which),
        "jobs": [
            summarize(record, mode, tx.site.config)
            for record in job_records.next_first(tx, which, limit)
        ],
        "failures": {name: dict(group.most_common()) for name, group in groups.items()},
    }


def find_job(workspace: Workspace, text: str) -> JobReport:
    """Report on the job with this number, or on the latest job of the page with this name."""
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        latest = job_records.latest_record
        return workspace.read_page(text, lambda tx, page: show_job(tx, latest(tx, page.id)))
    for worker in workspace.workers():
        with worker.read() as tx:
            if record := job_records.record_by_id(tx, int(text)):
                return show_job(tx, record)
    raise InputError(f"there is no job {text}")


def show_job(tx: Transaction, record: Any) -> JobReport:
    """Report enough of a job to tell what went wrong and whether to try again."""
    history = [event for event in events.of_page(tx, record.page_id) if event.job_id == record.id]
    payload = revisions.payloads(tx, [record.input_id]).get(record.input_id)
    request_ids = list(filter(None, (event.detail.get("request_id") for event in history)))
    unsafe = _why_not_retry(record)
    expires_at, alive = leases.standing(tx, record.lease) if record.lease else (None, None)
    name = page_name(record.type, record.key)
    return {
        "site": tx.site.name,
        **summarize(record, controls.mode(tx), tx.site.config),
        "idempotency_key": f"{tx.site.name}:{name}@{record.generation}",
        "follows_job": record.previous_id,
        "payload_hash": digest(payload) if payload else None,
        "payload_version": record.payload_version,
        "source": source_of(tx, record),
        "errors": errors_of(record),
        "last_good_step": _last_good_step(record),
        "revision": record.revision_id,
        "external_request_id": request_ids[-1] if request_ids else None,
        "worker": record.worker and record.worker.rpartition(":")[0],
        "lease": record.worker,
        "lease_expires_at": optional_timestamp(expires_at),
        "lease_alive": alive,
        "next_try_at": optional_timestamp(_next_try(tx, record)),
        "attempts": record.attempts,
        "crashes": record.crashes,
        "attempt_log": [history_entry(event) for event in history if event.kind in _ATTEMPT_EVENTS],
        "retry_safe": unsafe is None,
        "retry_note": unsafe or _retry_outlook(record),
        **{name: optional_timestamp(getattr(record, name)) for name in _TIMES},  # type: ignore
    }


def _next_try(tx: Transaction, record: Any) -> float | None:
    """Return the earliest that a worker may take the job, where that is a matter of time alone."""
    due = record.ready_at if record.status == Status.ELIGIBLE else record.recheck_at
    return None if due is None else max(float(due), tx.now)


def _last_good_step(record: Any) -> str | None:
    if record.status == Status.SUCCEEDED:
        return str(record.stage)
    if record.input_id is None:
        return None
    return {"draft": "plan", "validate": "draft", "publish": "validate"}[record.stage]


def _why_not_retry(job: Any) -> str | None:
    if job.waits_for == Wait.INPUT or (job.input_id is None and job.kind != Kind.UNPUBLISH):
        return "its row must be mended, and the next run then takes it up"
    if job.status not in BROKEN | {Status.CANCELED} and job.waits_for != Wait.RETRY:
        return f"it is {job.status.replace('_', ' ')}"
    return None


def _resume_at(job: Any) -> Stage:
    """The checks may have changed while a job was set aside."""
    set_aside = job.status == Status.CANCELED and job.stage == Stage.PUBLISH
    is_new = job.kind not in (Kind.UNPUBLISH, Kind.REPUBLISH)
    return Stage.VALIDATE if set_aside and is_new else Stage(job.stage)


def _retry_outlook(record: Any) -> str:
    if record.error_class == FailureClass.TERMINAL:
        return "a retry does no harm, but fails again until the cause is mended"
    return f"a retry resumes at {_resume_at(record)}"


def retry(worker: Worker, which: JobFilter) -> Decided:
    """A closed job is followed by a new one from its checkpoint. A backoff is cut short."""

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        waiting = [job for job in batch if job.waits_for == Wait.RETRY]
        jobs.record(tx, EventKind.RETRIED, waiting)
        jobs.move(tx, waiting, Status.PENDING, waits_for=Wait.RETRY, recheck_at=0)
        closed = [job for job in batch if job.status != Status.PENDING]
        again = [
            jobs.follow(job, job.kind, _resume_at(job), Lane.CORRECTION, job.revision_id)
            for job in closed
        ]
        jobs.enqueue(tx, again, EventKind.RETRIED)

    return _decide(worker, which, _why_not_retry, act)


def cancel(worker: Worker, which: JobFilter) -> Decided:
    """The page stays as it is published until its input changes or the job is retried."""

    def why_not(job: Job) -> str | None:
        if job.status not in OPEN | BROKEN:
            return f"it is {job.status}"
        if job.stage == Stage.PUBLISH and job.status == Status.RUNNING:
            return "it is being written to the destination"
        return None

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        # A failure that is canceled is followed by a job that says so; its own record stands.
        broken = [job for job in batch if job.status in BROKEN]
        set_aside = [
            jobs.follow(job, job.kind, job.stage, job.lane, job.revision_id) for job in broken
        ]
        jobs.enqueue(tx, set_aside, EventKind.DISMISSED)
        latest = list(jobs.latest(tx, [job.page_id for job in batch]).values())
        jobs.record(tx, EventKind.CANCELED, latest)
        inputs = [None if job.waits_for == Wait.INPUT else job.input_id for job in latest]
        cause = FailureClass.CANCELED
        jobs.move(tx, latest, Status.CANCELED, {"input_id": inputs}, error_class=cause)
        eligibility.wake(tx, [job.page_id for job in batch])

    return _decide(worker, which, why_not, act)


def _decide(worker: Worker, which: JobFilter, why_not: WhyNot, act: Act) -> Decided:
    with worker.read() as tx:
        job_ids = job_records.job_ids(tx, which)
    decided = Decided()
    for batch in chunks(job_ids, 2000):
        with worker.write() as tx:
            matching = job_records.still_matching(tx, which, batch)
            act(tx, decided.count((job, why_not(job)) for job in matching))
    return decided
