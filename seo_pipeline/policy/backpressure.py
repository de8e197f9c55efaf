"""Backpressure, which slows a site down when its own counters show strain, but never stops it."""

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage, Status
from seo_pipeline.ledger.control import controls, pressure
from seo_pipeline.ledger.control.pressure import Pressure
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts
from seo_pipeline.ledger.queue.counts import Tally
from seo_pipeline.policy import windows
from seo_pipeline.policy.windows import Reading, increase

EVENTS = (EventKind.BACKLOG_OVER, EventKind.BACKLOG_CLEARED, EventKind.SLOWED, EventKind.SPED_UP)
WINDOW = 10.0
"""Strain is measured over this many seconds, and the speed changes at most once in them."""
_SLOWEST = 1 / 8
_ERROR_SHARE, _FEWEST_ERRORS = 0.2, 10
_LOCK_WAIT = 1.0
_RAMP_START = 0.1


def speed(tx: Transaction) -> float:
    """Return the share of full speed that strain, and the ramp after a resume, now allow."""
    control, ramp = controls.own(tx), 1.0
    if control and control.ramp_until is not None and tx.now < control.ramp_until:
        passed = max(0, tx.now - control.at) / (control.ramp_until - control.at)
        ramp = _RAMP_START + (1 - _RAMP_START) * passed
    return min(pressure.current(tx).speed, ramp)


def reset(tx: Transaction) -> None:
    """Forget the past and judge from now on, as after a resume."""
    now = windows.read(tx)
    pressure.save(tx, Pressure(window=now, breaker_window=now))


def is_due(tx: Transaction, state: Pressure, tally: Tally, now: Reading) -> bool:
    """Tell whether `assess` would change anything."""
    watched = now.keys() - windows.BOOKKEEPING
    moved = any(now.get(name) != state.window.get(name) for name in watched)
    busy = moved or state.speed < 1 or _strain(now, state.window) is not None
    window_over = not state.window or (busy and tx.now - state.window["at"] >= WINDOW)
    return window_over or _backlogs(tx, tally).keys() != state.backed_up.keys()


def assess(tx: Transaction, state: Pressure, tally: Tally, now: Reading) -> None:
    """Update the backlogs and the speed in `state`, with an event for each change."""
    backlogs = _backlogs(tx, tally)
    for stage in backlogs.keys() - state.backed_up.keys():
        tx.events.add(EventKind.BACKLOG_OVER, detail={"slows": stage, "reason": backlogs[stage]})
    for stage in state.backed_up.keys() - backlogs.keys():
        tx.events.add(EventKind.BACKLOG_CLEARED, detail={"frees": stage})
    state.backed_up = backlogs
    if not state.window:
        state.window = state.breaker_window = now
    if (elapsed := tx.now - state.window["at"]) >= WINDOW:
        _adjust(tx, state, _strain(now, state.window), elapsed)
        state.window = now


def _adjust(tx: Transaction, state: Pressure, strain: str | None, elapsed: float) -> None:
    before = state.speed
    # A window that ran long was mostly idle, so its errors are out of date.
    if strain and elapsed < 6 * WINDOW:
        state.speed, state.strain = max(_SLOWEST, before / 2), strain
    else:
        state.speed = min(1.0, before * 2 ** min(3, elapsed // WINDOW))
        state.strain = state.strain if state.speed < 1 else None
    if state.speed != before:
        detail = {"speed": state.speed, "reason": strain or "the strain has passed"}
        kind = EventKind.SLOWED if state.speed < before else EventKind.SPED_UP
        tx.events.add(kind, detail=detail)


def _strain(now: Reading, opened: Reading) -> str | None:
    if faults := increase(now, opened, "ledger_faults"):
        return f"the ledger had no connection or lock to give, {faults:.0f} times"
    wait = increase(now, opened, "lock_wait_seconds") / max(1, increase(now, opened, "writes"))
    if wait > _LOCK_WAIT:
        return f"writes waited {wait:.1f} s each for the ledger's lock"
    errors = increase(now, opened, "failures:transient")
    tries = increase(now, opened, *(f"reservations:{stage}" for stage in PAGE_STAGES))
    if errors >= max(_FEWEST_ERRORS, _ERROR_SHARE * tries):
        return f"{errors:.0f} attempts failed with transient errors"
    refused = increase(now, opened, "failures:throttled")
    if refused >= max(1, _ERROR_SHARE * increase(now, opened, f"reservations:{Stage.PUBLISH}")):
        return f"the destination throttled {refused:.0f} writes"
    return None


def _backlogs(tx: Transaction, tally: Tally) -> dict[str, str]:
    """Say which stages to slow. Pending jobs do not count, or children would delay a parent."""
    targets = tx.site.config.queue.backlog_targets
    found: dict[str, str] = {}
    for before, stage, target in (
        (Stage.DRAFT, Stage.VALIDATE, targets.validate_),
        (Stage.VALIDATE, Stage.PUBLISH, targets.publish),
    ):
        if tally[stage, Status.ELIGIBLE] > target:
            found[before.value] = f"over {target:,} pages wait to {stage}"
    if targets.review and counts.by_status(tally)[Status.READY_FOR_REVIEW] > targets.review:
        found[Stage.DRAFT.value] = f"over {targets.review:,} pages wait for review"
    return found
