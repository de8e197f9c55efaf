"""The validate stage's handler, which loads a batch, checks it and records the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.checks.own import folders_of
from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Job, Stage
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages, reviews, revisions, sections
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.llm.limiter.calls import SectionRequest, Stopped
from seo_pipeline.policy import retries
from seo_pipeline.stages.model_calls.handler import CallingHandler, wait_for_models
from seo_pipeline.stages.validate.broken_links import broken_link, broken_paths
from seo_pipeline.stages.validate.commit import Checked, settle
from seo_pipeline.stages.validate.compute import Examined, Subject, examine
from seo_pipeline.stages.validate.twins import Probe

LARGE_BATCH = 100
"""From this size, a batch looks for its twins before it takes the site's lock."""
_LOST = Revision("", b"")
"""This stands in for a revision that is missing, so that only its own page fails."""


class Loaded(NamedTuple):
    """What a batch's jobs name, by id."""

    pages: dict[int, Page]
    revisions: dict[int | None, Revision]
    payloads: dict[int | None, bytes]


@dataclass(slots=True)
class Validation:
    job: Job
    snapshot: Snapshot
    page: Page
    revision: Revision
    examined: Examined
    stopped: Stopped | None = None

    @property
    def missing(self) -> list[SectionRequest]:
        judging = self.examined.judging
        return judging.missing if judging and not (self.stopped or self.examined.failure) else []

    def note_for(self, request: SectionRequest) -> None:
        return None

    def is_awaited(self, request: SectionRequest) -> bool:
        return False

    def receive(self, request: SectionRequest, result: str | Failure | Stopped) -> None:
        assert self.examined.judging
        if isinstance(result, Stopped):
            self.stopped = result
        elif isinstance(result, Failure) and result.kind != FailureClass.TERMINAL:
            errors = {field: f"its judge failed: {why}" for field, why in result.errors.items()}
            self.examined.failure = replace(result, errors=errors)
        else:
            self.examined.judging.take({request.key: result})


class Validator(CallingHandler[Validation]):
    stage = Stage.VALIDATE
    _has_rival = False
    """A probe that was made outside the lock has been in vain, as beside another validator."""

    def prepare(self, batch: Sequence[Job], snapshot: Snapshot) -> list[Validation]:
        with self.worker.read() as tx:
            planned, stored, payloads = self.load(tx, batch)
            edits = reviews.edits_of(tx, planned)
        subjects = []
        for job in batch:
            page, payload = planned[job.page_id], payloads.get(job.input_id, b"")
            revision = stored.get(job.revision_id, _LOST)
            edit = edits.get(page.id)
            subjects.append(Subject(page.type, page.key, page.path or "", revision, payload, edit))
        folders = folders_of(self.worker.site, self.worker.project.directory)
        examined = examine(snapshot, folders, subjects)
        if judgings := [result.judging for result in examined if result.judging]:
            with self.worker.read() as tx:
                replies = sections.load(tx, {key for own in judgings for key in own.requests})
            texts = {key: reply.text for key, reply in replies.items()}
            for judging in judgings:
                judging.take(texts)
        return [
            Validation(job, snapshot, planned[job.page_id], subject.revision, result)
            for job, subject, result in zip(batch, subjects, examined, strict=True)
        ]

    def load(self, tx: Transaction, batch: Sequence[Job]) -> Loaded:
        return Loaded(
            pages.by_id(tx, [job.page_id for job in batch]),
            revisions.load(tx, [job.revision_id for job in batch]),
            revisions.payloads(tx, [job.input_id for job in batch]),
        )

    def finish(self, items: Sequence[Validation]) -> None:
        snapshot, probe = items[0].snapshot, None
        if len(items) >= LARGE_BATCH and not self._has_rival:
            with self.worker.read() as tx:
                probe = Probe(tx, snapshot, _checked(tx, items))
        with self.worker.write(self.lease) as tx:
            items = self.still_leased(tx, items)
            checked = _checked(tx, items)
            _settle_unchecked(tx, items)
            if not (probe and probe.is_current(tx, checked)):
                self._has_rival |= probe is not None
                probe = Probe(tx, snapshot, checked)
            probe.join(tx, checked)
            settle(tx, checked)


def _checked(tx: Transaction, items: Sequence[Validation]) -> list[Checked]:
    """Give the pages whose checks all ran the rest of their findings, but for twins."""
    broken = broken_paths(tx, {path for item in items for path in item.examined.links})
    checked = []
    for item in (item for item in items if not (item.stopped or item.examined.failure)):
        result = item.examined
        findings = [*result.findings, *(result.judging.findings if result.judging else ())]
        if dead := result.links & broken:
            findings.append(broken_link(item.snapshot, item.page.type, dead))
        signed = result.signature, result.shingles
        checked.append(Checked(item.job, item.page, item.revision, findings, *signed))
    return checked


def _settle_unchecked(tx: Transaction, items: Sequence[Validation]) -> None:
    """Keep the judge's replies, and settle the jobs that wait for it or whose checks failed."""
    failures, judged = [], {}
    stopped: dict[Stopped, list[Job]] = {}
    for item in items:
        if judging := item.examined.judging:
            judged[item.page.id] = judging.requests.keys()
        if item.stopped:
            stopped.setdefault(item.stopped, []).append(item.job)
        elif failure := item.examined.failure:
            failures.append((item.job, failure))
    sections.link_judgements(tx, judged)
    wait_for_models(tx, stopped)
    retries.fail(tx, failures)
