"""Fetches replies, with many calls in flight at once, each granted by the shared budget.

A tick is one transaction. It stores the replies that have arrived, tells the budget of them, and
books the send times that fall in the next moment. Each call waits for its time on a thread.
"""

import queue
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress

from seo_pipeline.config.models import Model
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import sections
from seo_pipeline.ledger.control import budgets, leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.llm import open_provider
from seo_pipeline.llm.limiter.calls import Call, CallResult, Stopped, billed
from seo_pipeline.llm.limiter.limiter import LOOKAHEAD, Limiter
from seo_pipeline.llm.protocol import Failed, Provider, Refused, Throttled, Unreachable, Unusable
from seo_pipeline.policy import gate
from seo_pipeline.stages.worker import Worker

Results = dict[str, CallResult]
Usage = Mapping[str, float]

_SHORTEST_TICK, _LONGEST_TICK = 0.02, 0.25


class Fetcher:
    def __init__(
        self, worker: Worker, lease: Lease, stage: Stage, on_paid: Callable[[Call, Usage], None]
    ) -> None:
        self._worker, self._lease, self._stage, self._on_paid = worker, lease, stage, on_paid
        self._clock = worker.clock
        self._providers: dict[Model, Provider | Unusable] = {}
        self.unsent: dict[str, Call] = {}
        self.in_flight: dict[str, Call] = {}
        # This only wakes the tick, as an interrupt could lose a reply that was taken from a queue.
        self._arrivals: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._unrecorded: list[Call] = []
        self._awaited: set[str] = set()
        self._has_chains = False
        self._next_tick = 0.0
        self._closing = False
        self.paused = False

    def enqueue(self, call: Call, *, is_awaited: bool = False) -> None:
        """A call that other calls await goes first, so that they never leave the quota idle."""
        self._next_tick = 0
        if is_awaited:
            self._awaited.add(call.request.key)
            self._has_chains = True
        if call.model not in self._providers:
            self._providers[call.model] = open_provider(call.model)
        if call.request.key not in self.in_flight:
            self.unsent.setdefault(call.request.key, call)

    def keep_only(self, keys: set[str]) -> None:
        """Forget what no job needs any more."""
        self.unsent = {key: call for key, call in self.unsent.items() if key in keys}
        self._awaited &= keys

    def is_short(self, ahead: int) -> bool:
        """Tell whether too few calls are ready to send.

        Where calls await others, as many again as are in flight keep the quota busy until the
        last of those is answered.
        """
        ready = sum(not call.awaits_blame for call in self.unsent.values())
        return ready <= ahead + (len(self.in_flight) if self._has_chains else 0)

    def tick(self) -> Results:
        """Wait for the next thing to do, do it, and return the results by request key."""
        self._await_arrivals()
        arrived, settled = list(self._unrecorded), Results()
        paid = {call: used for call in arrived if (used := billed(call, call.answer))}
        unanswered = Throttled | Refused | Unreachable | None
        again = [call for call in arrived if isinstance(call.answer, unanswered)]
        queued = {call.request.key: call for call in (*again, *self.unsent.values())}
        # Not fenced: a reply is paid for, and is kept even if its job has gone to another.
        with self._worker.write(by=self._lease.token) as tx:
            clock_lead = tx.now - self._clock.monotonic()
            decision = gate.ask(tx, self._worker.actor, self._stage, started=True)
            self.paused = decision.answer is gate.Answer.WAIT
            models = {call.request.model for call in (*arrived, *queued.values())}
            with budgets.locked(tx, models) as locked:
                today = tx.site.local_time(tx.now)
                limiter = Limiter(locked, self._lease.token, tx.now, today, tx.metrics, tx.events)
                for call in arrived:
                    if (result := limiter.settle(call)) is not None:
                        settled[call.request.key] = result
                # After a stall, pages may show a reply that another worker has bought meanwhile.
                earlier = _usable(tx, settled)
                sections.save(tx, [r for r in _to_store(paid, settled) if r[0] not in earlier])
                settled |= earlier
                granted = self._grant(tx, limiter, queued, settled)
        del self._unrecorded[: len(arrived)]
        for call in arrived:
            del self.in_flight[call.request.key]
        for call, used in paid.items():
            self._on_paid(call, used)
        for key in (*settled, *(call.request.key for call in granted)):
            queued.pop(key, None)
        self.unsent = queued
        next_tick = min(limiter.next_turn - LOOKAHEAD / 2, tx.now + _LONGEST_TICK)
        self._next_tick = next_tick - clock_lead
        for call in granted:
            self.in_flight[call.request.key] = call
            call.canceled.clear()
            send_at = call.sent_at - clock_lead
            threading.Thread(target=self._send, args=(call, send_at), daemon=True).start()
        return settled

    def close(self, timeout: float) -> None:
        """Send nothing more, and keep the replies that arrive within `timeout` seconds."""
        deadline = self._clock.monotonic() + timeout
        self._cancel()
        self._closing = True
        try:
            while self.in_flight and self._clock.monotonic() < deadline:
                self._worker.retry_on_outage(self.tick)
        finally:
            self._closing = False
            self.unsent.clear()
        if not self.in_flight:
            for provider in self._providers.values():
                if not isinstance(provider, Unusable):
                    provider.close()
            self._providers.clear()

    def _cancel(self, model: str | None = None) -> None:
        for call in list(self.in_flight.values()):
            if model in (None, call.request.model):
                call.canceled.set()

    def _await_arrivals(self) -> None:
        self._clock.sleep(_SHORTEST_TICK)
        wait = min(self._next_tick - self._clock.monotonic(), _LONGEST_TICK)
        with suppress(queue.Empty):
            self._arrivals.get(timeout=max(0, wait))
            while True:
                self._arrivals.get_nowait()

    def _send(self, call: Call, send_at: float) -> None:
        call.answer = None
        provider = self._providers[call.model]
        if not call.canceled.wait(max(0, send_at - self._clock.monotonic())):
            began = self._clock.monotonic()
            try:
                assert not isinstance(provider, Unusable)
                call.answer = call.ask(provider)
            except Exception as error:  # its message could hold a key
                call.answer = Failed(f"the call raised {type(error).__name__}", transient=True)
            call.seconds = self._clock.monotonic() - began
            if isinstance(call.answer, Throttled | Unusable):
                self._cancel(call.request.model)
        self._unrecorded.append(call)
        self._arrivals.put(None)

    def _grant(
        self, tx: Transaction, limiter: Limiter, queued: dict[str, Call], settled: Results
    ) -> list[Call]:
        """Return the calls that may go. Those that need no call are added to `settled`."""
        if self.paused or self._closing or not leases.is_current(tx, self._lease):
            self._cancel()
            return []
        stored = _usable(tx, queued)  # another worker may have fetched them meanwhile
        granted = []
        for key in sorted(queued, key=lambda key: (queued[key].ordinary, key not in self._awaited)):
            call = queued[key]
            if key in settled:
                continue
            if key in stored:
                settled[key] = stored[key]
                continue
            if isinstance(provider := self._providers[call.model], Unusable):
                limiter.stop(call.request.model, provider.reason)
            answer = limiter.grant(call)
            if isinstance(answer, Stopped):
                settled[key] = answer
            elif answer:
                granted.append(call)
        # A tick has passed since the last arrival, so the caller had its chance to enqueue more.
        if not self.in_flight and all(call.awaits_blame for call in queued.values()):
            for key in queued.keys() - settled.keys():
                if result := limiter.decide(queued[key]):
                    settled[key] = result
        return granted


def _usable(tx: Transaction, keys: Collection[str]) -> dict[str, str]:
    return {key: own.text for key, own in sections.load(tx, keys).items() if not own.expired}


def _to_store(paid: Mapping[Call, Usage], settled: Results) -> Iterator[tuple[str, str, int, int]]:
    for call, used in paid.items():
        if isinstance(text := settled.get(call.request.key), str):
            yield call.request.key, text, round(used["input_tokens"]), round(used["output_tokens"])
