"""Noticing that a run is over, which dagster-celery tells neither its process nor its steps."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from seo_pipeline.orchestration.heartbeat import Pulse

log = logging.getLogger(__name__)

_POLL = 3.0


def is_over(instance: dg.DagsterInstance, run_id: str) -> bool:
    """Tell whether a run has been reaped, canceled or deleted."""
    try:
        run = instance.get_run_by_id(run_id)
    except Exception as error:  # an outage is the work's to report
        log.warning("Could not check on run %s: %s", run_id, type(error).__name__)
        return False
    return run is None or run.is_finished or run.status == dg.DagsterRunStatus.CANCELING


@contextmanager
def interrupted_when_over(
    instance: dg.DagsterInstance, run_id: str, pulse: Pulse
) -> Iterator[None]:
    """Keep a step's heartbeat, and interrupt the calling thread, once, if its run is over."""
    caller, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        while not done.wait(_POLL):
            pulse.beat()
            if is_over(instance, run_id):
                if not done.is_set():
                    signal.pthread_kill(caller, signal.SIGINT)
                return

    pulse.beat()
    threading.Thread(target=watch, name="run watch", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        pulse.close()
