"""A run's side of Celery: `celery_executor`, with steps that outlive their workers."""

import json
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_celery import celery_executor
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import _submit_task

from seo_pipeline.config.caps import stage_caps
from seo_pipeline.config.services import console_url
from seo_pipeline.config.variables import BROKER_VARIABLE
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.compat.celery import app as broker
from seo_pipeline.orchestration.compat.celery.submission import Submission
from seo_pipeline.orchestration.heartbeat import Pulse, open_ledger

# dagster-celery declares its task again for each step that it submits.
warnings.filterwarnings("ignore", r"\s*Task name 'execute_plan' is already registered")


class _Coordinator(dg.Executor):
    def __init__(self, celery: Any, directory: Path) -> None:
        self._celery, self._directory = celery, directory

    @property
    def retries(self) -> Any:
        return self._celery.retries

    def app_args(self) -> Any:
        """dagster-celery asks the run's executor for these."""
        return self._celery.app_args()

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        instance, run_id = plan_context.instance, plan_context.run_id
        with open_ledger(self._directory) as ledger, closing(Pulse(ledger, run_id, "run")) as pulse:

            def submit(
                app: Any, context: Any, step: Any, queue: str, priority: int, known: Any
            ) -> Submission:
                send = partial(_submit_task, app, context, step, queue, priority, known)
                is_again = known.get_retry_state().get_attempt_count(step.key) > 0
                return Submission(
                    instance, ledger, pulse, context.dagster_run, step, send, is_again
                )

            pulse.beat()
            # A worker may see neither the project's dagster.yaml nor this process's variables.
            caps = json.dumps(stage_caps(self._directory))
            settings = {names.CAPS_TAG: caps, names.CONSOLE_TAG: console_url()}
            instance.add_run_tags(run_id, {**settings, names.HEARTBEAT_TAG: "on"})
            try:
                yield from core_celery_execution_loop(plan_context, execution_plan, submit)
            finally:
                instance.add_run_tags(run_id, {names.HEARTBEAT_TAG: "off"})


def on_workers(directory: Path) -> dg.ExecutorDefinition:
    @dg.executor(
        name="celery",
        config_schema=celery_executor.config_schema.as_field(),
        requirements=dg.multiple_process_executor_requirements(),
    )
    def watched(context: dg.InitExecutorContext) -> dg.Executor:
        assert celery_executor.executor_creation_fn
        return _Coordinator(celery_executor.executor_creation_fn(context), directory)

    settings = {
        "broker": {"env": BROKER_VARIABLE},
        "backend": {"env": BROKER_VARIABLE},
        "config_source": broker.SETTINGS,
        "retries": {"enabled": {}},  # for steps that give way; the ledger alone retries pages
    }
    return watched.configured(settings, name="celery")
