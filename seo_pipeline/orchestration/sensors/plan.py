"""The plan sensor: it notices that a site's files or upstream assets have changed."""

from dataclasses import asdict
from typing import NamedTuple

import dagster as dg

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.control import leases
from seo_pipeline.operations import progress
from seo_pipeline.operations.file_watch import Watch
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.partitions import register_partitions
from seo_pipeline.orchestration.sensors.tick import Outcomes, Tick
from seo_pipeline.orchestration.upstream import Upstream
from seo_pipeline.stages.plan import planner

RETRY_READS = 900
"""A source that is not a file and could not be read is tried again within these seconds."""


class _State(NamedTuple):
    """While all of this stays the same, a site that has been planned needs no other plan."""

    files: str
    plan_id: int | None
    held_id: int | None
    half_planned: bool
    upstream: str
    retry_turn: int | None
    is_outdated: bool
    stranger: str | None


def _read_state(tick: Tick, watch: Watch, upstream: Upstream) -> _State:
    worker, turn = tick.worker, int(tick.now // RETRY_READS) if upstream.keys else None
    plan_id, held_id, half_planned, is_outdated = None, None, False, False
    if worker.site_name in worker.ledger.site_names():
        with worker.read() as tx:
            plan_id, half_planned, held = tx.site.plan_id, tx.site.half_planned, plans.held(tx)
            held_id = held.id if held else None
            is_outdated = planner.calls_for_a_plan(tx, worker.site.config)
    plan = plan_id, held_id, half_planned
    return _State(watch.stamp, *plan, upstream.stamp, turn, is_outdated, progress.stranger(worker))


def _was(tick: Tick, outcome: str, state: _State) -> bool:
    """Tell whether an earlier tick `asked` for a plan in this state, or found it `planned`."""
    return bool(tick.memory.get(outcome) == list(state))


def plan_changes(tick: Tick) -> Outcomes:
    """Plans the site once a changed source, template or setting has stopped changing.

    A source that names an asset has changed when that asset has materialized. One that is a URL
    or a query is looked at by a run, every `poll`.
    """
    worker, watch, now = tick.worker, Watch.recall(tick.memory.get("watch", {})), tick.now
    watch.look(worker.project, worker.site, now)
    tick.memory["watch"] = asdict(watch)
    upstream = Upstream(lambda: tick.context.instance, worker.site)
    tags = {names.FILES_TAG: watch.stamp, names.UPSTREAM_TAG: upstream.stamp or "none"}
    state, due = _read_state(tick, watch, upstream), _due_polls(tick)
    if not watch.is_quiet(now):
        yield "Waiting for the site's files to stop changing."
    elif _was(tick, "planned", state) and not due:
        yield _at_rest(tick, state)
    elif tick.runs.has("plan", "poll", "build") or _is_planning(tick):
        yield "A plan is being made."
    elif asset := upstream.being_filled():
        yield f"Waiting for {asset} to materialize."
    elif cause := _refused(
        tick, state := _read_state(tick, watch, upstream)
    ):  # a run may just have ended
        yield _poll(tick, due, tags) if due else cause
    elif _was(tick, "planned", state) or (
        _has_read(tick, state, tags) if upstream.keys else _is_planned(tick)
    ):
        tick.memory["planned"] = state
        yield _poll(tick, due, tags) if due else _at_rest(tick, state)
    else:
        tick.memory["asked"] = state
        yield (found := tick.start("plan", tags))
        if isinstance(found, dg.RunRequest):  # a plan reads every source
            tick.memory["polled"] = dict.fromkeys(_intervals(tick), now)


def _at_rest(tick: Tick, state: _State) -> str:
    if state.held_id:
        return "The change guard holds a plan for `confirm`."
    return progress.plan_error(tick.worker) or "Nothing has changed."


def _intervals(tick: Tick) -> dict[str, float]:
    sources = tick.worker.site.config.sources.items()
    return {name: source.poll_interval for name, source in sources if source.poll_interval}


def _due_polls(tick: Tick) -> list[str]:
    """Name the sources that are due to be looked at."""
    polled, intervals = tick.memory.get("polled", {}), _intervals(tick)
    ages = {name: abs(tick.now - polled.get(name, 0)) for name in intervals}
    if any(age >= RETRY_READS for age in ages.values()) and progress.plan_error(tick.worker):
        return list(intervals)
    return [name for name, every in intervals.items() if ages[name] >= every]


def _poll(tick: Tick, due: list[str], tags: dict[str, str]) -> dg.RunRequest | str:
    found = tick.start("poll", {**tags, names.POLL_TAG: ",".join(due)})
    if isinstance(found, dg.RunRequest):
        tick.memory["polled"] = tick.memory.get("polled", {}) | dict.fromkeys(due, tick.now)
    return found


def _is_planning(tick: Tick) -> bool:
    with tick.worker.ledger.read() as tx:  # the ledger may not know the site yet
        return leases.of_planner(tick.worker.site_name) in leases.live(tx)


def _refused(tick: Tick, state: _State) -> str | None:
    """Return why a run has already found these very files to be bad."""
    if not _was(tick, "asked", state) or _was(tick, "planned", state):
        return None
    last = _last_run(tick)
    tags = last.tags if last else {}
    return tags.get(names.BAD_INPUT_TAG) if tags.get(names.FILES_TAG) == state.files else None


def _last_run(tick: Tick) -> dg.DagsterRun | None:
    """Return the last run that planned, or tried to."""
    ended = [*tick.runs.ended("plan")[:1], *tick.runs.ended("poll")[:1]]
    planning = (r for r in ended if names.FOUND_NOTHING_TAG not in r.dagster_run.tags)
    last = max(planning, key=lambda record: record.storage_id, default=None)
    return last.dagster_run if last else None


def _has_read(tick: Tick, state: _State, tags: dict[str, str]) -> bool:
    """Judge by the last plan run, since only a run may read a source that an asset fills."""
    last = _last_run(tick)
    whole = state.held_id or (state.plan_id and not state.half_planned)
    if state.is_outdated:
        return False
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
