"""The review queue: what is in it, and a person's decisions on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypedDict

from seo_pipeline.content.payload import stored_rows
from seo_pipeline.content.replies import section_of
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.edits import SECTION, TEXT_FIELDS, Edit
from seo_pipeline.domain.errors import InputError, suggest
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import OPEN, Job, Kind, Lane, Stage, Status, Wait
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import approvals, pages, reviews, revisions, sections
from seo_pipeline.ledger.catalog.reviews import Verdict
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records
from seo_pipeline.ledger.outputs import drift, publications
from seo_pipeline.ledger.queue import claims, counts, eligibility, flow, jobs
from seo_pipeline.operations.explain import source_of
from seo_pipeline.operations.phrases import summarize, timestamp
from seo_pipeline.operations.queue import Act, WhyNot
from seo_pipeline.operations.reports import Decided, JobSummary, SourceRow
from seo_pipeline.operations.revision_diff import diff_lines
from seo_pipeline.stages.draft.edit_overlay import edited_parts, edited_sections
from seo_pipeline.stages.validate import commit
from seo_pipeline.stages.worker import Worker

Targets = Mapping[int, int | None]
"""Page ids, each with the revision that the person saw. None means whichever is current."""

SUPERSEDED = "its revision has been superseded; look at the new one"
_MOST_ROWS_SHOWN = 20


class ListedReview(TypedDict):
    page: str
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


class RevisionReport(JobSummary):
    site: str
    page_id: int
    path: str | None
    revision: int | None
    live_revision: int | None
    content: dict[str, Any] | None
    findings: list[dict[str, str]]
    rows: Sequence[Mapping[str, Any]]
    row_count: int
    source: SourceRow | None
    edit: dict[str, Any] | None
    diff: list[str] | None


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
    findings = reviews.findings_of(tx, [job.revision_id for job in waiting])
    return [
        {
            "page": f"{job.type}/{job.key}",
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


def flagged_by(tx: Transaction, check: str | None, seen: float = math.inf) -> Targets:
    """Return the flagged pages. With the mark of a list, only those that were in it."""
    waiting = reviews.waiting(tx, check)
    return {job.page_id: job.revision_id for job in waiting if job.ready_at <= seen}


def show(tx: Transaction, page: Page) -> RevisionReport:
    """Report the page's newest revision, beside its row, its findings and what is published."""
    record = job_records.latest_record(tx, page.id)
    live = publications.of(tx, [page.id]).get(page.id)
    live_id = live.revision_id if live else None
    revision_id = record.revision_id or live_id
    stored = revisions.load(tx, [revision_id, live_id])
    content = stored[revision_id].content if revision_id else None
    published = stored[live_id].content if live_id else None
    findings = reviews.findings_of(tx, [revision_id])[revision_id]
    given = revisions.payloads(tx, [record.input_id]).get(record.input_id)
    rows, row_count = stored_rows(given) if given else ([], 0)
    edit = reviews.edits_of(tx, [page.id]).get(page.id)
    texts = {**(content.sections or {}), **edited_parts(edit)} if content else {}
    return {
        "site": tx.site.name,
        **summarize(record, controls.mode(tx)),
        "page_id": page.id,
        "path": page.path,
        "revision": revision_id,
        "live_revision": live_id,
        "content": {**asdict(content), "sections": texts} if content else None,
        "findings": [finding._asdict() for finding in findings],
        "rows": rows[:_MOST_ROWS_SHOWN],
        "row_count": row_count,
        "source": source_of(tx, record),
        "edit": _describe_edit(edit) if edit else None,
        "diff": diff_lines(published, content) if published and content else None,
    }


def _describe_edit(edit: Edit) -> dict[str, object]:
    return {"by": edit.by, "fields": sorted(edit.fields), "outdated": edit.outdated}


def approve(worker: Worker, targets: Targets, reason: str = "") -> Decided:
    """Send revisions on to be published. One that has already passed counts as done."""

    def why_not(job: Job) -> str | None:
        publishing = job.stage == Stage.PUBLISH and job.status in OPEN
        passed = publishing or job.status == Status.SUCCEEDED
        return None if passed and job.kind != Kind.UNPUBLISH else _not_in_review(job)

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        batch = [job for job in batch if job.status == Status.READY_FOR_REVIEW]
        conflicts = [job for job in batch if job.stage == Stage.PUBLISH]
        others = [job for job in batch if job.stage != Stage.PUBLISH]
        _give_verdicts(tx, others, True, reason)
        approvals.announce(tx, len(others))
        # Leave to overwrite is no verdict on the content, which other environments would take.
        reviews.drop_rejections(tx, [job.page_id for job in conflicts])
        reviews.settle_edits(tx, [job.page_id for job in batch])
        jobs.record(tx, EventKind.APPROVED, batch, reason=reason)
        drift.flag(tx, conflicts, in_conflict=False)
        claims.advance(tx, conflicts, Stage.PUBLISH, overwrite=True)
        claims.advance(tx, others, Stage.PUBLISH, validated_at=tx.now)

    return _decide(worker, targets, why_not, act)


def reject(worker: Worker, targets: Targets, reason: str) -> Decided:
    """Whatever is published stays. The page comes back when its content changes."""
    if not reason.strip():
        raise InputError("a rejection needs a reason")

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        if batch:
            commit.reject(tx, batch, _give_verdicts(tx, batch, False, reason)[0])
            eligibility.wake(tx, [job.page_id for job in batch])

    return _decide(worker, targets, _not_in_review, act)


def edit(worker: Worker, page_id: int, revision: int | None, fields: Mapping[str, str]) -> Decided:
    """Replace `title`, `description`, `body` (HTML) or a part, such as `sections.seo.title`."""

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        for job in batch:
            page_type = tx.site.config.types[pages.by_id(tx, [page_id])[page_id].type]
            earlier = reviews.edits_of(tx, [page_id]).get(page_id)
            written = _fields_written(tx, job, earlier)
            plain = [name for name, section in page_type.sections.items() if not section.fields]
            known = [*TEXT_FIELDS, *(SECTION + part for part in (*plain, *written))]
            for name in fields.keys() - known:
                raise InputError(f"there is no field {name!r} to edit; {suggest(name, known)}")
            kept = dict(earlier.fields) if earlier else {}
            if "body" not in fields and any(name.startswith(SECTION) for name in fields):
                kept.pop("body", None)  # it would hide the section
            facts = digest(revisions.payloads(tx, [job.input_id])[job.input_id])
            new = Edit(page_id, str(tx.by), {**kept, **fields}, facts)
            touched = set(map(section_of, edited_parts(new)))
            new.unedited = {part: written[part] for part in written if section_of(part) in touched}
            reviews.save_edits(tx, [new])
            detail = {"fields": sorted(fields), "of_revision": job.revision_id}
            _correct(tx, [job], EventKind.EDITED, **detail)

    if not fields:
        raise InputError("the edit changes nothing")
    return _decide(worker, {page_id: revision}, _cannot_correct, act)


def _fields_written(tx: Transaction, job: Job, edit: Edit | None) -> dict[str, str]:
    """Return the parts of the page's sections that have `fields`, as the person saw them."""
    live = publications.of(tx, [job.page_id]).get(job.page_id)
    shown = revisions.load(tx, [job.revision_id or (live.revision_id if live else None)]).values()
    parts = {part: text for r in shown for part, text in (r.content.sections or {}).items()}
    for section in edited_sections(edit).values() if edit else ():
        parts |= section
    return {part: text for part, text in parts.items() if part != section_of(part)}


def regenerate(worker: Worker, targets: Targets, note: str = "") -> Decided:
    """Drop any edit and draft again. Models write their sections anew, with the note."""

    def act(tx: Transaction, batch: Sequence[Job]) -> None:
        page_ids = [job.page_id for job in batch]
        reviews.drop_edits(tx, page_ids)
        sections.expire(tx, page_ids, note=note.replace("\x00", ""))
        _correct(tx, batch, EventKind.REGENERATED, note=note)

    return _decide(worker, targets, _cannot_correct, act)


def _correct(tx: Transaction, batch: Sequence[Job], event: EventKind, **detail: Any) -> None:
    page_ids = [job.page_id for job in batch]
    reviews.drop_verdicts(tx, page_ids)
    for page in pages.by_id(tx, page_ids).values():
        if page.pinned:  # a new draft would bring back what the rollback undid
            cause = "is pinned by a rollback or unpublish; `release` it first"
            raise InputError(f"{page.name} {cause}")
    requests = [jobs.follow(job, Kind.CORRECT, Stage.DRAFT, Lane.CORRECTION) for job in batch]
    jobs.enqueue(tx, requests, event, **detail)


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


def _cannot_correct(job: Job) -> str | None:
    unusable = job.input_id is None or job.waits_for == Wait.INPUT or job.kind == Kind.UNPUBLISH
    return "it has no usable row" if unusable else None


def _decide(worker: Worker, targets: Targets, why_not: WhyNot, act: Act) -> Decided:
    decided = Decided()
    for batch in chunks(list(targets), 1000):
        with worker.write() as tx:
            live = publications.of(tx, batch)
            judged = []
            for page_id, job in jobs.latest(tx, batch).items():
                undrafted = job.revision_id is None and job.status not in OPEN
                settled = (job.status == Status.SUCCEEDED or undrafted) and page_id in live
                current = live[page_id].revision_id if settled else job.revision_id
                is_current = targets[page_id] in (None, current)
                judged.append((job, why_not(job) if is_current else SUPERSEDED))
            act(tx, decided.count(judged))
    return decided
