"""The plan sensor: it notices that a site's files or upstream assets have changed."""

from dataclasses import asdict
from typing import Any

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.control import leases
from seo_pipeline.operations.file_watch import Watch
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.resources import register_partitions
from seo_pipeline.orchestration.sensors.tick import Outcomes, Tick
from seo_pipeline.orchestration.upstream import Upstream
from seo_pipeline.stages.plan import planner

RETRY_FED_SOURCES = 900
"""Nothing watches a source that an asset fills, so a failed read is retried at this interval."""


def plan_changes(tick: Tick) -> Outcomes:
    """Plans the site once a changed source, template or setting has stopped changing.

    A source that names an asset has changed when that asset has materialized.
    """
    worker, watch, now = tick.worker, Watch(**tick.memory.get("watch", {})), tick.runs.now
    watch.look(worker.project, worker.site, now)
    tick.memory["watch"] = asdict(watch)
    with worker.ledger.read() as tx:
        planning = leases.of_planner(worker.site_name) in leases.live(tx)
    upstream = Upstream(tick.context.instance, worker.site)
    turn = int(now // RETRY_FED_SOURCES) if upstream.keys else None
    state = [watch.stamp, *_plan_state(tick), upstream.stamp, turn]
    tags = {names.FILES_TAG: watch.stamp, names.UPSTREAM_TAG: upstream.stamp or "none"}
    if planning or tick.runs.has("plan"):
        yield "A plan is being made."
    elif not watch.is_quiet(now):
        yield "Waiting for the site's files to stop changing."
    elif asset := upstream.being_filled():
        yield f"Waiting for {asset} to materialize."
    elif cause := _refused(tick, state):
        yield cause
    elif tick.memory.get("planned") == state or (
        _has_read(tick, tags) if upstream.keys else _is_planned(tick)
    ):
        tick.memory["planned"] = state
        yield "The change guard holds a plan for `confirm`." if state[2] else "Nothing has changed."
    else:
        tick.memory["asked"] = state
        yield tick.start("plan", tags)


def _plan_state(tick: Tick) -> list[Any]:
    if not tick.has_plan:
        return [None, None, False]
    with tick.worker.read() as tx:
        held = plans.held(tx)
        return [tx.site.plan_id, held and held.id, tx.site.half_planned]


def _refused(tick: Tick, state: list[Any]) -> str | None:
    """Return why a run has already found these very files to be bad."""
    if tick.memory.get("asked") != state or tick.memory.get("planned") == state:
        return None
    tags = next((record.dagster_run.tags for record in tick.runs.ended("plan")), {})
    return tags.get(names.BAD_INPUT_TAG) if tags.get(names.FILES_TAG) == state[0] else None


def _has_read(tick: Tick, tags: dict[str, str]) -> bool:
    """Judge by the last plan run, since only a run may read a source that an asset fills."""
    last = next((record.dagster_run for record in tick.runs.ended("plan")), None)
    plan_id, held_id, half_planned = _plan_state(tick)
    whole = held_id or (plan_id and not half_planned)
    return bool(whole and last and last.is_success and tags.items() <= last.tags.items())


def _is_planned(tick: Tick) -> bool:
    worker = tick.worker
    try:
        planned = planner.is_planned(worker.ledger, worker.project, worker.site)
    except InputError:
        return False  # a run reports it, where people look for failures
    if planned:
        register_partitions(tick.context.instance, worker)  # a command may have made the plan
    return planned
