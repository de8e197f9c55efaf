"""The pause or ramp that a site is under, and who last paused, resumed or confirmed."""

from typing import TypedDict

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events
from seo_pipeline.operations.formats import optional_timestamp, timestamp
from seo_pipeline.operations.phrases import canary_note
from seo_pipeline.operations.reports import EXAMPLES
from seo_pipeline.policy import canary

_DECISIONS = (EventKind.PAUSED, EventKind.RESUMED, EventKind.CONFIRMED)


class Decision(TypedDict):
    at: str
    action: str
    by: str
    reason: str


class ControlReport(TypedDict):
    by: str
    at: str
    reason: str
    whole_project: bool
    ramp_until: str | None
    deploys_held: bool
    canary: int
    canary_note: str | None


def control_report(tx: Transaction) -> ControlReport | None:
    control = controls.current(tx)
    if control is None or controls.mode(tx) == Mode.ACTIVE:
        return None
    has_pages = canary.holds_deploys(tx, control)
    return {
        "by": control.by,
        "at": timestamp(control.at),
        "reason": control.reason,
        "whole_project": control.scope == controls.WHOLE_PROJECT,
        "ramp_until": optional_timestamp(control.ramp_until),
        "deploys_held": control.hold_deploys or has_pages,
        "canary": control.canary,
        "canary_note": canary_note(control.canary, has_pages) if control.canary else None,
    }


def decisions(tx: Transaction) -> list[Decision]:
    """List the last pauses, resumes and confirmed plans, newest first."""
    found = []
    for event in reversed(events.of_site(tx, _DECISIONS, EXAMPLES)):
        detail = event.detail
        action = "paused deploys" if detail.get("mode") == Mode.DEPLOYS_PAUSED else str(event.kind)
        action += " a held plan" * (event.kind == EventKind.CONFIRMED)
        by, reason = detail["by"], detail.get("reason", "")
        found.append(Decision(at=timestamp(event.at), action=action, by=by, reason=reason))
    return found
