"""Drafts a batch and validates it at once, without queueing and loading it again in between.

Both stages keep their slots, leases, events and commits. It is for sites that call no model.

A large `run` does this in one process while another publishes. More would not help much: a site has
one writer, and the order of validation decides between twins.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from seo_pipeline.domain.content import Revision
from seo_pipeline.domain.jobs import Job, Stage, Status
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import claims
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Answer
from seo_pipeline.stages.draft.commit import Draft
from seo_pipeline.stages.draft.drafter import Drafter
from seo_pipeline.stages.loop import hand_back_on_error
from seo_pipeline.stages.validate.validator import Loaded, Validator

_BYTES_AT_ONCE = 6_000_000
_MOST_BATCHES_AT_ONCE = 3


class _CarriedValidator(Validator):
    drafts: Mapping[int, Draft] = {}
    """These are by their jobs' ids."""

    def load(self, tx: Transaction, batch: Sequence[Job]) -> Loaded:
        drafts = [self.drafts[job.id] for job in batch if job.id in self.drafts]
        # New settings may have renamed a page and left its job.
        if len(drafts) < len(batch) or drafts[0].snapshot.digest != tx.site.snapshot_digest:
            return super().load(tx, batch)
        return Loaded(
            {draft.page.id: draft.page for draft in drafts},
            {d.job.revision_id: d.result for d in drafts if isinstance(d.result, Revision)},
            {draft.job.input_id: draft.payload for draft in drafts},
        )


class CarryingDrafter(Drafter):
    _validator: _CarriedValidator
    _bytes_of_page = _BYTES_AT_ONCE

    def next_batch_size(self) -> int:
        """Take more of small pages, since each commit writes much of the twin index again."""
        fitting = _BYTES_AT_ONCE // self._bytes_of_page
        return min(max(self.batch_size, fitting), _MOST_BATCHES_AT_ONCE * self.batch_size)

    @contextmanager
    def session(self) -> Iterator[None]:
        with self.worker.slot(Stage.VALIDATE) as lease, hand_back_on_error(self.worker, lease):
            self._validator = _CarriedValidator(self.worker, lease)
            with self._validator.session(), super().session():
                yield

    def finish(self, items: Sequence[Draft]) -> None:
        super().finish(items)
        made = (draft.result.data for draft in items if isinstance(draft.result, Revision))
        self._bytes_of_page = max(1, sum(map(len, made)) // len(items))
        if batch := [draft.job for draft in self._validator.drafts.values()]:
            self._validator.handle(batch, self._snapshot)
        self._validator.drafts = {}

    def commit(self, tx: Transaction, drafts: Sequence[Draft]) -> None:
        super().commit(tx, drafts)
        may_go = gate.ask(tx, self.worker.actor, Stage.VALIDATE).answer is not Answer.WAIT
        passed_on = Stage.VALIDATE, Status.ELIGIBLE
        ready = [d for d in drafts if may_go and (d.job.stage, d.job.status) == passed_on]
        claims.reserve(tx, self._validator.lease, Stage.VALIDATE, [draft.job for draft in ready])
        self._validator.drafts = {draft.job.id: draft for draft in ready}
        self._snapshot = tx.site.snapshot  # a plan may have changed the checks meanwhile
