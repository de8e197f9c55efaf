"""The limiter, which grants calls from the models' shared budgets and settles their results."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from seo_pipeline.domain.errors import UnfitReply
from seo_pipeline.domain.events import EventBuffer, EventKind
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.metrics import MetricBuffer
from seo_pipeline.llm.limiter.budget import Budget, Holder, Rates
from seo_pipeline.llm.limiter.calls import Call, CallResult, Flawed, Stopped, usage
from seo_pipeline.llm.protocol import Failed, Reply, Throttled, Unreachable, Unusable

log = logging.getLogger(__name__)

LOOKAHEAD = 0.25
"""A call is granted when it may be sent within this many seconds."""
_RETRY_STOPPED_AFTER = 300.0
_MOST_UNREACHABLE = 5
_LONGEST_THROTTLING = 12
"""After this many rounds of refusals, some minutes in all, a model counts as stopped."""
_FLAWS = {
    "truncated": "the reply was cut off; raise max_tokens or ask for less",
    "filtered": "the provider filtered or refused the reply",
    "empty": "the reply was empty",
    "off_schema": "the provider could not fit the reply to the schema (schema_enforcement_failed)",
}


@dataclass
class Limiter:
    """One worker's view of the budgets, for as long as its caller has them locked."""

    budgets: Mapping[str, Budget]
    token: str
    """This is the worker's lease token, under which its calls in flight are recorded."""
    now: float
    local_time: datetime
    metrics: MetricBuffer
    events: EventBuffer
    next_turn: float = math.inf
    """This is the earliest time at which a call that was refused as too early may be sent."""
    _full: set[tuple[str, bool]] = field(default_factory=set)

    def grant(self, call: Call) -> bool | Stopped:
        """Tell whether a call may be sent. If so, charge it and set `sent_at` to when it may go."""
        name, limits = call.request.model, call.model.limits
        budget = self.budgets[name]
        if budget.stopped and budget.retry_at > self.now:
            return Stopped(name, budget.stopped)
        holder = budget.holders.setdefault(self.token, Holder(self.now))
        holder.asked_at = self.now
        if (name, call.ordinary) in self._full or budget.is_in_flight(call.request.key):
            return False
        most = 1 if budget.stopped else limits.concurrent_requests
        send_at = budget.next_turn(self.now, call.rates, ordinary=call.ordinary, burst=limits.burst)
        has_room = budget.room(self.token, most, self.now) > 0
        has_room &= len(holder.in_flight) < (limits.concurrent_requests_per_worker or most)
        early = send_at > self.now + LOOKAHEAD
        if has_room and early:
            self.next_turn = min(self.next_turn, send_at)
        read = call.request.prompt_tokens * max(1, budget.input_ratio)
        highest_cost = call.model.price_per_million_tokens.of(read, call.request.max_tokens)
        if not has_room or early or not self._affords(budget, call, highest_cost):
            self._full.add((name, call.ordinary))
            return False
        call.sent_at = send_at
        call.weight = budget.weigh(call.request.prompt_tokens, call.request.max_tokens)
        amounts = Rates(1, call.weight)
        budget.charge(send_at, call.rates, amounts, ordinary=call.ordinary, reserve=limits.reserve)
        holder.in_flight[call.request.key] = highest_cost
        return True

    def settle(self, call: Call) -> CallResult | None:
        """Tell the budget how a call went. Return its result, or None to have it made again."""
        name, answer, place = call.request.model, call.answer, f"sections.{call.request.section}"
        budget = self.budgets[name]
        if holder := budget.holders.get(self.token):
            holder.in_flight.pop(call.request.key, None)
        self.metrics.add(f"model_requests:{name}", answer is not None)
        if isinstance(answer, Reply | Throttled):
            stated = Rates(answer.quota.requests_per_minute, answer.quota.tokens_per_minute)
            budget.note_limits(self.now, call.rates, stated)
        match answer:
            case Reply():
                self._account(budget, call, answer)
                try:
                    if not answer.flaw:
                        return call.request.accept(answer.text)
                    errors = {place: _FLAWS[answer.flaw]}
                except UnfitReply as error:
                    errors = {place: str(error)}
                return Flawed(Failure(FailureClass.TRANSIENT, errors, request_id=answer.request_id))
            case Throttled():
                self.metrics.add(f"model_throttled:{name}")
                budget.slow_down(self.now, call.sent_at, answer.retry_after, call.rates)
                if budget.setbacks > _LONGEST_THROTTLING:
                    self.stop(name, "the provider has refused every call for minutes")
            case Unreachable():
                budget.back_off(self.now, call.sent_at)
                if budget.setbacks >= _MOST_UNREACHABLE:
                    self.stop(name, answer.reason)
            case Unusable():
                self.stop(name, answer.reason)
                return Stopped(name, answer.reason)
            case Failed():
                kind = FailureClass.TRANSIENT if answer.transient else FailureClass.TERMINAL
                return Failure(kind, {place: answer.cause}, request_id=answer.request_id)
        return None

    def stop(self, name: str, reason: str, until: float | None = None) -> None:
        """Stop a model's calls. Only a stop for the day's spend gives `until`."""
        budget = self.budgets[name]
        budget.setbacks = 0
        retry_at = until or self.now + _RETRY_STOPPED_AFTER
        if budget.stop(reason, retry_at, for_spend=until is not None):
            self.events.add(EventKind.MODEL_STOPPED, detail={"model": name, "reason": reason})
            log.warning("calls to the model %s have stopped: %s", name, reason)

    def _account(self, budget: Budget, call: Call, reply: Reply) -> None:
        """Correct the budget and the site's totals by what the call really used."""
        used, request = usage(call, reply), call.request
        for what, amount in used.items():
            self.metrics.add(f"model_{what}:{request.model}", amount)
        self._open_day(budget)
        budget.spent_today += used["cost"]
        read, written = used["input_tokens"], used["output_tokens"]
        budget.note_reply(call.seconds, read / request.prompt_tokens, written / request.max_tokens)
        correction, reserve = Rates(None, read + written - call.weight), call.model.limits.reserve
        budget.charge(self.now, call.rates, correction, ordinary=call.ordinary, reserve=reserve)
        # Only a call that was sent as a trial shows that a stop's cause has gone.
        if budget.stopped and budget.retry_at <= call.sent_at:
            budget.stopped = None
            self.events.add(EventKind.MODEL_RESUMED, detail={"model": request.model})

    def _open_day(self, budget: Budget) -> None:
        today = str(self.local_time.date())
        if budget.day < today:  # sites in other time zones must not turn it back
            budget.day, budget.spent_today = today, 0

    def _affords(self, budget: Budget, call: Call, cost: float) -> bool:
        """Tell whether the day's spend stays within its limit, whatever calls in flight cost."""
        most = call.model.max_spend_per_day
        self._open_day(budget)
        if most is None or budget.spent_today + budget.committed + cost <= most:
            return True
        if not budget.calls_in_flight:
            today = self.local_time.replace(hour=0, minute=0, second=0, microsecond=0)
            reason = f"another call could pass max_spend_per_day ({most:g})"
            self.stop(call.request.model, reason, (today + timedelta(days=1)).timestamp())
        return False
