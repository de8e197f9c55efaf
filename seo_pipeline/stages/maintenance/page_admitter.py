"""Admits new pages up to the day's limit, where a site sets one."""

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.policy import daily_limit
from seo_pipeline.policy.gate import Actor
from seo_pipeline.stages.maintenance.task import Task


class PageAdmitter(Task):
    order = 30

    def applies(self, actor: Actor, publishing: bool) -> bool:
        return publishing  # it may read the whole backlog

    def is_due(self, tx: Transaction) -> bool:
        return tx.site.config.publishing.max_new_pages_per_day is not None

    def run(self, tx: Transaction) -> None:
        daily_limit.admit(tx)
