"""Writing a diff to the ledger as pages and jobs, a few thousand to a transaction."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Kind, Lane, Stage, Status
from seo_pipeline.domain.pages import TOP_LEVEL, Page
from seo_pipeline.ledger.catalog import pages, plans
from seo_pipeline.ledger.catalog.pages import Ref
from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import eligibility, jobs
from seo_pipeline.ledger.queue.jobs import NewJob
from seo_pipeline.policy import breaker
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff, checks_hash
from seo_pipeline.stages.plan.partitioner import Partitioner

CHUNK = 4000

Step = Callable[[Transaction], None]


def apply(
    fenced: Callable[[], AbstractContextManager[Transaction]], diff: Diff, confirmed_by: str | None
) -> None:
    """A small plan is one transaction. A large one keeps the site still until its last."""
    writer = _Writer(diff, confirmed_by)
    if len(diff.changed) + len(diff.rechecked) + len(diff.removed) <= CHUNK:
        with fenced() as tx:
            for step in writer.steps():
                step(tx)
    else:
        for step in writer.steps():
            with fenced() as tx:
                step(tx)


class _Writer:
    def __init__(self, diff: Diff, confirmed_by: str | None) -> None:
        self._diff = diff
        self._confirmed_by = confirmed_by
        self._types = diff.snapshot.config.page_types
        self._checks = {name: checks_hash(page_type) for name, page_type in self._types.items()}
        self._partitioner = Partitioner(diff)
        self._partitions = {wanted: self._partitioner.key(wanted) for wanted in diff.changed}
        self._partition_ids: dict[str, int] = {}
        self._inherited = self._inherit_priorities()

    def steps(self) -> Iterator[Step]:
        yield self._begin
        for batch in chunks(self._diff.changed, CHUNK):
            yield partial(self._queue_changed, batch)
        for batch in chunks(self._diff.rechecked, CHUNK):
            yield partial(self._queue_rechecks, batch)
        for gone in chunks(self._diff.removed, CHUNK):
            yield partial(self._queue_removals, gone)
        yield self._finish

    def _inherit_priorities(self) -> dict[DesiredPage, int]:
        """Prerequisites and group mates go as early as the best page that needs them."""
        inherited: dict[DesiredPage, int] = {}
        best_of_group: dict[str | None, int] = {}
        for wanted in self._diff.changed:
            if wanted.group:
                best = best_of_group.get(wanted.group, wanted.priority)
                best_of_group[wanted.group] = max(best, wanted.priority)
        for wanted in self._diff.changed:
            todo = [wanted]
            priority = best_of_group.get(wanted.group, wanted.priority)
            while todo:
                one = todo.pop()
                if priority > inherited.get(one, one.priority):
                    inherited[one] = priority
                elif one is not wanted:
                    continue
                awaited = zip(self._types[one.type].refs.values(), one.refs, strict=False)
                todo += filter(None, [one.parent, *(to for ref, to in awaited if ref.wait)])
                todo = [other for other in todo if other is not wanted]
        return inherited

    def _begin(self, tx: Transaction) -> None:
        diff = self._diff
        plans.begin(
            tx, diff.fingerprint, diff.snapshot, diff.summary, diff.destination, self._confirmed_by
        )
        new = [wanted for wanted in diff.changed if wanted.known is None]
        for wanted, page_id in zip(new, pages.reserve_ids(tx, len(new)), strict=True):
            wanted.id = page_id
        depth: dict[str, int] = {}
        for wanted in diff.changed:
            depth[wanted.type] = max(wanted.rank, depth.get(wanted.type, 0))
        needed = {(key, wanted.type) for wanted, key in self._partitions.items()}
        parents_first = sorted(needed, key=lambda one: (depth[one[1]], one[0]))
        self._partition_ids = pages.save_partitions(
            tx, [(key, name, self._partitioner.shard(name, key)) for key, name in parents_first]
        )

    def _queue_changed(self, batch: Sequence[DesiredPage], tx: Transaction) -> None:
        planned = [self._page(wanted) for wanted in batch]
        pages.save(tx, planned)
        referring = {
            _id(wanted): self._refs(wanted)
            for wanted in batch
            if wanted.refs or _id(wanted) in self._diff.known.refs
        }
        if referring:
            pages.save_refs(tx, referring)
        requests = [
            self._request(wanted, page) for wanted, page in zip(batch, planned, strict=True)
        ]
        jobs.enqueue(tx, requests, EventKind.PLANNED)

    def _page(self, wanted: DesiredPage) -> Page:
        parent_id = _id(wanted.parent) if wanted.parent else TOP_LEVEL
        return Page(
            id=_id(wanted),
            type=wanted.type,
            key=wanted.key,
            partition_id=self._partition_ids[self._partitions[wanted]],
            parent_id=wanted.known.parent_id if wanted.known and not wanted.rows else parent_id,
            path=wanted.path,
            wanted_path=wanted.wanted_path,
            priority=wanted.priority,
            publish_group=wanted.group,
            input_hash=wanted.input_hash,
            checks_hash=self._checks[wanted.type],
        )

    def _refs(self, wanted: DesiredPage) -> list[Ref]:
        shown = bool(self._diff.templates[wanted.type].uses("refs"))
        named = zip(self._types[wanted.type].refs.items(), wanted.refs, strict=False)
        return [Ref(name, _id(to), ref.wait, shown) for (name, ref), to in named if to]

    def _request(self, wanted: DesiredPage, page: Page) -> NewJob:
        priority = self._inherited.get(wanted, wanted.priority)
        request = NewJob(
            page.id, page.partition_id, Kind.GENERATE, Stage.DRAFT, self._lane(page.id), priority
        )
        if wanted.errors:
            request.failure = Failure(FailureClass.TERMINAL, wanted.errors)
        else:
            request.payload = self._diff.resolver.payload_of(wanted)
            request.row_number = wanted.row_number
            request.publish_after = wanted.publish_after
            request.blocked = wanted.blocked
        return request

    def _lane(self, page_id: int) -> Lane:
        return Lane.REFRESH if page_id in self._diff.known.published else Lane.NEW

    def _queue_rechecks(self, batch: Sequence[DesiredPage], tx: Transaction) -> None:
        """Live pages are only reported on. Pages still on their way start over."""
        current = pages.by_id(tx, [_id(wanted) for wanted in batch])
        rechecked = [replace(one, checks_hash=self._checks[one.type]) for one in current.values()]
        pages.save(tx, rechecked)
        live = publications.of(tx, current)
        requests = []
        for page_id, job in jobs.latest(tx, current).items():
            if page_id in live and (job.status == Status.SUCCEEDED or job.kind == Kind.VALIDATE):
                revision = live[page_id].revision_id
                requests.append(
                    jobs.follow(job, Kind.VALIDATE, Stage.VALIDATE, Lane.REFRESH, revision)
                )
            elif job.revision_id and job.status != Status.CANCELED and not current[page_id].pinned:
                requests.append(
                    jobs.follow(job, job.kind, Stage.VALIDATE, job.lane, job.revision_id)
                )
        jobs.enqueue(tx, requests, EventKind.REQUEUED, cause="its checks changed")

    def _queue_removals(self, batch: Sequence[Page], tx: Transaction) -> None:
        pages.save(
            tx, [replace(page, removed=True, pinned=False, publish_group=None) for page in batch]
        )
        pages.save_refs(tx, {page.id: [] for page in batch})
        # Even a page that is not known to be published: a write of it may be in flight.
        requests = [
            NewJob(page.id, page.partition_id, Kind.UNPUBLISH, Stage.PUBLISH, Lane.REFRESH, 0)
            for page in batch
        ]
        jobs.enqueue(tx, requests, EventKind.PLANNED, cause="no row makes it")

    def _finish(self, tx: Transaction) -> None:
        unchanged = self._inherited.keys() - self._partitions.keys()
        if unchanged:
            pages.raise_priorities(tx, {_id(one): self._inherited[one] for one in unchanged})
        eligibility.wake_all(tx)
        plans.finish(tx)
        breaker.lift(tx)
        budgets.try_again(tx)


def _id(wanted: DesiredPage) -> int:
    return wanted.known.id if wanted.known else wanted.id
