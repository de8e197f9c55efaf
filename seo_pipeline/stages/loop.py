"""The worker loop that the page stages share: claim a batch, handle it, and repeat."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import ClassVar

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.domain.failures import FailureClass
from seo_pipeline.domain.jobs import Job, Stage
from seo_pipeline.ledger.control.leases import Lease, LeaseLost
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import backlog, claims, deadlocks
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Answer, Decision, Paused
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline.stages.worker import POLL, T, Until, Worker

log = logging.getLogger(__name__)

_DESTINATION_TRIES = 3
_LARGE_BATCH = 100


class Handler(ABC):
    """A stage's work on batches. By the end of a session, it has settled every job it leased."""

    stage: ClassVar[Stage]
    batch_size = 1000

    def __init__(self, worker: Worker, lease: Lease) -> None:
        self.worker = worker
        self.lease = lease

    @contextmanager
    def session(self) -> Iterator[None]:
        """Keep open whatever a series of batches needs."""
        yield

    def next_batch_size(self) -> int:
        return self.batch_size

    def should_end_session(self, tx: Transaction) -> bool:
        return False

    @abstractmethod
    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None: ...


def in_slot(
    worker: Worker, stage: Stage, action: Callable[[Lease], T], until: Until | None = None
) -> T:
    """Run a stage's work under its cap, and start over after faults that no page caused."""

    def attempt() -> T:
        with worker.slot(stage, until) as lease:
            return action(lease)

    tries = 0
    while True:
        try:
            return worker.retry_on_outage(attempt)
        except LeaseLost as error:
            log.warning("%s; starting over", error)
        except DestinationError as error:
            tries += 1
            if tries == _DESTINATION_TRIES:
                raise
            log.warning("%s; trying again", error)
            wait = worker.site.config.queue.backoff.after(tries)
            worker.clock.sleep(min(wait, claims.SHORT_RETRY))


def work(
    worker: Worker, handler_type: type[Handler], scope: Scope, until: Until | None = None
) -> int:
    """Do a scope's available work at one stage, and count the jobs. Raises `Paused`.

    With `until`, wait for more when there is none, and stop between batches once it is true.
    """
    taken = 0

    def drain(lease: Lease) -> None:
        nonlocal taken
        with worker.read() as tx:
            together = gate.ask(tx, worker.actor, handler_type.stage).keeps_pages_together
            widened = backlog.with_prerequisites(tx, scope) if together else scope
        handler = handler_type(worker, lease)
        while _await_work(worker, handler.stage, widened, until):
            rest = 0.0
            with hand_back_on_error(worker, lease), handler.session():
                while not rest and (claimed := _claim(worker, handler, widened)):
                    began, (batch, snapshot, decision) = worker.clock.monotonic(), claimed
                    taken += len(batch)
                    handler.handle(batch, snapshot)
                    maintain(worker, publishing=False)
                    if len(batch) >= _LARGE_BATCH:
                        worker.ledger.refresh_statistics()
                    if until and until():
                        break
                    rest = decision.rest(worker.clock.monotonic() - began)
            if rest:  # outside the session, so that a rest keeps nobody waiting
                worker.clock.sleep(rest)
        if not until:
            _explain_leftovers(worker)

    in_slot(worker, handler_type.stage, drain, until)
    return taken


def _explain_leftovers(worker: Worker) -> None:
    """Say why jobs are left that no later step of this program will take."""
    with worker.read() as tx:
        too_new, unrecorded = claims.too_new(tx), deadlocks.unrecorded(tx)
    if too_new:
        log.warning("%d jobs are left alone: a newer seo-pipeline wrote them; upgrade", too_new)
    if unrecorded:
        with worker.write() as tx:
            deadlocks.record(tx)


def _await_work(worker: Worker, stage: Stage, scope: Scope, until: Until | None) -> bool:
    """Wait until a job can be claimed, or until none is leased or about to be retried."""
    while not (until and until()):
        maintain(worker, publishing=stage == Stage.PUBLISH)
        with worker.read() as tx:
            decision = gate.require(tx, worker.actor, stage)
            if decision.answer is not Answer.WAIT:
                if claims.claimable(tx, stage, decision.narrow(scope)):
                    return True
                retries = decision.awaits_retries
                if not (until or claims.expected_soon(tx, stage, scope, retries=retries)):
                    if decision.publish_only is not None and claims.claimable(tx, stage, scope):
                        raise Paused("its pages wait for the canary to pass")
                    return False
        worker.clock.sleep(POLL)
    return False


def _claim(
    worker: Worker, handler: Handler, scope: Scope
) -> tuple[list[Job], Snapshot, Decision] | None:
    with worker.write(handler.lease) as tx:
        decision = gate.require(tx, worker.actor, handler.stage)
        if handler.should_end_session(tx) or decision.answer is Answer.WAIT:
            return None
        size, groups = decision.scaled(handler.next_batch_size()), decision.keeps_pages_together
        allowed = decision.narrow(scope)
        batch = claims.claim(tx, handler.lease, handler.stage, allowed, size, groups=groups)
        return (batch, tx.site.snapshot, decision) if batch else None


@contextmanager
def hand_back_on_error(worker: Worker, lease: Lease) -> Iterator[None]:
    """Return leased jobs to the queue if the work is cut short, with their place and attempts."""
    try:
        yield
    except BaseException as error:
        why = FailureClass.PAUSED if isinstance(error, Paused) else FailureClass.INFRASTRUCTURE
        cause = str(error) or "the worker was asked to stop"

        def hand_back() -> None:
            with worker.write(by=lease.token) as tx:
                claims.hand_back(tx, lease, why, cause)

        # Anything else is unforeseen. Left to the rescuer, it counts as a crash, so that the
        # page that causes it is found and set aside.
        foreseen = (Paused, LeaseLost, LedgerUnavailable, DestinationError)
        if isinstance(error, foreseen) or not isinstance(error, Exception | SystemExit):
            with suppress(LedgerUnavailable):
                worker.retry_on_outage(hand_back)
        raise
