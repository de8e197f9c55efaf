"""The draft stage's handler, which renders each job's input and sections into a revision."""

from collections.abc import Sequence

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.templates.evaluation import MissingName
from seo_pipeline.domain.failures import failure_of
from seo_pipeline.domain.jobs import Job, Stage
from seo_pipeline.ledger.catalog import pages, reviews, revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.stages.draft import compute
from seo_pipeline.stages.draft.commit import AwaitsRef, Draft, settle
from seo_pipeline.stages.draft.stored_sections import StoredSections
from seo_pipeline.stages.model_calls.handler import CallingHandler


class Drafter(CallingHandler[Draft]):
    stage = Stage.DRAFT

    def prepare(self, batch: Sequence[Job], snapshot: Snapshot) -> list[Draft]:
        with self.worker.read() as tx:
            planned = pages.by_id(tx, [job.page_id for job in batch])
            payloads = revisions.payloads(tx, [job.input_id for job in batch])
            refs, edits = pages.refs_of(tx, planned), reviews.edits_of(tx, planned)
            live = publications.labels(tx, {ref.to_page_id for own in refs.values() for ref in own})
        drafts = []
        for job in batch:
            page = planned[job.page_id]
            draft = Draft(job, page, snapshot, refs.get(page.id, []))
            optional = (ref for ref in draft.refs if ref.is_optional)
            draft.absent = [ref for ref in optional if ref.to_page_id not in live]
            try:
                draft.payload = payloads[job.input_id]
                draft.prepared = compute.prepare(snapshot, page.type, draft.payload)
            except Exception as error:
                draft.result = failure_of(job, error)
            drafts.append(draft)
        chains = {chain: draft for draft in drafts if (chain := draft.prepared.sections)}
        stored = StoredSections(self.worker.read, chains)
        for draft in (draft for draft in drafts if draft.page.id in edits and not draft.result):
            try:  # a step of its own, so that the page keeps its requests if this fails
                parts = draft.prepared, draft.payload, edits[draft.page.id]
                compute.apply_edit(snapshot, draft.page.type, *parts)
            except Exception as error:
                draft.result = failure_of(draft.job, error)
        for chain, fault in stored.fill(chains).items():
            chains[chain].result = failure_of(chains[chain].job, fault)
        for chain, draft in chains.items():
            draft.notes = stored.notes(chain)
        return drafts

    def finish(self, items: Sequence[Draft]) -> None:
        for draft in items:
            if draft.result is None:
                _render(draft)
        with self.worker.write(self.lease) as tx:
            self.commit(tx, self.still_leased(tx, items))

    def commit(self, tx: Transaction, drafts: Sequence[Draft]) -> None:
        settle(tx, drafts)


def _render(draft: Draft) -> None:
    absent = [ref.name for ref in draft.absent]
    try:
        draft.result = compute.render(draft.snapshot, draft.page.type, draft.prepared, absent)
    except Exception as error:
        if isinstance(error, MissingName) and absent:
            draft.result = AwaitsRef(draft.absent[0].to_page_id)
        else:
            draft.result = failure_of(draft.job, error)
