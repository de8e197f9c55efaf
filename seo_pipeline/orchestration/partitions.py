"""Keeping Dagster's list of a site's partitions, and their status, in step with the ledger."""

import dagster as dg

from seo_pipeline.domain.jobs import LINEAGE
from seo_pipeline.ledger.catalog import pages, versions
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.site_runs import is_at_work
from seo_pipeline.stages.worker import Worker


def register_partitions(instance: dg.DagsterInstance, worker: Worker) -> list[str]:
    """Tell Dagster of the site's partitions, and return all keys in Dagster's order."""
    name = names.partitions_name(worker.site_name)
    planned = _in_use(worker)
    registered = list(instance.get_dynamic_partitions(name))
    known = set(registered)
    if missing := [key for key in planned if key not in known]:
        # Under a lease, since two that add the same key at once collide in Dagster's storage.
        with worker.lease_any([f"{worker.site_name}:partitions"], worker.lease_term()):
            instance.add_dynamic_partitions(name, missing)
        return list(instance.get_dynamic_partitions(name))
    return registered


def retire_emptied(instance: dg.DagsterInstance, worker: Worker) -> None:
    """Drop the partitions that have no page left, unless a run or a backfill may name them.

    So go those that the ledger does not know, as after a restore.
    """
    name = names.partitions_name(worker.site_name)
    unknown = set(instance.get_dynamic_partitions(name)) - _in_use(worker).keys()
    with worker.read() as tx:
        if not (unknown or versions.emptied(tx)):
            return
    if is_at_work(instance, worker.site_name):
        return
    with worker.lease_any([f"{worker.site_name}:partitions"], worker.lease_term()):
        with worker.read() as tx:
            emptied = versions.emptied(tx)
            keys = [part.key for part in pages.all_partitions(tx) if part.id in emptied]
        keys += unknown - _in_use(worker).keys()
        for key in keys:
            instance.delete_dynamic_partition(name, key)
        with worker.write() as tx:  # any that a plan has filled meanwhile is registered again
            versions.retire(tx, emptied & versions.emptied(tx))


def report_again_if_not_green(instance: dg.DagsterInstance, worker: Worker) -> None:
    """A failed run turns its whole range red, and a new or wiped instance knows nothing."""
    site, ids = worker.site_name, _in_use(worker)
    with worker.read() as tx:
        owed = versions.unreported(tx)
    lost: set[int] = set()
    for stage in LINEAGE:
        key = names.asset_key(site, stage)
        found = instance.get_status_by_partition(key, list(ids), names.partitions(site)) or {}
        lost |= {ids[k] for k in ids if found.get(k) in (None, dg.AssetPartitionStatus.FAILED)}
        if again := lost - owed[stage].keys():
            with worker.write() as tx:
                versions.report_again(tx, stage, again)


def _in_use(worker: Worker) -> dict[str, int]:
    with worker.read() as tx:
        in_use = versions.in_use(tx)
        return {part.key: part.id for part in pages.all_partitions(tx) if part.id in in_use}
