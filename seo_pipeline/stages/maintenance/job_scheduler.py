"""Makes pending jobs eligible once their wait is over."""

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import eligibility
from seo_pipeline.stages.maintenance.task import Task


class JobScheduler(Task):
    order = 40

    def is_due(self, tx: Transaction) -> bool:
        return eligibility.any_due(tx)

    def run(self, tx: Transaction) -> bool:
        return eligibility.promote(tx)
