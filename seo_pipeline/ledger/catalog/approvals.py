"""The approvals that a site's other environments have given, and how far this one has looked.

Each environment counts its approvals. One that sees the others' total change goes through its
review queue once, so that no transaction ever writes to two environments.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.jobs import Job, Stage, Status
from seo_pipeline.ledger.catalog.revisions import load as load_revisions
from seo_pipeline.ledger.db import counters, schema, scopes
from seo_pipeline.ledger.db.schema import jobs, pages, revisions, sites, verdicts
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import COLUMNS, unfinished

_GIVEN, _SEEN, _LOOKED_TO = "approvals:given", "approvals:seen", "approvals:looked_to"


class Approval(NamedTuple):
    page_id: int
    """This is the page in the transaction's own environment."""
    environment: str | None
    base_url: str
    by: str
    reason: str
    content: bytes


def announce(tx: Transaction, given: int) -> None:
    tx.metrics.add(_GIVEN, given)


def _other_environments(tx: Transaction) -> Sequence[Any]:
    planned = sites.c.id != tx.site.id, sites.c.snapshot.is_not(None)
    query = sa.select(sites.c.id, sites.c.name, sites.c.snapshot).where(*planned)
    found = tx.rows(query.order_by(sites.c.id))
    return [row for row in found if scopes.split(row.name)[0] == tx.site.name]


def given_elsewhere(tx: Transaction, page_ids: Collection[int]) -> list[Approval]:
    """Return the standing approvals of the pages that have these pages' types and keys."""
    theirs, found = pages.alias(), []
    approved = revisions.c.page_id == theirs.c.id
    approved &= revisions.c.content_hash == verdicts.c.content_hash
    revision = sa.select(revisions.c.id).where(approved).correlate(theirs, verdicts).limit(1)
    same_page = (theirs.c.type == pages.c.type) & (theirs.c.key == pages.c.key)
    query = (
        sa.select(pages.c.id, verdicts.c.by, verdicts.c.reason, revision.scalar_subquery())
        .join_from(pages, theirs, same_page)
        .join(verdicts, verdicts.c.page_id == theirs.c.id)
        .where(tx.among(pages.c.id, page_ids), verdicts.c.approved)
    )
    for site in _other_environments(tx):
        where = scopes.split(site.name)[1], tx.site.load_snapshot(site.snapshot).config.base_url
        given = tx.rows(query.where(theirs.c.site_id == site.id))
        stored = load_revisions(tx, {revision_id for *_, revision_id in given} - {None})
        for page_id, by, reason, revision_id in given:
            if revision_id in stored:  # retention may have pruned it
                found.append(Approval(page_id, *where, by, reason, stored[revision_id].data))
    return found


def _total_elsewhere(tx: Transaction) -> float:
    counts, others = schema.counters, [site.id for site in _other_environments(tx)]
    chosen = tx.among(counts.c.site_id, others), counts.c.name == _GIVEN
    return float(tx.scalar(sa.select(sa.func.sum(counts.c.n)).where(*chosen)) or 0)


def any_unseen(tx: Transaction) -> bool:
    return bool(counters.value(tx, _LOOKED_TO)) or _total_elsewhere(tx) != counters.value(tx, _SEEN)


def next_to_look_at(tx: Transaction, limit: int) -> list[Job]:
    """Move on through the jobs whose content waits for review. A short batch ends the pass."""
    after = int(counters.value(tx, _LOOKED_TO))
    if not after:  # read first, so that an approval given during the pass starts another
        tx.metrics.add(_SEEN, _total_elsewhere(tx) - counters.value(tx, _SEEN))
    # One that waits at publish is in conflict with a person's change at this destination.
    waiting = *unfinished(tx, [Status.READY_FOR_REVIEW]), jobs.c.stage == Stage.VALIDATE
    in_order = jobs.c.recheck_at.is_(None), jobs.c.id > after  # as the index has them
    query = sa.select(*COLUMNS).where(*waiting, *in_order).order_by(jobs.c.id).limit(limit)
    batch = [Job(*row) for row in tx.rows(query)]
    tx.metrics.add(_LOOKED_TO, (batch[-1].id if len(batch) == limit else 0) - after)
    return batch
