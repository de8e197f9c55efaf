"""People's decisions on revisions. Each is refused, with who was first, if it comes too late."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import OPEN, Job, Kind, Lane, Stage, Status
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import approvals, pages, reviews, revisions, sections
from seo_pipeline.ledger.catalog.reviews import Verdict
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history.decisions import last_decisions, record_set_aside
from seo_pipeline.ledger.outputs import drift, publications
from seo_pipeline.ledger.queue import claims, eligibility, jobs
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.queue import Act, WhyNot
from seo_pipeline.operations.reports import Decided
from seo_pipeline.operations.review.page_drafter import has_input
from seo_pipeline.stages.validate import commit
from seo_pipeline.stages.worker import Worker

Targets = Mapping[int, int | None]
"""Page ids, each with the revision that the person saw. None means whichever is current."""

SUPERSEDED = "its revision has been superseded; look at the new one"
_PASSED = "it has passed already"


@dataclass
class Reviewed(Decided):
    notes: dict[str, int] = field(default_factory=Counter)
    """This counts, by reason, the pages that were rightly left as they were. None is an error."""


def approve(worker: Worker, targets: Targets, reason: str = "") -> Reviewed:
    """Send revisions on to be published. One that has already passed is no error."""

    def why_not(job: Job) -> str | None:
        publishing = job.stage == Stage.PUBLISH and job.status in OPEN
        passed = (publishing or job.status == Status.SUCCEEDED) and job.kind != Kind.UNPUBLISH
        reason = _not_in_review(job)
        return _PASSED if passed and reason else reason

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        conflicts = [job for job in batch if job.stage == Stage.PUBLISH]
        others = [job for job in batch if job.stage != Stage.PUBLISH]
        _give_verdicts(tx, others, True, reason)
        approvals.announce(tx, len(others))
        # Permission to overwrite is no verdict on the content, which other environments would take.
        reviews.drop_rejections(tx, [job.page_id for job in conflicts])
        reviews.settle_edits(tx, [job.page_id for job in batch])
        jobs.record(tx, EventKind.APPROVED, batch, reason=reason)
        drift.flag(tx, conflicts, in_conflict=False)
        claims.advance(tx, conflicts, Stage.PUBLISH, overwrite=True)
        claims.advance(tx, others, Stage.PUBLISH, validated_at=tx.now)

    return _decide(worker, targets, why_not, act)


def approve_cause(worker: Worker, targets: Targets, check: str, reason: str = "") -> Reviewed:
    """Approve those of these revisions that no other check has flagged."""
    with worker.read() as tx:
        others = reviews.flagged_by_others(tx, list(targets.values()), check)
    alone = {page_id: revision for page_id, revision in targets.items() if page_id not in others}
    result = approve(worker, alone, reason)
    for checks in others.values():
        result.notes[f"it stays in review for {', '.join(checks)}"] += 1
    return result


def reject(worker: Worker, targets: Targets, reason: str) -> Reviewed:
    """Whatever is published stays. The page comes back when its content changes."""
    if not reason.strip():
        raise InputError("a rejection needs a reason")

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        if batch:
            commit.reject(tx, batch, _give_verdicts(tx, batch, False, reason)[0])
            eligibility.wake(tx, [job.page_id for job in batch])

    return _decide(worker, targets, _not_in_review, act)


def regenerate(worker: Worker, targets: Targets, note: str = "") -> Reviewed:
    """Drop any edit and draft again. Models write their sections anew, with the note."""

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        page_ids = [job.page_id for job in batch]
        edits = reviews.edits_of(tx, page_ids)
        for job in batch:
            if edit := edits.get(job.page_id):
                record_set_aside(tx, job, edit.fields, edit.by, "the page was regenerated")
        reviews.drop_edits(tx, page_ids)
        sections.expire(tx, page_ids, note=note.replace("\x00", ""))
        correct(tx, batch, EventKind.REGENERATED, note=note)

    return _decide(worker, targets, cannot_correct, act)


def correct(tx: Transaction, batch: Sequence[Job], event: EventKind, **detail: Any) -> None:
    page_ids = [job.page_id for job in batch]
    reviews.drop_verdicts(tx, page_ids)
    refuse_pinned(pages.by_id(tx, page_ids).values())
    requests = [jobs.follow(job, Kind.CORRECT, Stage.DRAFT, Lane.CORRECTION) for job in batch]
    jobs.enqueue(tx, requests, event, **detail)


def refuse_pinned(corrected: Iterable[Page]) -> None:
    """A new draft would bring back what the rollback undid."""
    for page in corrected:
        if page.pinned:
            cause = "is pinned by a rollback or unpublish; `release` it first"
            raise InputError(f"{page.name} {cause}")


def _give_verdicts(
    tx: Transaction, batch: Sequence[Job], approved: bool, reason: str
) -> list[Verdict]:
    hashes = revisions.hashes(tx, [job.revision_id for job in batch])
    said = reason.replace("\x00", "")
    verdict = approved, str(tx.by), said
    verdicts = [Verdict(job.page_id, hashes[job.revision_id], *verdict) for job in batch]
    reviews.save_verdicts(tx, verdicts)
    return verdicts


def _not_in_review(job: Job) -> str | None:
    if job.status == Status.READY_FOR_REVIEW:
        return None
    return f"it is not in review, but {job.status.replace('_', ' ')} in {job.stage}"


def cannot_correct(job: Job) -> str | None:
    return None if has_input(job) else "it has no usable row"


def decidable(
    tx: Transaction, targets: Targets, why_not: WhyNot, result: Reviewed, job_id: int | None = None
) -> list[Job]:
    """Return the jobs that may be decided on, and count the others under their reasons."""
    live, reasons = publications.of(tx, targets), {}
    latest = jobs.latest(tx, targets).values()
    for job in latest:
        undrafted = job.revision_id is None and job.status not in OPEN
        settled = (job.status == Status.SUCCEEDED or undrafted) and job.page_id in live
        current = live[job.page_id].revision_id if settled else job.revision_id
        is_current = targets[job.page_id] in (None, current) and job_id in (None, job.id)
        reasons[job.id] = why_not(job) if is_current else SUPERSEDED
    earlier = last_decisions(tx, [job for job in latest if reasons[job.id]])
    for job in latest:
        if not (reason := reasons[job.id]):
            continue
        counts = result.notes if reason == _PASSED else result.skipped
        if decision := earlier.get(job.id):
            reason += f" ({decision.by} {decision.kind} it at {_minute(decision.at)})"
        counts[reason] += 1
    chosen = [job for job in latest if not reasons[job.id]]
    result.done += len(chosen)
    return chosen


def _minute(seconds: float) -> str:
    return f"{timestamp(seconds)[:16].replace('T', ' ')} UTC"


def _decide(worker: Worker, targets: Targets, why_not: WhyNot, act: Act) -> Reviewed:
    result = Reviewed()
    for batch in chunks(list(targets), 1000):
        with worker.write() as tx:
            act(
                tx, decidable(tx, {page_id: targets[page_id] for page_id in batch}, why_not, result)
            )
    return result
