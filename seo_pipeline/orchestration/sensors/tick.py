"""One evaluation of a site's sensor, and what the sensors share.

Sensors tick every few seconds for months, so an idle tick opens neither Dagster's instance nor a
new ledger, and parses no settings.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import dagster as dg

from seo_pipeline.config.project import Project, current_project
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.database import Ledger, url_of
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.site_runs import SiteRuns
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.worker import Worker


@dataclass
class Tick:
    context: dg.SensorEvaluationContext
    worker: Worker
    memory: dict[str, Any]
    """This is kept from tick to tick, as the sensor's cursor."""

    @cached_property
    def now(self) -> float:
        return self.worker.clock.time()

    @cached_property
    def runs(self) -> SiteRuns:
        return SiteRuns(self.context.instance, self.worker.site_name, self.now)

    @cached_property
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
"""Run requests, asset events, and as text the reasons for starting nothing."""
Look = Callable[[Tick], Outcomes]


@contextmanager
def kept_ledger(directory: Path) -> Iterator[Ledger]:
    """Lend a ledger that keeps its compiled statements, but no connection, between ticks."""
    project = Project(directory, {})
    with _ledger_at(url_of(project)) as ledger:
        ledger.settle_in(project, ledger.recognize(project))
        yield ledger


@lru_cache(maxsize=1)
def _ledger_at(url: str) -> Ledger:
    return Ledger(url)


def evaluate(
    context: dg.SensorEvaluationContext, directory: Path, site: str, look: Look, logs: bool
) -> dg.SensorResult:
    """All of a site's sensors meet the same bad input, so only the one with `logs` logs it."""
    memory = json.loads(context.cursor or "{}")
    found: list[Any] = []
    try:
        project = current_project(directory)
        (chosen,) = project.select(site)
        with kept_ledger(directory) as ledger:
            for outcome in look(Tick(context, Worker(ledger, project, chosen), memory)):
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
