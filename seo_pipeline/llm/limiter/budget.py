"""One model's budget: when the next call may go, given all that every process has done so far.

Requests and tokens each have a clock that runs ahead by what was granted, so calls are paced
evenly and a large one pays after it goes instead of waiting for room. A second pair of clocks
runs for ordinary calls alone, more slowly, which leaves the reserve free.
"""

import random
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

_HEADROOM = 0.98
"""Only this share of a limit is used, as requests do not arrive exactly when they are sent."""
_FIRST_CUT, _QUICK_CUT, _LATE_CUT = 0.7, 0.8, 0.92
"""A 429 multiplies the pace by one of these. It is quick if it follows a cut closely."""
_QUICK_SECONDS = 10.0
_SLOWEST = 0.02
_LONGEST_BACKOFF = 60.0
_LEARNING_RATE = 0.1
_STATED_LIMITS_TTL = 3600.0
STRIKES = 3
"""Fewer bad answers than this may be the fault of their pages, and do not stop a model."""
_BEST_STANDING = 100
_MOST_SETUPS = 100

ValueT = TypeVar("ValueT")


def remember(known: dict[str, ValueT], key: str, value: ValueT, most: int = _MOST_SETUPS) -> None:
    """Store a value, and forget the oldest if there are too many."""
    known.pop(key, None)
    known[key] = value
    if len(known) > most:
        del known[next(iter(known))]


class Rates(NamedTuple):
    """Requests and tokens per minute, where None means no limit."""

    requests: float | None
    tokens: float | None


@dataclass
class Holder:
    """A worker that shares the budget."""

    asked_at: float
    in_flight: dict[str, float] = field(default_factory=dict)
    """This maps each call's section key to the most that the call can cost."""
    setups: dict[str, str] = field(default_factory=dict)
    """This maps the same keys to their calls' setups."""


@dataclass
class Budget:
    clocks: dict[str, float] = field(default_factory=dict)
    holders: dict[str, Holder] = field(default_factory=dict)
    """They are keyed by lease token, so that a dead worker's calls can be written off."""
    hold_until: float = 0

    stated: list[float | None] = field(default_factory=lambda: [None, None])
    """These are the provider's own limits, from its response headers."""
    stated_at: float = 0
    guessed_requests: float | None = None
    """Where nothing states a limit, this is the rate at which the first 429 came."""
    share: float = 1
    """This share of the limits was allowed at `cut_at`. It grows back from there."""
    cut_at: float = 0
    setbacks: int = 0
    """This counts the rounds of refusals since the last reply."""
    setback_at: float = 0

    input_ratio: float = 1
    """This is the number of real input tokens for each estimated one."""
    output_ratio: float = 1
    """This is the number of real output tokens for each one allowed."""
    replies: int = 0
    latency: float = 1

    day: str = ""
    spent_today: float = 0
    stopped: str | None = None
    stopped_for_spend: bool = False
    retry_at: float = 0
    """At this time, one call may try a stopped model again."""

    overruns: dict[str, float] = field(default_factory=dict)
    """For each voice that has replied today, this is the most tokens billed beyond `max_tokens`."""
    replies_today: dict[str, int] = field(default_factory=dict)
    """For each voice, this counts the replies that `overruns` rests on."""
    written_off: dict[str, float] = field(default_factory=dict)
    """This is what today's spend assumes for each call whose worker was taken for dead."""
    standing: dict[str, int] = field(default_factory=dict)
    """For each setup, this counts the replies, less those that thinking cut short."""
    answered_at: dict[str, float] = field(default_factory=dict)
    """For each setup, this is when the latest call that got a reply was sent."""
    streaks: dict[str, int] = field(default_factory=dict)
    """For each setup, this counts the refusals since a reply last arrived."""
    suspects: dict[str, list[float]] = field(default_factory=dict)
    """For each refused prompt, this has when it was sent and when the refusal was heard."""
    stopped_by: str | None = None
    """Any good reply for this setup ends the stop, as it shows that only some pages are odd."""
    stop_is_tentative: bool = False
    """The stop rests on too few prompts to hold back any but those."""

    def open_day(self, today: str) -> None:
        if self.day < today:  # sites in other time zones must not turn it back
            self.day, self.spent_today = today, 0
            self.overruns, self.replies_today, self.written_off = {}, {}, {}

    def write_off(self, alive: Container[str]) -> None:
        """Forget dead workers, and assume that their calls were billed in full."""
        for token in [token for token in self.holders if token not in alive]:
            for key, cost in self.holders.pop(token).in_flight.items():
                if cost:
                    self.spent_today += cost
                    self.written_off[f"{token} {key}"] = cost

    def release(self, token: str, key: str) -> None:
        """End a call's flight. If it was written off too soon, take that back."""
        if holder := self.holders.get(token):
            holder.in_flight.pop(key, None)
            holder.setups.pop(key, None)
        self.spent_today = max(0, self.spent_today - self.written_off.pop(f"{token} {key}", 0))

    def current_share(self, now: float) -> float:
        """Regrow the share: slowly near the limit that was hit, then faster in case it has gone."""
        if not self.cut_at:
            return 1
        calm = min(max(0, now - self.cut_at), 3600)
        grown = self.share * (1 + 0.002 * calm + (calm / 120) ** 3)
        return grown if self.guessed_requests else min(1, grown)

    def limits(self, configured: Rates, now: float) -> Rates:
        """Return the lower of what is configured and what the provider states."""
        stated = self.stated if now - self.stated_at < _STATED_LIMITS_TTL else [None, None]
        pairs = zip(configured, stated, strict=True)
        requests, tokens = (min(filter(None, pair), default=None) for pair in pairs)
        return Rates(requests or (None if tokens else self.guessed_requests), tokens)

    def weigh(self, prompt_tokens: float, max_tokens: int) -> float:
        return prompt_tokens * self.input_ratio + max_tokens * self.output_ratio

    def next_turn(self, now: float, configured: Rates, *, ordinary: bool, burst: int) -> float:
        earliest = max(now, self.hold_until)
        requests = self.limits(configured, now).requests
        ahead = (burst - 1) * 60 / requests if requests else 0
        for name, clock in self.clocks.items():
            if ordinary or not name.startswith("ordinary"):
                earliest = max(earliest, clock - (ahead if name.endswith("requests") else 0))
        return earliest

    def charge(
        self, at: float, configured: Rates, amounts: Rates, *, ordinary: bool, reserve: float
    ) -> None:
        """Move the clocks on by a call's request and tokens, or back by a refund."""
        pace = self.current_share(at) * _HEADROOM
        limits = self.limits(configured, at)
        for name, limit, amount in zip(Rates._fields, limits, amounts, strict=True):
            if limit and amount:
                lanes = {name: 1.0, f"ordinary_{name}": 1 - reserve} if ordinary else {name: 1.0}
                for clock, part in lanes.items():
                    start = max(self.clocks.get(clock, 0), at)
                    self.clocks[clock] = start + amount * 60 / (limit * pace * part)

    def note_limits(self, now: float, configured: Rates, stated: Rates) -> bool:
        """Adopt the limits in the provider's headers, and tell whether they lowered any."""
        if not any(stated):
            return False
        before = self.limits(configured, now)
        self.stated, self.stated_at = list(stated), now
        if self.guessed_requests:
            self.guessed_requests, self.cut_at = None, 0
        after = self.limits(configured, now)
        pairs = zip(before, after, strict=True)
        lowered = any(new and (not old or new < old) for old, new in pairs)
        if lowered:  # calls sent at the old pace say nothing about the new one
            self.setback_at = now
        return lowered

    def note_reply(self, seconds: float, input_ratio: float, output_ratio: float) -> None:
        self.replies += 1
        weight = max(_LEARNING_RATE, 1 / (self.replies + 0.25))
        self.latency += weight * (seconds - self.latency)
        self.input_ratio += weight * (input_ratio - self.input_ratio)
        self.output_ratio += weight * (output_ratio - self.output_ratio)
        self.setbacks = 0

    def note_outcome(self, setup: str, *, all_thinking: bool) -> None:
        standing = self.standing.get(setup, 0) + (-1 if all_thinking else 1)
        remember(self.standing, setup, max(-STRIKES, min(_BEST_STANDING, standing)))

    def trusted_calls(self, voice: str) -> int:
        """Return how many calls in flight may be assumed to keep to `max_tokens`."""
        return 0 if self.overruns.get(voice) else self.replies_today.get(voice, 0) // 2

    def only_thinks(self, setup: str) -> bool:
        return self.standing.get(setup, 0) <= -STRIKES

    def slow_down(
        self, now: float, sent_at: float, retry_after: float | None, configured: Rates
    ) -> None:
        """Respond to a 429 by making every worker wait, and then go on more slowly."""
        if sent_at > self.setback_at:  # else it was sent before the last one was heard of
            # Refusals with no reply in between are an outage, and tell nothing of the rate.
            if not self.setbacks:
                self._cut(now, configured)
            self.back_off(now, sent_at, retry_after)
        elif retry_after:
            self.hold_until = max(self.hold_until, now + retry_after)

    def back_off(self, now: float, sent_at: float, retry_after: float | None = None) -> None:
        if sent_at <= self.setback_at:
            return
        self.setbacks, self.setback_at = self.setbacks + 1, now
        doubling = min(_LONGEST_BACKOFF, 0.5 * 2 ** min(self.setbacks - 1, 10))
        wait = retry_after or doubling * random.uniform(1, 1.25)
        self.hold_until = max(self.hold_until, now + wait)

    def _cut(self, now: float, configured: Rates) -> None:
        if not any(self.limits(configured, now)):
            self.guessed_requests = max(1, self.calls_in_flight) * 60 / max(self.latency, 0.05)
        share = self.current_share(now)
        if not self.cut_at:
            cut = _LATE_CUT if any(self.stated) else _FIRST_CUT
        else:
            cut = _QUICK_CUT if now - self.cut_at < _QUICK_SECONDS else _LATE_CUT
        self.share, self.cut_at = max(_SLOWEST, share * cut), now

    @property
    def calls_in_flight(self) -> int:
        return sum(len(holder.in_flight) for holder in self.holders.values())

    @property
    def committed(self) -> float:
        """Return the most that the calls in flight could still cost."""
        return sum(sum(holder.in_flight.values()) for holder in self.holders.values())

    def is_in_flight(self, key: str) -> bool:
        return any(key in holder.in_flight for holder in self.holders.values())

    def is_awaiting(self, setup: str) -> bool:
        return any(setup in holder.setups.values() for holder in self.holders.values())

    def room(self, token: str, limit: int, now: float) -> int:
        """Return how many more calls a worker may start. Those that ask get equal parts."""
        asking = sum(now - holder.asked_at < 1 for holder in self.holders.values())
        part = -(-limit // max(1, asking))
        return min(limit - self.calls_in_flight, part - len(self.holders[token].in_flight))

    def stop(self, reason: str, retry_at: float, *, for_spend: bool = False) -> bool:
        """Stop the model's calls, and tell whether the reason is a new one."""
        is_new, self.stopped_by, self.stop_is_tentative = self.stopped != reason, None, False
        self.stopped, self.retry_at, self.stopped_for_spend = reason, retry_at, for_spend
        return is_new
