"""Sensors look at a site's files and its ledger, and start the runs that are due.

The docstring of each sensor's function is its description in Dagster's UI.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.sensors.deploy import start_deploys
from seo_pipeline.orchestration.sensors.plan import plan_changes
from seo_pipeline.orchestration.sensors.tick import Look, evaluate
from seo_pipeline.orchestration.sensors.work import start_work
from seo_pipeline.stages.runner import PARTITIONED_STAGES

_EVERY_TICK = 2
"""The daemon looks every five seconds, and would miss every other turn of a sensor set to that."""


def site_sensors(directory: Path, site: str, jobs: Sequence[Any]) -> list[dg.SensorDefinition]:
    def sensor(name: str, look: Look, *tasks: str) -> dg.SensorDefinition:
        targets = {names.identifier(site, task) for task in tasks}
        return dg.SensorDefinition(
            names.identifier(site, f"{name}_sensor"),
            evaluation_fn=lambda context: evaluate(context, directory, site, look, name == "plan"),
            jobs=[job for job in jobs if job.name in targets],
            description=look.__doc__,
            minimum_interval_seconds=_EVERY_TICK,
            default_status=dg.DefaultSensorStatus.RUNNING,
        )

    return [
        sensor("plan", plan_changes, "plan", "poll"),
        sensor("work", start_work, *PARTITIONED_STAGES, "pages", "report"),
        sensor("deploy", start_deploys, "deploy", "alerts"),
    ]
