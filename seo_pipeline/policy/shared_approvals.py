"""Lets a revision pass on an approval that its content was given in another environment."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from urllib.parse import quote

from markupsafe import escape

from seo_pipeline.config.environments import PRODUCTION
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Job
from seo_pipeline.ledger.catalog import approvals, reviews, revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import jobs

_SPELLINGS: tuple[Callable[[str], str], ...] = (str, escape, quote, partial(quote, safe=""))
"""A template may write a URL as it is, as HTML, or within another URL."""


def accept(tx: Transaction, batch: Sequence[Job]) -> list[Job]:
    """Record the approval of those jobs that have one elsewhere, and return them to be moved on.

    It leaves no verdict here, so an approval is only ever credited to where it was given.
    """
    if not batch:
        return []
    given = defaultdict(list)
    for approval in approvals.given_elsewhere(tx, [job.page_id for job in batch]):
        given[approval.page_id].append(approval)
    candidates = [job for job in batch if job.page_id in given]
    if not candidates:
        return []
    stored, accepted = revisions.load(tx, [job.revision_id for job in candidates]), []
    for job in candidates:
        for approval in given[job.page_id]:
            if _covers(tx, approval, stored[job.revision_id]):
                whose = {"reviewer": approval.by, "environment": approval.environment or PRODUCTION}
                jobs.record(tx, EventKind.APPROVED, [job], **whose, reason=approval.reason)
                accepted.append(job)
                break
    reviews.settle_edits(tx, [job.page_id for job in accepted])
    return accepted


def is_approved_elsewhere(tx: Transaction, page_id: int, revision: Revision) -> bool:
    return any(_covers(tx, given, revision) for given in approvals.given_elsewhere(tx, [page_id]))


def _covers(tx: Transaction, approval: approvals.Approval, revision: Revision) -> bool:
    neutral = _without_addresses(tx.site.config.base_url, approval.base_url)
    return neutral(approval.content) == neutral(revision.data)


@lru_cache(maxsize=16)
def _without_addresses(*base_urls: str) -> Callable[[bytes], bytes]:
    """Blank both in both contents, since a cell may name one of them in every environment."""
    spellings = {spell(url).encode() for url in base_urls for spell in _SPELLINGS}
    longest_first = sorted(spellings, key=len, reverse=True)  # one may begin with the other
    return partial(re.compile(b"|".join(map(re.escape, longest_first))).sub, b"\0")
