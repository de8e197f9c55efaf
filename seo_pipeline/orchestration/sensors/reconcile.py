"""Bringing what Dagster shows up to the ledger, since sites also change outside runs."""

import dagster as dg

from seo_pipeline.config.services import console_url
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.db import counters
from seo_pipeline.operations.records import readiness
from seo_pipeline.orchestration import checks, heartbeat, names, partitions
from seo_pipeline.orchestration.sensors.tick import Outcomes, Tick

_EVERY = 300.0
"""Seconds between looks at an unchanged ledger, as a run can end without a write to it."""


def reconcile(tick: Tick, *, at_rest: bool) -> Outcomes:
    """Bring checks, pauses and partitions in Dagster up to the ledger, if it has changed."""
    worker, memory = tick.worker, tick.memory
    with worker.read() as tx:
        pauses = {stage: checks.pause_at(tx, stage) for stage in Stage}
        state: list[object] = [
            counters.value(tx, "writes"),
            *pauses.values(),
            int(tick.now // _EVERY),
        ]
    state.append(sorted(heartbeat.beating(worker.ledger)))
    if state == memory.get("reconciled"):
        return
    memory.pop("reconciled", None)  # the state is the same again once a run ends without a write
    instance, is_idle = tick.context.instance, not tick.runs.any_active
    for stage, pause in pauses.items():
        if pause != memory.get("pauses", {}).get(stage):
            key, said = names.asset_key(worker.site_name, stage), pause or "no longer paused"
            yield dg.AssetObservation(
                key, said, metadata={"state": said, "paused": int(bool(pause))}
            )
    memory["pauses"] = pauses
    with worker.read() as tx:
        yield from checks.outdated(instance, tx, console_url())
    if not (at_rest and is_idle):
        return
    partitions.register_partitions(instance, worker)
    partitions.report_again_if_not_green(instance, worker)
    with worker.read() as tx:
        is_behind = readiness.any_due(tx)
    if is_behind:
        yield tick.start("report")
    else:
        partitions.retire_emptied(instance, worker)
        memory["reconciled"] = state
