"""Lets a large `run` use more cores, by starting its later stages early in other processes.

A follower is an ordinary worker: it takes a slot under its stage's cap, leases its batches and
asks the gate. It leaves when the run's own step for its stage begins, and that step does the rest
and records it all. So one worker at a time has each stage, and pages pass it in the usual order.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.launcher import connection_budget, follower
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.queue import claims
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.orchestration.on_worker import THIS_PROCESS
from seo_pipeline.stages.worker import POLL, Worker

Process = subprocess.Popen[bytes]

FEWEST_JOBS = 3000
"""With less to draft, the run would be over before a follower had paid for its start."""
_GRACE = 20.0
# It imports what this process would, and nothing from the folder that it happens to be in.
_COMMAND = [sys.executable, "-P", "-m", follower.__name__]


@contextmanager
def following(worker: Worker, stages: Sequence[Stage]) -> Iterator[None]:
    """Give the run that executes meanwhile in this process its followers, if they would help."""
    processes: dict[Stage, Process] = {}
    patience = worker.site.config.queue.lease

    def before_stage(run_id: str, stage: Stage, scope: Scope) -> None:
        if stage == Stage.DRAFT:
            for later in worker.retry_on_outage(lambda: _worth_following(worker, stages, scope)):
                order = follower.Order(
                    worker.project.directory, worker.site_name, run_id, later, scope
                )
                with suppress(OSError):  # with no room for a process, the step does it all
                    processes[later] = _start(order)
        elif stage in processes:
            while worker.retry_on_outage(
                lambda: _is_at_work(worker, processes[stage], stage, scope)
            ):
                worker.clock.sleep(POLL)
            _dismiss(processes[stage], patience)

    THIS_PROCESS.before_stage = before_stage
    try:
        yield
    finally:
        THIS_PROCESS.before_stage = None
        for process in processes.values():
            process.terminate()  # if it is still there, it hands back its batch
        for process in processes.values():
            _dismiss(process, min(patience, _GRACE))
            process.kill()
            process.wait()


def _worth_following(worker: Worker, stages: Sequence[Stage], scope: Scope) -> list[Stage]:
    later = [stage for stage in stages if stage in PAGE_STAGES[1:]]
    with worker.read() as tx:
        config, jobs = tx.site.config, sum(claims.outstanding(tx, [Stage.DRAFT], scope).values())
    if config.publishing.max_new_pages_per_day is not None:  # the best of all pages go first
        later = [stage for stage in later if stage != Stage.PUBLISH]
    # A model's quota sets the pace where there is one, and each step reports its own spending.
    if jobs < FEWEST_JOBS or any(map(config.calls_models_at, PAGE_STAGES)) or _cores() < 2:
        return []
    return later if connection_budget.has_room_for(1 + len(later)) else []


def _is_at_work(worker: Worker, process: Process, stage: Stage, scope: Scope) -> bool:
    """Tell whether a follower has more to do and is doing it. One that has stalled has no lease."""
    with worker.read() as tx:
        has_lease = any(lease.pid == process.pid for lease in leases.live(tx).values())
        return has_lease and process.poll() is None and claims.claimable(tx, stage, scope)


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _start(order: follower.Order) -> Process:
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    # It inherits the mask, so Ctrl-C reaches it only through this process, which reports it.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        process = subprocess.Popen(_COMMAND, 0, env=environment, stdin=subprocess.PIPE)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    assert process.stdin
    with suppress(BrokenPipeError):
        pickle.dump(tuple(order), process.stdin)
    return process


def _dismiss(process: Process, patience: float) -> None:
    assert process.stdin
    process.stdin.close()
    with suppress(subprocess.TimeoutExpired):  # if it has stalled, its leases lapse
        process.wait(patience)
