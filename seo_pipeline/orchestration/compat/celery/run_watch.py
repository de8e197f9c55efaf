"""Noticing that a run is over, which dagster-celery tells neither its process nor its steps."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dagster as dg

log = logging.getLogger(__name__)

_POLL = 3.0


def is_wanted(run: dg.DagsterRun) -> bool:
    return not run.is_finished and run.status != dg.DagsterRunStatus.CANCELING


@contextmanager
def signalled_when_over(
    instance: dg.DagsterInstance,
    run_id: str,
    number: signal.Signals,
    meanwhile: Callable[[dg.DagsterRun], None] = lambda run: None,
) -> Iterator[None]:
    """Send the calling thread this signal, once, if the run is reaped, canceled or deleted."""
    caller, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        while not done.wait(_POLL):
            try:
                run = instance.get_run_by_id(run_id)
                if run and is_wanted(run):
                    meanwhile(run)
                    continue
            except Exception as error:  # an outage is the work's to report
                log.warning("Could not check on run %s: %s", run_id, type(error).__name__)
                continue
            if not done.is_set():
                signal.pthread_kill(caller, number)
            return

    threading.Thread(target=watch, name="run watch", daemon=True).start()
    try:
        yield
    finally:
        done.set()
