"""Slows a site that is under strain, and trips its breaker when most of its work fails."""

from seo_pipeline.ledger.control import pressure
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts
from seo_pipeline.policy import backpressure, breaker, windows
from seo_pipeline.stages.maintenance.task import Task


class PressureMonitor(Task):
    order = 60

    def is_due(self, tx: Transaction) -> bool:
        readings = pressure.current(tx), counts.of_site(tx), windows.read(tx)
        return backpressure.is_due(tx, *readings) or breaker.fault(tx, *readings) is not None

    def run(self, tx: Transaction) -> None:
        state, job_counts, recent = pressure.current(tx), counts.of_site(tx), windows.read(tx)
        backpressure.assess(tx, state, job_counts, recent)
        breaker.assess(tx, state, job_counts, recent)
        pressure.save(tx, state)
