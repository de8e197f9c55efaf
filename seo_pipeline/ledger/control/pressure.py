"""Backpressure: slowing a site down by what its own counts show, and speeding it up again.

Each change is an event. None of it stops a step that has started, short of the breaker's pause.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, PAGE_STAGES, Stage, Status
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import BREAKER, Mode
from seo_pipeline.ledger.control.throttle_window import ThrottleWindow
from seo_pipeline.ledger.db.schema import pressure
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts
from seo_pipeline.ledger.queue.counts import Tally

EVENTS = ("backlog_over", "backlog_cleared", "slowed", "sped_up")

WINDOW = 10.0
"""Seconds over which strain is measured, and between two changes of speed."""
_SLOWEST = 1 / 8
_ERROR_SHARE, _FEWEST_ERRORS = 0.2, 10
_LOCK_WAIT = 1.0

_BREAKER_WINDOW = 120.0
_BREAKER_SHARE, _BREAKER_FEWEST = 0.8, 100


@dataclass
class Pressure:
    speed: float = 1.0
    strain: str | None = None
    backed_up: dict[str, str] = field(default_factory=dict)
    """The stages that should ease off, each with the reason."""
    window: dict[str, float] = field(default_factory=dict)
    breaker_window: dict[str, float] = field(default_factory=dict)
    """The counters when each window opened, and the time as `at`."""
    throttled: ThrottleWindow | None = None


def current(tx: Transaction) -> Pressure:
    state = tx.scalar(sa.select(pressure.c.state).where(pressure.c.site_id == tx.site.id))
    stored = orjson.loads(state or b"{}")
    spell = stored.pop("throttled", None)
    return Pressure(**stored, throttled=ThrottleWindow(**spell) if spell else None)


@contextmanager
def throttled(tx: Transaction, cause: str) -> Iterator[ThrottleWindow]:
    """The present spell of throttling, with this refusal added, to change."""
    state = current(tx)
    state.throttled = state.throttled or ThrottleWindow(tx.now, tx.now)
    state.throttled.refused(tx.now, cause)
    yield state.throttled
    _save(tx, state)


def end_throttling(tx: Transaction) -> None:
    if (state := current(tx)).throttled:
        state.throttled = None
        _save(tx, state)


def is_throttled_out(tx: Transaction) -> bool:
    spell = current(tx).throttled
    return bool(spell and spell.fault)


def speed(tx: Transaction) -> float:
    """The share of full speed at which the site may work."""
    return 1.0 if tx.urgent else min(current(tx).speed, controls.ramp(tx))


def reset(tx: Transaction) -> None:
    """Judge from now on, as after a resume."""
    totals = _totals(tx)
    _save(tx, Pressure(window=totals, breaker_window=totals))


def is_due(tx: Transaction) -> bool:
    """Whether `assess` would change anything."""
    state, tally, totals = current(tx), counts.of_site(tx), _totals(tx)
    busy = (
        state.speed < 1
        or _strain(totals, state.window) is not None
        or any(totals.get(name) != state.window.get(name) for name in totals.keys() - _BOOKKEEPING)
    )
    return (
        not state.window
        or (busy and tx.now - state.window["at"] >= WINDOW)
        or _backlogs(tx, tally).keys() != state.backed_up.keys()
        or _fault(tx, state, tally, totals) is not None
    )


def assess(tx: Transaction) -> None:
    state, tally, totals = current(tx), counts.of_site(tx), _totals(tx)
    backlogs = _backlogs(tx, tally)
    for stage in backlogs.keys() - state.backed_up.keys():
        tx.event("backlog_over", detail={"slows": stage, "reason": backlogs[stage]})
    for stage in state.backed_up.keys() - backlogs.keys():
        tx.event("backlog_cleared", detail={"frees": stage})
    state.backed_up = backlogs

    if not state.window:
        state.window = state.breaker_window = totals
    if fault := _fault(tx, state, tally, totals):
        if controls.mode(tx) != Mode.PAUSED:
            own = controls.own(tx)
            # A new plan lifts the breaker's pause, and must not lift a person's hold with it.
            held = own and (own.mode == Mode.DEPLOYS_PAUSED or own.hold_deploys or own.canary)
            controls.trip(tx, fault, until_resumed=bool(held))
        state.breaker_window = totals
    elif tx.now - state.breaker_window["at"] >= _BREAKER_WINDOW:
        state.breaker_window = totals
    if (elapsed := tx.now - state.window["at"]) >= WINDOW:
        _adjust(tx, state, _strain(totals, state.window), elapsed)
        state.window = totals
    _save(tx, state)


def lift_breaker(tx: Transaction) -> None:
    """New input may have mended the fault. If it has not, the breaker trips again."""
    control = controls.own(tx)
    if control and control.by == BREAKER:
        controls.lift(tx, tx.site.name)
        tx.event("resumed", detail={"by": BREAKER, "reason": "the site's files changed"})
        reset(tx)


def _adjust(tx: Transaction, state: Pressure, strain: str | None, elapsed: float) -> None:
    before = state.speed
    # A window that ran long was mostly idle, so its errors are no news.
    if strain and elapsed < 6 * WINDOW:
        state.speed, state.strain = max(_SLOWEST, before / 2), strain
    else:
        state.speed = min(1.0, before * 2 ** min(3, elapsed // WINDOW))
        state.strain = state.strain if state.speed < 1 else None
    if state.speed != before:
        detail = {"speed": state.speed, "reason": strain or "the strain has passed"}
        tx.event("slowed" if state.speed < before else "sped_up", detail=detail)


_BOOKKEEPING = {"at", "writes", "lock_wait_seconds"}
_WATCHED = (
    "reservations:",
    "failed_attempts:",
    "failures:transient",
    "failures:throttled",
    "ledger_faults",
    *_BOOKKEEPING,
)


def _totals(tx: Transaction) -> dict[str, float]:
    watched = {name: n for name, n in counts.all_counters(tx).items() if name.startswith(_WATCHED)}
    return {**watched, "at": tx.now}


def _since(totals: dict[str, float], opened: dict[str, float], *names: str) -> float:
    return sum(totals.get(name, 0) - opened.get(name, 0) for name in names)


def _strain(totals: dict[str, float], opened: dict[str, float]) -> str | None:
    if faults := _since(totals, opened, "ledger_faults"):
        return f"the ledger had no connection or lock to give, {faults:.0f} times"
    wait = _since(totals, opened, "lock_wait_seconds") / max(1, _since(totals, opened, "writes"))
    if wait > _LOCK_WAIT:
        return f"writes waited {wait:.1f} s each for the ledger's lock"
    errors = _since(totals, opened, "failures:transient")
    tries = _since(totals, opened, *(f"reservations:{stage}" for stage in PAGE_STAGES))
    if errors >= max(_FEWEST_ERRORS, _ERROR_SHARE * tries):
        return f"{errors:.0f} attempts failed with transient errors"
    refused = _since(totals, opened, "failures:throttled")
    if refused >= max(1, _ERROR_SHARE * _since(totals, opened, f"reservations:{Stage.PUBLISH}")):
        return f"the destination throttled {refused:.0f} writes"
    return None


def _fault(tx: Transaction, state: Pressure, tally: Tally, totals: dict[str, float]) -> str | None:
    # The spell outlasts the pause that it causes, so that a rollback also knows when to give up.
    if state.throttled and state.throttled.fault and controls.mode(tx) != Mode.PAUSED:
        return state.throttled.fault
    return _systemic_fault(tally, totals, state.breaker_window)


def _systemic_fault(tally: Tally, totals: dict[str, float], opened: dict[str, float]) -> str | None:
    """Only while there are jobs left for a pause to spare."""
    for stage in PAGE_STAGES if opened else ():
        failed = _since(totals, opened, f"failed_attempts:{stage}")
        in_hand = sum(tally[stage, status] for status in LEASED)
        settled = max(failed, _since(totals, opened, f"reservations:{stage}") - in_hand)
        left = tally[stage, Status.ELIGIBLE] + tally[stage, Status.PENDING]
        if left and failed >= max(_BREAKER_FEWEST, _BREAKER_SHARE * settled):
            return f"{failed:.0f} of the last {settled:.0f} attempts in {stage} failed"
    return None


def _backlogs(tx: Transaction, tally: Tally) -> dict[str, str]:
    """Only runnable jobs count: children that wait for a parent must not hold the parent back."""
    targets = tx.config.queue.backlog_targets
    found: dict[str, Any] = {}
    for before, stage, target in (
        (Stage.DRAFT, Stage.VALIDATE, targets.validate_),
        (Stage.VALIDATE, Stage.PUBLISH, targets.publish),
    ):
        if tally[stage, Status.ELIGIBLE] > target:
            found[before.value] = f"over {target:,} pages wait to {stage}"
    if targets.review and counts.by_status(tally)[Status.READY_FOR_REVIEW] > targets.review:
        found[Stage.DRAFT.value] = f"over {targets.review:,} pages wait for review"
    return found


def _save(tx: Transaction, state: Pressure) -> None:
    tx.upsert(pressure, ["site_id", "state"], [(tx.site.id, orjson.dumps(state))])
