"""Doing a step again for pages whose input has not changed."""

from enum import StrEnum

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Job, Kind, Lane, Stage, Status, Wait
from seo_pipeline.domain.pages import Publication
from seo_pipeline.ledger.catalog import pages, sections
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.ledger.queue.jobs import NewJob
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.worker import Worker


class Redo(StrEnum):
    SECTIONS = "sections"
    RENDER = "render"
    VALIDATE = "validate"
    PUBLISH = "publish"


def redo(worker: Worker, scope: Scope, what: Redo, limit: int | None = None) -> int:
    """Queue the work, and return for how many pages. Pinned pages are left alone."""
    with worker.read() as tx:
        page_ids = pages.ids_in(tx, scope)[:limit]
    queued = 0
    for batch in chunks(page_ids, 2000):
        with worker.write() as tx:
            planned = pages.by_id(tx, batch).values()
            free = [page.id for page in planned if not (page.pinned or page.removed)]
            if what == Redo.SECTIONS:
                sections.expire(tx, free)
            live = publications.of(tx, free)
            latest = jobs.latest(tx, free).values()
            asked = [new for job in latest if (new := _request(job, live.get(job.page_id), what))]
            queued += len(jobs.enqueue(tx, asked, EventKind.REQUEUED, cause=f"redo {what}"))
    return queued


def _request(job: Job, live: Publication | None, what: Redo) -> NewJob | None:
    if job.input_id is None or job.waits_for == Wait.INPUT or job.status == Status.CANCELED:
        return None
    done = live.revision_id if live and job.status == Status.SUCCEEDED else None
    if what in (Redo.SECTIONS, Redo.RENDER):
        return jobs.follow(job, Kind.GENERATE, Stage.DRAFT, Lane.CORRECTION)
    if what == Redo.PUBLISH and not done:
        return None  # a page with a job still open is published by that job
    if what == Redo.PUBLISH:
        return jobs.follow(job, Kind.REPUBLISH, Stage.PUBLISH, Lane.CORRECTION, done)
    if done:
        return jobs.follow(job, Kind.VALIDATE, Stage.VALIDATE, Lane.CORRECTION, done)
    if job.revision_id:
        return jobs.follow(job, job.kind, Stage.VALIDATE, Lane.CORRECTION, job.revision_id)
    return None
