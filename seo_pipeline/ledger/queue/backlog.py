"""The choice of the best pages for a limited number of places, with their prerequisites."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED, PAYLOAD_VERSION, QUEUED, Kind, Status, Wait
from seo_pipeline.ledger.db.expressions import published
from seo_pipeline.ledger.db.schema import jobs, pages, publications, refs
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import deadlocks, eligibility
from seo_pipeline.ledger.queue.jobs import unfinished
from seo_pipeline.ledger.queue.scope import Scope


@dataclass(slots=True)
class _Candidate:
    job_id: int
    new: bool
    admitted: bool
    in_scope: bool
    can_go: bool
    group: str | None
    needs: list[int] = field(default_factory=list)
    """These unpublished pages must go first."""


class Backlog:
    """The site's pages that have unfinished jobs, highest priority first."""

    def __init__(self, tx: Transaction, scope: Scope) -> None:
        self.candidates: dict[int, _Candidate] = {}
        self._groups: dict[str, list[int]] = defaultdict(list)
        deadlocked = deadlocks.pages_in_cycles(tx)
        for row in tx.rows(_backlog_query(tx, scope)):
            early = row.publish_after is not None and row.publish_after > tx.now
            moving = row.status in QUEUED | LEASED and row.waits_for != Wait.INPUT
            moving = moving and row.payload_version <= PAYLOAD_VERSION
            new = row.live is None and row.kind != Kind.UNPUBLISH and not row.adopted
            group = None if row.kind == Kind.VALIDATE else row.publish_group
            can_go = moving and not early and row.page_id not in deadlocked
            candidate = _Candidate(row.id, new, row.admitted, row.in_scope, can_go, group)
            parent_behind = row.parent_live != row.parent_path and row.live != row.path
            awaits_parent = row.parent_id and (row.parent_live is None or parent_behind)
            if awaits_parent and row.kind != Kind.UNPUBLISH:
                candidate.needs.append(row.parent_id)
            if row.waits_for == Wait.REF and row.recheck_at is None:
                candidate.needs.append(row.blocked_on)  # a template may need a ref to draft
            if candidate.group is not None:
                self._groups[candidate.group].append(row.page_id)
            self.candidates[row.page_id] = candidate
        for page_id, ref_id in tx.rows(_awaited_refs(tx)):
            if page_id in self.candidates:
                self.candidates[page_id].needs.append(ref_id)

    def _closure(self, page_id: int, without: Collection[int]) -> Iterator[int]:
        """Yield the page, its unpublished prerequisites and its `publish_with` group."""
        todo, seen, seen_groups = [page_id], set(), set()
        while todo:
            page_id = todo.pop()
            if page_id in seen or page_id in without:
                continue
            seen.add(page_id)
            yield page_id
            if candidate := self.candidates.get(page_id):
                todo += candidate.needs
                if candidate.group is not None and candidate.group not in seen_groups:
                    seen_groups.add(candidate.group)
                    todo += self._groups[candidate.group]

    def pick(self, page_ids: Iterable[int], places: int, free: Collection[int] = ()) -> set[int]:
        """Fill `places` in order. A page comes with all it needs, or not at all."""
        picked: set[int] = set()
        tried_groups: set[str | None] = set()
        for page_id in page_ids:
            if places <= 0:
                break
            group = self.candidates[page_id].group
            if page_id in picked or (group is not None and group in tried_groups):
                continue
            tried_groups.add(group)
            unit = list(self._closure(page_id, picked))
            cost = sum(member not in free for member in unit)
            if cost <= places and all(self.can_go(member) for member in unit):
                picked.update(unit)
                places -= cost
        return picked

    def can_go(self, page_id: int) -> bool:
        return page_id in self.candidates and self.candidates[page_id].can_go


def _backlog_query(tx: Transaction, scope: Scope) -> Any:
    return (
        eligibility.page_paths(tx)
        .join(jobs, jobs.c.page_id == pages.c.id)
        .add_columns(jobs.c.id, jobs.c.page_id, jobs.c.kind, jobs.c.status, jobs.c.waits_for)
        .add_columns(jobs.c.publish_after, jobs.c.admitted, pages.c.publish_group)
        .add_columns(eligibility.is_adopted(tx))
        .add_columns(jobs.c.blocked_on, jobs.c.recheck_at, jobs.c.payload_version)
        .add_columns(sa.case((scope.covers(tx), True), else_=False).label("in_scope"))
        .where(*unfinished(tx, set(Status) - {Status.CANCELED, Status.SUCCEEDED}))
        .order_by(jobs.c.priority.desc(), jobs.c.id)
    )


def _awaited_refs(tx: Transaction) -> Any:
    query = eligibility.unpublished_refs(tx).join(jobs, jobs.c.page_id == refs.c.page_id)
    return query.where(*unfinished(tx, QUEUED | LEASED))


def with_prerequisites(tx: Transaction, scope: Scope) -> Scope:
    """Widen a scope to the pages that its own cannot be published without."""
    if scope.partition_ids is None:
        return scope
    extra: set[int] = set()
    frontier = scope
    while found := set(_prerequisites(tx, frontier)) - extra:
        extra |= found
        frontier = Scope.of_pages(found)
    return scope.plus(extra)


def _prerequisites(tx: Transaction, scope: Scope) -> list[int]:
    moving = *unfinished(tx, QUEUED | LEASED), scope.covers(tx)
    waiting = sa.select(jobs.c.page_id).where(*moving).correlate(None)
    parents = pages.alias("parents")
    unsettled_parents = (
        sa.select(parents.c.id)
        .join_from(pages, parents, parents.c.id == pages.c.parent_id)
        .outerjoin(publications, published(tx, parents.c.id))
        .where(pages.c.id.in_(waiting), publications.c.path.is_distinct_from(parents.c.path))
    )
    awaited = _awaited_refs(tx).where(scope.covers(tx)).with_only_columns(refs.c.to_page_id)
    grouped = pages.c.publish_group.is_not(None)
    of_waiting = sa.select(pages.c.publish_group).where(pages.c.id.in_(waiting), grouped)
    groups = tx.scalars(of_waiting.distinct())
    in_groups = tx.in_site(pages), grouped, tx.among(pages.c.publish_group, groups)
    mates = sa.select(pages.c.id).where(*in_groups)
    needed_to_draft = sa.select(jobs.c.blocked_on).where(
        *unfinished(tx, [Status.PENDING]), scope.covers(tx), jobs.c.waits_for == Wait.REF
    )
    leaving = publications.c.parent_id.in_(waiting.where(jobs.c.kind == Kind.UNPUBLISH))
    children_of_leavers = sa.select(publications.c.page_id).where(
        leaving, tx.at_target(publications)
    )
    queries = unsettled_parents, awaited, needed_to_draft, mates, children_of_leavers
    return [page_id for query in queries for page_id in tx.scalars(query.distinct())]


def best_pages(tx: Transaction, scope: Scope, limit: int, stalled: Collection[int] = ()) -> Scope:
    """Choose at most `limit` pages that have work to do, counting their prerequisites."""
    backlog = Backlog(tx, scope)
    for page_id in backlog.candidates.keys() & set(stalled):
        backlog.candidates[page_id].can_go = False
    in_scope = [page_id for page_id, page in backlog.candidates.items() if page.in_scope]
    return Scope.of_pages(backlog.pick(in_scope, limit))


def waiting_for(tx: Transaction, reasons: Collection[Wait]) -> list[int]:
    """Return the ids of the pages whose jobs are pending for any of these reasons."""
    waiting = *unfinished(tx, [Status.PENDING]), jobs.c.waits_for.in_(reasons)
    return tx.scalars(sa.select(jobs.c.page_id).where(*waiting))
