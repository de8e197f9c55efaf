"""What backpressure and the breaker remember about a site from one assessment to the next."""

from dataclasses import dataclass, field

import orjson
import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import pressure
from seo_pipeline.ledger.db.transaction import Transaction

_LONGEST_WINDOW = 120.0
"""After this many seconds, throttling counts as a fault."""
_FEWEST_ROUNDS = 5


@dataclass
class ThrottleWindow:
    """A time in which a destination throttles writes and accepts no page.

    A throttled attempt costs its job nothing, so the window must lengthen the waits and end them.
    """

    began: float
    last: float
    cause: str = ""
    rounds: int = 0
    """This counts the refusals that each came after the wait for the one before."""
    next_round: float = 0.0

    def refused(self, now: float, cause: str) -> None:
        if now > self.next_round + _LONGEST_WINDOW and not self.fault:  # nobody tried meanwhile
            self.began, self.rounds = now, 0
        self.rounds += now >= self.next_round
        self.last, self.cause = now, cause

    def waits_until(self, now: float, due: float) -> None:
        if now >= self.next_round:
            self.next_round = due

    @property
    def fault(self) -> str | None:
        """Return the reason to give up, once the throttling has lasted too long."""
        lasted = self.last - self.began
        if self.rounds < _FEWEST_ROUNDS or lasted < _LONGEST_WINDOW:
            return None
        return f"the destination throttled writes for {lasted:.0f} s and took no page: {self.cause}"


@dataclass
class Pressure:
    """Its field names are stored JSON, as are those of `ThrottleWindow`."""

    speed: float = 1.0
    strain: str | None = None
    backed_up: dict[str, str] = field(default_factory=dict)
    """This maps each stage that should slow down to the reason."""
    window: dict[str, float] = field(default_factory=dict)
    breaker_window: dict[str, float] = field(default_factory=dict)
    """Each window has the counters from when it opened, and that time as `at`."""
    throttled: ThrottleWindow | None = None


def current(tx: Transaction) -> Pressure:
    state = tx.scalar(sa.select(pressure.c.state).where(tx.in_site(pressure)))
    stored = orjson.loads(state or b"{}")
    window = stored.pop("throttled", None)
    return Pressure(**stored, throttled=ThrottleWindow(**window) if window else None)


def end_throttling(tx: Transaction) -> None:
    if (state := current(tx)).throttled:
        state.throttled = None
        save(tx, state)


def save(tx: Transaction, state: Pressure) -> None:
    tx.upsert(pressure, ["site_id", "state"], [(tx.site.id, orjson.dumps(state))])
