"""Draft: render a job's input, and the sections it needs, into a revision.

Jobs whose sections are all stored are settled with their batch. The others stay in hand while
their calls are made, and more are claimed as those go out, so the quota never waits for a batch.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.templates.page_templates import MissingName
from seo_pipeline.domain.failures import Failure, FailureClass, failure_of
from seo_pipeline.domain.jobs import Job, Lane, Stage, Status
from seo_pipeline.ledger.catalog import pages, reviews, revisions, sections
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.database import LedgerUnavailable
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.llm.limiter.calls import Call, CallResult, Flawed
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.draft import compute
from seo_pipeline.stages.draft.commit import AwaitsRef, Draft, settle
from seo_pipeline.stages.draft.section_fetcher import SectionFetcher
from seo_pipeline.stages.loop import Handler
from seo_pipeline.stages.worker import Worker

_UNSENT_AHEAD = 8
"""Calls kept ready for their turns. More would only keep jobs from other workers."""
_FLAWED_ATTEMPTS = 2
"""A flawed reply is paid for, so it is asked for again only once."""
_PATIENCE_ON_STOP = 20.0
_CHECK_EVERY = 1.0


class Drafter(Handler):
    stage = Stage.DRAFT

    def __init__(self, worker: Worker, lease: Lease) -> None:
        super().__init__(worker, lease)
        self._fetcher = SectionFetcher(worker, lease)
        self._buying: list[Draft] = []
        self._appetite = 2 * _UNSENT_AHEAD if worker.site.config.models else self.batch_size
        self._checked_at = 0.0

    def next_batch_size(self) -> int:
        return min(self._appetite, self.batch_size)

    @contextmanager
    def session(self) -> Iterator[None]:
        try:
            with suppress(Paused):  # the loop meets the pause again, once the calls are in
                yield
            self._buy_until(0)
            self._fetcher.close(math.inf)  # replies that no job waits for now are paid for too
            if self._buying:
                raise Paused("paused before its sections were written")
        finally:
            self._buying.clear()
            with suppress(LedgerUnavailable):
                self._fetcher.close(_PATIENCE_ON_STOP)

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        # A job that may be killing its workers has to be alone in hand to take the blame.
        alone = batch[0].crashes > 1
        drafts = self._prepare(batch, snapshot)
        lacking = [draft for draft in drafts if draft.lacks]
        kept, surplus = lacking[: 4 * _UNSENT_AHEAD], lacking[4 * _UNSENT_AHEAD :]
        self._appetite = 2 * _UNSENT_AHEAD if lacking else min(2 * self._appetite, self.batch_size)
        self._finish([draft for draft in drafts if not draft.lacks])
        if kept:
            with self.worker.write(self.lease) as tx:
                claims.start(tx, claims.still_leased(tx, self.lease, [one.job for one in kept]))
                spare = claims.still_leased(tx, self.lease, [one.job for one in surplus])
                jobs.move(tx, spare, Status.ELIGIBLE, reserved_at=None)
        for draft in kept:
            self._order(draft)
        self._buy_until(0 if alone else _UNSENT_AHEAD)

    def _prepare(self, batch: Sequence[Job], snapshot: Snapshot) -> list[Draft]:
        with self.worker.read() as tx:
            planned = pages.by_id(tx, [job.page_id for job in batch])
            payloads = revisions.payloads(tx, [job.input_id for job in batch])
            refs, edits = pages.refs_of(tx, planned), reviews.edits_of(tx, planned)
            live = publications.labels(tx, {ref.to_page_id for own in refs.values() for ref in own})
        drafts = []
        for job in batch:
            draft = Draft(job, planned[job.page_id], snapshot, refs.get(job.page_id, []))
            draft.absent = [
                ref
                for ref in draft.refs
                if ref.shown and not ref.wait and ref.to_page_id not in live
            ]
            try:
                stored_input, edit = payloads[job.input_id], edits.get(job.page_id)
                draft.prepared = compute.prepare(snapshot, draft.page.type, stored_input, edit)
            except Exception as error:
                draft.result = failure_of(job, error)
            drafts.append(draft)
        if keys := {ask.key for draft in drafts for ask in draft.prepared.requests}:
            with self.worker.read() as tx:
                stored = sections.load(tx, keys)
            for draft in drafts:
                draft.stored = {
                    ask.key: stored[ask.key] for ask in draft.prepared.requests if ask.key in stored
                }
                draft.texts = {
                    key: one.text for key, one in draft.stored.items() if not one.expired
                }
        return drafts

    def _order(self, draft: Draft) -> None:
        job = draft.job
        ordinary = not job.attempts and job.lane != Lane.CORRECTION
        for ask in draft.lacks:
            model = draft.snapshot.config.models[ask.model]
            note = draft.stored[ask.key].note if ask.key in draft.stored else None
            self._fetcher.want(Call(ask, model, job.partition_id, ordinary, note))
        self._buying.append(draft)

    def _buy_until(self, unsent: int) -> None:
        """Tick until at most `unsent` calls wait for their turn; with 0, until all are in."""
        fetcher = self._fetcher
        while self._buying:
            self._take_in(self.worker.retry_on_outage(fetcher.tick))
            if fetcher.paused and not fetcher.in_flight:
                return
            if unsent and fetcher.unsent <= unsent and not fetcher.paused:
                return

    def _take_in(self, bought: dict[str, CallResult]) -> None:
        for draft in self._buying if bought else ():
            for ask in draft.lacks:
                match bought.get(ask.key):
                    case str(text):
                        draft.texts[ask.key] = text
                    case Flawed(failure):
                        draft.result = _last_chance(draft.job, failure)
                    case None:
                        pass
                    case other:
                        draft.result = other
        done = [draft for draft in self._buying if not draft.lacks]
        self._buying = [draft for draft in self._buying if draft.lacks]
        self._finish(done)
        if (
            self.worker.clock.monotonic() - self._checked_at > _CHECK_EVERY
        ):  # buy nothing for superseded jobs
            self._checked_at = self.worker.clock.monotonic()
            with self.worker.read() as tx:
                leases.verify(tx, self.lease)
                held = claims.still_leased(tx, self.lease, [draft.job for draft in self._buying])
            self._buying = [draft for draft in self._buying if draft.job in held]
        self._fetcher.keep_only({ask.key for draft in self._buying for ask in draft.lacks})

    def _finish(self, drafts: Sequence[Draft]) -> None:
        for draft in drafts:
            if draft.result is None:
                _render(draft)
        if drafts:
            with self.worker.write(self.lease) as tx:
                held = {
                    job.id
                    for job in claims.still_leased(tx, self.lease, [one.job for one in drafts])
                }
                settle(tx, [draft for draft in drafts if draft.job.id in held])


def _last_chance(job: Job, failure: Failure) -> Failure:
    spent = job.attempts + 1 >= _FLAWED_ATTEMPTS
    return replace(failure, kind=FailureClass.TERMINAL) if spent else failure


def _render(draft: Draft) -> None:
    absent = [ref.name for ref in draft.absent]
    try:
        page_type = draft.page.type
        draft.result = compute.render(
            draft.snapshot, page_type, draft.prepared, draft.texts, absent
        )
    except Exception as error:
        if isinstance(error, MissingName) and absent:
            draft.result = AwaitsRef(draft.absent[0].to_page_id)
        else:
            draft.result = failure_of(draft.job, error)
