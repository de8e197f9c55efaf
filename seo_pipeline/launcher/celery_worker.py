"""`seo-pipeline worker`: a Celery worker that gives each step a process of its own."""

import os
import secrets
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import psutil
from celery import Task, signals
from dagster import DagsterExecutionInterruptedError, DagsterInstance, deserialize_value
from dagster_celery.tasks import create_task
from orjson import dumps

from seo_pipeline.config.project import PROJECT_VARIABLE, Project
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.distributed.broker import celery_app
from seo_pipeline.orchestration.distributed.run_watch import is_wanted, signalled_when_over

_SETTINGS = {
    # A step that was fetched ahead would wait behind a long one while other workers idle.
    "worker_disable_prefetch": True,
    # Each step sees the project as it is now, and takes its memory and connections with it.
    "worker_max_tasks_per_child": 1,
    "worker_redirect_stdouts": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
}


class StepStopped(Exception):
    """Celery takes an interrupt for the death of the process, so it is reported as this."""


class _Step(Task):  # type: ignore[misc]
    throws = (StepStopped,)

    def __call__(self, *, execute_step_args_packed: Any, **rest: Any) -> Any:
        step: Any = deserialize_value(dumps(execute_step_args_packed).decode())
        on_sigterm = signal.getsignal(signal.SIGTERM)
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)  # the pool has it ignored
            with DagsterInstance.from_ref(step.instance_ref) as instance:
                run = instance.get_run_by_id(step.run_id)
                if not (run and is_wanted(run)):
                    raise StepStopped("its run ended while it waited for a worker")
                with signalled_when_over(instance, step.run_id, signal.SIGINT):
                    return self.run(execute_step_args_packed=execute_step_args_packed, **rest)
        except (KeyboardInterrupt, DagsterExecutionInterruptedError):
            raise StepStopped("the step was asked to stop, and handed back its work") from None
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, on_sigterm)  # Dagster ties it to SIGINT's handler


def work(
    project: Project, stages: Sequence[Stage], concurrency: int, on_ready: Callable[[], None]
) -> int:
    """Take these stages' steps until SIGINT or SIGTERM. Returns the exit code."""
    app = celery_app(**_SETTINGS)
    os.environ[PROJECT_VARIABLE] = str(project.directory)
    open_instance(project).dispose()  # which also sets the variable that a step's instance reads
    import_module("seo_pipeline.orchestration.definitions")  # once, for all the steps' processes
    create_task(app, base=_Step)
    stopping: list[bool] = []

    def interrupt_steps(**_: object) -> None:
        # Celery would wait for a step, which can take hours. A second interrupt would cut short
        # its handing back.
        if not stopping:
            stopping.append(True)
            for child in psutil.Process().children():
                with suppress(psutil.Error):
                    child.send_signal(signal.SIGINT)

    signals.worker_shutting_down.connect(interrupt_steps, weak=False)
    # Out of the terminal's group, so that Ctrl-C reaches a step only through this process.
    signals.worker_process_init.connect(lambda **_: os.setpgrp(), weak=False)
    signals.worker_ready.connect(lambda **_: on_ready(), weak=False)
    worker = app.Worker(
        hostname=f"{'+'.join(stages)}-{secrets.token_hex(3)}@{socket.gethostname()}",
        queues=[names.queue(stage) for stage in stages],
        pool="prefork",
        concurrency=concurrency,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return 0 if stopping else int(worker.exitcode or 0)
