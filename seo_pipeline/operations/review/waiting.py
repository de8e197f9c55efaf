"""The pages that wait for review, and why."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.pages import page_name
from seo_pipeline.ledger.catalog import reviews, revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts, flow
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.locales.locale_choice import code_of, types_of
from seo_pipeline.operations.phrases import type_and_locale
from seo_pipeline.operations.reports import OfType


class ListedReview(OfType):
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


def queue(
    tx: Transaction, pages: Sequence[Mapping[str, Any]], locale: str | None = None
) -> ReviewQueue:
    """Put the site's totals, or a locale's, beside a list of its pages."""
    causes = reviews.causes(tx, types_of(tx, locale))
    return {"total": total(tx, locale), "causes": causes, "pages": pages}


def mark(tx: Transaction) -> float:
    """Return what stands for the pages that are in review now, for `flagged_by`."""
    return flow.review_mark(tx)


def by_locale(tx: Transaction, check: str | None) -> Counter[str]:
    """Count the pages in review in each locale, or those that a check has flagged."""
    if check:
        by_type = reviews.waiting_by_type(tx, check)
    else:
        by_type = {
            name: by_status[Status.READY_FOR_REVIEW]
            for name, by_status in counts.by_type(tx).items()
        }
    found = Counter(dict.fromkeys(tx.site.config.all_locales, 0))
    for name, count in by_type.items():
        if count:
            found[code_of(tx.site.config, name)] += count
    return found


def total(tx: Transaction, locale: str | None = None) -> int:
    if (types := types_of(tx, locale)) is not None:
        by_type = counts.by_type(tx).items()
        return sum(
            by_status[Status.READY_FOR_REVIEW] for name, by_status in by_type if name in types
        )
    return counts.by_status(counts.of_site(tx))[Status.READY_FOR_REVIEW]


def listing(
    tx: Transaction,
    check: str | None,
    after: int = 0,
    limit: int | None = 50,
    locale: str | None = None,
) -> list[ListedReview]:
    """List the pages in review, from the job id `after` on."""
    waiting = reviews.waiting(tx, check, after, limit, types_of(tx, locale))
    revision_ids = [job.revision_id for job in waiting]
    findings, stored = reviews.findings_of(tx, revision_ids), revisions.load(tx, revision_ids)
    return [
        {
            "page": page_name(job.type, job.key),
            **type_and_locale(tx.site.config, job.type),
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


def live_findings(
    tx: Transaction, check: str | None, limit: int | None, locale: str | None = None
) -> list[dict[str, Any]]:
    """List what the checks report on pages that are live."""
    by_page: dict[str, list[dict[str, Any]]] = {}
    for page_type, key, *finding in reviews.on_published(tx, check, limit, types_of(tx, locale)):
        by_page.setdefault(page_name(page_type, key), []).append(Finding(*finding)._asdict())
    return [{"page": name, "findings": findings} for name, findings in by_page.items()]


def flagged_by(
    tx: Transaction, check: str | None, seen: float = math.inf, locale: str | None = None
) -> dict[int, int]:
    """Return the flagged pages. With the mark of a list, only those that were in it."""
    waiting = reviews.waiting(tx, check, types=types_of(tx, locale))
    return {job.page_id: job.revision_id for job in waiting if job.ready_at <= seen}
