"""Paths where the destination may not hold what the ledger says, and having them written again."""

from collections.abc import Collection, Sequence

from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Job, Kind, Lane, Stage, Status
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty, objects, publications
from seo_pipeline.ledger.outputs.dirty import Mark
from seo_pipeline.ledger.outputs.objects import HOME, REDIRECT, SHARD, SITE, State
from seo_pipeline.ledger.queue import jobs

CONFLICT = Finding("conflict", "destination", "review", "someone changed it at the destination")


def doubt(tx: Transaction, paths: Collection[str]) -> None:
    """Anyone may say so, lease or no lease. The next deploy writes these paths again."""
    dirty.add(tx, Mark.DOUBTED, paths)


def settle_doubts(tx: Transaction) -> None:
    """For the holder of the site's lease: turn doubts into the marks that rewrite each kind."""
    paths = dirty.names(tx, Mark.DOUBTED)
    if not paths:
        return
    held = [one for one in objects.at(tx, paths).values() if one.state == State.PRESENT]
    objects.update(tx, [one.path for one in held], digest="")
    dirty.set_stale(tx, {one.page_id for one in held if one.kind != REDIRECT} - {SITE})
    dirty.add(tx, Mark.REDIRECTS, {one.page_id for one in held if one.kind == REDIRECT})
    kinds = {one.kind for one in held if one.page_id == SITE}
    dirty.add(
        tx, Mark.SHARD, {kind.removeprefix(SHARD) for kind in kinds if kind.startswith(SHARD)}
    )
    if HOME in kinds:
        dirty.add(tx, Mark.HOME)
    dirty.add(tx, Mark.SITE_FILES)
    objects.remove_again(tx, paths)
    dirty.clear(tx, Mark.DOUBTED, paths)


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
