"""Admits new pages up to the day's limit, where a site sets one."""

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.policy import daily_limit
from seo_pipeline.stages.maintenance.task import Task
from seo_pipeline.stages.worker import Worker


class PageAdmitter(Task):
    order = 30

    def applies(self, worker: Worker, publishing: bool) -> bool:
        return publishing  # it may read the whole backlog

    def is_due(self, tx: Transaction) -> bool:
        return tx.site.config.publishing.max_new_pages_per_day is not None

    def run(self, tx: Transaction) -> None:
        daily_limit.admit(tx)
