"""Publish: put validated revisions at the destination, and withdraw pages that have no row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.content import Content
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure
from seo_pipeline.domain.jobs import Job, Kind, Stage, Status
from seo_pipeline.domain.pages import Publication
from seo_pipeline.ledger.catalog import pages, revisions
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import confirmation, drift, objects, publications
from seo_pipeline.ledger.queue import claims, eligibility, jobs
from seo_pipeline.policy import retries
from seo_pipeline.stages.loop import Handler, failure_of
from seo_pipeline.stages.publish.compute import Wrapped, retire_surplus_lists, wrap
from seo_pipeline.stages.publish.files import File
from seo_pipeline.stages.publish.session import open_site_writer
from seo_pipeline.stages.publish.site_writer import SiteWriter

_SHORTEST_TURN = 2.0
"""Seconds that a publisher keeps the site's lease although another has asked for it."""


class Publisher(Handler):
    stage = Stage.PUBLISH

    _public: SiteWriter
    _turn_began: float

    @contextmanager
    def turn(self) -> Iterator[None]:
        with open_site_writer(self.worker) as self._public:
            self._turn_began = self.worker.clock.monotonic()
            yield

    def next_batch_size(self) -> int:
        return min(self.batch_size, self._public.destination.batch_size)

    def turn_is_over(self, tx: Transaction) -> bool:
        leases.verify(tx, self._public.lease)
        had_its_turn = self.worker.clock.monotonic() - self._turn_began > _SHORTEST_TURN
        replanned = tx.site.snapshot != self._public.snapshot
        return replanned or (had_its_turn and leases.is_wanted(tx, self._public.lease))

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        if leaving := [job for job in batch if job.kind == Kind.UNPUBLISH]:
            self._withdraw(leaving)
        if coming := [job for job in batch if job.kind != Kind.UNPUBLISH]:
            # Those that linked to a page that failed go again, linking only to published ones.
            skipped = self._publish(coming, chained=self._public.destination.keeps_order)
            if skipped:
                self._publish(skipped, chained=False)

    def _withdraw(self, batch: Sequence[Job]) -> None:
        with self._public.write() as tx:
            self._public.require_running(tx)
            held = claims.still_leased(tx, self.lease, batch)
            changes = confirmation.withdraw(tx, {job.page_id: job.id for job in held})
            _finish(tx, held, changes)

    def _publish(self, batch: Sequence[Job], *, chained: bool) -> list[Job]:
        public = self._public
        with public.read() as tx:
            batch = claims.still_leased(tx, self.lease, batch)
            wanted = publications_wanted(tx, batch)
        wrapped = wrap(public, wanted, chained=chained)
        failures: dict[int, Failure] = {}
        files: dict[int, list[File]] = {}
        for job, (publication, _) in zip(batch, wanted, strict=True):
            result = wrapped[job.page_id]
            if isinstance(result, Wrapped):
                entry = result.files[-1].entry
                entry.publication, entry.links, entry.job_id = publication, result.links, job.id
                entry.overwrite, publication.neighbours = job.overwrite, result.neighbours
                files[job.id] = result.files
            else:
                failures[job.id] = failure_of(job, result)

        with public.write() as tx:
            batch = claims.still_leased(tx, self.lease, batch)
            retries.fail(tx, [(job, failures[job.id]) for job in batch if job.id in failures])
            batch = [job for job in batch if job.id not in failures]
            if eligibility.has_groups(tx):  # a mate may have failed or been edited since the claim
                batch = eligibility.gate(tx, batch)
            claims.start(tx, batch)
            intent = public.intend(tx, [file for job in batch for file in files.get(job.id, ())])
        written = public.put(intent)
        skipped = [job for job in batch if files[job.id][-1].entry.path in written.skipped]
        if skipped:
            batch = [job for job in batch if files[job.id][-1].entry.path not in written.skipped]
        for job in batch:
            for file in files[job.id]:
                if file.entry.path in written.failures:
                    failures[job.id] = written.failures[file.entry.path]

        with public.write() as tx:
            # What the destination holds is recorded even for a job that was superseded meanwhile.
            changes = public.confirm(tx, written)
            rewritten = [entry.page_id for entry in written.confirmed if entry.publication]
            retire_surplus_lists(tx, rewritten, intent.files)
            if not public.destination.holds_files:  # it may have learnt to redirect since
                again = [job.page_id for job in batch if job.kind == Kind.REPUBLISH]
                drift.doubt(tx, [one.path for one in objects.of_pages(tx, again, objects.REDIRECT)])
            held = claims.still_leased(tx, self.lease, batch)
            retries.fail(tx, [(job, failures[job.id]) for job in held if job.id in failures])
            drift.flag(
                tx, [job for job in held if job.status == Status.READY_FOR_REVIEW], in_conflict=True
            )
            _finish(tx, [job for job in held if job.id not in failures], changes)
        if public.in_doubt:
            public.recover()
        return skipped


def publications_wanted(tx: Transaction, batch: Sequence[Job]) -> list[tuple[Publication, Content]]:
    """What each job would have the destination hold."""
    planned = pages.by_id(tx, [job.page_id for job in batch])
    stored = revisions.load(tx, [job.revision_id for job in batch])
    live = publications.of(tx, planned)
    shards = pages.shards(tx, {job.partition_id for job in batch})
    refs = pages.refs_of(tx, planned)
    wanted = []
    for job in batch:
        page, revision, was = planned[job.page_id], stored[job.revision_id], live.get(job.page_id)
        assert page.path and job.revision_id
        content = revision.content
        publication = Publication(
            page_id=page.id,
            revision_id=job.revision_id,
            content_hash=revision.hash,
            type=page.type,
            key=page.key,
            path=page.path,
            title=content.title.replace("\x00", ""),
            noindex=content.noindex,
            parent_id=page.parent_id,
            shard=shards[job.partition_id],
            refs=[ref.to_page_id for ref in refs.get(page.id, ())],
        )
        if page.pinned and was:  # a rollback restores content, and moves no URL
            publication.path, publication.parent_id = was.path, was.parent_id
        wanted.append((publication, content))
    return wanted


def _finish(tx: Transaction, done: Sequence[Job], changes: Sequence[confirmation.Change]) -> None:
    changed = {one.page_id for change in changes for one in change if one}
    jobs.record(tx, EventKind.VERIFIED, [job for job in done if job.page_id not in changed])
    claims.succeed(tx, done)
    confirmation.redraft_referrers(tx, changes)
