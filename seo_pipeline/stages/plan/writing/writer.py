"""Writes a diff to the ledger as pages and jobs, a few thousand in each transaction.

If a large plan is cut short, the site is `half_planned` until the next plan finishes it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.hosts import host_of
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Kind, Lane, Stage, Status
from seo_pipeline.domain.pages import TOP_LEVEL, Page, split_type
from seo_pipeline.ledger.catalog import pages, plans, revisions, versions
from seo_pipeline.ledger.catalog.pages import Ref
from seo_pipeline.ledger.control import budgets, leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import dirty, publications, redirects
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.queue import eligibility, jobs
from seo_pipeline.ledger.queue.jobs import NewJob
from seo_pipeline.ledger.signals import figures
from seo_pipeline.policy import breaker
from seo_pipeline.stages.plan import search_rules
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.redirects.declared import PlannedRedirect
from seo_pipeline.stages.plan.writing.causes import Causes
from seo_pipeline.stages.plan.writing.partitioner import Partitioner

CHUNK = 4000

Step = Callable[[Transaction], None]


def apply(
    fenced: Callable[[], AbstractContextManager[Transaction]], diff: Diff, confirmed_by: str | None
) -> str:
    """Write a small plan in one transaction. A large one stops the site's work until its last.

    Return the plan's `plans.stamp`.
    """
    writer = _Writer(diff, confirmed_by)
    parts = diff.changed, diff.rechecked, diff.removed, diff.redirects.changed, diff.verdicts.fired
    if sum(len(part) for part in parts) <= CHUNK:
        with fenced() as tx:
            for step in writer.steps():
                step(tx)
    else:
        for step in writer.steps():
            with fenced() as tx:
                step(tx)
    return writer.stamp


class _Writer:
    def __init__(self, diff: Diff, confirmed_by: str | None) -> None:
        self._diff = diff
        self._confirmed_by = confirmed_by
        self._types = diff.snapshot.config.types
        self._checks = diff.checks_hashes
        self._partitioner = Partitioner(diff)
        self._partitions = self._partitioner.keys(diff.changed)
        self._partition_ids: dict[str, int] = {}
        self._inherited = self._inherit_priorities()
        self.stamp = ""

    def steps(self) -> Iterator[Step]:
        yield self._begin
        for batch in chunks(self._diff.changed, CHUNK):
            yield partial(self._queue_changed, batch)
        for batch in chunks(self._diff.rechecked, CHUNK):
            yield partial(self._queue_rechecks, batch)
        if self._diff.verdicts.priorities:
            yield self._reprioritize
        for fired in chunks(self._diff.verdicts.fired, CHUNK):
            yield partial(search_rules.queue, batch=fired, payload_of=self._diff.facts.payload_of)
        for declared in chunks(self._diff.redirects.changed, CHUNK):
            yield partial(_save_redirects, declared)
        for gone in chunks(self._diff.removed, CHUNK):
            yield partial(self._queue_removals, gone)
        yield self._finish

    def _inherit_priorities(self) -> dict[DesiredPage, int]:
        """Give prerequisites and group members the priority of the best page that needs them."""
        inherited: dict[DesiredPage, int] = {}
        best_of_group: dict[str | None, int] = {}
        for page in self._diff.changed:
            if page.group:
                best = best_of_group.get(page.group, page.priority)
                best_of_group[page.group] = max(best, page.priority)
        lowest = min((page.priority for page in self._diff.pages), default=0)
        for page in self._diff.changed:
            priority = best_of_group.get(page.group, page.priority)
            stack = [page] if priority > lowest else []
            while stack:
                needed = stack.pop()
                if priority > inherited.get(needed, needed.priority):
                    inherited[needed] = priority
                elif needed is not page:
                    continue
                awaited = zip(self._types[needed.type].refs.values(), needed.refs, strict=False)
                stack += filter(None, [needed.parent, *(to for ref, to in awaited if ref.wait)])
                stack = [other for other in stack if other is not page]
        return inherited

    def _begin(self, tx: Transaction) -> None:
        diff = self._diff
        self._causes = Causes(diff, tx.site.snapshot if tx.site.snapshot_digest else None)
        by = self._confirmed_by
        had_rules = _rules_version(tx.site.snapshot) if tx.site.snapshot_digest else None
        plans.begin(tx, diff.fingerprint, diff.snapshot, diff.summary, diff.destination, by)
        if diff.redirects.dropped or had_rules != _rules_version(diff.snapshot):
            # Under a name of its own, which a deploy that is under way will not clear.
            dirty.mark(tx, Dirty.REDIRECTS, [f"plan:{tx.site.plan_id}"])
        redirects.delete(tx, diff.redirects.dropped)
        _outdate_links(tx, diff.redirects.dropped)
        # Only the former snapshot tells why these keep their pins.
        pages.set_hashes(tx, {page.id: page.input_hash for page in diff.rehashed})
        if diff.former_names:
            self._rename(tx)
        new = [page for page in diff.changed if page.known is None]
        for page, page_id in zip(new, pages.reserve_ids(tx, len(new)), strict=True):
            page.id = page_id
        depth: dict[str, int] = {}
        for page in diff.changed:
            depth[page.type] = max(page.rank, depth.get(page.type, 0))
        needed = {(key, page.type) for page, key in self._partitions.items()}
        # Each locale's are together, so that one range of partitions backfills it.
        places = ((split_type(name)[1] or "", depth[name], key, name) for key, name in needed)
        shard = self._partitioner.shard
        parents_first = [(key, name, shard(name, key)) for *_, key, name in sorted(places)]
        self._partition_ids = pages.save_partitions(tx, parents_first)

    def _rename(self, tx: Transaction) -> None:
        """All in the plan's first transaction, as only its former snapshot tells the old names."""
        diff = self._diff
        renamed = [diff.known.by_id[page_id] for page_id in diff.former_names]
        for page in renamed if capabilities_of(tx.site.config).by_identity else ():
            page.known_as = page.known_as or f"{tx.site.name}:{diff.former_names[page.id]}"
        pages.rename(tx, renamed)
        pages.set_hashes(tx, {page.id: "" for page in diff.changed if page.former_name})
        for page in renamed:
            detail = {"from": diff.former_names[page.id], "to": page.name}
            tx.events.add(EventKind.RENAMED, page.id, detail=detail)
        dirty.outdate_layout(tx)  # lists and neighbours go by type and key

    def _queue_changed(self, batch: Sequence[DesiredPage], tx: Transaction) -> None:
        planned = [self._page(page) for page in batch]
        pages.save(tx, planned)
        had_refs = self._diff.known.refs
        referring = {
            page.id: self._refs(page) for page in batch if page.refs or page.id in had_refs
        }
        if referring:
            pages.save_refs(tx, referring)
        requests = list(map(self._new_job, batch, planned))
        known = [page.known for page in batch if page.known]
        earlier = revisions.last_payloads(tx, [page.id for page in known])
        for page, request in zip(batch, requests, strict=True):
            request.cause = self._causes.of(page, earlier.get(page.id), request.payload)
        jobs.enqueue(tx, requests, EventKind.PLANNED)
        versions.planned(tx, {page.partition_id for page in (*planned, *known)})

    def _page(self, page: DesiredPage) -> Page:
        parent_id = page.parent.id if page.parent else TOP_LEVEL
        return Page(
            id=page.id,
            type=page.type,
            key=page.key,
            partition_id=self._partition_ids[self._partitions[page]],
            parent_id=page.known.parent_id if page.known and not page.rows else parent_id,
            path=page.path,
            wanted_path=page.wanted_path,
            priority=page.priority,
            publish_group=page.group,
            input_hash=page.input_hash,
            checks_hash=self._checks[page.type],
            title=page.title,
            label=page.label,
            known_as=page.known.known_as if page.known else None,
        )

    def _refs(self, page: DesiredPage) -> list[Ref]:
        shown = bool(self._diff.templates[page.type].uses("refs"))
        named = zip(self._types[page.type].refs.items(), page.refs, strict=False)
        return [Ref(name, to.id, ref.wait, shown) for (name, ref), to in named if to]

    def _new_job(self, desired: DesiredPage, page: Page) -> NewJob:
        priority = self._inherited.get(desired, desired.priority)
        lane = Lane.REFRESH if page.id in self._diff.known.published else Lane.NEW
        job = NewJob(page.id, page.partition_id, Kind.GENERATE, Stage.DRAFT, lane, priority)
        if desired.errors:
            job.failure = Failure(FailureClass.TERMINAL, desired.errors)
        else:
            job.payload = self._diff.facts.payload_of(desired)
            job.row_number = desired.row_number
            job.publish_after = desired.publish_after
            job.blocked = desired.blocked
        return job

    def _queue_rechecks(self, batch: Sequence[DesiredPage], tx: Transaction) -> None:
        """Queue checks that only report on live pages. Unpublished revisions are checked anew."""
        current = pages.by_id(tx, [page.id for page in batch])
        saved = [replace(page, checks_hash=self._checks[page.type]) for page in current.values()]
        pages.save(tx, saved)
        live = publications.of(tx, current)
        requests = []
        for page_id, job in jobs.latest(tx, current).items():
            if page_id in live and (job.status == Status.SUCCEEDED or job.kind == Kind.VALIDATE):
                kind, lane, revision_id = Kind.VALIDATE, Lane.REFRESH, live[page_id].revision_id
            elif job.revision_id and job.status != Status.CANCELED and not current[page_id].pinned:
                kind, lane, revision_id = job.kind, job.lane, job.revision_id
            else:
                continue
            requests.append(jobs.follow(job, kind, Stage.VALIDATE, lane, revision_id))
        jobs.enqueue(tx, requests, EventKind.REQUEUED, cause="its checks changed")
        versions.planned(tx, {request.partition_id for request in requests})

    def _reprioritize(self, tx: Transaction) -> None:
        """The changed pages' new jobs have theirs already, or a higher one that they inherit."""
        given = self._diff.verdicts.priorities.items()
        pages.set_priorities(
            tx, {p.id: priority for p, priority in given if p not in self._partitions}
        )

    def _queue_removals(self, batch: Sequence[Page], tx: Transaction) -> None:
        removed = [replace(page, removed=True, pinned=False, publish_group=None) for page in batch]
        pages.save(tx, removed)
        pages.save_refs(tx, {page.id: [] for page in batch})
        # Even a page that is not known to be published: a write of it may be in flight.
        removal = Kind.UNPUBLISH, Stage.PUBLISH, Lane.REFRESH, 0
        requests = [NewJob(page.id, page.partition_id, *removal) for page in batch]
        untranslated = {page.id: page.untranslated for page in self._diff.untranslated}
        for request in requests:
            row = self._diff.redirecting.get(request.page_id)
            why = untranslated.get(request.page_id) or "no row makes it"
            request.cause = f"it redirects to {row.redirect_to}" if row else why
        jobs.enqueue(tx, requests, EventKind.PLANNED)
        versions.planned(tx, {page.partition_id for page in batch})

    def _finish(self, tx: Transaction) -> None:
        unchanged = self._inherited.keys() - self._partitions.keys()
        if unchanged:
            pages.raise_priorities(tx, {page.id: self._inherited[page] for page in unchanged})
        _retry_layout_failures(tx)
        figures.follow_plan(tx, moves_urls=self._diff.moves_urls)
        eligibility.wake_all(tx)
        plans.finish(tx)
        self.stamp = plans.stamp(tx)
        breaker.lift(tx)
        budgets.try_again(tx)


def _rules_version(snapshot: Snapshot) -> list[object] | None:
    """Return what the host's rules depend on, besides redirects and pages."""
    config = snapshot.config
    own = [snapshot.static.get(name) for name in host_of(config).files]
    return (
        [config.host, list(config.not_found_paths), config.noindex, own]
        if config.host or any(own)
        else None
    )


def _save_redirects(batch: Sequence[PlannedRedirect], tx: Transaction) -> None:
    redirects.save(tx, [redirect.stored for redirect in batch])
    # Each batch has its own mark, as a deploy may clear the last one's before this commits.
    dirty.mark(tx, Dirty.REDIRECTS, [f"plan:{tx.site.plan_id}:{batch[0].path}"])
    _outdate_links(tx, [redirect.path for redirect in batch])


def _outdate_links(tx: Transaction, paths: Collection[str]) -> None:
    dirty.mark(tx, Dirty.PAGE, publications.pointing_at(tx, paths))
    # A writer may have loaded the former links, and would then record its pages as up to date.
    if paths and leases.is_taken(tx, leases.of_site_writer(tx.site.name)):
        dirty.mark(tx, Dirty.LINKS, paths)


def _retry_layout_failures(tx: Transaction) -> None:
    """The layout is in no page's hash, so any plan may be the one that mends it."""
    again = [
        jobs.follow(job, job.kind, Stage.PUBLISH, job.lane, job.revision_id)
        for job in jobs.failed_in(tx, Stage.PUBLISH, "layout")
    ]
    jobs.enqueue(tx, again, EventKind.RETRIED, cause="its layout may be mended")
    versions.planned(tx, {request.partition_id for request in again})
