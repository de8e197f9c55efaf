"""A handler whose jobs may need replies from models.

Jobs whose replies are all stored are settled with their batch. The others stay leased while
their calls are made, and more are claimed as those go out, so the quota never waits for a batch.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Generic, Protocol, TypeVar

import orjson

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Job, Lane, Status, Wait
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.llm.limiter.calls import Call, CallResult, SectionRequest, Stopped
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.loop import Handler
from seo_pipeline.stages.model_calls.fetcher import Fetcher, Results, Usage
from seo_pipeline.stages.worker import Worker

FLAWED_ATTEMPTS = 2
"""A flawed reply is paid for, so it is asked for again only once."""
PATIENCE_ON_STOP = 20.0
_UNSENT_AHEAD = 8
"""This many calls are kept ready to send. More would only keep jobs from other workers."""
_LEASE_CHECK_INTERVAL = 1.0


class Item(Protocol):
    """A leased job, with what its stage has made of it so far."""

    job: Job
    snapshot: Snapshot

    @property
    def missing(self) -> Sequence[SectionRequest]:
        """These are the requests that it waits for now. A reply may bring on more."""

    def note_for(self, request: SectionRequest) -> str | None: ...

    def is_awaited(self, request: SectionRequest) -> bool:
        """Tell whether a further request can be made only when this one is answered."""

    def receive(self, request: SectionRequest, result: str | Failure | Stopped) -> None: ...


ItemT = TypeVar("ItemT", bound=Item)


class CallingHandler(Handler, Generic[ItemT]):
    def __init__(self, worker: Worker, lease: Lease) -> None:
        super().__init__(worker, lease)
        self._fetcher = Fetcher(worker, lease, self.stage, self._count)
        self._waiting: list[ItemT] = []
        may_call = worker.site.config.calls_models_at(self.stage)
        self._claim_size = 2 * _UNSENT_AHEAD if may_call else self.batch_size
        self._checked_at = 0.0
        self._failed: dict[int, dict[int, set[str]]] = {}
        """By job and attempt that failed here, these are the requests whose replies were flawed."""

    @abstractmethod
    def prepare(self, batch: Sequence[Job], snapshot: Snapshot) -> list[ItemT]: ...

    @abstractmethod
    def finish(self, items: Sequence[ItemT]) -> None:
        """Settle items that miss no reply."""

    def next_batch_size(self) -> int:
        return min(self._claim_size, self.batch_size)

    @contextmanager
    def session(self) -> Iterator[None]:
        try:
            with suppress(Paused):  # the loop meets the pause again, once the calls are answered
                yield
            self._fetch_until_done()
            self._fetcher.close(math.inf)  # replies that no job waits for now are paid for too
            if self._waiting:
                raise Paused("paused before its calls to a model were made")
        finally:
            self._waiting.clear()
            with suppress(LedgerUnavailable):
                self._fetcher.close(PATIENCE_ON_STOP)

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        items = self.prepare(batch, snapshot)
        incomplete = [item for item in items if item.missing]
        kept, surplus = incomplete[: 4 * _UNSENT_AHEAD], incomplete[4 * _UNSENT_AHEAD :]
        self._claim_size = 2 * (_UNSENT_AHEAD if incomplete else self.next_batch_size())
        if complete := [item for item in items if not item.missing]:
            self.finish(complete)
        if kept:
            with self.worker.write(self.lease) as tx:
                claims.start(tx, [item.job for item in self.still_leased(tx, kept)])
                spare = [item.job for item in self.still_leased(tx, surplus)]
                jobs.move(tx, spare, Status.ELIGIBLE, reserved_at=None)
        for item in kept:
            self._request(item)
        self._waiting += kept
        # A job that may be killing its workers must be the only one leased, to take the blame.
        if batch[0].crashes > 1:
            self._fetch_until_done()
        else:
            self._fetch_until_short()

    def still_leased(self, tx: Transaction, items: Sequence[ItemT]) -> list[ItemT]:
        leased = claims.still_leased(tx, self.lease, [item.job for item in items])
        job_ids = {job.id for job in leased}
        return [item for item in items if item.job.id in job_ids]

    def _count(self, call: Call, used: Usage) -> None:
        self.worker.spent[self.stage, call.partition_id].update(used)

    def _request(self, item: ItemT) -> None:
        job = item.job
        ordinary = not job.attempts and job.lane != Lane.CORRECTION
        for request in item.missing:
            model = item.snapshot.config.models[request.model]
            call = Call(request, model, job.partition_id, ordinary, item.note_for(request))
            self._fetcher.enqueue(call, is_awaited=item.is_awaited(request))

    def _bounded(
        self, job: Job, request: SectionRequest, result: CallResult
    ) -> str | Failure | Stopped:
        """Make a request's second flawed reply final. Attempts made elsewhere count as flawed."""
        if isinstance(result, str | Stopped):
            return result
        failed = self._failed.setdefault(job.id, {})
        if isinstance(result, Failure):
            failed.setdefault(job.attempts, set())
            return result
        failed.setdefault(job.attempts, set()).add(request.key)
        flaws = sum(request.key in failed.get(n, [request.key]) for n in range(job.attempts + 1))
        kind = FailureClass.TERMINAL if flaws >= FLAWED_ATTEMPTS else result.failure.kind
        return replace(result.failure, kind=kind)

    def _fetch_until_done(self) -> None:
        while self._tick():
            pass

    def _fetch_until_short(self) -> None:
        """Tick until so few calls wait to be sent that more jobs should be claimed."""
        while self._tick() and (self._fetcher.paused or not self._fetcher.is_short(_UNSENT_AHEAD)):
            pass

    def _tick(self) -> bool:
        """Tell whether there is more to wait for."""
        fetcher = self._fetcher
        if self._waiting:
            self._receive(self.worker.retry_on_outage(fetcher.tick))
        return bool(self._waiting and (fetcher.in_flight or not fetcher.paused))

    def _receive(self, results: Results) -> None:
        for item in self._waiting if results else ():
            answered = [request for request in item.missing if request.key in results]
            for request in answered:
                item.receive(request, self._bounded(item.job, request, results[request.key]))
            if answered:
                self._request(item)
        done = [item for item in self._waiting if not item.missing]
        self._waiting = [item for item in self._waiting if item.missing]
        if done:
            self.finish(done)
        now = self.worker.clock.monotonic()
        if now - self._checked_at > _LEASE_CHECK_INTERVAL:  # pay nothing for a superseded job
            self._checked_at = now
            with self.worker.read() as tx:
                leases.verify(tx, self.lease)
                self._waiting = self.still_leased(tx, self._waiting)
        self._fetcher.keep_only({request.key for item in self._waiting for request in item.missing})


def wait_for_models(tx: Transaction, stopped: Mapping[Stopped, Sequence[Job]]) -> None:
    for stop, waiting in stopped.items():
        errors = {stop.model: stop.reason}
        jobs.record(tx, EventKind.BLOCKED, waiting, waits_for=Wait.MODEL, errors=errors)
        jobs.move(tx, waiting, Status.PENDING, waits_for=Wait.MODEL, errors=orjson.dumps(errors))
