"""Queries that list pages along an index: a screenful from a starting point, or all of them."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.jobs import Status
from seo_pipeline.ledger.db.schema import jobs, pages, publications, revisions
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import LATEST, unfinished


def of_type(tx: Transaction, page_type: str, start: str, limit: int) -> Sequence[Any]:
    """Return page ids and keys, from the key `start` on."""
    conditions = tx.in_site(pages), pages.c.type == page_type, pages.c.key >= start
    query = sa.select(pages.c.id, pages.c.key).where(*conditions)
    return tx.rows(query.order_by(pages.c.key).limit(limit))


def from_path(tx: Transaction, start: str, limit: int) -> Sequence[Any]:
    """Return page ids and paths, from the path `start` on."""
    # The sum keeps the planner off the site's own index, from which it would have to sort.
    conditions = pages.c.path >= start, pages.c.site_id + 0 == tx.site.id
    query = sa.select(pages.c.id, pages.c.path).where(*conditions)
    return tx.rows(query.order_by(pages.c.path).limit(limit))


def in_status(tx: Transaction, status: Status, start: int, limit: int) -> Sequence[Any]:
    """Return page ids and job ids, from the job `start` on. It cannot list `succeeded` jobs."""
    query = sa.select(jobs.c.page_id, jobs.c.id).where(*unfinished(tx, [status]))
    if status != Status.PENDING:
        query = query.where(jobs.c.recheck_at.is_(None))  # always so; the index is then in order
    return tx.rows(query.where(jobs.c.id >= start).order_by(jobs.c.id).limit(limit))


def every_page(tx: Transaction, page_type: str | None) -> Iterator[Any]:
    """Stream the pages that are wanted or still live, by type and key.

    One that is not live comes with its latest job's draft, if that has one.
    """
    live = publications.c
    is_down = live.page_id.is_(None)
    joined = LATEST.outerjoin(
        publications, (live.page_id == pages.c.id) & tx.at_target(publications)
    )
    joined = joined.outerjoin(revisions, (revisions.c.id == jobs.c.revision_id) & is_down)
    query = sa.select(
        *(pages.c.type, pages.c.key, jobs.c.status, live.lastmod),
        sa.func.coalesce(live.path, pages.c.path).label("path"),
        sa.func.coalesce(live.title, pages.c.title).label("title"),
        *(revisions.c.content_hash, revisions.c.content),
    )
    query = query.select_from(joined).where(tx.in_site(pages), ~(pages.c.removed & is_down))
    if page_type is not None:
        query = query.where(pages.c.type == page_type)
    return tx.stream(query.order_by(pages.c.type, pages.c.key))


def has_type(tx: Transaction, page_type: str) -> bool:
    return tx.exists(pages, tx.in_site(pages), pages.c.type == page_type)
