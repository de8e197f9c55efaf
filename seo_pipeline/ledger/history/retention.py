"""The pruning of history. A page keeps its publication trail, and what a rollback may need."""

from collections.abc import Collection

import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.db import compression, schema
from seo_pipeline.ledger.db.expressions import events_of
from seo_pipeline.ledger.db.schema import events, jobs, pages, plans, revisions, sites, snapshots
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import runs
from seo_pipeline.ledger.history.trail import TRAIL

DECISIONS = (EventKind.APPROVED, EventKind.REJECTED, EventKind.EDITED, EventKind.EDIT_SET_ASIDE)
"""These and the trail are kept for good."""

_LAST_KEPT = (EventKind.AUDITED, EventKind.AUDIT_FAILED, EventKind.PLAN_FAILED, *runs.KINDS)
_CHUNK = 1000
_INPUT_IDS = jobs.c.input_id, revisions.c.input_id, schema.publications.c.input_id


def prune_pages(tx: Transaction, cutoff: float, after_id: int) -> int | None:
    """Prune the next chunk of pages, and return the id to go on from, if any."""
    next_pages = sa.select(pages.c.id).where(tx.in_site(pages), pages.c.id > after_id)
    page_ids = tx.scalars(next_pages.order_by(pages.c.id).limit(_CHUNK))
    if not page_ids:
        return None
    # A job that has not succeeded keeps its whole record, however old.
    troubled = sa.select(jobs.c.id).where(tx.among(jobs.c.page_id, page_ids), jobs.c.unfinished)
    old_events = events.c.page_id.is_not(None), events.c.at < cutoff
    untroubled = events.c.job_id.is_(None) | events.c.job_id.not_in(troubled)
    routine = events.c.kind.not_in(TRAIL + DECISIONS)
    tx.delete(events.c.page_id, page_ids, *old_events, routine, untroubled)
    used_before = _in_use(tx, page_ids, *_INPUT_IDS)
    latest = sa.select(pages.c.generation).where(pages.c.id == jobs.c.page_id).scalar_subquery()
    superseded = jobs.c.finished_at < cutoff, jobs.c.generation < latest
    tx.delete(jobs.c.page_id, page_ids, *superseded)
    old = tx.among(revisions.c.page_id, page_ids), revisions.c.at < cutoff
    needed = _revisions_in_use(tx, page_ids, cutoff)
    unneeded = tx.scalars(sa.select(revisions.c.id).where(*old, ~tx.among(revisions.c.id, needed)))
    tx.delete(schema.findings.c.revision_id, unneeded)
    tx.delete(revisions.c.id, unneeded)
    unused = used_before - _in_use(tx, page_ids, *_INPUT_IDS)
    tx.delete(schema.inputs.c.id, unused)
    return int(page_ids[-1])


def _in_use(tx: Transaction, page_ids: Collection[int], *columns: sa.Column[int]) -> set[int]:
    """Return the ids that these pages' rows have in any of the columns."""
    queries = (sa.select(ids).where(tx.among(ids.table.c.page_id, page_ids)) for ids in columns)
    return {found for query in queries for found in tx.scalars(query) if found is not None}


def _revisions_in_use(tx: Transaction, page_ids: Collection[int], cutoff: float) -> set[int]:
    """Return the revisions of jobs and publications, and all that were live since the cutoff."""
    needed = _in_use(tx, page_ids, jobs.c.revision_id, schema.publications.c.revision_id)
    trail = sa.select(events.c.page_id, events.c.at, events.c.revision_id)
    trail = trail.where(events_of(tx, page_ids), events.c.kind.in_(TRAIL))
    live_at_cutoff = {}
    for page_id, at, revision_id in tx.rows(trail.order_by(events.c.id)):
        if at < cutoff:
            live_at_cutoff[page_id] = revision_id
        else:
            needed.add(revision_id)
    return (needed | set(live_at_cutoff.values())) - {None}


def prune_site(tx: Transaction, cutoff: float) -> None:
    """Prune the site's own events, and what nothing uses. Deploys stay, for the trail."""
    own = tx.in_site(events), events.c.page_id.is_(None)
    # Reports go by the last of each of these, however old.
    newest = sa.select(sa.func.max(events.c.id)).where(*own, events.c.kind.in_(_LAST_KEPT))
    kept = tx.among(events.c.id, tx.scalars(newest.group_by(events.c.kind)))
    # Dagster has every step, and here they would only slow the search for other events.
    spent = (events.c.at < cutoff) | events.c.kind.in_(runs.KINDS)
    tx.execute(events.delete().where(*own, spent, ~kept))
    old = sa.select(plans.c.snapshot).where(tx.in_site(plans), plans.c.at < cutoff)
    current = sa.select(sites.c.snapshot).where(sites.c.snapshot.is_not(None))
    recent = sa.select(plans.c.snapshot).where(plans.c.at >= cutoff)
    written_by = schema.live_settings.c.snapshot
    live = sa.select(written_by).where(written_by.is_not(None))
    unused = (snapshots.c.digest.not_in(used) for used in (current, recent, live))
    tx.execute(snapshots.delete().where(snapshots.c.digest.in_(old), *unused))
    compression.prune(tx)
