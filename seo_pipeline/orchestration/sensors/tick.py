"""One evaluation of a site's sensor, and what the sensors share."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.sensors.site_runs import SiteRuns
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.worker import Worker


@dataclass
class Tick:
    context: dg.SensorEvaluationContext
    worker: Worker
    runs: SiteRuns
    memory: dict[str, Any]
    """This is kept from tick to tick, as the sensor's cursor."""

    @property
    def has_plan(self) -> bool:
        return self.worker.site_name in self.worker.ledger.site_names()

    def start(
        self, task: str, tags: dict[str, str] | None = None, fruitless: int = 0
    ) -> dg.RunRequest | str:
        """Request a run of the site's job of this name, unless the last ones just failed."""
        rules = self.worker.site.config.queue.backoff
        job = names.identifier(self.worker.site_name, task)
        waiting = self.runs.backing_off(task, rules, fruitless)
        return waiting or dg.RunRequest(job_name=job, tags={names.TASK_TAG: task, **(tags or {})})


Outcomes = Iterator[Any]
"""Run requests, check evaluations, and as text the reasons for starting nothing."""
Look = Callable[[Tick], Outcomes]


def evaluate(
    context: dg.SensorEvaluationContext, directory: Path, site: str, look: Look, logs: bool
) -> dg.SensorResult:
    """All of a site's sensors meet the same bad input, so only the one with `logs` logs it."""
    memory = json.loads(context.cursor or "{}")
    found: list[Any] = []
    try:
        with open_workspace(directory, site, create=True) as workspace:
            worker = workspace.worker(workspace.sites[0])
            runs = SiteRuns(context.instance, site, worker.clock.time())
            for outcome in look(Tick(context, worker, runs, memory)):
                found.append(outcome)
        memory.pop("error", None)
    except Paused as pause:
        found.append(str(pause))
    except InputError as error:
        if logs and memory.get("error") != str(error):
            context.log.error(str(error))
        memory["error"] = str(error)
        found.append(str(error))
    requests = [outcome for outcome in found if isinstance(outcome, dg.RunRequest)]
    reasons = [outcome for outcome in found if isinstance(outcome, str)]
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else "; ".join(reasons),
        asset_events=[outcome for outcome in found if not isinstance(outcome, str | dg.RunRequest)],
        cursor=json.dumps(memory),
    )
