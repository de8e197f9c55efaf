"""The pages that wait for review, and why."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.jobs import Status
from seo_pipeline.ledger.catalog import reviews, revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts, flow
from seo_pipeline.operations.phrases import timestamp


class ListedReview(TypedDict):
    page: str
    title: str
    page_id: int
    job: int
    revision: int
    path: str
    since: str
    findings: list[dict[str, str]]


class ReviewQueue(TypedDict):
    total: int
    causes: dict[str, int]
    pages: Sequence[Mapping[str, Any]]


def queue(tx: Transaction, pages: Sequence[Mapping[str, Any]]) -> ReviewQueue:
    """Put the site's totals beside a list of its pages."""
    return {"total": total(tx), "causes": reviews.causes(tx), "pages": pages}


def causes_and_mark(tx: Transaction) -> tuple[dict[str, int], float | None]:
    return reviews.causes(tx), flow.review_mark(tx)


def total(tx: Transaction) -> int:
    return counts.by_status(counts.of_site(tx))[Status.READY_FOR_REVIEW]


def listing(
    tx: Transaction, check: str | None, after: int = 0, limit: int | None = 50
) -> list[ListedReview]:
    """List the pages in review, from the job id `after` on."""
    waiting = reviews.waiting(tx, check, after, limit)
    revision_ids = [job.revision_id for job in waiting]
    findings, stored = reviews.findings_of(tx, revision_ids), revisions.load(tx, revision_ids)
    return [
        {
            "page": f"{job.type}/{job.key}",
            "title": stored[job.revision_id].content.title if job.revision_id in stored else "",
            "page_id": job.page_id,
            "job": job.id,
            "revision": job.revision_id,
            "path": job.path,
            "since": timestamp(job.ready_at),
            "findings": [finding._asdict() for finding in findings[job.revision_id]],
        }
        for job in waiting
    ]


def live_findings(tx: Transaction, check: str | None, limit: int | None) -> list[dict[str, Any]]:
    """List what the checks report on pages that are live."""
    by_page: dict[str, list[dict[str, Any]]] = {}
    for page_type, key, *finding in reviews.on_published(tx, check, limit):
        by_page.setdefault(f"{page_type}/{key}", []).append(Finding(*finding)._asdict())
    return [{"page": name, "findings": findings} for name, findings in by_page.items()]


def flagged_by(tx: Transaction, check: str | None, seen: float = math.inf) -> dict[int, int]:
    """Return the flagged pages. With the mark of a list, only those that were in it."""
    waiting = reviews.waiting(tx, check)
    return {job.page_id: job.revision_id for job in waiting if job.ready_at <= seen}
