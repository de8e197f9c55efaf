"""Dagster's run queue, with a way past it for pause, resume and confirm.

A project's stored `dagster.yaml` names this module, so it cannot move.
"""

import dagster as dg

from seo_pipeline.orchestration import compat, names


class ControlsFirst(dg.QueuedRunCoordinator):
    """A queue full of runs that wait out a pause must not keep `resume` waiting behind them."""

    def submit_run(self, context: dg.SubmitRunContext) -> dg.DagsterRun:
        run = context.dagster_run
        if names.CONTROL_TAG in run.tags and run.status == dg.DagsterRunStatus.NOT_STARTED:
            return compat.instance_of(self).launch_run(run.run_id, context.workspace)
        return super().submit_run(context)
