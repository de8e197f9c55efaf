"""Queueing pages whose model sections are older than their type's `refresh_after`."""

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Kind, Lane, Stage
from seo_pipeline.ledger.catalog import sections
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.stages.worker import Worker

_BATCH = 2000


def _cutoffs(tx: Transaction) -> dict[str, float]:
    return {
        name: tx.now - page_type.refresh_after
        for name, page_type in tx.site.config.row_types.items()
        if page_type.sections and page_type.refresh_after is not None
    }


def any_stale(tx: Transaction) -> bool:
    return any(sections.stale_pages(tx, name, cutoff, 1) for name, cutoff in _cutoffs(tx).items())


def refresh(worker: Worker) -> int:
    """Queue the stale pages, and return how many there were."""
    with worker.read() as tx:
        cutoffs = _cutoffs(tx)
    queued = 0
    for name, cutoff in cutoffs.items():
        found = _BATCH
        while found == _BATCH:
            with worker.write() as tx:
                stale = sections.stale_pages(tx, name, cutoff, _BATCH)
                sections.expire(tx, stale, before=cutoff)
                latest = jobs.latest(tx, stale).values()
                again = Kind.REFRESH, Stage.DRAFT, Lane.REFRESH
                requests = [jobs.follow(job, *again) for job in latest]
                found = len(jobs.enqueue(tx, requests, EventKind.REQUEUED, cause="refresh_after"))
            queued += found
    return queued
