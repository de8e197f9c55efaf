"""The record of each plan: what it read, what it changed, and whether the guard held it.

A large plan is written in several transactions, from `begin` to `finish`. If it is cut short, the
site stays `half_planned`, and the next run finishes it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from typing import Any, TypedDict

import orjson
import sqlalchemy as sa

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.search import DAY
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db import identity
from seo_pipeline.ledger.db.schema import HEAD, plans, snapshots, targets
from seo_pipeline.ledger.db.transaction import Transaction

FATES = ("added", "changed", "moved", "renamed", "redirected", "removed", "failed")
"""A plan can do these things to a page, and `Summary` counts each."""


class AtStake(TypedDict):
    """A published page that a held plan would remove, move or take out of search."""

    page: str
    title: str | None
    path: str | None
    to: str | None


class LocaleSummary(TypedDict):
    pages: int
    """The plan asks for this many pages in the locale."""
    fates: dict[str, int]
    untranslated: int
    """This many rows have no page in it."""
    causes: dict[str, str]
    """This says why, for the first of those by name."""
    fallbacks: dict[str, int]
    """This counts, by column, the empty cells that show in the default language."""


@dataclass
class Summary:
    """What a plan read and did. Its field names are stored JSON."""

    sources: dict[str, str] = field(default_factory=dict)
    """This maps each page type, and `table:NAME` for each table, to its source's version."""
    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    failed: int = 0
    at_risk: dict[str, int] = field(default_factory=dict)
    """This counts the published pages that are changed, moved, removed or leave search."""
    problems: list[str] = field(default_factory=list)
    """These describe rows that could not be used and have no page to report on."""
    held_because: list[str] = field(default_factory=list)
    held_change: str = ""
    """This is the digest of what a held plan would do."""
    rules: int = 0
    """This is the edition of the planner's rules that made it."""
    kept_back: str = ""
    """This digests the pages that people had kept back, on which lists depend."""
    next_listed: float | None = None
    """From then on, lists may hold a page that waited for a date."""
    renamed: int = 0
    """These pages have a new type or key, and keep their URLs."""
    redirected: int = 0
    """These pages become redirects."""
    redirects: int = 0
    """This many declared redirects come, change or go."""
    warnings: list[str] = field(default_factory=list)
    extents: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """This has each text file's number of rows, and whether its last line is ended."""
    at_stake: dict[str, list[AtStake]] = field(default_factory=dict)
    """A held plan lists the first published pages that it removes, moves or takes out of search."""
    locales: dict[str, LocaleSummary] = field(default_factory=dict)
    """A site with `locales` has one for each, and for its default language."""
    figures: int = 0
    """This is the version of the search figures that its rules were judged on."""
    judged_on: int = 0
    """This is the ordinal of the day on which they were."""
    deferred: int = 0
    """A rule would have fired for this many pages, but for their other work."""
    search: dict[str, int] = field(default_factory=dict)
    """This counts the pages that each search rule acts on."""
    notices: list[str] = field(default_factory=list)
    """These say what a person should know of how the sources were read."""
    faults: list[list[Any]] = field(default_factory=list)
    """This is a `faults.sample` of all the problems, even those past the end of `problems`."""


@dataclass
class PlanRecord:
    id: int
    at: float
    fingerprint: str
    summary: Summary


def _first(tx: Transaction, *conditions: Any) -> PlanRecord | None:
    row = tx.first(sa.select(plans).where(*conditions))
    return row and PlanRecord(row.id, row.at, row.fingerprint, Summary(**orjson.loads(row.summary)))


def by_id(tx: Transaction, plan_id: int | None) -> PlanRecord | None:
    return _first(tx, plans.c.id == plan_id)


def held(tx: Transaction) -> PlanRecord | None:
    return _first(tx, tx.in_site(plans), plans.c.status == "held")


def latest(tx: Transaction) -> PlanRecord | None:
    """Return the plan that last read the site's input, whether it was applied or is held."""
    return held(tx) or by_id(tx, tx.site.plan_id)


def hold_mark(tx: Transaction) -> str:
    """Return a text that stands for what now waits for `confirm`. It is empty if nothing does."""
    plan, stranger = held(tx), tx.site.stranger
    return digest_of([plan.id if plan else 0, stranger or ""]) if plan or stranger else ""


def stamp(tx: Transaction) -> str:
    """Return a text that stays the same for as long as the pages are as one plan left them."""
    current = sa.select(plans.c.id, plans.c.at, plans.c.fingerprint)
    plan = tx.first(current.where(plans.c.id == tx.site.plan_id)) or ()
    return digest_of([*identity.of_ledger(tx), HEAD, *plan, tx.site.half_planned])


def is_being_made(tx: Transaction) -> bool:
    return leases.of_planner(tx.site.name) in leases.live(tx)


def set_error(tx: Transaction, error: str | None) -> None:
    if error != tx.site.plan_error:
        tx.execute(tx.site.update(plan_error=error))
        if error:
            tx.events.add(EventKind.PLAN_FAILED, detail={"cause": error})


def unconfirmed_today(tx: Transaction) -> list[Summary]:
    """Return the plans applied in the last 24 hours, back to the last that a person confirmed."""
    recent = tx.in_site(plans), plans.c.status == "applied", plans.c.at > tx.now - DAY
    rows = tx.rows(sa.select(plans).where(*recent).order_by(plans.c.id.desc()))
    unconfirmed = takewhile(lambda row: row.confirmed_by is None, rows)
    return [Summary(**orjson.loads(row.summary)) for row in unconfirmed]


def drop_held(tx: Transaction) -> bool:
    drop = plans.update().values(status="dropped")
    return bool(tx.execute(drop.where(tx.in_site(plans), plans.c.status == "held")))


def hold(tx: Transaction, fingerprint: str, snapshot: Snapshot, summary: Summary) -> None:
    drop_held(tx)
    _insert(tx, fingerprint, snapshot, summary, status="held")
    tx.events.add(EventKind.HELD, detail={"reasons": summary.held_because})


def restate_held(tx: Transaction, plan_id: int, fingerprint: str, summary: Summary) -> None:
    """Record that other input gives the very change that is held."""
    values = {"fingerprint": fingerprint, "summary": orjson.dumps(asdict(summary))}
    tx.execute(plans.update().where(plans.c.id == plan_id).values(values))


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
    target = add_target(tx, destination)
    columns = {"status": "applied", "confirmed_by": confirmed_by}
    plan_id = _insert(tx, fingerprint, snapshot, summary, **columns)
    changes: dict[str, Any] = {"plan_id": plan_id, "target_id": target, "half_planned": True}
    tx.site = replace(tx.site, snapshot_digest=snapshot.digest, **changes)
    tx.execute(tx.site.update(snapshot=snapshot.digest, **changes))
    counts = {name: getattr(summary, name) for name in ("added", "changed", "moved", "removed")}
    tx.events.add(EventKind.PLAN, detail={"plan": plan_id, **counts, "confirmed_by": confirmed_by})


def finish(tx: Transaction) -> None:
    tx.site = replace(tx.site, half_planned=False)
    tx.execute(tx.site.update(half_planned=False))


def add_target(tx: Transaction, destination: str) -> int:
    tx.insert(
        targets, ["site_id", "identity"], [(tx.site.id, destination)], "ON CONFLICT DO NOTHING"
    )
    target = target_id(tx, destination)
    assert target
    return target


def outdate(tx: Transaction) -> None:
    """Have the next plan look at every page, though its input be the same."""
    tx.execute(plans.update().where(plans.c.id == tx.site.plan_id).values(fingerprint=""))
    drop_held(tx)


def target_id(tx: Transaction, destination: str) -> int | None:
    named = tx.in_site(targets), targets.c.identity == destination
    found: int | None = tx.scalar(sa.select(targets.c.id).where(*named))
    return found


def _insert(
    tx: Transaction, fingerprint: str, snapshot: Snapshot, summary: Summary, **columns: str | None
) -> int:
    insert = plans.insert().values(
        site_id=tx.site.id,
        at=tx.now,
        fingerprint=fingerprint,
        snapshot=snapshot.digest,
        summary=orjson.dumps(asdict(summary)),
        run_id=tx.run_id,
        **columns,
    )
    return int(tx.scalar(insert.returning(plans.c.id)))
