"""The reaper sensor: it ends runs whose process is gone."""

from pathlib import Path

import dagster as dg

from seo_pipeline.orchestration import heartbeat


def reaper(directory: Path) -> dg.SensorDefinition:
    def evaluate(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        with heartbeat.open_ledger(directory) as ledger:
            ended = heartbeat.reap(context.instance, ledger)
        said = f"Ended {', '.join(ended)}." if ended else "No run has lost its process."
        return dg.SkipReason(said)

    return dg.SensorDefinition(
        "seo_reaper",
        evaluation_fn=evaluate,
        description="Ends the pipeline's runs whose heartbeat has lapsed.",
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
