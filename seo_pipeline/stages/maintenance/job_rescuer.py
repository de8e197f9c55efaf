"""Takes back the jobs of workers whose leases have lapsed."""

import logging
from collections import defaultdict

import orjson

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import FailureClass
from seo_pipeline.domain.jobs import LEASED, Job, Status
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.stages.maintenance.task import Task

log = logging.getLogger(__name__)


class JobRescuer(Task):
    order = 20

    def is_due(self, tx: Transaction) -> bool:
        return claims.abandoned(tx)

    def run(self, tx: Transaction) -> None:
        rescue(tx)


def rescue(tx: Transaction) -> list[Job]:
    """Requeue and return the abandoned jobs. Dead-letter any that keeps killing its workers."""
    alive = leases.reap(tx)
    by_lease: dict[str | None, list[Job]] = defaultdict(list)
    for job in jobs.in_statuses(tx, LEASED):
        if job.lease not in alive:
            by_lease[job.lease].append(job)
    for token, batch in by_lease.items():
        tx.metrics.add("expired_leases")
        kind = FailureClass.INFRASTRUCTURE
        jobs.record(tx, EventKind.RESCUED, batch, error_class=kind, lease=token)
        ids = ", ".join(str(job.id) for job in batch[:5]) + (", ..." if len(batch) > 5 else "")
        log.warning("jobs %s: rescued from worker %s", ids, token)
        crashes = batch[0].crashes + 1
        # Only a job that was alone can be blamed.
        if len(batch) == 1 and crashes >= max(2, tx.site.config.queue.max_attempts):
            _dead_letter(tx, batch[0], crashes)
        else:
            tx.metrics.add(f"retries:{FailureClass.INFRASTRUCTURE}", len(batch))
            jobs.move(tx, batch, Status.ELIGIBLE, {"crashes": [job.crashes + 1 for job in batch]})
    return [job for batch in by_lease.values() for job in batch]


def _dead_letter(tx: Transaction, job: Job, crashes: int) -> None:
    errors = {"worker": f"its worker died {crashes} times, the last time on this page alone"}
    kind = FailureClass.INFRASTRUCTURE
    detail = {"error_class": kind, "errors": errors, "lease": job.lease}
    jobs.record(tx, EventKind.DEAD_LETTERED, [job], **detail)
    changes = {"crashes": crashes, "error_class": kind, "errors": orjson.dumps(errors)}
    jobs.move(tx, [job], Status.DEAD_LETTERED, None, **changes)
