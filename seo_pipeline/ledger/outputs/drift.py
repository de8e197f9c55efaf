"""Pages that someone changed at the destination, which wait for review before they are replaced."""

from collections.abc import Collection, Sequence

from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Job, Kind, Lane, Stage, Status
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import jobs

CONFLICT = Finding("conflict", "destination", "review", "someone changed it at the destination")


def send_to_review(tx: Transaction, page_ids: Collection[int]) -> None:
    """Queue a job for each page that had a conflict in relinking. The job then goes to review."""
    live = publications.of(tx, page_ids)
    requests = [
        jobs.follow(job, Kind.REPUBLISH, Stage.PUBLISH, Lane.CORRECTION, live[page_id].revision_id)
        for page_id, job in jobs.latest(tx, live).items()
        if job.status == Status.SUCCEEDED
    ]
    jobs.enqueue(tx, requests, EventKind.REQUEUED, cause=CONFLICT.message)


def flag(tx: Transaction, batch: Sequence[Job], *, in_conflict: bool) -> None:
    """Add the finding that groups conflicts in review, or take it away."""
    if batch:
        found = reviews.findings_of(tx, [job.revision_id for job in batch])
        for findings in found.values():
            findings[:] = [finding for finding in findings if finding != CONFLICT]
        conflict = [CONFLICT] * in_conflict
        reviews.save_findings(tx, [(job, found[job.revision_id] + conflict) for job in batch])
