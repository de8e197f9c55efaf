"""The state of a page that is being drafted, and how its result is recorded in the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.renderers.layout_reads import layout_reads_of
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, failure_of
from seo_pipeline.domain.jobs import Job, Kind, Stage, Status, Wait
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages, reviews, revisions, sections
from seo_pipeline.ledger.catalog.pages import Ref
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history.decisions import record_set_aside
from seo_pipeline.ledger.outputs import objects, publications
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.ledger.search import listings
from seo_pipeline.ledger.signals import firings
from seo_pipeline.llm.limiter.calls import SectionRequest, Stopped
from seo_pipeline.policy import retries
from seo_pipeline.stages.draft.compute import Prepared
from seo_pipeline.stages.model_calls.handler import wait_for_models


@dataclass
class AwaitsRef:
    """The templates cannot do without a ref whose page is not published yet."""

    page_id: int


@dataclass(slots=True)
class Draft:
    job: Job
    page: Page
    snapshot: Snapshot
    refs: list[Ref]
    absent: list[Ref] = field(default_factory=list)
    """These refs are not published yet, so templates see them as `none`."""
    payload: bytes = b""
    prepared: Prepared = field(default_factory=lambda: Prepared({}))
    notes: dict[str, str] = field(default_factory=dict)
    """These are reviewers' notes, by section."""
    result: Revision | Failure | AwaitsRef | Stopped | None = None

    @property
    def missing(self) -> list[SectionRequest]:
        chain = self.prepared.sections
        return chain.missing if chain and not self.result else []

    def note_for(self, request: SectionRequest) -> str | None:
        return self.notes.get(request.section)

    def is_awaited(self, request: SectionRequest) -> bool:
        return bool(self.prepared.sections and self.prepared.sections.is_awaited(request.section))

    def receive(self, request: SectionRequest, result: str | Failure | Stopped) -> None:
        assert self.prepared.sections
        if not isinstance(result, str):
            self.result = result
            return
        try:
            self.prepared.sections.take({request.key: result})
        except Exception as error:
            self.result = failure_of(self.job, error)


def settle(tx: Transaction, drafts: Sequence[Draft]) -> None:
    """Record the results of drafts whose jobs the worker has still leased."""
    rendered, failures = [], []
    stopped: dict[Stopped, list[Job]] = {}
    for draft in drafts:
        match draft.result:
            case Revision() as revision:
                rendered.append((draft, revision))
            case Failure() as failure:
                failures.append((draft.job, failure))
            case Stopped() as stop:
                stopped.setdefault(stop, []).append(draft.job)
            case AwaitsRef(page_id):
                jobs.record(tx, EventKind.BLOCKED, [draft.job], waits_for=Wait.REF)
                jobs.move(tx, [draft.job], Status.PENDING, waits_for=Wait.REF, blocked_on=page_id)
    wait_for_models(tx, stopped)
    if tx.site.config.models:
        chains = filter(None, (draft.prepared.sections for draft in drafts))
        sections.copy(tx, new := {old: key for own in chains for old, key in own.new_keys.items()})
        # A page whose prompts failed keeps its sections, which would otherwise be pruned.
        keys = {
            draft.page.id: {new.get(key, key) for key in chain.keys}
            if (chain := draft.prepared.sections)
            else ()
            for draft in drafts
            if draft.prepared.sections or not isinstance(draft.result, Failure)
        }
        refreshed = [draft.page.id for draft in drafts if draft.job.kind == Kind.REFRESH]
        former = sections.keys_of(tx, refreshed)
        sections.link(tx, keys)
        sections.reprieve(tx, former)
    reviews.save_edits(tx, [draft.prepared.edit for draft in drafts if draft.prepared.edit])
    for draft in drafts:
        if (edit := draft.prepared.edit) and (texts := draft.prepared.set_aside):
            record_set_aside(tx, draft.job, texts, edit.by, "the page's facts changed")
    retries.fail(tx, failures)
    _settle_rendered(tx, rendered)


def _settle_rendered(tx: Transaction, rendered: Sequence[tuple[Draft, Revision]]) -> None:
    """Send new content on to be validated. Content that is published makes no revision."""
    live = publications.of(tx, [draft.page.id for draft, _ in rendered])
    new, unchanged, newest = [], [], {}
    for draft, revision in rendered:
        edit, published = draft.prepared.edit, live.get(draft.page.id)
        needs_review = edit and edit.outdated
        if published and published.content_hash == revision.hash and not needs_review:
            unchanged.append(draft)
            checked = published.revision_id
        else:
            new.append((draft.job, draft.snapshot.digest, revision))
            checked = None
        live_title = published.title if published else None
        newest[draft.page.id] = listings.Shown(checked, revision.content.title, live_title)
    listings.save_revisions(tx, newest)
    made = [job for job, _, _ in new]
    revision_ids = revisions.add(tx, new)
    for job, revision_id in zip(made, revision_ids, strict=True):
        tx.events.add(EventKind.DRAFTED, job.page_id, job.id, Stage.DRAFT, revision_id)
    claims.advance(tx, made, Stage.VALIDATE, revision_ids, drafted_at=tx.now)
    if not unchanged:
        return
    # A rejection of other content has lapsed, with no validation to notice.
    verdicts = reviews.verdicts_of(tx, [draft.page.id for draft in unchanged]).values()
    reviews.drop_verdicts(tx, [verdict.page_id for verdict in verdicts if not verdict.approved])

    # An unconfirmed write may have put other content there, which only a publish can undo.
    intents = objects.unconfirmed(tx, tx.site.target_id).values()
    in_doubt = {entry.page_id for entries in intents for entry in entries}
    shards = pages.shards(tx, {draft.job.partition_id for draft in unchanged})
    shown_types = layout_reads_of(tx.site.snapshot).shown_types
    hidden = firings.hidden(tx, [draft.page.id for draft in unchanged])
    settled: list[Job] = []
    displaced: list[Job] = []
    for draft in unchanged:
        job, page = draft.job, draft.page
        ref_ids = [ref.to_page_id for ref in draft.refs]
        placement = page.path, page.parent_id, shards[job.partition_id], ref_ids
        in_place = live[page.id].placement == placement and page.id not in in_doubt
        # Its file, or another's, may show a cell that its content does not.
        in_place &= page.type not in shown_types or live[page.id].input_id == job.input_id
        # It may have taken the place of the job that was to carry out or end a rule's `noindex`.
        if page.id in hidden or live[page.id].noindex:
            assert isinstance(draft.result, Revision)
            in_place &= live[page.id].noindex == (page.id in hidden or draft.result.content.noindex)
        (settled if in_place and job.kind != Kind.REPUBLISH else displaced).append(job)
    publications.set_inputs(tx, {job.page_id: job.input_id for job in settled})
    jobs.record(tx, EventKind.UNCHANGED, settled)
    claims.succeed(tx, settled)
    jobs.record(tx, EventKind.DRAFTED, displaced, content="as published")
    live_revisions = [live[job.page_id].revision_id for job in displaced]
    claims.advance(tx, displaced, Stage.PUBLISH, live_revisions, drafted_at=tx.now)
