"""A worker's side of Celery: dagster-celery's task, made to stop when its run is over."""

import signal
from typing import Any

import dagster as dg
from celery import Celery, Task
from dagster_celery.tasks import create_task
from orjson import dumps

from seo_pipeline.orchestration.compat.celery.run_watch import is_wanted, signalled_when_over


class StepStopped(Exception):
    """Celery takes an interrupt for the death of the process, so it is reported as this."""


class _Step(Task):  # type: ignore[misc]
    throws = (StepStopped,)

    def __call__(self, *, execute_step_args_packed: Any, **rest: Any) -> Any:
        step: Any = dg.deserialize_value(dumps(execute_step_args_packed).decode())
        on_sigterm = signal.getsignal(signal.SIGTERM)
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)  # the pool has it ignored
            with dg.DagsterInstance.from_ref(step.instance_ref) as instance:
                run = instance.get_run_by_id(step.run_id)
                if not (run and is_wanted(run)):
                    raise StepStopped("its run ended while it waited for a worker")
                with signalled_when_over(instance, step.run_id, signal.SIGINT):
                    return self.run(execute_step_args_packed=execute_step_args_packed, **rest)
        except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
            raise StepStopped("the step was asked to stop, and handed back its work") from None
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, on_sigterm)  # Dagster ties it to SIGINT's handler


def register_step_task(app: Celery) -> None:
    create_task(app, base=_Step)
