"""One page's newest revision, beside the evidence that a person needs to decide on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypedDict

from seo_pipeline.content.checks.own import folders_of
from seo_pipeline.content.payload import cells_of, has_unchanged, stored_rows
from seo_pipeline.domain.content import Content, Finding
from seo_pipeline.domain.edits import Edit
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.jobs import OPEN, Job, Kind, Stage, Status
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages, reviews, revisions
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records, runs
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.operations.locales.source_columns import as_in_source, source_columns
from seo_pipeline.operations.pages.explain import source_of
from seo_pipeline.operations.pages.revision_diff import diff_lines
from seo_pipeline.operations.phrases import summarize
from seo_pipeline.operations.reports import JobSummary, SourceRow
from seo_pipeline.operations.review.forecast import Forecast, forecast
from seo_pipeline.operations.review.page_drafter import PageDrafter, has_input
from seo_pipeline.stages.draft.edit_overlay import edited_sections
from seo_pipeline.stages.validate.twins import twin_named_by
from seo_pipeline.stages.worker import Worker

_MOST_ROWS_SHOWN = 20


class Twin(TypedDict):
    page: str
    page_id: int
    revision: int
    title: str


class RevisionReport(JobSummary):
    site: str
    page_id: int
    path: str | None
    revision: int | None
    """This is None while an edit waits to be drafted. `content` then shows it all the same."""
    live_revision: int | None
    content: dict[str, Any] | None
    findings: list[dict[str, str]]
    next_step: str | None
    """This says what will become of an edit that has not been validated yet."""
    has_placeholders: bool
    """Some of `content` stands in for text that a model has yet to write."""
    is_run_active: bool
    rows: Sequence[Mapping[str, Any]]
    row_count: int
    source: SourceRow | None
    prompts: dict[str, str]
    twins: list[Twin]
    edit: dict[str, Any] | None
    diff: list[str] | None


def show(tx: Transaction, page: Page, worker: Worker) -> RevisionReport:
    record, job = job_records.latest_record(tx, page.id), jobs.latest(tx, [page.id])[page.id]
    live = publications.of(tx, [page.id]).get(page.id)
    live_id = live.revision_id if live else None
    queued = queued_draft(tx, page, worker)
    revision_id = job.revision_id or (None if queued else live_id)
    stored = revisions.load(tx, [revision_id, live_id])
    revision = stored[revision_id] if revision_id else queued.revision if queued else None
    content = revision.content if revision else None
    published = stored[live_id].content if live_id else None
    findings = queued.findings if queued else reviews.findings_of(tx, [revision_id])[revision_id]
    given = revisions.payloads(tx, [job.input_id]).get(job.input_id)
    rows, row_count = stored_rows(given) if given else ([], 0)
    unchanged = cells_of(given)[1] if given and has_unchanged(given) else ()
    columns = source_columns(tx.site.config, page.type, unchanged)
    edit = reviews.edits_of(tx, [page.id]).get(page.id)
    return {
        "site": tx.site.name,
        **summarize(record, controls.mode(tx), tx.site.config),
        "page_id": page.id,
        "path": page.path,
        "revision": revision_id,
        "live_revision": live_id,
        "content": {**asdict(content), "sections": _parts(content, edit)} if content else None,
        "findings": [finding._asdict() for finding in findings],
        "next_step": queued.message if queued else None,
        "has_placeholders": bool(queued and queued.has_placeholders),
        "is_run_active": runs.any_alive(tx),
        "rows": [as_in_source(row, columns) for row in rows[:_MOST_ROWS_SHOWN]],
        "row_count": row_count,
        "source": source_of(tx, record),
        "prompts": _prompts(tx, page, job),
        "twins": _twins(tx, findings),
        "edit": _describe_edit(edit) if edit else None,
        "diff": diff_lines(published, content) if published and content else None,
    }


def queued_draft(tx: Transaction, page: Page, worker: Worker) -> Forecast | None:
    """Draft a page whose edit or regeneration has not been validated yet, as its job will."""
    job = jobs.latest(tx, [page.id])[page.id]
    is_queued = job.stage != Stage.PUBLISH and job.status in OPEN - {Status.READY_FOR_REVIEW}
    if is_queued and job.kind != Kind.VALIDATE and has_input(job):
        drafter, folders = PageDrafter(tx, job), folders_of(worker.site, worker.project.directory)
        if drafter.saved_edit or job.kind == Kind.CORRECT:
            with suppress(PageError):  # its job will say why
                return forecast(drafter, drafter.saved_edit, folders)
    return None


def _parts(content: Content, edit: Edit | None) -> dict[str, str]:
    edited = edited_sections(edit) if edit else {}
    parts = {part: text for section in edited.values() for part, text in section.items()}
    return parts | {p: text for p, text in (content.sections or {}).items() if p not in parts}


def _prompts(tx: Transaction, page: Page, job: Job) -> dict[str, str]:
    """Return what each section's model is told."""
    page_type = tx.site.config.types.get(page.type)
    if page_type and page_type.sections and has_input(job):
        drafter = PageDrafter(tx, job)
        with suppress(PageError):
            if chain := drafter.prepared(drafter.saved_edit, expired_too=True).sections:
                return {name: request.prompt for name, request in chain.requests.items()}
    return {}


def _twins(tx: Transaction, findings: Sequence[Finding]) -> list[Twin]:
    found: list[Twin] = []
    for name in dict.fromkeys(filter(None, map(twin_named_by, findings))):
        if not (twin := pages.by_name(tx, name)):
            continue
        live = publications.of(tx, [twin.id]).get(twin.id)
        revision_id = jobs.latest(tx, [twin.id])[twin.id].revision_id
        if revision_id := live.revision_id if live else revision_id:
            title = revisions.load(tx, [revision_id])[revision_id].content.title
            found.append(Twin(page=name, page_id=twin.id, revision=revision_id, title=title))
    return found


def _describe_edit(edit: Edit) -> dict[str, object]:
    described = {"by": edit.by, "fields": sorted(edit.fields), "outdated": edit.outdated}
    return described | {"set_aside": edit.set_aside}


def findings_on(tx: Transaction, revision_id: int) -> list[Finding]:
    return reviews.findings_of(tx, [revision_id])[revision_id]
