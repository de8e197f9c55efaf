"""Deploy requests, written with each change to a destination, and the deploys that batch them."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.ledger.schema import deploy_requests as requests
from seo_pipeline.ledger.schema import deploys
from seo_pipeline.ledger.transaction import Transaction

RUNNING, FAILED, SUCCEEDED = "running", "failed", "succeeded"


@dataclass
class Changes:
    """Paths by what happened to them."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    pages: list[tuple[int, int | None, int | None]] = field(default_factory=list)
    """Each page with its revision before and after."""


@dataclass
class Deploy:
    id: str
    status: str
    started_at: float
    finished_at: float | None
    run_id: str | None
    summary: dict[str, Any]


class Waiting(NamedTuple):
    requests: int
    pages: int
    since: float | None


def request(tx: Transaction, changes: Changes) -> int | None:
    if changes == Changes():
        return None
    insert = requests.insert().values(
        target_id=tx.site.target_id,
        at=tx.now,
        pages=len(changes.pages),
        changes=orjson.dumps(changes),
    )
    return int(tx.scalar(insert.returning(requests.c.id)))


def _of(tx: Transaction, deploy_id: str | None) -> tuple[Any, ...]:
    return requests.c.target_id == tx.site.target_id, requests.c.deploy_id == deploy_id


def waiting(tx: Transaction) -> Waiting:
    totals = sa.func.count(), sa.func.sum(requests.c.pages), sa.func.min(requests.c.at)
    count, pages, since = tx.first(sa.select(*totals).where(*_of(tx, None)))
    return Waiting(count, int(pages or 0), since)


def changes_of(tx: Transaction, deploy_id: str | None) -> Changes:
    """The net effect of a deploy's requests, or with no id of those still waiting."""
    fate: dict[str, str] = {}
    revisions: dict[int, tuple[int | None, int | None]] = {}
    query = sa.select(requests.c.changes).where(*_of(tx, deploy_id)).order_by(requests.c.id)
    for (stored,) in tx.stream(query):
        one = orjson.loads(stored)
        for path in one["added"]:
            fate[path] = "changed" if fate.get(path) == "removed" else "added"
        for path in one["changed"]:
            fate[path] = "added" if fate.get(path) == "added" else "changed"
        fate.update(dict.fromkeys(one["removed"], "removed"))
        for page_id, before, after in one["pages"]:
            revisions[page_id] = (revisions.get(page_id, (before,))[0], after)
    net = Changes(pages=[(page_id, *pair) for page_id, pair in revisions.items()])
    for path in sorted(fate):
        getattr(net, fate[path]).append(path)
    return net


def _deploy(row: Any) -> Deploy:
    summary = orjson.loads(row.summary)
    return Deploy(row.id, row.status, row.started_at, row.finished_at, row.run_id, summary)


def recent(tx: Transaction, limit: int | None = None) -> list[Deploy]:
    query = sa.select(deploys).where(deploys.c.target_id == tx.site.target_id)
    newest_first = query.order_by(deploys.c.started_at.desc()).limit(limit)
    return [_deploy(row) for row in tx.rows(newest_first)]


def unfinished(tx: Transaction) -> Deploy | None:
    """Deploys go strictly in turn, so only the last can be unfinished."""
    return next((last for last in recent(tx, 1) if last.status != SUCCEEDED), None)


def carrying(tx: Transaction, request_ids: Collection[int]) -> dict[int, Deploy]:
    """The deploy that took each of these requests, where one has."""
    query = sa.select(requests.c.id.label("request"), deploys).join_from(
        requests, deploys, deploys.c.id == requests.c.deploy_id
    )
    found = tx.rows(query.where(tx.among(requests.c.id, request_ids)))
    return {row.request: _deploy(row) for row in found}


def begin(tx: Transaction) -> Deploy:
    """Gather every waiting request into a new deploy."""
    changes = changes_of(tx, None)
    summary = {name: len(paths) for name, paths in vars(changes).items()}
    after_last = max([tx.now, *(last.started_at + 0.001 for last in recent(tx, 1))])
    deploy = Deploy(secrets.token_hex(6), RUNNING, after_last, None, tx.run_id, summary)
    row = {**vars(deploy), "summary": orjson.dumps(summary), "target_id": tx.site.target_id}
    tx.execute(deploys.insert().values(row))
    tx.execute(requests.update().where(*_of(tx, None)).values(deploy_id=deploy.id))
    return deploy


def save(tx: Transaction, deploy: Deploy) -> None:
    changes = {**vars(deploy), "summary": orjson.dumps(deploy.summary), "run_id": tx.run_id}
    tx.execute(deploys.update().where(deploys.c.id == deploy.id).values(changes))
