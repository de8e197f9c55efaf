"""Deploy requests, written with each change to a destination, and the deploys that batch them."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.catalog import versions
from seo_pipeline.ledger.db.schema import deploy_requests as requests
from seo_pipeline.ledger.db.schema import deploys, events, revisions
from seo_pipeline.ledger.db.transaction import Transaction

RUNNING, PAUSED, FAILED, SUCCEEDED = "running", "paused", "failed", "succeeded"


@dataclass
class Changes:
    """The paths that were added, changed and removed, and the pages behind them."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    pages: list[tuple[int, int | None, int | None]] = field(default_factory=list)
    """Each item is a page's id, and its revision before and after."""


@dataclass
class Progress:
    """All that another process needs to carry a deploy on. Its field names are stored JSON."""

    base_url: str
    hooks_done: dict[str, list[str]] = field(default_factory=dict)
    """This maps each event to the digests of the hooks that have accepted it, in order."""
    never_appeared: bool = False
    """Its hooks ran, and the wait for its marker ran out."""
    indexnow_through: str = ""
    """This is the last path that IndexNow has accepted. Paths are sent in sorted order."""
    indexnow_refusal: str | None = None
    failures: int = 0
    error: str | None = None


@dataclass
class Deploy:
    id: str
    status: str
    started_at: float
    finished_at: float | None
    run_id: str | None
    summary: dict[str, Any]
    progress: Progress
    due_at: float | None
    """The outside calls that are left, if any, are to be made at this time."""


class Waiting(NamedTuple):
    requests: int
    pages: int
    since: float | None


def request(tx: Transaction, changes: Changes) -> int | None:
    if changes == Changes():
        return None
    row = {"target_id": tx.site.target_id, "at": tx.now, "pages": len(changes.pages)}
    insert = requests.insert().values(**row, run_id=tx.run_id, changes=orjson.dumps(changes))
    if changes.pages:
        versions.published(tx, [page_id for page_id, _, _ in changes.pages])
    return int(tx.scalar(insert.returning(requests.c.id)))


def _in_deploy(tx: Transaction, deploy_id: str | None) -> tuple[Any, ...]:
    return tx.at_target(requests), requests.c.deploy_id == deploy_id


def waiting(tx: Transaction) -> Waiting:
    totals = sa.func.count(), sa.func.sum(requests.c.pages), sa.func.min(requests.c.at)
    count, pages, since = tx.first(sa.select(*totals).where(*_in_deploy(tx, None)))
    return Waiting(count, int(pages or 0), since)


def changes_of(tx: Transaction, deploy_id: str | None) -> Changes:
    """Return the net effect of a deploy's requests, or with no id of those still waiting."""
    fate: dict[str, str] = {}
    ends: dict[int, tuple[int | None, int | None]] = {}
    query = sa.select(requests.c.changes).where(*_in_deploy(tx, deploy_id)).order_by(requests.c.id)
    for (stored,) in tx.stream(query):
        stored_changes = orjson.loads(stored)
        for path in stored_changes["added"]:
            fate[path] = "changed" if fate.get(path) == "removed" else "added"
        for path in stored_changes["changed"]:
            fate[path] = "added" if fate.get(path) == "added" else "changed"
        fate.update(dict.fromkeys(stored_changes["removed"], "removed"))
        for page_id, before, after in stored_changes["pages"]:
            ends[page_id] = (ends.get(page_id, (before,))[0], after)
    net = Changes(pages=[(page_id, *pair) for page_id, pair in ends.items()])
    for path in sorted(fate):
        getattr(net, fate[path]).append(path)
    return net


def undeployed(tx: Transaction, page_ids: Collection[int] | None = None) -> set[int]:
    """Select, of these pages or of all, those with a change that no deploy has made live."""
    carriers = (_in_deploy(tx, deploy_id) for deploy_id in open_ids(tx))
    pending = [n for where in carriers for n in tx.scalars(sa.select(requests.c.id).where(*where))]
    if not pending:
        return set()
    chosen = [events.c.page_id.is_not(None), tx.among(events.c.request_id, pending)]
    chosen += [] if page_ids is None else [tx.among(events.c.page_id, page_ids)]
    return set(tx.scalars(sa.select(events.c.page_id).where(*chosen)))


def first_pages(tx: Transaction, deploy_id: str, limit: int) -> list[int]:
    """Return the first pages that a deploy carries, without reading all of a large one."""
    query = sa.select(requests.c.id).where(*_in_deploy(tx, deploy_id), requests.c.pages > 0)
    found: dict[int, None] = {}
    for request_id in tx.scalars(query.order_by(requests.c.id).limit(limit)):
        stored = tx.scalar(sa.select(requests.c.changes).where(requests.c.id == request_id))
        found.update((page_id, None) for page_id, _, _ in orjson.loads(stored)["pages"])
        if len(found) >= limit:
            break
    return list(found)[:limit]


def runs_of(tx: Transaction, deploy_id: str) -> dict[str | None, int]:
    """Count a deploy's pages by the run that published them, in order. None is a command."""
    query = sa.select(requests.c.run_id, sa.func.sum(requests.c.pages))
    query = query.where(*_in_deploy(tx, deploy_id), requests.c.pages > 0)
    rows = tx.rows(query.group_by(requests.c.run_id).order_by(sa.func.min(requests.c.id)))
    return {run_id: int(n) for run_id, n in rows}


def _deploy(row: Any) -> Deploy:
    summary, progress = orjson.loads(row.summary), Progress(**orjson.loads(row.progress))
    times = row.started_at, row.finished_at
    return Deploy(row.id, row.status, *times, row.run_id, summary, progress, row.due_at)


def _row(tx: Transaction, deploy: Deploy) -> dict[str, Any]:
    documents = {"summary": orjson.dumps(deploy.summary), "progress": orjson.dumps(deploy.progress)}
    return {**vars(deploy), **documents, "run_id": tx.run_id}


def recent(tx: Transaction, limit: int | None = None) -> list[Deploy]:
    query = sa.select(deploys).where(tx.at_target(deploys))
    newest_first = query.order_by(deploys.c.started_at.desc()).limit(limit)
    return [_deploy(row) for row in tx.rows(newest_first)]


def unfinished(tx: Transaction) -> Deploy | None:
    """Return the last deploy unless it succeeded. Deploys are serial, so no other is open."""
    return next((last for last in recent(tx, 1) if last.status != SUCCEEDED), None)


def open_ids(tx: Transaction) -> set[str | None]:
    """Return the deploy ids of the requests that are not live. Those that wait have None."""
    stuck = unfinished(tx)
    return {None, stuck.id if stuck else None}


def pages_not_live(tx: Transaction) -> int:
    """Count the pages that wait for a deploy, and those in one that has not succeeded."""
    stuck = unfinished(tx)
    return waiting(tx).pages + (int(stuck.summary["pages"]) if stuck else 0)


def unannounced(tx: Transaction) -> list[Deploy]:
    """Return the live deploys that `live` hooks or IndexNow may not know of, oldest first."""
    owed = deploys.c.due_at.is_not(None), deploys.c.status == SUCCEEDED
    query = sa.select(deploys).where(tx.at_target(deploys), *owed)
    return sorted(map(_deploy, tx.rows(query)), key=lambda deploy: deploy.started_at)


def carrying(tx: Transaction, request_ids: Collection[int]) -> dict[int, Deploy]:
    """Return the deploy that took each of these requests, where one has."""
    joined = requests.join(deploys, deploys.c.id == requests.c.deploy_id)
    query = sa.select(requests.c.id.label("request"), deploys).select_from(joined)
    found = tx.rows(query.where(tx.among(requests.c.id, request_ids)))
    return {row.request: _deploy(row) for row in found}


def new_id() -> str:
    return secrets.token_hex(6)


def begin(tx: Transaction, deploy_id: str, base_url: str) -> Deploy:
    """Gather every waiting request into a new deploy."""
    changes = changes_of(tx, None)
    summary = {name: len(paths) for name, paths in vars(changes).items()}
    after_last = max([tx.now, *(last.started_at + 0.001 for last in recent(tx, 1))])
    progress = Progress(base_url)
    deploy = Deploy(deploy_id, RUNNING, after_last, None, tx.run_id, summary, progress, tx.now)
    tx.execute(deploys.insert().values(**_row(tx, deploy), target_id=tx.site.target_id))
    tx.execute(requests.update().where(*_in_deploy(tx, None)).values(deploy_id=deploy.id))
    return deploy


def save(tx: Transaction, deploy: Deploy) -> None:
    tx.execute(deploys.update().where(deploys.c.id == deploy.id).values(_row(tx, deploy)))


def succeed(tx: Transaction, deploy: Deploy) -> None:
    """Record that a deploy is live, and due to be announced."""
    deploy.status, deploy.finished_at, deploy.due_at = SUCCEEDED, tx.now, tx.now
    deploy.progress.failures, deploy.progress.error = 0, None
    save(tx, deploy)
    _count_live(tx, deploy.id)
    tx.events.add(EventKind.DEPLOYED, detail={"deploy": deploy.id, **deploy.summary})


def fail(tx: Transaction, deploy: Deploy, cause: str) -> None:
    deploy.status, deploy.progress.error = FAILED, cause
    save(tx, deploy)
    tx.events.add(EventKind.DEPLOY_FAILED, detail={"deploy": deploy.id, "cause": cause})


def longest_wait(tx: Transaction) -> float:
    """Return the age in seconds of the oldest change that is waiting or in a stuck deploy."""
    stuck = unfinished(tx)
    undeployed = _in_deploy(tx, stuck.id if stuck else None)
    oldest = sa.select(sa.func.min(requests.c.at)).where(*undeployed)
    since = tx.scalar(oldest)
    return max(0.0, tx.now - float(since)) if since else 0.0


def _count_live(tx: Transaction, deploy_id: str) -> None:
    """Measure how long a deploy's pages took to go live. Call it once, as the deploy succeeds."""
    carried = sa.select(requests.c.at, requests.c.pages).where(*_in_deploy(tx, deploy_id))
    for at, n in tx.rows(carried):
        tx.metrics.add("deployed_changes", n)
        tx.metrics.add("deploy_lag_seconds", n * max(0, tx.now - at))
    # An older revision that comes back was not drafted for this deploy.
    new = [after for _, was, after in changes_of(tx, deploy_id).pages if (after or 0) > (was or 0)]
    totals = sa.select(sa.func.count(), sa.func.sum(tx.now - revisions.c.at))
    count, seconds = tx.first(totals.where(tx.among(revisions.c.id, new)))
    tx.metrics.add("live_revisions", count)
    tx.metrics.add("draft_to_live_seconds", max(0, seconds or 0))
