"""Pruning history. Each page keeps its publication trail, and what a rollback could ask for."""

from collections.abc import Collection

import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.db.schema import (
    events,
    findings,
    inputs,
    jobs,
    pages,
    plans,
    publications,
    revisions,
    sites,
    snapshots,
)
from seo_pipeline.ledger.db.transaction import Transaction

TRAIL = (EventKind.PUBLISHED, EventKind.UNPUBLISHED)
DECISIONS = (EventKind.APPROVED, EventKind.REJECTED, EventKind.EDITED)
"""These and the trail are kept for good."""

_CHUNK = 1000


def prune_pages(tx: Transaction, cutoff: float, after_id: int) -> int | None:
    """Prune the next chunk of pages. Returns the id to go on from, if any."""
    next_pages = sa.select(pages.c.id).where(pages.c.site_id == tx.site.id, pages.c.id > after_id)
    page_ids = tx.scalars(next_pages.order_by(pages.c.id).limit(_CHUNK))
    if not page_ids:
        return None
    # A job that has not succeeded keeps its whole record, however old.
    troubled = sa.select(jobs.c.id).where(tx.among(jobs.c.page_id, page_ids), jobs.c.unfinished)
    tx.execute(
        events.delete().where(
            tx.among(events.c.page_id, page_ids),
            events.c.page_id.is_not(None),
            events.c.at < cutoff,
            events.c.kind.not_in(TRAIL + DECISIONS),
            events.c.job_id.is_(None) | events.c.job_id.not_in(troubled),
        )
    )
    used_before = _inputs_in_use(tx, page_ids)
    latest = sa.select(pages.c.generation).where(pages.c.id == jobs.c.page_id).scalar_subquery()
    superseded = jobs.c.finished_at < cutoff, jobs.c.generation < latest
    tx.execute(jobs.delete().where(tx.among(jobs.c.page_id, page_ids), *superseded))
    old = tx.among(revisions.c.page_id, page_ids), revisions.c.at < cutoff
    needed = _revisions_in_use(tx, page_ids, cutoff)
    unneeded = tx.scalars(sa.select(revisions.c.id).where(*old, ~tx.among(revisions.c.id, needed)))
    tx.execute(findings.delete().where(tx.among(findings.c.revision_id, unneeded)))
    tx.execute(revisions.delete().where(tx.among(revisions.c.id, unneeded)))
    unused = used_before - _inputs_in_use(tx, page_ids)
    tx.execute(inputs.delete().where(tx.among(inputs.c.id, unused)))
    return int(page_ids[-1])


def _inputs_in_use(tx: Transaction, page_ids: Collection[int]) -> set[int]:
    return {
        input_id
        for table in (jobs, revisions)
        for input_id in tx.scalars(
            sa.select(table.c.input_id).where(tx.among(table.c.page_id, page_ids))
        )
        if input_id is not None
    }


def _revisions_in_use(tx: Transaction, page_ids: Collection[int], cutoff: float) -> set[int]:
    """Those of jobs and publications, and any that was live at some time since the cutoff."""
    needed = {
        revision_id
        for table in (jobs, publications)
        for revision_id in tx.scalars(
            sa.select(table.c.revision_id).where(tx.among(table.c.page_id, page_ids))
        )
    }
    trail = sa.select(events.c.page_id, events.c.at, events.c.revision_id).where(
        tx.among(events.c.page_id, page_ids),
        events.c.page_id.is_not(None),
        events.c.kind.in_(TRAIL),
    )
    live_at_cutoff = {}
    for page_id, at, revision_id in tx.rows(trail.order_by(events.c.id)):
        if at < cutoff:
            live_at_cutoff[page_id] = revision_id
        else:
            needed.add(revision_id)
    return (needed | set(live_at_cutoff.values())) - {None}


def prune_site(tx: Transaction, cutoff: float) -> None:
    """The site's own events, and snapshots that are long out of use. Deploys are trail."""
    own = events.c.site_id == tx.site.id, events.c.page_id.is_(None)
    tx.execute(events.delete().where(*own, events.c.at < cutoff))
    old = sa.select(plans.c.snapshot).where(plans.c.site_id == tx.site.id, plans.c.at < cutoff)
    current = sa.select(sites.c.snapshot).where(sites.c.snapshot.is_not(None))
    recent = sa.select(plans.c.snapshot).where(plans.c.at >= cutoff)
    digest = snapshots.c.digest
    tx.execute(
        snapshots.delete().where(digest.in_(old), digest.not_in(current), digest.not_in(recent))
    )
