"""How a step obeys a ramp or backpressure: fewer slots, smaller batches, and rests between."""

import math

from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.control import leases, pressure
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.policy import canary

_BACKED_UP_SPEED = 0.5
_LONGEST_REST = 10.0


def reason_to_delay(tx: Transaction, stage: Stage) -> str | None:
    """Why no further run of this stage should start yet."""
    if canary.active(tx):  # the backlog cannot drain until the canary's pages have come through
        return None
    return pressure.current(tx).backed_up.get(stage)


def step_speed(tx: Transaction, stage: Stage) -> float:
    speed = pressure.speed(tx)
    if reason_to_delay(tx, stage):
        # Easing off helps only if someone is at work on the backlog meanwhile.
        later = f"slot:{PAGE_STAGES[PAGE_STAGES.index(stage) + 1]}:"
        if any(name.startswith(later) for name in leases.live(tx)):
            speed *= _BACKED_UP_SPEED
    return speed


def scaled(full: int, speed: float) -> int:
    return max(1, math.ceil(full * speed))


def rest(worked: float, speed: float) -> float:
    """Seconds to wait after `worked` seconds of work."""
    return min(_LONGEST_REST, worked * (1 / speed - 1))
