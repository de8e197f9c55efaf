"""Which partitions are done at a stage, and which of those Dagster has yet to hear of."""

from collections.abc import Collection

from seo_pipeline.domain.jobs import LINEAGE, Stage
from seo_pipeline.ledger.catalog import pages, versions
from seo_pipeline.ledger.catalog.versions import ByStage
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.queue import queued_work
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages import sitemap


class Readiness:
    """A partition is done at a stage once no page of it has work queued there or earlier."""

    def __init__(self, tx: Transaction, partition_ids: Collection[int]) -> None:
        self.is_half_planned = tx.site.half_planned
        self._queued = queued_work.by_partition(tx, partition_ids)
        behind = sitemap.behind(tx, Scope())
        shards = pages.shards(tx, partition_ids) if behind else {}
        self._unlisted = {id_ for id_, shard in shards.items() if shard in behind}

    def obstacle(self, partition_id: int, stage: str) -> str | None:
        """Say why a partition is not done at a stage, or return None if it is."""
        if self.is_half_planned:
            return "the site's plan is not wholly written"
        queued = self._queued[partition_id]
        so_far = LINEAGE[: LINEAGE.index(stage) + 1]
        if left := [f"{queued[at]:,} at {at}" for at in so_far if at in queued]:
            return f"pages still have work queued: {', '.join(left)}"
        if stage == Stage.SITEMAP and partition_id in self._unlisted:
            return "its sitemap is not written yet"
        return None


def due(tx: Transaction) -> ByStage:
    """Return the partitions that have changed since they were reported, and are done.

    Those under `deploy` have nothing left to deploy.
    """
    owed = versions.unreported(tx)
    if not owed:
        return owed
    readiness = Readiness(tx, {id_ for stage in LINEAGE for id_ in owed[stage]})
    found: ByStage = {
        stage: {id_: n for id_, n in owed[stage].items() if not readiness.obstacle(id_, stage)}
        for stage in LINEAGE
    }
    waits = deploys.waiting(tx).requests or deploys.unfinished(tx) or tx.site.half_planned
    unlisted = owed[Stage.SITEMAP].keys() - found[Stage.SITEMAP].keys()
    deployed = {id_: n for id_, n in owed[Stage.DEPLOY].items() if id_ not in unlisted}
    return {**found, Stage.DEPLOY: {} if waits else deployed}


def any_due(tx: Transaction) -> bool:
    return any(due(tx).values())
