"""Sensors: they look at a site's files and its ledger, and start the runs that are due."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dagster import (
    DefaultSensorStatus,
    RunRequest,
    SensorDefinition,
    SensorEvaluationContext,
    SensorResult,
    SkipReason,
)

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import progress
from seo_pipeline.operations.file_watch import Watch
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.orchestration import checks, dispatch, heartbeat, names
from seo_pipeline.orchestration.resources import register_partitions
from seo_pipeline.orchestration.runs import SiteRuns
from seo_pipeline.orchestration.upstream import Upstream
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor, Paused
from seo_pipeline.stages import alerts
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.runner import PARTITIONED_STAGES
from seo_pipeline.stages.worker import Worker

_EVERY_TICK = 2
"""Seconds. The daemon looks every five, and would miss every other turn of a sensor set to that."""
RETRY_FED_SOURCES = 900
"""Seconds. Nothing watches a source that an asset fills, so the end of an outage is not seen."""


@dataclass
class Tick:
    context: SensorEvaluationContext
    worker: Worker
    runs: SiteRuns
    memory: dict[str, Any]
    """Kept from tick to tick, as the sensor's cursor."""

    @property
    def has_plan(self) -> bool:
        return self.worker.site_name in self.worker.ledger.site_names()

    def start(
        self, task: str, tags: dict[str, str] | None = None, fruitless: int = 0
    ) -> RunRequest | str:
        """A run of the site's job of this name, unless the last ones failed a moment ago."""
        rules = self.worker.site.config.queue.backoff
        job = names.identifier(self.worker.site_name, task)
        waiting = self.runs.backing_off(task, rules, fruitless)
        return waiting or RunRequest(job_name=job, tags={names.TASK_TAG: task, **(tags or {})})


Findings = Iterator[Any]
"""Run requests, check evaluations, and as text the reasons for starting nothing."""


def plan_changes(tick: Tick) -> Findings:
    """Plans the site once a changed source, template or setting has stopped changing.

    A source that names an asset has changed when that asset has materialized.
    """
    worker, watch, now = tick.worker, Watch(**tick.memory.get("watch", {})), time.time()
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
    """Why a run has already found these very files to be bad."""
    if tick.memory.get("asked") != state or tick.memory.get("planned") == state:
        return None
    tags = next((one.dagster_run.tags for one in tick.runs.ended("plan")), {})
    return tags.get(names.BAD_INPUT_TAG) if tags.get(names.FILES_TAG) == state[0] else None


def _has_read(tick: Tick, tags: dict[str, str]) -> bool:
    """By the last plan run, since only a run may read a source that an asset fills."""
    last = next((one.dagster_run for one in tick.runs.ended("plan")), None)
    plan_id, held_id, half_planned = _plan_state(tick)
    whole = held_id or (plan_id and not half_planned)
    return bool(whole and last and last.is_success and tags.items() <= last.tags.items())


def _is_planned(tick: Tick) -> bool:
    worker = tick.worker
    try:
        planned, _ = planner.is_planned(worker.ledger, worker.project, worker.site)
    except InputError:
        return False  # a run reports it, where people look for failures
    if planned:
        register_partitions(tick.context.instance, worker)  # a command may have made the plan
    return planned


def start_work(tick: Tick) -> Findings:
    """Starts runs of the stages for the partitions that have work."""
    worker = tick.worker
    if not tick.has_plan:
        yield "The site has no plan yet."
        return
    maintain(worker)
    with worker.read() as tx:
        if (counted := checks.page_counts(tx)) != tick.memory.get("checked"):
            tick.memory["checked"] = counted
            yield from checks.evaluations(tx)
        gate.require(tx, Actor.PIPELINE, Stage.DRAFT)
        has_work = not tx.site.half_planned and progress.busy_partitions(
            tx, PARTITIONED_STAGES, Scope()
        )
    if worker.site.config.automation == "manual":
        yield "automation is manual: pages move only in runs that a person starts."
    elif has_work:
        ordered = register_partitions(tick.context.instance, worker)
        with worker.read() as tx:
            yield from dispatch.requests(tx, tick.runs, ordered, worker.caps)
    else:
        yield "No page has work to do."


def start_deploys(tick: Tick) -> Findings:
    """Deploys waiting pages by size, age and minimum interval, and sends alerts."""
    if not tick.has_plan:
        yield "The site has no plan yet."
        return
    with tick.worker.read() as tx:
        if alerts.any_due(tx) and not tick.runs.has("alerts"):
            yield tick.start("alerts")
        gate.require(tx, Actor.PIPELINE, Stage.DEPLOY)
        if tick.runs.at(Stage.DEPLOY):
            yield "A deploy is under way."
        elif why := _reason_not_to_deploy(tick, tx):
            tick.memory.pop("tries", None)
            yield why
        else:
            # A run can succeed and leave the deploy still due, as when it waits for a group.
            done = [one.id for one in deploys.recent(tx, 2) if one.status == deploys.SUCCEEDED][:1]
            tries = tick.memory.get("tries", 0) if tick.memory.get("after") == done else 0
            found = tick.start("deploy", {names.PRIORITY_TAG: str(names.UPKEEP_PRIORITY)}, tries)
            tick.memory.update(after=done, tries=tries + isinstance(found, RunRequest))
            yield found


def _reason_not_to_deploy(tick: Tick, tx: Transaction) -> str | None:
    waiting = deploys.waiting(tx)
    if tx.site.half_planned or not deployer.is_due(tx):
        return f"{waiting.pages:,} pages wait, and no deploy is due."
    if waiting.requests or deploys.unfinished(tx):
        return None
    # Only links, layout or site files are behind.
    if tick.worker.site.config.automation == "manual":
        return "automation is manual, and no published page waits."
    if tick.runs.at(*PARTITIONED_STAGES) or progress.busy_partitions(tx, PAGE_STAGES, Scope()):
        return "Pages are still on their way."
    return None


def _evaluate(
    context: SensorEvaluationContext, directory: Path, site: str, look: Callable[[Tick], Findings]
) -> SensorResult:
    memory = json.loads(context.cursor or "{}")
    found: list[Any] = []
    try:
        with open_workspace(directory, site, create=True) as workspace:
            worker = workspace.worker(workspace.sites[0])
            for one in look(Tick(context, worker, SiteRuns(context.instance, site), memory)):
                found.append(one)
        memory.pop("error", None)
    except Paused as pause:
        found.append(str(pause))
    except InputError as error:
        if look is plan_changes and memory.get("error") != str(error):
            context.log.error(str(error))
        memory["error"] = str(error)
        found.append(str(error))
    requests = [one for one in found if isinstance(one, RunRequest)]
    reasons = [one for one in found if isinstance(one, str)]
    return SensorResult(
        run_requests=requests,
        skip_reason=None if requests else "; ".join(reasons),
        asset_events=[one for one in found if not isinstance(one, str | RunRequest)],
        cursor=json.dumps(memory),
    )


def site_sensors(directory: Path, site: str, jobs: Sequence[Any]) -> list[SensorDefinition]:
    def sensor(name: str, look: Callable[[Tick], Findings], *tasks: str) -> SensorDefinition:
        targets = {names.identifier(site, task) for task in tasks}
        return SensorDefinition(
            names.identifier(site, f"{name}_sensor"),
            evaluation_fn=lambda context: _evaluate(context, directory, site, look),
            jobs=[job for job in jobs if job.name in targets],
            description=look.__doc__,
            minimum_interval_seconds=_EVERY_TICK,
            default_status=DefaultSensorStatus.RUNNING,
        )

    return [
        sensor("plan", plan_changes, "plan"),
        sensor("work", start_work, *PARTITIONED_STAGES, "pages"),
        sensor("deploy", start_deploys, "deploy", "alerts"),
    ]


def reaper(directory: Path) -> SensorDefinition:
    def evaluate(context: SensorEvaluationContext) -> SkipReason:
        with heartbeat.open_ledger(directory) as ledger:
            ended = heartbeat.reap(context.instance, ledger)
        return SkipReason(f"Ended {', '.join(ended)}." if ended else "No run has lost its process.")

    return SensorDefinition(
        "seo_reaper",
        evaluation_fn=evaluate,
        description="Ends the pipeline's runs whose heartbeat has lapsed.",
        minimum_interval_seconds=10,
        default_status=DefaultSensorStatus.RUNNING,
    )
