"""Wakes the jobs that waited for a stopped model, once it works or is due for a trial."""

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import model_waits
from seo_pipeline.stages.maintenance.task import Task


class ModelWaker(Task):
    order = 10

    def is_due(self, tx: Transaction) -> bool:
        return bool(tx.site.config.models and model_waits.to_wake(tx))

    def run(self, tx: Transaction) -> None:
        model_waits.wake(tx)
