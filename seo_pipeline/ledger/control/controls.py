"""Pauses and resumes, as rows. A site's writes read them under its lock, so none slips past."""

from dataclasses import dataclass, field
from enum import StrEnum

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.jobs import RUNNABLE
from seo_pipeline.ledger.db.schema import controls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import counts

WHOLE_PROJECT = ""
BREAKER = "the failure breaker"
"""Who a pause is by when no person made it."""

_RAMP_START = 0.1


class Mode(StrEnum):
    """From the freest to the strictest."""

    ACTIVE = "active"
    RAMPING = "ramping"
    DEPLOYS_PAUSED = "deploys_paused"
    PAUSED = "paused"

    @property
    def strictness(self) -> int:
        return list(Mode).index(self)


@dataclass
class Control:
    """The last pause or resume of a site, or of the whole project."""

    scope: str
    mode: Mode
    by: str
    at: float
    reason: str
    ramp_until: float | None = None
    hold_deploys: bool = False
    """Until a person deploys."""
    canary: int = 0
    """Deploys and other publishing wait until this many pages have gone out well."""
    canary_pages: list[int] = field(default_factory=list)


class Paused(Exception):
    """The work may not go on now. It keeps its place, and is no failure."""


def stored(tx: Transaction) -> dict[str, Control]:
    """By scope."""
    found = {}
    for row in tx.rows(sa.select(controls)):
        parsed = {"mode": Mode(row.mode), "canary_pages": orjson.loads(row.canary_pages)}
        found[row.scope] = Control(**{**row._mapping, **parsed})
    return found


def save(tx: Transaction, control: Control) -> None:
    row = {**vars(control), "canary_pages": orjson.dumps(control.canary_pages)}
    tx.upsert(controls, list(row), [tuple(row.values())])


def lift(tx: Transaction, scope: str) -> None:
    tx.execute(controls.delete().where(controls.c.scope == scope))


def own(tx: Transaction) -> Control | None:
    return stored(tx).get(tx.site.name)


def strictest(found: dict[str, Control], site: str) -> Control | None:
    applying = [found[scope] for scope in (site, WHOLE_PROJECT) if scope in found]
    return max(applying, key=lambda control: control.mode.strictness, default=None)


def current(tx: Transaction) -> Control | None:
    return strictest(stored(tx), tx.site.name)


def mode_under(control: Control | None, now: float) -> Mode:
    if control is None or control.mode != Mode.RAMPING:
        return control.mode if control else Mode.ACTIVE
    if control.hold_deploys:
        return Mode.DEPLOYS_PAUSED
    return Mode.RAMPING if control.canary or now < (control.ramp_until or 0) else Mode.ACTIVE


def mode(tx: Transaction) -> Mode:
    return mode_under(current(tx), tx.now)


def ramp(tx: Transaction) -> float:
    """The share of full speed that the last resume allows by now."""
    control = own(tx)
    if control is None or control.ramp_until is None or tx.now >= control.ramp_until:
        return 1.0
    passed = max(0, tx.now - control.at) / (control.ramp_until - control.at)
    return _RAMP_START + (1 - _RAMP_START) * passed


def require_running(tx: Transaction, *, deploying: bool = False) -> None:
    control = current(tx)
    if control is None or tx.urgent:
        return
    if control.mode == Mode.PAUSED:
        raise Paused(f"paused by {control.by}: {control.reason}")
    if deploying and control.mode == Mode.DEPLOYS_PAUSED:
        raise Paused(f"deploys are paused by {control.by}: {control.reason}")
    if deploying and control.hold_deploys:
        raise Paused(f"deploys are held by {control.by}, until `seo-pipeline deploy`")
    if deploying and canary_holds_deploys(tx, control):
        raise Paused(
            f"deploys are held until a canary of {control.canary} pages has passed, "
            "or until `seo-pipeline deploy`"
        )


def canary_holds_deploys(tx: Transaction, control: Control) -> bool:
    """Not while it has no page to try, since it could then neither pass nor fail."""
    if not control.canary:
        return False
    by_status = counts.by_status(counts.of_site(tx))
    return bool(control.canary_pages) or any(by_status[status] for status in RUNNABLE)


def trip(tx: Transaction, reason: str, *, until_resumed: bool) -> None:
    """Pause the site for a fault. Unless `until_resumed`, its next plan lifts that."""
    by = f"{BREAKER}, until `resume`" if until_resumed else BREAKER
    save(tx, Control(tx.site.name, Mode.PAUSED, by, tx.now, reason))
    tx.event("paused", detail={"by": by, "reason": reason})


def release_deploys(tx: Transaction) -> None:
    """A person is deploying, which ends a resume's hold. It does not end a pause."""
    control = own(tx)
    if control and (control.hold_deploys or control.canary) and current(tx) == control:
        control.hold_deploys, control.canary, control.canary_pages = False, 0, []
        save(tx, control)
        tx.event("deploys_released")
