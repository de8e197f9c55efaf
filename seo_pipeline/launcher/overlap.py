"""Has a large `run` work on its stages at once, on two cores.

Its draft step validates each batch too, while a follower publishes in another process. That is an
ordinary worker: it takes a slot under the cap, leases its batches and asks the gate. The run's
later steps do whatever is left, and record it all.

The two share only the ledger, so no page is pickled, and leases cover their deaths. More processes
would not help much: a site has one writer, and the order of validation decides between twins.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.launcher import connection_budget, follower
from seo_pipeline.launcher.background import cores
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.queue import claims
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.orchestration.on_worker import THIS_PROCESS
from seo_pipeline.policy import gate
from seo_pipeline.stages import runner
from seo_pipeline.stages.worker import POLL, Worker

FEWEST_JOBS = 3000
"""With less to draft, the run would be over before a follower had paid for its start."""
_GRACE = 20.0
# It imports what this process would, and nothing from the folder that it happens to be in.
_COMMAND = [sys.executable, "-P", "-m", follower.__name__]


@contextmanager
def overlapping(stages: Sequence[Stage]) -> Iterator[None]:
    """Overlap these stages in the run that executes meanwhile in this process, if it is large."""
    started: list[_Follower] = []

    def run_stage(worker: Worker, stage: Stage, scope: Scope) -> int:
        if stage == Stage.PUBLISH and started:
            started[0].await_end(worker, scope)
        if stage != Stage.DRAFT or Stage.VALIDATE not in stages:
            return runner.run_stage(worker, stage, scope)
        config, drafts = worker.retry_on_outage(lambda: _work_ahead(worker, scope))
        # Where a model is called, its quota sets the pace.
        if drafts < FEWEST_JOBS or any(map(config.calls_models_at, PAGE_STAGES)):
            return runner.run_stage(worker, stage, scope)
        if Stage.PUBLISH in stages and worker.retry_on_outage(lambda: _may_follow(config)):
            with suppress(OSError):  # with no room for a process, the step does it all
                started.append(_Follower())
                stack.callback(started[0].stop)
                started[0].order(worker, scope)
        return runner.draft_and_validate(worker, scope)

    THIS_PROCESS.run_stage = run_stage
    try:
        with ExitStack() as stack:
            yield
    finally:
        THIS_PROCESS.run_stage = runner.run_stage


def _work_ahead(worker: Worker, scope: Scope) -> tuple[SiteConfig, int]:
    with worker.read() as tx:
        return tx.site.config, sum(claims.outstanding(tx, [Stage.DRAFT], scope).values())


def _may_follow(config: SiteConfig) -> bool:
    """Under a daily limit, the best of all the pages go first, so publishing waits for them."""
    is_limited = config.publishing.max_new_pages_per_day is not None
    return not is_limited and cores() > 1 and connection_budget.has_room_for(2)


class _Follower:
    def __init__(self) -> None:
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        # It inherits the mask, so Ctrl-C reaches it only through this process, which reports it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._process = subprocess.Popen(_COMMAND, 0, env=environment, stdin=subprocess.PIPE)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        assert self._process.stdin
        self._input, self._patience = self._process.stdin, _GRACE

    def order(self, worker: Worker, scope: Scope) -> None:
        self._patience = min(_GRACE, worker.site.config.queue.lease)
        order = follower.Order(worker.project.directory, worker.site_name, worker.run_id, scope)
        pickle.dump(tuple(order), self._input)

    def await_end(self, worker: Worker, scope: Scope) -> None:
        """Let it publish what it can, and dismiss it. One that has stalled loses its leases."""

        def is_at_work() -> bool:
            with worker.read() as tx:
                holders = {lease.pid for lease in leases.live(tx).values()}
                # It would wait for ever for pages that a canary keeps back.
                allowed = gate.ask(tx, worker.actor, Stage.PUBLISH).narrow(scope)
                return self._process.pid in holders and claims.claimable(tx, Stage.PUBLISH, allowed)

        while self._process.poll() is None and worker.retry_on_outage(is_at_work):
            worker.clock.sleep(POLL)
        self._dismiss()

    def stop(self) -> None:
        self._process.terminate()  # if it is still there, it hands back its batch
        self._dismiss()
        self._process.kill()
        self._process.wait()

    def _dismiss(self) -> None:
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(self._patience)
