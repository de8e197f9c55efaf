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
    """A conflict that was met while relinking needs a job, which then meets it too."""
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
        others = {
            job.id: [one for one in found[job.revision_id] if one != CONFLICT] for job in batch
        }
        reviews.save_findings(
            tx, [(job, others[job.id] + [CONFLICT] * in_conflict) for job in batch]
        )
