"""The circuit breaker, which pauses a site when most of its work fails for one cause."""

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import LEASED, PAGE_STAGES, QUEUED
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Cause, Control, Mode
from seo_pipeline.ledger.control.pressure import Pressure
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.counts import Tally
from seo_pipeline.policy import backpressure
from seo_pipeline.policy.windows import Reading, increase

_AUTHOR = "the failure breaker"
_WINDOW = 120.0
_FAILED_SHARE, _FEWEST_FAILURES = 0.8, 100


def fault(tx: Transaction, state: Pressure, tally: Tally, now: Reading) -> str | None:
    """Return the reason to pause the site, if there is one."""
    # Throttling outlasts the pause that it causes, so that a rollback also knows when to give up.
    if state.throttled and state.throttled.fault and controls.mode(tx) != Mode.PAUSED:
        return state.throttled.fault
    opened = state.breaker_window
    for stage in PAGE_STAGES if opened else ():
        failed = increase(now, opened, f"failed_attempts:{stage}")
        leased = sum(tally[stage, status] for status in LEASED)
        settled = max(failed, increase(now, opened, f"reservations:{stage}") - leased)
        queued = sum(tally[stage, status] for status in QUEUED)  # with none, a pause spares no job
        if queued and failed >= max(_FEWEST_FAILURES, _FAILED_SHARE * settled):
            return f"{failed:.0f} of the last {settled:.0f} attempts in {stage} failed"
    return None


def assess(tx: Transaction, state: Pressure, tally: Tally, now: Reading) -> None:
    """Trip on a fault, and move the breaker's window in `state` on."""
    reason = fault(tx, state, tally, now)
    if reason and controls.mode(tx) != Mode.PAUSED:
        own = controls.own(tx)
        # A new plan lifts the breaker's pause, and must not lift a person's hold with it.
        on_hold = own and (own.mode == Mode.DEPLOYS_PAUSED or own.hold_deploys or own.canary)
        trip(tx, reason, latch=bool(on_hold))
    if reason or tx.now - state.breaker_window["at"] >= _WINDOW:
        state.breaker_window = now


def trip(tx: Transaction, reason: str, *, latch: bool) -> None:
    """Pause the site. Its next plan lifts the pause, unless `latch` leaves that to `resume`."""
    by = f"{_AUTHOR}, until `resume`" if latch else _AUTHOR
    cause = Cause.LATCHED_BREAKER if latch else Cause.BREAKER
    controls.save(tx, Control(tx.site.name, Mode.PAUSED, by, tx.now, reason, cause=cause))
    tx.events.add(EventKind.PAUSED, detail={"by": by, "reason": reason})


def lift(tx: Transaction) -> None:
    """Lift the breaker's pause, as new input may mend the fault. If not, it trips again."""
    control = controls.own(tx)
    if control and control.cause == Cause.BREAKER:
        controls.lift(tx, tx.site.name)
        detail = {"by": _AUTHOR, "reason": "the site's files changed"}
        tx.events.add(EventKind.RESUMED, detail=detail)
        backpressure.reset(tx)
