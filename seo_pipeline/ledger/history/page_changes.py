"""What a run or a plan did to pages, and what had asked for it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Status
from seo_pipeline.ledger.db.expressions import events_of
from seo_pipeline.ledger.db.schema import IS_UNFINISHED, deploy_requests, events, jobs, pages
from seo_pipeline.ledger.db.transaction import Transaction

DECLINED = (EventKind.REJECTED, EventKind.CANCELED)
"""A person has ended the page's job."""

_COLUMNS = events.c.page_id, events.c.kind, events.c.job_id, events.c.revision_id, events.c.run_id


@dataclass(frozen=True)
class Span:
    """The events with ids from `first` to `last`, and if a run is named, only its own."""

    first: int
    last: int
    run_id: str | None = None

    def conditions(self) -> list[Any]:
        within = events.c.id.between(self.first, self.last)
        return [within, events.c.run_id == self.run_id] if self.run_id else [within]


def last_event_id(tx: Transaction) -> int:
    return int(tx.scalar(sa.select(sa.func.max(events.c.id))) or 0)


def in_span(
    tx: Transaction, span: Span, kinds: Collection[EventKind], stage: str | None
) -> Iterator[Any]:
    """Yield pages' events in order, each with its page's partition. A decision is of any stage."""
    query = sa.select(pages.c.partition_id, *_COLUMNS, events.c.id)
    # The sums keep the planner on the span, and off every page of the site.
    query = query.join_from(events, pages, pages.c.id == events.c.page_id + 0)
    query = query.where(*span.conditions(), events.c.site_id + 0 == tx.site.id)
    query = query.where(events.c.kind.in_(kinds))
    if stage:
        query = query.where((events.c.stage == stage) | events.c.kind.in_(DECLINED))
    return tx.stream(query.order_by(events.c.id))


def in_deploy(tx: Transaction, deploy_id: str, page_ids: Collection[int]) -> list[Any]:
    """Return the last event of each of these pages that a deploy carries."""
    query = sa.select(*_COLUMNS).join(deploy_requests, deploy_requests.c.id == events.c.request_id)
    query = query.where(events_of(tx, page_ids), deploy_requests.c.deploy_id == deploy_id)
    return list({row.page_id: row for row in tx.rows(query.order_by(events.c.id))}.values())


def of_kinds(tx: Transaction, page_ids: Collection[int], kinds: Collection[str]) -> Sequence[Any]:
    query = sa.select(*_COLUMNS, events.c.actor, events.c.detail).order_by(events.c.id)
    return tx.rows(query.where(events_of(tx, page_ids), events.c.kind.in_(kinds)))


def succeeded_jobs(tx: Transaction, page_ids: Collection[int]) -> dict[int, list[int]]:
    query = sa.select(jobs.c.page_id, jobs.c.id, jobs.c.status)
    found: dict[int, list[int]] = defaultdict(list)
    for page_id, job_id, status in tx.rows(query.where(tx.among(jobs.c.page_id, page_ids))):
        if status == Status.SUCCEEDED:
            found[page_id].append(job_id)
    return found


def pages_of_partition(tx: Transaction, partition_id: int, span: Span | None) -> list[int]:
    """List a partition's pages by id: all, or those with an event in the span or a job left."""
    query = sa.select(pages.c.id).where(pages.c.partition_id == partition_id)
    if span:
        own = events.c.page_id == pages.c.id, events.c.page_id.is_not(None)
        changed = sa.exists().where(*own, *span.conditions())
        query = query.where(
            changed | sa.exists().where(jobs.c.page_id == pages.c.id, IS_UNFINISHED)
        )
    return tx.scalars(query.order_by(pages.c.id))
