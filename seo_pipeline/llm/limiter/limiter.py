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
from seo_pipeline.llm.limiter.blame import Blame
from seo_pipeline.llm.limiter.budget import Budget, Holder, Rates
from seo_pipeline.llm.limiter.calls import Call, CallResult, Flawed, Stopped, billed
from seo_pipeline.llm.protocol import (
    LARGEST_RESPONSE,
    Failed,
    Refused,
    Reply,
    Throttled,
    Unreachable,
    Unusable,
)

log = logging.getLogger(__name__)

LOOKAHEAD = 0.25
"""A call is granted when it may be sent within this many seconds."""
_RETRY_STOPPED_AFTER = 300.0
_RETRY_THINKER_AFTER = 3600.0
"""A trial that is all thinking is paid for, so such trials are rare."""
_LONG_THOUGHT = 32_000
"""Where `max_tokens` is not known to bound a call, it may think for this many tokens more."""
_MOST_UNREACHABLE = 5
_LONGEST_THROTTLING = 12
"""After this many rounds of refusals, some minutes in all, a model counts as stopped."""
_FLAWS = {
    "truncated": "the reply was cut off; raise {setting} or ask for less",
    "all_thinking": (
        "the model spent too many of its {limit} tokens on thinking to finish; raise {setting}, "
        "or ask for less thinking in models.{model}.options"
    ),
    "filtered": "the provider filtered or refused the reply",
    "empty": "the reply was empty",
    "off_schema": "the provider could not fit the reply to the schema (schema_enforcement_failed)",
    "oversized": f"the reply is larger than the limit of {LARGEST_RESPONSE / 1e6:g} MB",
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
        blame = Blame(budget, call)
        if stop := self._stop_for(blame):
            return stop
        call.awaits_blame = call.awaits_blame and not blame.setup_worked_since
        if call.awaits_blame or (blame.setup_looks_broken and budget.is_awaiting(call.setup)):
            return False
        holder = budget.holders.setdefault(self.token, Holder(self.now))
        holder.asked_at = self.now
        if (name, call.ordinary) in self._full or budget.is_in_flight(call.request.key):
            return False
        is_trial = bool(budget.stopped) or budget.only_thinks(call.setup)
        most = 1 if is_trial else limits.concurrent_requests
        send_at = budget.next_turn(self.now, call.rates, ordinary=call.ordinary, burst=limits.burst)
        has_room = budget.room(self.token, most, self.now) > 0
        has_room &= len(holder.in_flight) < (limits.concurrent_requests_per_worker or most)
        early = send_at > self.now + LOOKAHEAD
        if has_room and early:
            self.next_turn = min(self.next_turn, send_at)
        if not has_room or early or not self._affords(budget, call):
            self._full.add((name, call.ordinary))
            return False
        call.sent_at, call.is_trial = send_at, is_trial
        call.highest_cost = _highest_cost(budget, call)
        call.weight = budget.weigh(call.request.prompt_tokens, call.request.max_tokens)
        amounts = Rates(1, call.weight)
        budget.charge(send_at, call.rates, amounts, ordinary=call.ordinary, reserve=limits.reserve)
        holder.in_flight[call.request.key] = call.highest_cost
        holder.setups[call.request.key] = call.setup
        return True

    def decide(self, call: Call) -> Failure | Stopped | None:
        """Settle a call that awaits blame, as no other prompt is coming. None means not yet."""
        assert isinstance(call.answer, Refused)
        budget = self.budgets[call.request.model]
        if budget.is_awaiting(call.setup):
            return None
        blame = Blame(budget, call)
        if blame.setup_looks_sound(self.now):
            return _convict(blame, call.answer)
        return self._stop_for(blame) or self._stop_refused(blame, call.answer, tentative=True)

    def settle(self, call: Call) -> CallResult | None:
        """Tell the budget how a call went. Return its result, or None to have it made again."""
        name, answer, place = call.request.model, call.answer, f"sections.{call.request.section}"
        budget = self.budgets[name]
        budget.open_day(str(self.local_time.date()))
        budget.release(self.token, call.request.key)
        self.metrics.add(f"model_requests:{name}", answer is not None)
        if isinstance(answer, Reply | Throttled):
            stated = Rates(answer.quota.requests_per_minute, answer.quota.tokens_per_minute)
            budget.note_limits(self.now, call.rates, stated)
        self._account(budget, call)
        match answer:
            case Reply():
                return self._result_of(budget, call, answer)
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
            case Refused():
                return self._weigh_refusal(Blame(budget, call), answer)
            case Failed():
                kind = FailureClass.TRANSIENT if answer.transient else FailureClass.TERMINAL
                return Failure(kind, {place: answer.cause}, request_id=answer.request_id)
        return None

    def stop(
        self, name: str, reason: str, until: float | None = None, *, for_spend: bool = False
    ) -> None:
        """Stop a model's calls, until one may try it again."""
        budget = self.budgets[name]
        budget.setbacks = 0
        if budget.stop(reason, until or self.now + _RETRY_STOPPED_AFTER, for_spend=for_spend):
            self.events.add(EventKind.MODEL_STOPPED, detail={"model": name, "reason": reason})
            log.warning("calls to the model %s have stopped: %s", name, reason)

    def _stop_for(self, blame: Blame) -> Stopped | None:
        budget = blame.budget
        is_exempt = budget.stop_is_tentative and not blame.is_suspect
        if budget.stopped and budget.retry_at > self.now and not is_exempt:
            return Stopped(blame.call.request.model, budget.stopped)
        return None

    def _weigh_refusal(self, blame: Blame, refusal: Refused) -> Failure | Stopped | None:
        if blame.setup_worked_since:
            return _convict(blame, refusal)
        budget, call = blame.budget, blame.call
        stop = self._stop_for(blame)
        blame.note_refusal(self.now)
        if not stop and blame.setup_looks_broken and not budget.is_awaiting(call.setup):
            blame.end_streak()  # so that the next trial may try several prompts
            return self._stop_refused(blame, refusal, tentative=False)
        call.awaits_blame = not stop
        return stop

    def _stop_refused(self, blame: Blame, refusal: Refused, *, tentative: bool) -> Stopped:
        budget, request = blame.budget, blame.call.request
        reason = f"the provider refuses its requests ({refusal.cause}); check {refusal.advice}"
        self.stop(request.model, reason)
        budget.stopped_by, budget.stop_is_tentative = blame.call.setup, tentative
        return Stopped(request.model, reason)

    def _result_of(self, budget: Budget, call: Call, reply: Reply) -> CallResult:
        request = call.request
        Blame(budget, call).note_reply()
        cause = _cause_of(call, reply)
        budget.note_outcome(call.setup, all_thinking=reply.flaw == "all_thinking")
        if budget.only_thinks(call.setup):
            self.stop(request.model, cause, self.now + _RETRY_THINKER_AFTER)
            budget.stopped_by = call.setup
            # A trial costs its page an attempt, or an odd page could be the trial for ever.
            if not call.is_trial:
                return Stopped(request.model, cause)
        # Only a call that was sent as a trial shows that any other stop's cause has gone.
        elif budget.stopped and (
            budget.retry_at <= call.sent_at
            or budget.stopped_by == call.setup
            or budget.stop_is_tentative
        ):
            budget.stopped = budget.stopped_by = None
            self.events.add(EventKind.MODEL_RESUMED, detail={"model": request.model})
        try:
            if not reply.flaw:
                return request.accept(reply.text)
        except UnfitReply as error:
            cause = str(error)
        errors = {f"sections.{request.section}": cause}
        return Flawed(Failure(FailureClass.TRANSIENT, errors, request_id=reply.request_id))

    def _account(self, budget: Budget, call: Call) -> None:
        """Correct the budget and the site's totals by what the call really used."""
        answer, request = call.answer, call.request
        if not (used := billed(call, answer)):
            if isinstance(answer, Failed) and answer.lost:
                budget.spent_today += call.highest_cost
            return
        for what, amount in used.items():
            self.metrics.add(f"model_{what}:{request.model}", amount)
        budget.spent_today += used["cost"]
        read, written = used["input_tokens"], used["output_tokens"]
        if isinstance(answer, Reply):
            budget.note_reply(
                call.seconds, read / request.prompt_tokens, written / request.max_tokens
            )
            if answer.flaw != "filtered":  # a refusal does not show how long a reply can be
                budget.replies_today[call.voice] = budget.replies_today.get(call.voice, 0) + 1
                known = budget.overruns.get(call.voice, 0)
                budget.overruns[call.voice] = max(
                    known, written - request.max_tokens, answer.usage.unlisted
                )
        correction, reserve = Rates(None, read + written - call.weight), call.model.limits.reserve
        budget.charge(self.now, call.rates, correction, ordinary=call.ordinary, reserve=reserve)

    def _affords(self, budget: Budget, call: Call) -> bool:
        """Tell whether the day's spend stays within its limit, whatever calls in flight cost."""
        budget.open_day(str(self.local_time.date()))
        if (most := call.model.max_spend_per_day) is None:
            return True
        spend = budget.spent_today + budget.committed + _highest_cost(budget, call)
        in_flight = budget.calls_in_flight
        # This makes calls of unknown length go one at a time near the limit.
        if in_flight and in_flight >= budget.trusted_calls(call.voice):
            spend += (in_flight + 1) * call.model.price_per_million_tokens.of(0, _LONG_THOUGHT)
        if spend > most and not in_flight:
            today = self.local_time.replace(hour=0, minute=0, second=0, microsecond=0)
            reason = f"another call could pass max_spend_per_day ({most:g})"
            midnight = (today + timedelta(days=1)).timestamp()
            self.stop(call.request.model, reason, midnight, for_spend=True)
        return spend <= most


def _convict(blame: Blame, refusal: Refused) -> Failure:
    blame.convict()
    cause = f"the provider refused this prompt, and answers others ({refusal.cause})"
    errors = {f"sections.{blame.call.request.section}": cause}
    return Failure(FailureClass.TERMINAL, errors, request_id=refusal.request_id)


def _highest_cost(budget: Budget, call: Call) -> float:
    read = call.request.prompt_tokens * max(1, budget.input_ratio)
    written = call.request.max_tokens + budget.overruns.get(call.voice, 0)
    return call.model.price_per_million_tokens.at_most(read, written)


def _cause_of(call: Call, reply: Reply) -> str:
    request = call.request
    return _FLAWS.get(reply.flaw or "", "").format(
        setting=request.limit_setting or "max_tokens", limit=request.max_tokens, model=request.model
    )
