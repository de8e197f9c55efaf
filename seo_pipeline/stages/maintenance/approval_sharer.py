"""Releases the pages in review whose content has since been approved in another environment."""

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import approvals
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import claims
from seo_pipeline.policy import shared_approvals
from seo_pipeline.stages.maintenance.task import Task
from seo_pipeline.stages.worker import Worker

_BATCH = 1000


class ApprovalSharer(Task):
    order = 25

    def applies(self, worker: Worker, publishing: bool) -> bool:
        return publishing and worker.site.has_environments

    def is_due(self, tx: Transaction) -> bool:
        return approvals.any_unseen(tx)

    def run(self, tx: Transaction) -> bool:
        batch = approvals.next_to_look_at(tx, _BATCH)
        claims.advance(tx, shared_approvals.accept(tx, batch), Stage.PUBLISH, validated_at=tx.now)
        return len(batch) == _BATCH
