"""One step of a run on its way through Celery, sent again if its worker stops or is lost."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dagster as dg
from celery.exceptions import TaskRevokedError

from seo_pipeline.config.services import BrokerUnavailable
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.compat.celery import app as broker
from seo_pipeline.orchestration.compat.celery.run_watch import is_over
from seo_pipeline.orchestration.heartbeat import Pulse, lease_name
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor

_LOOK_EVERY = 3.0
_NOTE_EVERY = 30.0
_TO_REPORT = 6.0
"""A step that has let its lease go has these seconds to store its result."""
_TO_START = 60.0
"""A step that has left its queue has these seconds to take its lease."""
_MOST_LOSSES = 3
"""A step that keeps killing its workers fails its run after this many."""


class Submission:
    """It stands in for Celery's result, which the executor's loop asks every second."""

    def __init__(
        self,
        instance: dg.DagsterInstance,
        ledger: Ledger,
        pulse: Pulse,
        run: dg.DagsterRun,
        step: Any,
        send: Callable[[], Any],
        is_again: bool,
    ) -> None:
        self._instance, self._ledger, self._pulse = instance, ledger, pulse
        self._run, self._step, self._send = run, step, send
        self._looked_at = self._noted_at = self._seen_at = ledger.clock.monotonic()
        self._has_started = self._is_revoked = False
        self._losses = 0
        self._result: Any = None
        if not is_again:
            self._try_to_send()

    def ready(self) -> bool:
        self._pulse.beat()
        if self._is_revoked:
            return True
        if self._has_result():
            fate = type(self._result.result).__name__
            if fate not in ("StepStopped", "WorkerLostError"):
                return True
            self._take_back(is_lost=fate == "WorkerLostError")
        now = self._ledger.clock.monotonic()
        if now - self._looked_at >= _LOOK_EVERY:
            self._looked_at = now
            with suppress(LedgerUnavailable, BrokerUnavailable):
                self._look(now)
        return False

    def get(self) -> Any:
        if self._is_revoked or not self._result:
            raise TaskRevokedError
        return self._result.get()

    def revoke(self) -> None:
        """A step that has begun stops by itself, once it sees that its run is over."""
        self._is_revoked = True

    def _has_result(self) -> bool:
        with self._outlasting_the_broker():
            return bool(self._result and self._result.ready())
        return False

    def _try_to_send(self) -> None:
        with self._outlasting_the_broker():
            self._result = self._send()
            self._seen_at, self._has_started = self._ledger.clock.monotonic(), False

    @contextmanager
    def _outlasting_the_broker(self) -> Iterator[None]:
        try:
            with broker.reaching():
                yield
        except BrokerUnavailable as error:
            self._note(f"Waiting: {error}")

    def _look(self, now: float) -> None:
        if is_over(self._instance, self._run.run_id):
            raise dg.DagsterExecutionInterruptedError
        if self._result is None:
            if not self._waits_out_a_pause():
                self._try_to_send()
            return
        with self._ledger, self._ledger.read() as tx:
            is_alive = lease_name(self._run.run_id, self._result.id) in leases.live(tx)
        self._has_started |= is_alive
        if is_alive or (not self._has_started and self._may_be_queued()):
            self._seen_at = now
        elif now - self._seen_at > (_TO_REPORT if self._has_started else _TO_START):
            self._take_back(is_lost=True)

    def _waits_out_a_pause(self) -> bool:
        """A backfill's step waits here, where it keeps no worker from other sites."""
        stage = self._step.tags.get(names.STAGE_TAG)
        if names.BACKFILL_TAG not in self._run.tags or stage not in set(Stage):
            return False
        site = self._step.step_outputs[0].properties.asset_key.path[0]
        with self._ledger, self._ledger.read(site) as tx:
            return gate.ask(tx, Actor.PIPELINE, Stage(stage)).reason is not None

    def _may_be_queued(self) -> bool:
        queue = self._step.tags[names.QUEUE_TAG]
        if waiting := broker.waiting([queue])[queue]:
            self._note(f"Steps wait for a worker: {waiting} in {queue}.")
        return bool(waiting)

    def _take_back(self, *, is_lost: bool) -> None:
        self._losses += is_lost
        if self._losses >= _MOST_LOSSES:
            raise dg.Failure(f"{self._step.key} has lost its worker {self._losses} times")
        self._result = None
        fate = "is gone" if is_lost else "has stopped"
        self._say(f"The worker of {self._step.key} {fate}, so the step goes to another.")

    def _note(self, message: str) -> None:
        """Say why the step waits, but not often."""
        if (now := self._ledger.clock.monotonic()) - self._noted_at >= _NOTE_EVERY:
            self._noted_at = now
            self._say(message)

    def _say(self, message: str) -> None:
        self._instance.report_engine_event(message, self._run)
