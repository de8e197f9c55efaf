"""Buying sections: many calls in flight from one worker, each granted by the shared budget.

A tick is one transaction. It stores the replies that have arrived, tells the budget of them, and
takes the turns that come up in the next moment. Each call then waits for its turn on a thread.
"""

import queue
import threading
import time

from seo_pipeline.config.models import Model
from seo_pipeline.ledger.catalog import sections
from seo_pipeline.ledger.control import budgets, controls, leases
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.llm import open_provider
from seo_pipeline.llm.limiter.budget import Budget, Holder, Rates
from seo_pipeline.llm.limiter.calls import (
    Bought,
    Call,
    Stopped,
    affords,
    highest_cost,
    record,
    stop,
    usage,
)
from seo_pipeline.llm.protocol import Failed, Provider, Reply, Throttled, Unreachable, Unusable
from seo_pipeline.stages.worker import Worker

_LOOKAHEAD = 0.25
_SHORTEST_TICK, _LONGEST_TICK = 0.02, 0.25


class SectionFetcher:
    def __init__(self, worker: Worker, lease: Lease) -> None:
        self._worker = worker
        self._lease = lease
        self._providers: dict[Model, Provider | Unusable] = {}
        self._wanted: dict[str, Call] = {}
        self._in_flight: dict[str, Call] = {}
        # Only a wake-up: a reply taken from a queue is lost if an interrupt comes just then.
        self._arrivals: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._unrecorded: list[Call] = []
        self._next_tick = 0.0
        self._closing = False
        self.paused = False

    def want(self, call: Call) -> None:
        self._next_tick = 0
        if call.model not in self._providers:
            self._providers[call.model] = open_provider(call.model)
        if call.ask.key not in self._in_flight:
            self._wanted.setdefault(call.ask.key, call)

    def keep_only(self, keys: set[str]) -> None:
        """Forget what no job needs any more."""
        self._wanted = {key: call for key, call in self._wanted.items() if key in keys}

    @property
    def unsent(self) -> int:
        return len(self._wanted)

    @property
    def in_flight(self) -> int:
        return len(self._in_flight)

    def tick(self) -> dict[str, Bought]:
        """Wait for the next thing to do, do it, and return what is settled, by key."""
        self._await_arrivals()
        arrived, settled = list(self._unrecorded), dict[str, Bought]()
        again = [
            call for call in arrived if isinstance(call.answer, Throttled | Unreachable | None)
        ]
        wanted = {call.ask.key: call for call in (*again, *self._wanted.values())}
        # Not fenced: a reply is paid for, and is kept even if its job has gone to another.
        with self._worker.write(actor=self._lease.token) as tx:
            clock_lead = tx.now - time.monotonic()
            self.paused = controls.mode(tx) == Mode.PAUSED
            with budgets.locked(
                tx, {call.ask.model for call in (*arrived, *wanted.values())}
            ) as held:
                for call in arrived:
                    budget = held[call.ask.model]
                    if holder := budget.holders.get(self._lease.token):
                        holder.in_flight.pop(call.ask.key, None)
                    if (result := record(tx, budget, call)) is not None:
                        settled[call.ask.key] = result
                sections.save(
                    tx, [(key, text) for key, text in settled.items() if isinstance(text, str)]
                )
                granted, next_turn = self._grant(tx, held, wanted, settled)
        del self._unrecorded[: len(arrived)]
        for call in arrived:
            del self._in_flight[call.ask.key]
            if isinstance(call.answer, Reply):
                self._worker.spent[call.partition_id].update(usage(call, call.answer))
        for key in (*settled, *(call.ask.key for call in granted)):
            wanted.pop(key, None)
        self._wanted = wanted
        self._next_tick = next_turn - _LOOKAHEAD / 2 - clock_lead
        for call in granted:
            self._in_flight[call.ask.key] = call
            call.called_off.clear()
            threading.Thread(
                target=self._send, args=(call, call.sent_at - clock_lead), daemon=True
            ).start()
        return settled

    def close(self, patience: float) -> None:
        """Send nothing more, and keep the replies that arrive within `patience` seconds."""
        deadline = time.monotonic() + patience
        self._call_off()
        self._closing = True
        try:
            while self._in_flight and time.monotonic() < deadline:
                self._worker.retry_on_outage(self.tick)
        finally:
            self._closing = False
            self._wanted.clear()
        if not self._in_flight:
            for provider in self._providers.values():
                if not isinstance(provider, Unusable):
                    provider.close()
            self._providers.clear()

    def _call_off(self, model: str | None = None) -> None:
        for call in list(self._in_flight.values()):
            if model in (None, call.ask.model):
                call.called_off.set()

    def _await_arrivals(self) -> None:
        time.sleep(_SHORTEST_TICK)
        wait = min(self._next_tick - time.monotonic(), _LONGEST_TICK)
        try:
            self._arrivals.get(timeout=max(0, wait))
            while True:
                self._arrivals.get_nowait()
        except queue.Empty:
            pass

    def _send(self, call: Call, turn: float) -> None:
        call.answer = None
        provider = self._providers[call.model]
        if not call.called_off.wait(max(0, turn - time.monotonic())):
            began = time.monotonic()
            note = f"\n\nA reviewer asks for this: {call.note}" if call.note else ""
            try:
                assert not isinstance(provider, Unusable)
                call.answer = provider.complete(call.ask.prompt + note, call.ask.max_tokens)
            except Exception as error:  # its message could hold a key
                call.answer = Failed(f"the call raised {type(error).__name__}", transient=True)
            call.seconds = time.monotonic() - began
            if isinstance(call.answer, Throttled | Unusable):
                self._call_off(call.ask.model)
        self._unrecorded.append(call)
        self._arrivals.put(None)

    def _grant(
        self,
        tx: Transaction,
        held: dict[str, Budget],
        wanted: dict[str, Call],
        settled: dict[str, Bought],
    ) -> tuple[list[Call], float]:
        """The calls that may go, and when to ask again."""
        granted, next_turn = [], tx.now + _LOOKAHEAD / 2 + _LONGEST_TICK
        if self.paused or self._closing or not leases.is_current(tx, self._lease):
            self._call_off()
            return [], next_turn
        stored = sections.load(tx, wanted)  # another worker may have bought them meanwhile
        full: set[tuple[str, bool]] = set()
        for key, call in sorted(wanted.items(), key=lambda item: item[1].ordinary):
            name, limits = call.ask.model, call.model.limits
            budget = held[name]
            if key in stored and not stored[key].expired:
                settled[key] = stored[key].text
                continue
            if isinstance(provider := self._providers[call.model], Unusable):
                stop(tx, budget, name, provider.reason)
            if budget.stopped and budget.retry_at > tx.now:
                settled[key] = Stopped(name, budget.stopped)
                continue
            holder = budget.holders.setdefault(self._lease.token, Holder(tx.now))
            holder.asked_at = tx.now
            if (name, call.ordinary) in full or budget.is_in_flight(key):
                continue
            most_in_flight = 1 if budget.stopped else limits.concurrent_requests
            turn = budget.next_turn(tx.now, call.rates, ordinary=call.ordinary, burst=limits.burst)
            has_room = budget.room(self._lease.token, most_in_flight, tx.now) > 0
            has_room &= len(holder.in_flight) < (
                limits.concurrent_requests_per_worker or most_in_flight
            )
            if has_room and turn > tx.now + _LOOKAHEAD:
                next_turn = min(next_turn, turn)
            cost = highest_cost(budget, call)
            if not has_room or turn > tx.now + _LOOKAHEAD or not affords(tx, budget, call, cost):
                full.add((name, call.ordinary))
                continue
            call.sent_at, call.weight = (
                turn,
                budget.weigh(call.ask.prompt_tokens, call.ask.max_tokens),
            )
            amounts = Rates(1, call.weight)
            budget.charge(turn, call.rates, amounts, ordinary=call.ordinary, reserve=limits.reserve)
            holder.in_flight[key] = cost
            granted.append(call)
        return granted, next_turn
