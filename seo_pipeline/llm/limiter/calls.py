"""One call to a model, and what it means for the model's budget and the site's accounts."""

import logging
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from seo_pipeline.config.models import Model
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.llm.limiter.budget import Budget, Rates
from seo_pipeline.llm.protocol import Answer, Failed, Reply, Throttled, Unreachable, Unusable
from seo_pipeline.stages.draft.prompts import SectionRequest

log = logging.getLogger(__name__)

_RETRY_STOPPED_AFTER = 300.0
_MOST_UNREACHABLE = 5
_LONGEST_THROTTLING = 12
"""Rounds of refusals, some minutes in all, after which a model counts as stopped."""
_FLAWS = {
    "truncated": "the reply was cut off; raise max_tokens or ask for less",
    "filtered": "the provider filtered or refused the reply",
    "empty": "the reply was empty",
}


@dataclass(frozen=True)
class Stopped:
    model: str
    reason: str


@dataclass(frozen=True)
class Flawed:
    """Paid for, and not fit to publish."""

    failure: Failure


Bought = str | Stopped | Flawed | Failure


@dataclass(eq=False)
class Call:
    ask: SectionRequest
    model: Model
    partition_id: int
    ordinary: bool
    """Else a retry or a person's re-run, which may use the reserve."""
    note: str | None = None
    weight: float = 0
    sent_at: float = 0
    seconds: float = 0
    answer: Answer | None = None
    """None once it is back, if it was called off before its turn."""
    called_off: threading.Event = field(default_factory=threading.Event)

    @property
    def rates(self) -> Rates:
        return Rates(self.model.limits.requests_per_minute, self.model.limits.tokens_per_minute)


def record(tx: Transaction, budget: Budget, call: Call) -> Bought | None:
    """Tell the budget how a call went. Returns its result, or None if it is to be made again."""
    name, answer = call.ask.model, call.answer
    tx.count(f"model_requests:{name}", answer is not None)
    if isinstance(answer, Reply | Throttled):
        stated = Rates(answer.quota.requests_per_minute, answer.quota.tokens_per_minute)
        budget.note_limits(tx.now, call.rates, stated)
    match answer:
        case Reply():
            _account(tx, budget, call, answer)
            errors = {f"sections.{call.ask.section}": _FLAWS.get(answer.flaw or "", "")}
            flawed = Flawed(Failure(FailureClass.TRANSIENT, errors, request_id=answer.request_id))
            return flawed if answer.flaw else answer.text
        case Throttled():
            tx.count(f"model_throttled:{name}")
            budget.slow_down(tx.now, call.sent_at, answer.retry_after, call.rates)
            if budget.setbacks > _LONGEST_THROTTLING:
                stop(tx, budget, name, "the provider has refused every call for minutes")
        case Unreachable():
            budget.back_off(tx.now, call.sent_at)
            if budget.setbacks >= _MOST_UNREACHABLE:
                stop(tx, budget, name, answer.reason)
        case Unusable():
            stop(tx, budget, name, answer.reason)
            return Stopped(name, answer.reason)
        case Failed():
            kind = FailureClass.TRANSIENT if answer.transient else FailureClass.TERMINAL
            errors = {f"sections.{call.ask.section}": answer.cause}
            return Failure(kind, errors, request_id=answer.request_id)

    return None


def _account(tx: Transaction, budget: Budget, call: Call, reply: Reply) -> None:
    """Settle a call by what it really used."""
    used, ask = usage(call, reply), call.ask
    for what, amount in used.items():
        tx.count(f"model_{what}:{ask.model}", amount)
    _open_day(tx, budget)
    budget.spent_today += used["cost"]
    budget.note_reply(
        call.seconds,
        used["input_tokens"] / ask.prompt_tokens,
        used["output_tokens"] / ask.max_tokens,
    )
    correction = Rates(None, used["input_tokens"] + used["output_tokens"] - call.weight)
    reserve = call.model.limits.reserve
    budget.charge(tx.now, call.rates, correction, ordinary=call.ordinary, reserve=reserve)
    # Only a call that was sent as a trial shows that a stop's cause has gone.
    if budget.stopped and budget.retry_at <= call.sent_at:
        budget.stopped = None
        tx.event("model_resumed", detail={"model": ask.model})


def usage(call: Call, reply: Reply) -> dict[str, float]:
    """Estimated, where a server reports none."""
    read = reply.input_tokens if reply.input_tokens is not None else round(call.ask.prompt_tokens)
    written = reply.output_tokens if reply.output_tokens is not None else len(reply.text) // 4
    cost = call.model.price_per_million_tokens.of(read, written)
    return {"calls": 1, "input_tokens": read, "output_tokens": written, "cost": cost}


def highest_cost(budget: Budget, call: Call) -> float:
    read = call.ask.prompt_tokens * max(1, budget.input_ratio)
    return call.model.price_per_million_tokens.of(read, call.ask.max_tokens)


def _open_day(tx: Transaction, budget: Budget) -> datetime:
    """Start counting afresh if the day has changed. Returns the local time."""
    now = tx.local_time()
    if budget.day < str(now.date()):  # sites in other time zones must not turn it back
        budget.day, budget.spent_today = str(now.date()), 0
    return now


def affords(tx: Transaction, budget: Budget, call: Call, cost: float) -> bool:
    """Whether the day's spend stays within its limit whatever the calls in flight come to."""
    most = call.model.max_spend_per_day
    now = _open_day(tx, budget)
    if most is None or budget.spent_today + budget.committed + cost <= most:
        return True
    if not budget.calls_in_flight:
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
        reason = f"another call could pass max_spend_per_day ({most:g})"
        stop(tx, budget, call.ask.model, reason, midnight.timestamp())
    return False


def stop(
    tx: Transaction, budget: Budget, name: str, reason: str, until: float | None = None
) -> None:
    budget.setbacks = 0
    if budget.stop(reason, until or tx.now + _RETRY_STOPPED_AFTER, for_spend=until is not None):
        tx.event("model_stopped", detail={"model": name, "reason": reason})
        log.warning("calls to the model %s have stopped: %s", name, reason)
