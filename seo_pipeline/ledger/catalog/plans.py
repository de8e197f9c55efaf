"""The record of each plan: what it read, what it changed, and whether the guard held it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.db.schema import plans, sites, snapshots, targets
from seo_pipeline.ledger.db.transaction import Transaction

FATES = ("added", "changed", "moved", "removed", "failed")
"""What a plan can do to a page. `Summary` counts each."""

_DAY = 86400


@dataclass
class Summary:
    sources: dict[str, str] = field(default_factory=dict)
    """The version of each page type's source."""
    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    failed: int = 0
    at_risk: dict[str, int] = field(default_factory=dict)
    """How many published pages are changed, moved and removed."""
    problems: list[str] = field(default_factory=list)
    """Rows that could not be used and have no page to report on."""
    held_because: list[str] = field(default_factory=list)


@dataclass
class PlanRecord:
    id: int
    at: float
    fingerprint: str
    summary: Summary


def _record(row: Any) -> PlanRecord:
    return PlanRecord(row.id, row.at, row.fingerprint, Summary(**orjson.loads(row.summary)))


def by_id(tx: Transaction, plan_id: int | None) -> PlanRecord | None:
    row = tx.first(sa.select(plans).where(plans.c.id == plan_id))
    return _record(row) if row else None


def held(tx: Transaction) -> PlanRecord | None:
    row = tx.first(sa.select(plans).where(plans.c.site_id == tx.site.id, plans.c.status == "held"))
    return _record(row) if row else None


def unconfirmed_today(tx: Transaction) -> list[Summary]:
    """The plans applied in the last day, since a person last confirmed one."""
    recent = plans.c.site_id == tx.site.id, plans.c.status == "applied", plans.c.at > tx.now - _DAY
    summaries = []
    for row in tx.rows(sa.select(plans).where(*recent).order_by(plans.c.id.desc())):
        if row.confirmed_by is not None:
            break
        summaries.append(_record(row).summary)
    return summaries


def drop_held(tx: Transaction) -> bool:
    holding = plans.c.site_id == tx.site.id, plans.c.status == "held"
    return bool(tx.execute(plans.update().where(*holding).values(status="dropped")))


def hold(tx: Transaction, fingerprint: str, snapshot: Snapshot, summary: Summary) -> None:
    drop_held(tx)
    _insert(tx, "held", fingerprint, snapshot, summary)
    tx.events.add(EventKind.HELD, detail={"reasons": summary.held_because})


def begin(
    tx: Transaction,
    fingerprint: str,
    snapshot: Snapshot,
    summary: Summary,
    destination: str,
    confirmed_by: str | None,
) -> None:
    """Make this the site's plan. No work starts until `finish`."""
    drop_held(tx)
    config = snapshot.config.model_dump(mode="json")
    data = orjson.dumps({"config": config, "files": snapshot.files, "static": snapshot.static})
    tx.insert(snapshots, ["digest", "data"], [(snapshot.digest, data)], "ON CONFLICT DO NOTHING")
    tx.insert(
        targets, ["site_id", "identity"], [(tx.site.id, destination)], "ON CONFLICT DO NOTHING"
    )
    plan_id = _insert(tx, "applied", fingerprint, snapshot, summary, confirmed_by)
    target = target_id(tx, destination)
    assert target
    tx.site = replace(
        tx.site,
        plan_id=plan_id,
        snapshot_digest=snapshot.digest,
        target_id=target,
        half_planned=True,
    )
    _update_site(tx, plan_id=plan_id, snapshot=snapshot.digest, target_id=target, half_planned=True)
    counts = {name: getattr(summary, name) for name in ("added", "changed", "moved", "removed")}
    tx.events.add(EventKind.PLAN, detail={"plan": plan_id, **counts, "confirmed_by": confirmed_by})


def finish(tx: Transaction) -> None:
    tx.site = replace(tx.site, half_planned=False)
    _update_site(tx, half_planned=False)


def target_id(tx: Transaction, destination: str) -> int | None:
    named = targets.c.site_id == tx.site.id, targets.c.identity == destination
    found: int | None = tx.scalar(sa.select(targets.c.id).where(*named))
    return found


def _update_site(tx: Transaction, **changes: Any) -> None:
    tx.execute(sites.update().where(sites.c.id == tx.site.id).values(changes))


def _insert(
    tx: Transaction,
    status: str,
    fingerprint: str,
    snapshot: Snapshot,
    summary: Summary,
    confirmed_by: str | None = None,
) -> int:
    insert = plans.insert().values(
        site_id=tx.site.id,
        at=tx.now,
        status=status,
        fingerprint=fingerprint,
        snapshot=snapshot.digest,
        summary=orjson.dumps(asdict(summary)),
        confirmed_by=confirmed_by,
        run_id=tx.run_id,
    )
    return int(tx.scalar(insert.returning(plans.c.id)))
