"""A run's side of Celery: `celery_executor`, made to stop waiting for a step that is lost."""

import signal
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn

import dagster as dg
from dagster_celery import celery_executor

from seo_pipeline.config.broker import BROKER_VARIABLE
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.compat.celery import app as broker
from seo_pipeline.orchestration.compat.celery.run_watch import signalled_when_over

# dagster-celery declares its task again for each step that it submits.
warnings.filterwarnings("ignore", r"\s*Task name 'execute_plan' is already registered")

NOTE_EVERY = 30.0
"""These seconds are well within the silence after which the reaper takes a run for lost."""


class WaitingNotes:
    """Says in a run's log that it waits for a worker, for as long as its step may be queued.

    A step that the broker or a dying worker has dropped gets no note, so its run is reaped.
    """

    def __init__(self, instance: dg.DagsterInstance, queues: set[str]) -> None:
        self._instance = instance
        self._queues = sorted(queues)
        self._looked_at = SYSTEM_CLOCK.monotonic()

    def __call__(self, run: dg.DagsterRun) -> None:
        in_a_step = run.tags.get(names.HEARTBEAT_TAG) == "on"
        if in_a_step or SYSTEM_CLOCK.monotonic() - self._looked_at < NOTE_EVERY:
            return
        self._looked_at = SYSTEM_CLOCK.monotonic()
        if busy := [f"{n} in {queue}" for queue, n in broker.waiting(self._queues).items() if n]:
            self._instance.report_engine_event(f"Steps wait for a worker: {', '.join(busy)}.", run)


class _Coordinator(dg.Executor):
    def __init__(self, celery: Any) -> None:
        self._celery = celery

    @property
    def retries(self) -> Any:
        return self._celery.retries

    def app_args(self) -> Any:
        """dagster-celery asks the run's executor for these."""
        return self._celery.app_args()

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        instance, steps = plan_context.instance, execution_plan.get_steps_to_execute_in_topo_order()
        notes = WaitingNotes(instance, {step.tags[names.QUEUE_TAG] for step in steps})
        # Not SIGINT, after which the executor still waits for a result that may never come.
        signal.signal(signal.SIGUSR1, _give_up)
        with signalled_when_over(instance, plan_context.run_id, signal.SIGUSR1, notes):
            yield from self._celery.execute(plan_context, execution_plan)


def _give_up(*_: object) -> NoReturn:
    raise dg.DagsterExecutionInterruptedError


@dg.executor(
    name="celery",
    config_schema=celery_executor.config_schema.as_field(),
    requirements=dg.multiple_process_executor_requirements(),
)
def _watched_celery(context: dg.InitExecutorContext) -> dg.Executor:
    assert celery_executor.executor_creation_fn
    return _Coordinator(celery_executor.executor_creation_fn(context))


on_workers = _watched_celery.configured(
    {
        "broker": {"env": BROKER_VARIABLE},
        "backend": {"env": BROKER_VARIABLE},
        "config_source": broker.SETTINGS,
        "retries": {"disabled": {}},  # the ledger alone retries
    },
    name="celery",
)
