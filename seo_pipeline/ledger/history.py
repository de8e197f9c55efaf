"""Reading back what happened: events, and the full record of jobs."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.jobs import Status
from seo_pipeline.ledger.jobs import LATEST, unfinished
from seo_pipeline.ledger.schema import events, inputs, jobs, pages
from seo_pipeline.ledger.transaction import Transaction


@dataclass
class Event:
    at: float
    kind: str
    job_id: int | None = None
    stage: str | None = None
    revision_id: int | None = None
    request_id: int | None = None
    actor: str | None = None
    run_id: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)


def _events(tx: Transaction, *conditions: Any, limit: int | None = None) -> list[Event]:
    """The newest, given oldest first."""
    columns = [events.c[column.name] for column in fields(Event)]
    query = sa.select(*columns).where(*conditions).order_by(events.c.id.desc()).limit(limit)
    return [
        Event(**{**row._mapping, "detail": orjson.loads(row.detail or b"{}")})
        for row in reversed(tx.rows(query))
    ]


def of_page(tx: Transaction, page_id: int) -> list[Event]:
    return _events(tx, events.c.page_id == page_id, events.c.page_id.is_not(None))


def of_site(
    tx: Transaction, kinds: Collection[str], limit: int, run_id: str | None = None
) -> list[Event]:
    mine = [events.c.site_id == tx.site.id, events.c.page_id.is_(None), events.c.kind.in_(kinds)]
    return _events(tx, *mine, *([events.c.run_id == run_id] if run_id else []), limit=limit)


_AWAITED = pages.alias("awaited")


def _records(source: Any) -> Any:
    """Jobs in full, each with its page, its input's origin and the page it waits for."""
    return (
        sa.select(jobs, pages.c.type, pages.c.key, pages.c.path, inputs.c.plan_id)
        .add_columns(inputs.c.row_number)
        .add_columns((_AWAITED.c.type + "/" + _AWAITED.c.key).label("awaited"))
        .select_from(source)
        .outerjoin(inputs, inputs.c.id == jobs.c.input_id)
        .outerjoin(_AWAITED, _AWAITED.c.id == jobs.c.blocked_on)
    )


def latest_record(tx: Transaction, page_id: int) -> Any:
    return tx.first(_records(LATEST).where(pages.c.id == page_id))


def unfinished_records(
    tx: Transaction,
    statuses: Collection[Status],
    limit: int | None,
    partition_ids: Collection[int] | None = None,
) -> list[Any]:
    query = _records(jobs.join(pages, pages.c.id == jobs.c.page_id))
    query = query.where(*unfinished(tx, statuses))
    if partition_ids is not None:
        query = query.where(tx.among(jobs.c.partition_id, partition_ids))
    return list(tx.rows(query.limit(limit)))
