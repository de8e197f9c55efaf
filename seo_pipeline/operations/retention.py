"""Applying `queue.retention`, at most once a day."""

from seo_pipeline.ledger.catalog import sections
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.history import retention
from seo_pipeline.stages.worker import Worker

_LAST_PRUNED = "last_pruned"
_DAY = 86400


def prune_if_due(worker: Worker) -> None:
    with worker.read() as tx:
        keep, last = tx.site.config.queue.retention, counters.value(tx, _LAST_PRUNED)
        if tx.now - last < min(keep, _DAY):
            return
        cutoff = tx.now - keep
    # The first call only starts the clock: nothing can be old yet.
    after_id = 0 if last else None
    while after_id is not None:
        with worker.write() as tx:
            after_id = retention.prune_pages(tx, cutoff, after_id)
    with worker.write() as tx:
        retention.prune_site(tx, cutoff)
        sections.prune(tx, cutoff)
        tx.metrics.add(_LAST_PRUNED, tx.now - counters.value(tx, _LAST_PRUNED))
