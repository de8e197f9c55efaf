"""What backpressure and the breaker remember about a site from one assessment to the next."""

from dataclasses import dataclass, field

import orjson
import sqlalchemy as sa

from seo_pipeline.ledger.control.throttle_window import ThrottleWindow
from seo_pipeline.ledger.db.schema import pressure
from seo_pipeline.ledger.db.transaction import Transaction


@dataclass
class Pressure:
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
