"""Whether a job may be published yet and, if not, what it waits for. Priority plays no part."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, PAYLOAD_VERSION, QUEUED, Job, Kind, Stage, Status, Wait
from seo_pipeline.ledger.db.schema import (
    IS_ADMITTED,
    IS_UNFINISHED,
    jobs,
    pages,
    publications,
    refs,
)
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import COLUMNS, move, select, unfinished

_CHUNK = 5000


class Blocker(NamedTuple):
    waits_for: Wait
    blocked_on: int | None = None
    recheck_at: float | None = None


def arrive(
    tx: Transaction, batch: Sequence[Job], each: Mapping[str, Sequence[Any]], **changes: Any
) -> None:
    """Queue jobs for publishing, as eligible or with what they wait for."""
    blockers = _blockers(tx, batch, arriving=True)
    for blocked in (False, True):
        places = [place for place, job in enumerate(batch) if (job.id in blockers) == blocked]
        part = [batch[place] for place in places]
        own = {name: [values[place] for place in places] for name, values in each.items()}
        if blocked:
            move(tx, part, Status.PENDING, {**own, **_columns(part, blockers)}, **changes)
        else:
            move(tx, part, Status.ELIGIBLE, own, **changes)
    # The last of a group to arrive frees the rest.
    mates = _group_mates(tx, batch, jobs.c.waits_for == Wait.GROUP)
    gate(tx, mates)


def gate(tx: Transaction, batch: Sequence[Job]) -> list[Job]:
    """Decide queued jobs afresh, and return those that are eligible."""
    blockers = _blockers(tx, [job for job in batch if job.stage == Stage.PUBLISH])
    blocked = [job for job in batch if job.id in blockers]
    move(tx, blocked, Status.PENDING, _columns(blocked, blockers))
    free = [job for job in batch if job.id not in blockers]
    move(tx, [job for job in free if job.status == Status.PENDING], Status.ELIGIBLE)
    return free


def _due(tx: Transaction) -> tuple[Any, ...]:
    return *unfinished(tx, [Status.PENDING]), jobs.c.recheck_at <= tx.now


def any_due(tx: Transaction) -> bool:
    return tx.exists(jobs, *_due(tx))


def promote(tx: Transaction) -> bool:
    """Look again at a chunk of the pending jobs that are due. Returns whether more may be."""
    due = select(tx, *_due(tx), limit=_CHUNK)
    gate(tx, due + _group_mates(tx, due, jobs.c.waits_for == Wait.GROUP))
    return len(due) == _CHUNK


def wake(tx: Transaction, page_ids: Collection[int]) -> None:
    """Have jobs that wait for these pages looked at again."""
    if page_ids:
        waiting = tx.among(jobs.c.blocked_on, page_ids), jobs.c.blocked_on.is_not(None)
        tx.execute(jobs.update().where(*waiting).values(recheck_at=0))


def wake_all(tx: Transaction) -> None:
    """After a plan or a cancellation, anything that waits for another page may be free."""
    reasons = [Wait.PARENT, Wait.REF, Wait.GROUP, Wait.CHILDREN]
    if tx.site.config.publishing.max_new_pages_per_day is None:
        reasons.append(Wait.DAILY_LIMIT)
    waiting = *unfinished(tx, [Status.PENDING]), jobs.c.waits_for.in_(reasons)
    tx.execute(jobs.update().where(*waiting).values(recheck_at=0))
    _give_up_places(tx)


def _give_up_places(tx: Transaction) -> None:
    """The day's unused places are given out afresh, as the limit or the best pages may differ.

    A group that has begun to go out keeps its places.
    """
    admitted = select(tx, IS_ADMITTED, jobs.c.site_id == tx.site.id)
    if not admitted:
        return
    members = _members(tx, [job.page_id for job in admitted], jobs.c.admitted)
    begun = {group for group, job in members if job.status in LEASED}
    begun.update(
        tx.scalars(
            sa.select(pages.c.publish_group)
            .join(publications, published(tx, publications, pages.c.id))
            .where(tx.among(pages.c.publish_group, {group for group, _ in members}))
            .where(pages.c.publish_group.is_not(None))
        )
    )
    kept = {job.id for group, job in members if group in begun}
    idle = [job.id for job in admitted if job.status in QUEUED and job.id not in kept]
    tx.execute(jobs.update().where(tx.among(jobs.c.id, idle)).values(admitted=False))


def with_group_mates(tx: Transaction, batch: Sequence[Job]) -> list[Job]:
    """A batch of publish jobs, with the rest of any group it has begun."""
    eligible = jobs.c.status == Status.ELIGIBLE, jobs.c.stage == Stage.PUBLISH
    safe = jobs.c.crashes == 0, jobs.c.payload_version <= PAYLOAD_VERSION
    return [*batch, *_group_mates(tx, batch, *eligible, *safe)]


def group_half_published(tx: Transaction, page_ids: Collection[int]) -> bool:
    """Whether some of these published pages have group mates that are still on their way."""
    if not has_groups(tx):
        return False
    on_its_way = jobs.c.status.in_([Status.ELIGIBLE, *LEASED]) | jobs.c.waits_for.in_(
        [Wait.RETRY, Wait.PARENT, Wait.REF]
    )
    return any(
        job.blocked_on is None or job.blocked_on in page_ids
        for _, job in _members(tx, page_ids, on_its_way)
    )


def _columns(batch: Sequence[Job], blockers: Mapping[int, Blocker]) -> dict[str, list[Any]]:
    return {name: [getattr(blockers[job.id], name) for job in batch] for name in Blocker._fields}


def has_groups(tx: Transaction) -> bool:
    return any(page_type.publish_with for page_type in tx.site.config.page_types.values())


def _members(tx: Transaction, page_ids: Collection[int], *conditions: Any) -> list[tuple[str, Job]]:
    """The unfinished jobs of the groups that these pages are in, each with its group."""
    if not page_ids or not has_groups(tx):
        return []
    grouped = pages.c.publish_group.is_not(None)
    of_pages = sa.select(pages.c.publish_group).where(tx.among(pages.c.id, page_ids), grouped)
    query = (
        sa.select(pages.c.publish_group, *COLUMNS)
        .join_from(pages, jobs, jobs.c.page_id == pages.c.id)
        .where(tx.among(pages.c.publish_group, tx.scalars(of_pages.distinct())), grouped)
        .where(pages.c.site_id == tx.site.id, IS_UNFINISHED, jobs.c.status != Status.CANCELED)
        .where(jobs.c.kind.not_in([Kind.UNPUBLISH, Kind.VALIDATE]), ~pages.c.pinned, *conditions)
    )
    return [(row[0], Job(*row[1:])) for row in tx.rows(query)]


def _group_mates(tx: Transaction, batch: Sequence[Job], *conditions: Any) -> list[Job]:
    known = {job.id for job in batch}
    members = _members(tx, [job.page_id for job in batch], *conditions)
    return [job for _, job in members if job.id not in known]


def _blockers(tx: Transaction, batch: Sequence[Job], arriving: bool = False) -> dict[int, Blocker]:
    """What holds each job back, by job id. A group waits for whatever holds back any member."""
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
            outside = [one for one in own.get(job.id, ()) if one.blocked_on not in inside]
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
    coming = {job.page_id: job for job in batch if job.kind != Kind.UNPUBLISH}
    limited = tx.site.config.publishing.max_new_pages_per_day is not None
    for row in _places(tx, coming):
        page_id, pinned, parent_id, path, live_path, parent_path, parent_live_path = row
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
        if limited and live_path is None and not job.admitted:
            found[job.id].append(Blocker(Wait.DAILY_LIMIT))
    for page_id, ref_id in _unpublished_refs(tx, coming):
        own = found[coming[page_id].id]
        own.insert(sum(one.waits_for != Wait.DAILY_LIMIT for one in own), Blocker(Wait.REF, ref_id))
    return found


def published(tx: Transaction, table: Any, page_id: Any) -> Any:
    """The condition that joins a page to its publication at the site's destination."""
    return (table.c.page_id == page_id) & (table.c.target_id == tx.site.target_id)


_PARENTS = pages.alias("parents")
_PARENTS_LIVE = publications.alias("parents_live")


def _places(tx: Transaction, page_ids: Collection[int]) -> Sequence[Any]:
    paths = pages.c.path, publications.c.path, _PARENTS.c.path, _PARENTS_LIVE.c.path
    return tx.rows(
        sa.select(pages.c.id, pages.c.pinned, pages.c.parent_id, *paths)
        .select_from(pages)
        .outerjoin(publications, published(tx, publications, pages.c.id))
        .outerjoin(_PARENTS, _PARENTS.c.id == pages.c.parent_id)
        .outerjoin(_PARENTS_LIVE, published(tx, _PARENTS_LIVE, pages.c.parent_id))
        .where(tx.among(pages.c.id, page_ids))
    )


def _unpublished_refs(tx: Transaction, page_ids: Collection[int]) -> Sequence[Any]:
    if not any(page_type.refs for page_type in tx.site.config.page_types.values()):
        return []
    return tx.rows(
        sa.select(refs.c.page_id, refs.c.to_page_id)
        .outerjoin(publications, published(tx, publications, refs.c.to_page_id))
        .where(tx.among(refs.c.page_id, page_ids), refs.c.wait, publications.c.page_id.is_(None))
    )


def _published_children(tx: Transaction, page_ids: Collection[int]) -> Sequence[Any]:
    """One child for each of these pages that still has any."""
    if not page_ids:
        return []
    return tx.rows(
        sa.select(publications.c.parent_id, sa.func.max(publications.c.page_id))
        .where(tx.among(publications.c.parent_id, page_ids))
        .where(publications.c.target_id == tx.site.target_id)
        .group_by(publications.c.parent_id)
    )
