"""Pauses, as rows. A site's transactions read them under its lock, so none slips past one."""

from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from seo_pipeline.ledger.schema import controls
from seo_pipeline.ledger.transaction import Transaction

WHOLE_PROJECT = ""


class Mode(StrEnum):
    ACTIVE = "active"
    RAMPING = "ramping"
    DEPLOYS_PAUSED = "deploys_paused"
    PAUSED = "paused"


@dataclass(frozen=True)
class Control:
    scope: str
    mode: Mode
    by: str
    at: float
    reason: str


class Paused(Exception):
    """The work may not go on now. It keeps its place, and is no failure."""


def current(tx: Transaction) -> Control | None:
    """The strictest control on the site, if any."""
    query = sa.select(controls).where(controls.c.scope.in_([WHOLE_PROJECT, tx.site.name]))
    found = [Control(row.scope, Mode(row.mode), *row[2:]) for row in tx.rows(query)]
    return max(found, key=lambda control: list(Mode).index(control.mode), default=None)


def mode(tx: Transaction) -> Mode:
    control = current(tx)
    return control.mode if control else Mode.ACTIVE


def require_running(tx: Transaction, *, deploying: bool = False) -> None:
    control = current(tx)
    stopping = (Mode.PAUSED, Mode.DEPLOYS_PAUSED) if deploying else (Mode.PAUSED,)
    if control and control.mode in stopping:
        raise Paused(f"paused by {control.by}: {control.reason}")
