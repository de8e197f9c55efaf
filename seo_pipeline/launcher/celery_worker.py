"""`seo-pipeline worker`: a Celery worker that gives each step a process of its own."""

import os
import secrets
import shutil
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import psutil
from celery import Celery, signals

from seo_pipeline.config.project import Project
from seo_pipeline.config.variables import PROJECT_VARIABLE
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher import folderless
from seo_pipeline.launcher.instance import name_storage, open_instance
from seo_pipeline.launcher.preload import preload
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.compat.celery.app import celery_app
from seo_pipeline.orchestration.compat.celery.step import register_step_task
from seo_pipeline.orchestration.on_worker import THIS_PROCESS

_SETTINGS = {
    # A step that was fetched ahead would wait behind a long one while other workers idle.
    "worker_disable_prefetch": True,
    # Each step sees the project as it is now, and takes its memory and connections with it.
    "worker_max_tasks_per_child": 1,
    "worker_redirect_stdouts": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
}


def work(
    project: Project | None, stages: Sequence[Stage], concurrency: int, on_ready: Callable[[], None]
) -> int:
    """Take these stages' steps until SIGINT or SIGTERM. Returns the exit code."""
    app = celery_app(**_SETTINGS)
    preload()
    THIS_PROCESS.is_worker, THIS_PROCESS.has_project = True, project is not None
    if project:
        os.environ[PROJECT_VARIABLE] = str(project.directory)
        open_instance(project).dispose()
        register_step_task(app, project.directory, None)
        return _serve(app, stages, concurrency, on_ready)
    name_storage()
    scratch = mkdtemp(prefix="seo-pipeline-")
    try:
        register_step_task(app, Path(scratch), folderless.__name__)
        return _serve(app, stages, concurrency, on_ready)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _serve(
    app: Celery, stages: Sequence[Stage], concurrency: int, on_ready: Callable[[], None]
) -> int:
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
