"""Pauses and resumes, as rows. A site's writes read them under its lock, so none slips past."""

from dataclasses import dataclass, field
from enum import StrEnum

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.db.schema import controls
from seo_pipeline.ledger.db.transaction import Transaction

WHOLE_PROJECT = ""


class Mode(StrEnum):
    """The modes are listed from the least strict to the most."""

    ACTIVE = "active"
    RAMPING = "ramping"
    DEPLOYS_PAUSED = "deploys_paused"
    PAUSED = "paused"

    @property
    def strictness(self) -> int:
        return list(Mode).index(self)


class Cause(StrEnum):
    """The cause of a pause decides what may lift it."""

    PERSON = "person"
    BREAKER = "breaker"
    """The site's next plan lifts it, since new input may have mended the fault."""
    LATCHED_BREAKER = "latched"
    """Only `resume` lifts it, as it took the place of a person's hold or canary."""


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
    """Deploys are held until a person deploys."""
    canary: int = 0
    """Deploys and other publishing wait until this many pages have gone out well."""
    canary_pages: list[int] = field(default_factory=list)
    cause: Cause = Cause.PERSON


def stored(tx: Transaction) -> dict[str, Control]:
    """Return the environment's controls, keyed by their site's name or by `WHOLE_PROJECT`."""
    found = {}
    for row in tx.rows(sa.select(controls)):
        if (scope := tx.unscoped(row.scope)) is not None:
            parsed = {"scope": scope, "mode": Mode(row.mode), "cause": Cause(row.cause)}
            parsed["canary_pages"] = orjson.loads(row.canary_pages)
            found[scope] = Control(**{**row._mapping, **parsed})
    return found


def save(tx: Transaction, control: Control) -> None:
    row = {**vars(control), "canary_pages": orjson.dumps(control.canary_pages)}
    row["scope"] = tx.scoped(control.scope)
    tx.upsert(controls, list(row), [tuple(row.values())])


def lift(tx: Transaction, scope: str) -> None:
    tx.execute(controls.delete().where(controls.c.scope == tx.scoped(scope)))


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
    return mode_of(tx, tx.site.name)


def release_deploys(tx: Transaction) -> None:
    """End a resume's hold and canary, because a person is deploying. A pause stays."""
    control = own(tx)
    if control and (control.hold_deploys or control.canary) and current(tx) == control:
        control.hold_deploys, control.canary, control.canary_pages = False, 0, []
        save(tx, control)
        tx.events.add(EventKind.DEPLOYS_RELEASED)


def mode_of(tx: Transaction, site: str) -> Mode:
    """Return the mode of any site, even one that has never been planned."""
    return mode_under(strictest(stored(tx), site), tx.now)
