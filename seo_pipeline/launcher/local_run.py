"""`seo-pipeline run`: a site's assets, executed in this process with no server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import uuid4

import dagster as dg

from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.launcher.overlap import overlapping
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.queue import backlog
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import progress
from seo_pipeline.operations.records import readiness
from seo_pipeline.operations.reports import RunOutcome
from seo_pipeline.orchestration import heartbeat, names
from seo_pipeline.orchestration.compat import FAILURE_PREFIX
from seo_pipeline.orchestration.compat.sqlite_connections import keeping_connections
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline.orchestration.partition_ranges import (
    IDLE_PARTITIONS_PER_LOCAL_RUN,
    partition_ranges,
)
from seo_pipeline.orchestration.partitions import register_partitions, retire_emptied
from seo_pipeline.orchestration.selection import SELECTION_KEY
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor, Paused
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline.stages.runner import PARTITIONED_STAGES
from seo_pipeline.stages.worker import Worker

INTERRUPTED = "interrupted; the next run carries on from here"

_INTERRUPTS = (dg.DagsterExecutionInterruptedError.__name__, KeyboardInterrupt.__name__)


class RunFailed(Exception):
    """A Dagster run failed, as opposed to some of its pages."""


def execute(worker: Worker, work: Callable[["LocalRuns"], None]) -> RunOutcome:
    """Do some work as Dagster runs, and report a pause or a failed run instead of raising it."""
    outcome = RunOutcome(error=None, stopped=None, run_ids=[])
    with open_instance(worker.project) as instance, keeping_connections():
        try:
            work(LocalRuns(instance, worker, outcome["run_ids"]))
        except Paused as pause:
            outcome["stopped"] = str(pause)
        except RunFailed as error:
            outcome["error"] = str(error)
        except KeyboardInterrupt:  # between runs
            outcome["error"] = INTERRUPTED
    return outcome


@dataclass
class LocalRuns:
    instance: dg.DagsterInstance
    worker: Worker
    run_ids: list[str]

    @cached_property
    def definitions(self) -> dg.Definitions:
        return definitions_of(self.worker.project)

    def catch_up(self, scope: Scope, until: Stage) -> None:
        """Run until nothing in scope can move, then deploy. Raises `Paused` or `RunFailed`."""
        heartbeat.reap(self.instance, self.worker.ledger)
        wanted = list(Stage)[: list(Stage).index(until) + 1]
        stages = [stage for stage in wanted if stage in PARTITIONED_STAGES]
        self._drain(stages, scope)
        # Pages that only wait for others outside the scope look idle, and start no run.
        with self.worker.read() as tx:
            needed = backlog.with_prerequisites(tx, scope).page_ids - scope.page_ids
        if needed:
            self._drain(stages, Scope.of_pages(needed))
            self._drain(stages, scope)
        if until == Stage.DEPLOY:
            self.deploy()
        self._report()

    def deploy(self) -> None:
        """Run the deploy asset if it has anything to do. Raises `Paused` or `RunFailed`."""
        if progress.needs_deploy(self.worker):
            with self.worker.read() as tx:
                gate.require(tx, Actor.PIPELINE, Stage.DEPLOY)
            register_partitions(self.instance, self.worker)
            self._execute(Stage.DEPLOY, {})

    def _report(self) -> None:
        """Record what has changed without giving a step any work, such as a row that went bad."""
        with self.worker.read() as tx:
            is_behind = readiness.any_due(tx)
        if is_behind:
            register_partitions(self.instance, self.worker)
            self._execute("report", {})
        retire_emptied(self.instance, self.worker)

    def _drain(self, stages: Sequence[Stage], scope: Scope) -> None:
        # Publishing a page can free others, or change what those that refer to it say.
        looked_for = stages
        while busy := self._busy(looked_for, scope):
            gap = IDLE_PARTITIONS_PER_LOCAL_RUN if scope.partition_ids is None else 0
            ordered = register_partitions(self.instance, self.worker)
            for keys in partition_ranges(ordered, busy, gap=gap):
                self._run_range(keys, stages, scope)
            looked_for = [stage for stage in stages if stage in PAGE_STAGES]

    def _busy(self, stages: Sequence[Stage], scope: Scope) -> dict[str, int]:
        def look() -> dict[str, int]:
            maintain(self.worker)
            with self.worker.read() as tx:
                gate.require(tx, Actor.PIPELINE, Stage.DRAFT)
                return progress.busy_partitions(tx, stages, scope)

        return self.worker.retry_on_outage(look)

    def _run_range(self, keys: list[str], stages: Sequence[Stage], scope: Scope) -> None:
        with self.worker.read() as tx:
            named = [
                pages.exact_name(tx, page) for page in pages.by_id(tx, scope.page_ids).values()
            ]
        selection = [names.asset_key(self.worker.site_name, stage) for stage in stages]
        resources = {SELECTION_KEY: {"config": {"pages": named}}}
        with overlapping(stages):
            self._execute("pages", names.range_tags(keys), resources, asset_selection=selection)

    def _execute(
        self, job: str, tags: dict[str, str], resources: Any = None, **options: Any
    ) -> None:
        quiet = {"console": {"config": {"log_level": "CRITICAL"}}}
        definition = self.definitions.resolve_job_def(names.identifier(self.worker.site_name, job))
        run_id = str(uuid4())
        # From before the run exists, so that the reaper need give it no time to start.
        with heartbeat.run_lease(self.worker.ledger, run_id):
            result = definition.execute_in_process(
                run_id=run_id,
                run_config={"loggers": quiet, "resources": resources or {}},
                instance=self.instance,
                tags={**tags, names.STARTED_BY_TAG: "seo-pipeline run"},
                raise_on_error=False,
                **options,
            )
        self.run_ids.append(result.run_id)
        if not result.success and _was_interrupted(result):
            raise RunFailed(INTERRUPTED)
        if not result.success:
            raise RunFailed(f"Dagster run {result.run_id} failed: {_cause(result)}")


def _was_interrupted(result: dg.ExecuteInProcessResult) -> bool:
    errors = (getattr(event.event_specific_data, "error", None) for event in result.all_events)
    return any(error and error.cls_name in _INTERRUPTS for error in errors)


def _cause(result: dg.ExecuteInProcessResult) -> str:
    for event in result.get_step_failure_events():
        error = event.step_failure_data.error
        while error and error.cause:
            error = error.cause
        if error:
            return error.message.strip().removeprefix(FAILURE_PREFIX)
    return "see its log in the Dagster UI"
