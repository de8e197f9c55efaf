"""Chooses a canary's pages, and ends the canary when they have passed or failed."""

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.policy import canary
from seo_pipeline.policy.gate import Actor
from seo_pipeline.stages.maintenance.task import Task
from seo_pipeline.stages.worker import Worker


class CanaryJudge(Task):
    order = 50

    def applies(self, worker: Worker, publishing: bool) -> bool:
        return worker.actor is Actor.PIPELINE  # a rollback's pages are no trial of the pipeline

    def is_due(self, tx: Transaction) -> bool:
        return canary.active(tx) is not None

    def run(self, tx: Transaction) -> None:
        canary.judge(tx)
