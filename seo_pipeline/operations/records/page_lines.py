"""One page as a line of a record: where it is, what changed, and what came of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.wording import shortened
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records, page_changes
from seo_pipeline.operations.phrases import reason
from seo_pipeline.stages.plan.writing.causes import UNUSABLE

MOST_LINES = 25
"""A partition's record lists this many pages."""

_LONGEST_TEXT = 400
_OUTCOMES = {
    EventKind.PLANNED: "queued",
    EventKind.REQUEUED: "queued",
    EventKind.UNCHANGED: "unchanged: the same as the published page",
    EventKind.VERIFIED: "unchanged: written again and read back",
    EventKind.UNPUBLISHED: "taken down",
}
_REQUESTS = {
    EventKind.PLANNED: "its input",
    EventKind.REQUEUED: "queued again",
    EventKind.EDITED: "edited",
    EventKind.REGENERATED: "regenerated",
    EventKind.RETRIED: "retried",
    EventKind.PINNED: "pinned",
    EventKind.RELEASED: "released",
    EventKind.APPROVED: "approved",
    EventKind.REJECTED: "rejected",
    EventKind.CANCELED: "canceled",
}
"""These events ask for work on a page, or settle it. The words serve if no cause is stored."""


class PageLine(NamedTuple):
    page_id: int
    page: str
    url: str | None
    revision: int | None
    changed: str
    outcome: str
    run_id: str | None
    needs_attention: bool


class _Entry(NamedTuple):
    page_id: int
    job_id: int | None
    revision_id: int | None
    outcome: str
    run_id: str | None = None
    needs_attention: bool = False


def of_jobs(tx: Transaction, records: Sequence[Any]) -> list[PageLine]:
    """Describe pages by where their unfinished jobs stand."""
    mode = controls.mode(tx)
    entries = [_Entry(r.page_id, r.id, r.revision_id, reason(r, mode), None, True) for r in records]
    return _lines(tx, entries)


def of_events(tx: Transaction, events: Sequence[Any]) -> list[PageLine]:
    """Describe pages by something that was done to them."""
    entries = [
        _Entry(e.page_id, e.job_id, e.revision_id, _OUTCOMES.get(e.kind, e.kind), e.run_id)
        for e in events
    ]
    return _lines(tx, entries)


def in_statuses(tx: Transaction, statuses: Sequence[Status]) -> list[PageLine]:
    """List the site's first pages in these statuses."""
    return of_jobs(tx, job_records.records(tx, job_records.JobFilter(statuses), MOST_LINES))


def _lines(tx: Transaction, entries: Sequence[_Entry]) -> list[PageLine]:
    if not entries:
        return []
    address = Address(tx.site.config.base_url)
    named = pages.by_id(tx, {entry.page_id for entry in entries})
    succeeded = page_changes.succeeded_jobs(tx, named)
    requests = defaultdict(list)
    for event in page_changes.of_kinds(tx, named, _REQUESTS):
        requests[event.page_id].append(event)
    lines = []
    for page_id, job_id, revision_id, outcome, *rest in entries:
        page = named[page_id]
        url = address.absolute(page.path) if page.path else None
        changed = _changed(requests[page_id], succeeded[page_id], job_id or 0)
        texts = shortened(changed, _LONGEST_TEXT), shortened(outcome, _LONGEST_TEXT)
        lines.append(PageLine(page_id, page.name, url, revision_id, *texts, *rest))  # type: ignore[arg-type]
    return lines


def _changed(requests: Sequence[Any], succeeded: Sequence[int], job_id: int) -> str:
    """Join what has asked for work since the page's last success, as one job may do it all."""
    done = max((earlier for earlier in succeeded if earlier < job_id), default=0)
    causes: dict[str, None] = {}
    for event in requests:
        if done < event.job_id <= job_id:
            detail = orjson.loads(event.detail or b"{}")
            is_new = event.kind == EventKind.PLANNED and not done and "cause" not in detail
            if event.kind == EventKind.PLANNED:  # a later plan has judged the row anew
                causes = {cause: None for cause in causes if not cause.startswith(UNUSABLE)}
            causes["new page" if is_new else _cause(event.kind, event.actor, detail)] = None
    return "; ".join(reversed(causes))  # the newest first, as a long text is cut


def _cause(kind: EventKind, actor: str | None, detail: Mapping[str, Any]) -> str:
    if kind in (EventKind.PLANNED, EventKind.REQUEUED):
        cause = str(detail.get("cause") or _REQUESTS[kind])
        return "its sections passed refresh_after" if cause == "refresh_after" else cause
    what = ", ".join(detail.get("fields", ())) or detail.get("cause") or detail.get("reason")
    return f"{_REQUESTS[kind]} by {detail.get('reviewer', actor)}" + (f": {what}" if what else "")
