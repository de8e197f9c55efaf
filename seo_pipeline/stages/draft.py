"""Draft: render a job's input into a revision."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from seo_pipeline.content.templates import MissingName, PageTemplates
from seo_pipeline.domain.failures import Failure
from seo_pipeline.domain.jobs import Job, Kind, Stage, Status, Wait
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger import jobs, objects, pages, publications, queue, revisions
from seo_pipeline.ledger.pages import Ref
from seo_pipeline.ledger.revisions import Stored
from seo_pipeline.ledger.transaction import Snapshot, Transaction
from seo_pipeline.stages import payload
from seo_pipeline.stages.loop import Handler, failure_of


@dataclass
class _AwaitsRef:
    """The templates cannot do without a ref whose page is not published yet."""

    page_id: int


_Result = Stored | Failure | _AwaitsRef


@lru_cache(maxsize=64)
def templates_of(snapshot: Snapshot, page_type: str) -> PageTemplates:
    return PageTemplates(snapshot.config, page_type, snapshot.files)


class Drafter(Handler):
    stage = Stage.DRAFT

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        with self.worker.read() as tx:
            planned = pages.by_id(tx, [job.page_id for job in batch])
            payloads = revisions.payloads(tx, [job.input_id for job in batch])
            refs = pages.refs_of(tx, planned)
            live = publications.labels(tx, {ref.to_page_id for own in refs.values() for ref in own})
        results: dict[int, _Result] = {}
        for job in batch:
            absent = _absent(refs.get(job.page_id, ()), live)
            try:
                page_type = planned[job.page_id].type
                context = payload.decode(payloads[job.input_id], snapshot.config, page_type)
                context["refs"].update(dict.fromkeys(ref.name for ref in absent))
                results[job.id] = Stored.of(templates_of(snapshot, page_type).render(context))
            except Exception as error:
                waits = isinstance(error, MissingName) and absent
                results[job.id] = (
                    _AwaitsRef(absent[0].to_page_id) if waits else failure_of(job, error)
                )
        with self.worker.write(self.lease) as tx:
            drafts, failures = [], []
            for job in queue.still_held(tx, self.lease, batch):
                match results[job.id]:
                    case Stored() as stored:
                        drafts.append((job, stored))
                    case Failure() as failure:
                        failures.append((job, failure))
                    case _AwaitsRef(page_id):
                        jobs.record(tx, "blocked", [job], waits_for=Wait.REF)
                        jobs.move(tx, [job], Status.PENDING, waits_for=Wait.REF, blocked_on=page_id)
            queue.fail(tx, failures)
            _settle_drafts(tx, drafts, planned, refs, snapshot)


def _absent(refs: Sequence[Ref], live: Collection[int]) -> list[Ref]:
    return [ref for ref in refs if ref.shown and not ref.wait and ref.to_page_id not in live]


def _settle_drafts(
    tx: Transaction,
    drafts: Sequence[tuple[Job, Stored]],
    planned: dict[int, Page],
    refs: dict[int, list[Ref]],
    snapshot: Snapshot,
) -> None:
    """New content goes on to be validated. Content that is already published makes no revision."""
    live = publications.of(tx, [job.page_id for job, _ in drafts])
    new, same = [], []
    for job, stored in drafts:
        if job.page_id in live and live[job.page_id].content_hash == stored.hash:
            same.append(job)
        else:
            new.append((job, stored))
    made = [job for job, _ in new]
    revision_ids = revisions.add(tx, new, snapshot.digest)
    for job, revision_id in zip(made, revision_ids, strict=True):
        tx.event("drafted", job.page_id, job.id, Stage.DRAFT, revision_id)
    queue.advance(tx, made, Stage.VALIDATE, revision_ids, drafted_at=tx.now)
    if not same:
        return

    # An unconfirmed write may have put other content there, which only a publish can undo.
    intents = objects.unconfirmed(tx, tx.site.target_id).values()
    in_doubt = {entry.page_id for entries in intents for entry in entries}
    shards = pages.shards(tx, {job.partition_id for job in same})
    settled: list[Job] = []
    displaced: list[Job] = []
    for job in same:
        page = planned[job.page_id]
        ref_ids = [ref.to_page_id for ref in refs.get(page.id, ())]
        placement = page.path, page.parent_id, shards[job.partition_id], ref_ids
        in_place = live[page.id].placement == placement and page.id not in in_doubt
        (settled if in_place and job.kind != Kind.REPUBLISH else displaced).append(job)
    jobs.record(tx, "unchanged", settled)
    queue.succeed(tx, settled)
    jobs.record(tx, "drafted", displaced, content="as published")
    live_revisions = [live[job.page_id].revision_id for job in displaced]
    queue.advance(tx, displaced, Stage.PUBLISH, live_revisions, drafted_at=tx.now)
