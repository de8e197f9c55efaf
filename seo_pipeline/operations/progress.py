"""Where a site has work, and whether its last plan stopped, for those who start runs."""

from collections.abc import Collection, Iterable, Sequence

from seo_pipeline.destinations import open_destination
from seo_pipeline.domain.jobs import PAGE_STAGES, RUNNABLE, Stage, Status
from seo_pipeline.ledger.catalog import pages, versions
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.sites import SiteState
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records
from seo_pipeline.ledger.queue import claims, counts
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.phrases import summarize
from seo_pipeline.operations.reports import EXAMPLES, JobSummary
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor
from seo_pipeline.stages import sitemap
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.publish.shared_files import was_emptied
from seo_pipeline.stages.worker import Worker


def runnable_by_stage(tx: Transaction) -> dict[str, int]:
    tally = counts.of_site(tx)
    return {stage: sum(tally[stage, status] for status in RUNNABLE) for stage in PAGE_STAGES}


def busy_partitions(tx: Transaction, stages: Sequence[Stage], scope: Scope) -> dict[str, int]:
    """Count, by partition key, the work in a scope that can be done now or shortly."""
    partitions = pages.all_partitions(tx)
    allowed = gate.ask(tx, Actor.PIPELINE, Stage.PUBLISH).narrow(scope)
    amounts = claims.outstanding(tx, [stage for stage in stages if stage in PAGE_STAGES], allowed)
    if Stage.SITEMAP in stages and scope.partition_ids != frozenset():
        shards = sitemap.behind(tx, scope)
        in_use = versions.in_use(tx) if shards else set()
        for partition in partitions:
            within = scope.partition_ids is None or partition.id in scope.partition_ids
            if within and partition.shard in shards and partition.id in in_use:
                shards.remove(partition.shard)  # one-page partitions share theirs
                amounts.setdefault(partition.id, 1)
    return {part.key: amounts[part.id] for part in partitions if part.id in amounts}


def urgency(tx: Transaction, stage: Stage) -> dict[str, tuple[int, bool]]:
    """Rank each partition, by key, on its claimable work. Higher goes first."""
    found = claims.urgency(tx, stage)
    return {part.key: found[part.id] for part in pages.all_partitions(tx) if part.id in found}


def examples(
    tx: Transaction, statuses: Iterable[Status], partition_ids: Collection[int] | None = None
) -> list[JobSummary]:
    """Summarize a few jobs in each of these statuses."""
    mode = controls.mode(tx)
    filters = (job_records.JobFilter([status], partition_ids=partition_ids) for status in statuses)
    records = (record for which in filters for record in job_records.records(tx, which, EXAMPLES))
    return [summarize(record, mode, tx.site.config) for record in records]


def plan_error(worker: Worker) -> str | None:
    site = _site_state(worker)
    return site.plan_error if site else None


def stranger(worker: Worker) -> str | None:
    """Return the unknown owner's mark, or the like, at which planning stopped for a decision."""
    site = _site_state(worker)
    return site.stranger if site else None


def _site_state(worker: Worker) -> SiteState | None:
    if worker.site_name not in worker.ledger.site_names(planned=False):
        return None
    with worker.read() as tx:
        return tx.site


def needs_deploy(worker: Worker) -> bool:
    with worker.read() as tx:
        if deployer.is_needed(tx):
            return True
        destination = open_destination(tx.site.config, worker.site.directory)
    return was_emptied(worker, destination)
