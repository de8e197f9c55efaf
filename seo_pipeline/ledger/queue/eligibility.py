"""Whether a job may be published yet and, if not, what it waits for. Priority plays no part.

A pending job is looked at again once its `recheck_at` has passed. One that waits for another page
has none, and names that page in `blocked_on`; `wake` makes it due when that page changes.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.jobs import (
    LEASED,
    PAYLOAD_VERSION,
    QUEUED,
    RUNNABLE,
    Job,
    Kind,
    Lane,
    Stage,
    Status,
    Wait,
)
from seo_pipeline.domain.pages import TOP_LEVEL
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.db.expressions import published
from seo_pipeline.ledger.db.schema import IS_ADMITTED, IS_UNFINISHED, jobs, pages, publications
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import COLUMNS, PerJob, move, select, unfinished

_CHUNK = 5000
_PARENTS, _PARENTS_LIVE = pages.alias("parents"), publications.alias("parents_live")


class Blocker(NamedTuple):
    waits_for: Wait
    blocked_on: int | None = None
    recheck_at: float | None = None


def arrive(tx: Transaction, batch: Sequence[Job], each: PerJob, **changes: Any) -> None:
    """Queue jobs for publishing, as eligible or with what they wait for."""
    blockers = _blockers(tx, batch, arriving=True)
    for blocked in (False, True):
        places = [place for place, job in enumerate(batch) if (job.id in blockers) == blocked]
        part = [batch[place] for place in places]
        columns = {name: [values[place] for place in places] for name, values in each.items()}
        if blocked:
            columns |= _blocker_columns(part, blockers)
        move(tx, part, Status.PENDING if blocked else Status.ELIGIBLE, columns, **changes)
    # The last of a group to arrive frees the rest.
    reassess(tx, _group_mates(tx, batch, jobs.c.waits_for == Wait.GROUP))


def reassess(tx: Transaction, batch: Sequence[Job]) -> list[Job]:
    """Make each queued job eligible or pending as things now stand, and return the eligible."""
    blockers = _blockers(tx, [job for job in batch if job.stage == Stage.PUBLISH])
    blocked = [job for job in batch if job.id in blockers]
    move(tx, blocked, Status.PENDING, _blocker_columns(blocked, blockers))
    free = [job for job in batch if job.id not in blockers]
    move(tx, [job for job in free if job.status == Status.PENDING], Status.ELIGIBLE)
    return free


def _due(tx: Transaction, within: float = 0) -> tuple[Any, ...]:
    return *unfinished(tx, [Status.PENDING]), jobs.c.recheck_at <= tx.now + within


def any_due(tx: Transaction, within: float = 0) -> bool:
    return tx.exists(jobs, *_due(tx, within))


def promote(tx: Transaction) -> bool:
    """Recheck a chunk of the pending jobs that are due, and tell whether more may be."""
    due = select(tx, *_due(tx), limit=_CHUNK)
    reassess(tx, due + _group_mates(tx, due, jobs.c.waits_for == Wait.GROUP))
    return len(due) == _CHUNK


def wake(tx: Transaction, page_ids: Collection[int]) -> None:
    """Make the jobs that wait for these pages due for a recheck."""
    if page_ids:
        waiting = tx.among(jobs.c.blocked_on, page_ids), jobs.c.blocked_on.is_not(None)
        tx.execute(jobs.update().where(*waiting).values(recheck_at=0))


def wake_all(tx: Transaction) -> None:
    """Make every job that waits for another page due for a recheck, after a plan or a cancel."""
    reasons = [Wait.PARENT, Wait.REF, Wait.GROUP, Wait.CHILDREN]
    if tx.site.config.publishing.max_new_pages_per_day is None:
        reasons.append(Wait.DAILY_LIMIT)
    waiting = *unfinished(tx, [Status.PENDING]), jobs.c.waits_for.in_(reasons)
    tx.execute(jobs.update().where(*waiting).values(recheck_at=0))
    _release_daily_places(tx)


def _release_daily_places(tx: Transaction) -> None:
    """Take back the day's unused places, since the limit or the best pages may have changed.

    A group that has begun to go out keeps its places.
    """
    admitted = select(tx, IS_ADMITTED, tx.in_site(jobs))
    if not admitted:
        return
    members = _members(tx, [job.page_id for job in admitted], jobs.c.admitted)
    begun = {group for group, job in members if job.status in LEASED}
    live = pages.join(publications, published(tx, pages.c.id))
    named = tx.among(pages.c.publish_group, {group for group, _ in members})
    query = sa.select(pages.c.publish_group).select_from(live)
    begun.update(tx.scalars(query.where(named, pages.c.publish_group.is_not(None))))
    kept = {job.id for group, job in members if group in begun}
    idle = [job.id for job in admitted if job.status in QUEUED and job.id not in kept]
    tx.execute(jobs.update().where(tx.among(jobs.c.id, idle)).values(admitted=False))


def with_group_mates(tx: Transaction, batch: Sequence[Job]) -> list[Job]:
    """Extend a batch of publish jobs with the rest of each `publish_with` group in it."""
    eligible = jobs.c.status == Status.ELIGIBLE, jobs.c.stage == Stage.PUBLISH
    safe = jobs.c.crashes == 0, jobs.c.payload_version <= PAYLOAD_VERSION
    return [*batch, *_group_mates(tx, batch, *eligible, *safe)]


def group_half_published(tx: Transaction, page_ids: Collection[int]) -> bool:
    """Tell whether any of these published pages has group mates that are still on their way."""
    if not has_groups(tx):
        return False
    briefly_waiting = jobs.c.waits_for.in_([Wait.RETRY, Wait.PARENT, Wait.REF])
    mates = _members(tx, page_ids, jobs.c.status.in_(sorted(RUNNABLE)) | briefly_waiting)
    return any(job.blocked_on is None or job.blocked_on in page_ids for _, job in mates)


def _blocker_columns(batch: Sequence[Job], blockers: Mapping[int, Blocker]) -> dict[str, list[Any]]:
    return {name: [getattr(blockers[job.id], name) for job in batch] for name in Blocker._fields}


def has_groups(tx: Transaction) -> bool:
    return any(page_type.publish_with for page_type in tx.site.config.page_types.values())


def has_refs(tx: Transaction) -> bool:
    return any(page_type.refs for page_type in tx.site.config.page_types.values())


def _members(tx: Transaction, page_ids: Collection[int], *conditions: Any) -> list[tuple[str, Job]]:
    """Return the unfinished jobs of the groups that these pages are in, each with its group."""
    if not page_ids or not has_groups(tx):
        return []
    grouped = pages.c.publish_group.is_not(None)
    of_pages = sa.select(pages.c.publish_group).where(tx.among(pages.c.id, page_ids), grouped)
    query = (
        sa.select(pages.c.publish_group, *COLUMNS)
        .join_from(pages, jobs, jobs.c.page_id == pages.c.id)
        .where(tx.among(pages.c.publish_group, tx.scalars(of_pages.distinct())), grouped)
        .where(tx.in_site(pages), IS_UNFINISHED, jobs.c.status != Status.CANCELED)
        .where(jobs.c.kind.not_in([Kind.UNPUBLISH, Kind.VALIDATE]), ~pages.c.pinned, *conditions)
    )
    return [(row[0], Job(*row[1:])) for row in tx.rows(query)]


def _group_mates(tx: Transaction, batch: Sequence[Job], *conditions: Any) -> list[Job]:
    known = {job.id for job in batch}
    members = _members(tx, [job.page_id for job in batch], *conditions)
    return [job for _, job in members if job.id not in known]


def _blockers(tx: Transaction, batch: Sequence[Job], arriving: bool = False) -> dict[int, Blocker]:
    """Return what blocks each job, by its id. A group waits for whatever blocks any member."""
    if not batch:
        return {}
    deciding = {job.id for job in batch}
    groups: dict[str, list[Job]] = defaultdict(list)
    for name, job in _members(tx, [job.page_id for job in batch]):
        groups[name].append(job)
    mates = [job for members in groups.values() for job in members if job.id not in deciding]
    own = _own_blockers(tx, [*batch, *mates])
    blockers = {job_id: found[0] for job_id, found in own.items() if job_id in deciding}
    for members in groups.values():
        inside = {job.page_id for job in members}
        for job in members:
            ready = job.stage == Stage.PUBLISH and job.status in QUEUED | LEASED
            ready = ready or (arriving and job.id in deciding)
            outside = [wait for wait in own.get(job.id, ()) if wait.blocked_on not in inside]
            if outside or not ready or job.payload_version > PAYLOAD_VERSION:
                if outside and job.id in deciding:
                    blockers[job.id] = outside[0]  # its mates wait for it, so cannot wake it
                behind = Blocker(Wait.GROUP, job.page_id)
                for mate in members:
                    if mate.id in deciding and mate is not job:
                        first = blockers.get(mate.id)
                        if first is None or first.blocked_on in inside:
                            blockers[mate.id] = behind
                break
    return blockers


def _own_blockers(tx: Transaction, batch: Sequence[Job]) -> dict[int, list[Blocker]]:
    found: dict[int, list[Blocker]] = defaultdict(list)
    leaving = {job.page_id: job for job in batch if job.kind == Kind.UNPUBLISH}
    for parent_id, child_id in _published_children(tx, leaving):
        found[leaving[parent_id].id].append(Blocker(Wait.CHILDREN, child_id))
    # A page stays until the one that it will redirect to is live, unless a person takes it down.
    planned = [page_id for page_id, job in leaving.items() if job.lane != Lane.CORRECTION]
    for page_id, target_id in _unpublished_targets(tx, planned).items():
        found[leaving[page_id].id].append(Blocker(Wait.REF, target_id))
    coming = {job.page_id: job for job in batch if job.kind != Kind.UNPUBLISH}
    limited = tx.site.config.publishing.max_new_pages_per_day is not None
    query = page_paths(tx).add_columns(pages.c.id, pages.c.pinned, is_adopted(tx))
    if not (limited or any(job.publish_after is not None for job in coming.values())):
        # Nothing blocks a page whose parent is live where it is planned, as most are.
        is_behind = _PARENTS_LIVE.c.path.is_distinct_from(_PARENTS.c.path)
        is_absent = _PARENTS_LIVE.c.path.is_(None) & (pages.c.parent_id != TOP_LEVEL)
        query = query.where(pages.c.pinned | is_behind | is_absent)
    for row in tx.rows(query.where(tx.among(pages.c.id, coming))):
        parent_id, path, live_path, parent_path, parent_live_path, page_id, pinned, adopted = row
        job = coming[page_id]
        if pinned:  # a rollback waits only for a parent to be under
            del coming[page_id]
            if parent_id and live_path is None and parent_live_path is None:
                found[job.id].append(Blocker(Wait.PARENT, parent_id))
            continue
        # A page takes a new URL only under a parent that has taken its own.
        parent_behind = parent_live_path != parent_path and path != live_path
        if parent_id and (parent_live_path is None or parent_behind):
            found[job.id].insert(0, Blocker(Wait.PARENT, parent_id))
        if job.publish_after is not None and job.publish_after > tx.now:
            found[job.id].insert(0, Blocker(Wait.DATE, recheck_at=job.publish_after))
        if limited and live_path is None and not (job.admitted or adopted):
            found[job.id].append(Blocker(Wait.DAILY_LIMIT))
    if has_refs(tx):
        awaited = unpublished_refs(tx).where(tx.among(schema.refs.c.page_id, coming))
        for page_id, ref_id in tx.rows(awaited):
            blockers = found[coming[page_id].id]
            place = sum(blocker.waits_for != Wait.DAILY_LIMIT for blocker in blockers)
            blockers.insert(place, Blocker(Wait.REF, ref_id))
    return found


def is_adopted(tx: Transaction) -> Any:
    """Build the column that says whether a page replaces one that is there, and so is not new."""
    if tx.site.config.publishing.max_new_pages_per_day is None:
        return sa.false().label("adopted")
    found = schema.adoptions
    own = tx.at_target(found), found.c.path == pages.c.path, found.c.wanted_path.is_not(None)
    return sa.exists().where(*own).label("adopted")


def page_paths(tx: Transaction) -> Any:
    """Build a query for the planned and the published path of each page and of its parent."""
    live, parent_live = publications.c.path.label("live"), _PARENTS_LIVE.c.path.label("parent_live")
    return (
        sa.select(pages.c.parent_id, pages.c.path, live, _PARENTS.c.path.label("parent_path"))
        .add_columns(parent_live)
        .select_from(pages)
        .outerjoin(publications, published(tx, pages.c.id))
        .outerjoin(_PARENTS, _PARENTS.c.id == pages.c.parent_id)
        .outerjoin(_PARENTS_LIVE, published(tx, pages.c.parent_id, _PARENTS_LIVE))
    )


def unpublished_refs(tx: Transaction) -> Any:
    """Build a query for each page and ref where the page waits for a ref that is unpublished."""
    refs = schema.refs
    joined = refs.outerjoin(publications, published(tx, refs.c.to_page_id))
    query = sa.select(refs.c.page_id, refs.c.to_page_id).select_from(joined)
    return query.where(refs.c.wait, publications.c.page_id.is_(None))


def _published_children(tx: Transaction, page_ids: Collection[int]) -> Sequence[Any]:
    """Return (parent id, child id) for one published child of each page that has any."""
    if not page_ids:
        return []
    query = sa.select(publications.c.parent_id, sa.func.max(publications.c.page_id))
    below = tx.among(publications.c.parent_id, page_ids), tx.at_target(publications)
    return tx.rows(query.where(*below).group_by(publications.c.parent_id))


def _unpublished_targets(tx: Transaction, page_ids: Collection[int]) -> dict[int, int]:
    """Map each of these pages that is to redirect to an unpublished page onto that page."""
    if not page_ids:
        return {}
    own, target = schema.redirects.c.page_id, schema.redirects.c.to_page_id
    joined = schema.redirects.outerjoin(publications, published(tx, target))
    query = sa.select(own, target).select_from(joined).where(tx.among(own, page_ids))
    unpublished = own.is_not(None), target.is_not(None), publications.c.page_id.is_(None)
    return dict(tx.rows(query.where(*unpublished)))
