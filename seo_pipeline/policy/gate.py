"""The one place that answers "may this work go on?" with go, slow or wait."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.control import controls, leases, pressure
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import backpressure, canary

_BACKED_UP_SPEED = 0.5
_LONGEST_REST = 10.0
RESTORED = "its ledger was restored; `seo-pipeline run` first reads what the destination holds"


class Actor(Enum):
    PIPELINE = auto()
    PERSON = auto()
    """A person is rolling back or unpublishing, which no pause, ramp, cap or canary delays."""


class Answer(Enum):
    GO = auto()
    SLOW = auto()
    WAIT = auto()


class Paused(Exception):
    """The work may not go on now. It keeps its place, and this is no failure."""


@dataclass(frozen=True)
class Decision:
    answer: Answer = Answer.GO
    reason: str | None = None
    """This says why the work must wait, unless it only waits for a plan to be written."""
    speed: float = 1.0
    """A step takes batches at this share of full speed."""
    slot_share: float | None = 1.0
    """This share of the stage's cap may be used. None means that the cap does not apply."""
    backlog: str | None = None
    """This says why no further run of the stage should start. Those that have started go on."""
    publish_only: frozenset[int] | None = None
    """While a canary is active, these are the only pages that may be published."""
    keeps_pages_together: bool = True
    """If set, the work takes along prerequisites and `publish_with` groups."""
    awaits_retries: bool = True
    is_confined: bool = False
    """The work passes a pause, so it may make nothing public but what it needs itself."""

    def scaled(self, batch_size: int) -> int:
        return max(1, math.ceil(batch_size * self.speed))

    def slots(self, cap: int) -> int:
        return max(1, math.ceil(cap * (self.slot_share or 1)))

    def rest(self, worked: float) -> float:
        """Return the seconds to wait after `worked` seconds of work."""
        return min(_LONGEST_REST, worked * (1 / self.speed - 1))

    def narrow(self, scope: Scope) -> Scope:
        return replace(scope, publish_only=self.publish_only)


def ask(tx: Transaction, actor: Actor, stage: Stage, *, started: bool = False) -> Decision:
    """Decide on an actor's work at a stage. Only a pause stops work that has `started`."""
    if actor is Actor.PERSON:
        # The breaker's pause does not stop this actor, so it must give up by itself.
        throttled = pressure.current(tx).throttled
        gives_up = bool(throttled and throttled.fault)
        return Decision(
            slot_share=None,
            keeps_pages_together=False,
            awaits_retries=not gives_up,
            is_confined=controls.mode(tx) in (Mode.PAUSED, Mode.DEPLOYS_PAUSED),
        )
    decision = Decision() if started else _pace(tx, stage)
    if reason := _pause(tx, stage) or (RESTORED if tx.site.restored else None):
        return replace(decision, answer=Answer.WAIT, reason=reason)
    if tx.site.half_planned and not started:
        if not plans.is_being_made(tx):
            reason = "its last plan was cut short; `seo-pipeline run` finishes it"
        return replace(decision, answer=Answer.WAIT, reason=reason)
    return decision


def require(tx: Transaction, actor: Actor, stage: Stage, *, started: bool = False) -> Decision:
    """Decide as `ask` does, but raise `Paused` for a wait that does not end by itself."""
    decision = ask(tx, actor, stage, started=started)
    if decision.reason:
        raise Paused(decision.reason)
    return decision


def _pause(tx: Transaction, stage: Stage) -> str | None:
    control = controls.current(tx)
    if control and control.mode == Mode.PAUSED:
        return f"paused by {control.by}: {control.reason}"
    if control is None or stage != Stage.DEPLOY:
        return None
    if control.mode == Mode.DEPLOYS_PAUSED:
        return f"deploys are paused by {control.by}: {control.reason}"
    if control.hold_deploys:
        return f"deploys are held by {control.by}, until `seo-pipeline deploy`"
    if canary.holds_deploys(tx, control):
        trial = f"a canary of {control.canary} pages"
        return f"deploys are held until {trial} has passed, or until `seo-pipeline deploy`"
    return None


def _pace(tx: Transaction, stage: Stage) -> Decision:
    speed = share = backpressure.speed(tx)
    trial = canary.active(tx)
    # A backlog cannot drain until the canary's pages have come through, so it then slows nothing.
    backlog = None if trial else pressure.current(tx).backed_up.get(stage)
    # Easing off helps only if someone is at work on the backlog meanwhile.
    if backlog and leases.any_slot_taken(tx, PAGE_STAGES[PAGE_STAGES.index(stage) + 1]):
        speed *= _BACKED_UP_SPEED
    answer = Answer.SLOW if speed < 1 or backlog or trial else Answer.GO
    publish_only = frozenset(trial.canary_pages) if trial else None
    return Decision(answer, None, speed, share, backlog, publish_only)
