"""Every change to a site's destination goes through a `SiteWriter`, under the site's lease.

1. `session` takes the lease, checks the destination's owner, and fences the last writer out.
2. `recover` settles that writer's intents by what the destination holds.
3. `intend` records the paths and digests that are about to be written, and that is committed.
4. `put` writes each file and reads it back.
5. `confirm`, in a transaction that needs the lease, records the publication, its event, its deploy
   request and marks on whatever links to it.

`store` takes steps 3 to 5, with retries, for the files that no job writes.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.destinations.owner import Owner
from seo_pipeline.destinations.protocol import (
    Conflict,
    Destination,
    DestinationError,
    Document,
    Location,
)
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.files import NO_FILE, PAGE, RULES, SITE, File
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.pages import Change
from seo_pipeline.domain.wording import plural
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db import identity
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import (
    confirmation,
    deploys,
    dirty,
    drift,
    failed_writes,
    objects,
    owner_marks,
)
from seo_pipeline.ledger.outputs.deploys import Changes
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import StoredFile
from seo_pipeline.ledger.queue.claims import SHORT_RETRY
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Decision
from seo_pipeline.stages.ownership import require_ours
from seo_pipeline.stages.publish import writes
from seo_pipeline.stages.publish.compute import renderer_of
from seo_pipeline.stages.publish.writes import Intent, Written
from seo_pipeline.stages.worker import Worker

FILES_PER_WRITE = 500

_TRIES = 3
_RETRYABLE = (FailureClass.TRANSIENT, FailureClass.THROTTLED)


@dataclass(eq=False, repr=False)
class SiteWriter:
    worker: Worker
    lease: Lease
    snapshot: Snapshot
    target_id: int
    destination: Destination
    owner_record: bytes | None = None
    """This is what the destination said of its owner when this writer began."""
    is_confined: bool = False
    """It passes a pause, so its snapshot is the live one, and it leaves alone what is planned."""

    def __post_init__(self) -> None:
        self.config = self.snapshot.config
        self.renderer = renderer_of(self.snapshot)
        self.capabilities = capabilities_of(self.config)
        self.address = self.renderer.address
        self.problems: list[str] = []
        """These describe the files that could not be written and that belong to no job."""
        self.failed: dict[str, str] = {}
        """This maps the path of each of those files to its kind."""
        self.unopened: set[str] = set()
        """These languages have yet to publish a page, and their own files wait for the first."""
        self.outdated = False
        """This is true if a file that failed is still there in an older form, with older links."""
        self.in_doubt = False
        """A write may have landed unconfirmed. `recover` must come before any other."""
        self.last_put: Sequence[str] = ()
        self.bytes_of_file = 16_000
        """This is the mean size in the last large write, and until then a guess."""
        self._has_left_mark = False

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.worker.read(self.target_id) as tx:
            if self.is_confined:  # links too go by the live settings
                tx.site = replace(tx.site, snapshot_digest=self.snapshot.digest)
            yield tx

    def write(self) -> AbstractContextManager[Transaction]:
        """Open a fenced write about this writer's destination, whichever is planned now."""
        return self.worker.write(self.lease, target_id=self.target_id)

    def require_running(self, tx: Transaction, stage: Stage = Stage.PUBLISH) -> Decision:
        """Raise `Paused` if a pause has come since the work began."""
        return gate.require(tx, self.worker.actor, stage, started=True)

    def proceed(self) -> None:
        """Raise if the lease is lost or the site paused. Destinations call it between requests."""
        with self.read() as tx:
            leases.verify(tx, self.lease)
            self.require_running(tx)

    def begin_writing(self, tx: Transaction, what: str) -> None:
        """Where no fence can stop a write, say that one is in flight, so that others wait."""
        self.require_running(tx)
        if not self.destination.fences:
            leases.describe(tx, self.lease, what)

    def end_writing(self, tx: Transaction) -> None:
        if not self.destination.fences:
            leases.describe(tx, self.lease, None)

    def leave_mark(self) -> None:
        """Tell the destination who writes to it, once, before anything there changes."""
        if self._has_left_mark:
            return
        name = self.worker.site_name
        for _ in range(_TRIES):
            with self.write() as tx:
                owner = Owner(tx.scoped(name), identity.of_ledger(tx).id, owner_marks.new(tx))
            if self.destination.write_owner(name, owner.record, self.owner_record):
                with self.write() as tx:
                    owner_marks.confirm(tx, owner.mark)
                self._has_left_mark = True
                return
            self.owner_record = require_ours(
                self.worker.ledger, name, self.config, self.destination
            )
        raise DestinationError("something keeps changing the destination's record of its owner")

    def intend(self, tx: Transaction, files: Sequence[File]) -> Intent:
        """Record that these files are about to be written. Commit this before calling `put`."""
        self.begin_writing(tx, f"a write of {plural(len(files), 'page')}")
        entries = [file.entry for file in files]
        known = objects.at(tx, [entry.path for entry in entries])
        if self.capabilities.by_identity:
            known = writes.match_posts(tx, entries, known)
        adopted = writes.adoptions_of(tx, entries)
        for entry in entries:
            there = adopted.get(entry.path) or known.get(entry.path)
            entry.receipt = there.receipt if there else None
        return Intent(objects.intend(tx, entries), files, known, adopted)

    def put(self, intent: Intent) -> Written:
        """Carry out a committed intent. Pass the result to `confirm`."""
        if not all(writes.is_present(file.entry, intent.known) for file in intent.files):
            self.leave_mark()
        self.last_put = [file.entry.path for file in intent.files]
        documents = [writes.document_of(self.renderer, file, intent) for file in intent.files]
        if len(documents) >= FILES_PER_WRITE:
            self.bytes_of_file = 1 + sum(len(own.body) for own in documents) // len(documents)
        outcomes = self.destination.put(documents)
        replaceable = [
            index
            for index, outcome in enumerate(outcomes)
            if isinstance(outcome, Conflict) and self._may_replace(outcome, documents[index])
        ]
        if replaceable:
            forced = [replace(documents[index], overwrite=True) for index in replaceable]
            for index, outcome in zip(replaceable, self.destination.put(forced), strict=True):
                outcomes[index] = outcome
        return writes.sort_outcomes(intent, outcomes)

    def _may_replace(self, conflict: Conflict, document: Document) -> bool:
        """Allow replacing our own altered file, but never a person's edit or another's page."""
        was_written = document.expected is not None and not document.adopts
        at_our_path = was_written and not self.capabilities.by_identity
        return (conflict.ours or at_our_path) and not conflict.edited

    def confirm(self, tx: Transaction, written: Written) -> list[Change]:
        self.end_writing(tx)
        objects.resolve(tx, written.intent_id)
        if written.partial:
            objects.intend(tx, written.partial)
            self.in_doubt = True
        for entry in written.partial:
            detail = {"path": entry.path}
            tx.events.add(EventKind.PARTIAL, entry.page_id or None, entry.job_id, detail=detail)
        return confirmation.confirm(tx, written.confirmed)

    def store(self, files: Sequence[File]) -> set[str]:
        """Write the files that the destination lacks, and return the paths that failed."""
        failed: set[str] = set()
        for batch in chunks(files, self.destination.batch_size):
            for attempt in range(1, _TRIES + 1):
                failures = self._store_once(batch)
                retryable = [failure for failure in failures.values() if failure.kind in _RETRYABLE]
                waits = [failure.retry_after or 0 for failure in retryable]
                if not waits or attempt == _TRIES:
                    break
                delay = max(self.config.queue.backoff.after(attempt), *waits)
                self.worker.clock.sleep(min(delay, SHORT_RETRY))
            if failures:
                failed |= self._report_failures(batch, failures)
        return failed

    def _store_once(self, files: Sequence[File]) -> dict[str, Failure]:
        with self.write() as tx:
            known = objects.at(tx, [file.entry.path for file in files])
            new = [file for file in files if not writes.is_present(file.entry, known)]
            if not new:
                return {}
            intent = self.intend(tx, new)
        written = self.put(intent)
        with self.write() as tx:
            self.confirm(tx, written)
        if self.in_doubt:
            self.recover()
        return written.failures

    def _report_failures(self, files: Sequence[File], failures: dict[str, Failure]) -> set[str]:
        """Report and return the failed paths. A person's edit goes to review instead."""
        failed, edited = set(), set()
        with self.write() as tx:
            for entry, _, _ in files:
                failure = failures.get(entry.path)
                if failure and failure.kind == FailureClass.NEEDS_REVIEW:
                    edited.add(entry.page_id)
                elif failure:
                    failed.add(entry.path)
                    cause = "; ".join(failure.errors.values())
                    self.report(tx, entry.page_id, entry.kind, entry.path, cause)
            drift.send_to_review(tx, edited)
            self.outdated |= bool(objects.at(tx, failed))
        return failed

    def report(self, tx: Transaction, page_id: int, kind: str, path: str, cause: str) -> None:
        self.failed[path] = kind
        tx.events.add(EventKind.WRITE_FAILED, page_id or None, detail={"cause": cause})
        failed_writes.record(tx, cause)
        if cause not in self.problems:
            self.problems.append(cause)

    def report_unmade(self, kind: str, path: str, cause: object) -> None:
        """Report a file of the site's own that could not be made, and so was not written."""
        with self.write() as tx:
            self.report(tx, SITE, kind, path, f"{path}: {cause}")

    def store_set(self, kind: str, files: Sequence[tuple[str, bytes]]) -> bool:
        """Make these the site's files of one kind, and say whether all could be written.

        Others of the kind go at the next deploy.
        """
        return not self.store_sets({kind: files})

    def store_sets(self, sets: Mapping[str, Sequence[tuple[str, bytes]]]) -> set[str]:
        """Do that for several kinds at once, and return those of which a file failed."""
        if not (kinds := [kind for kind in sets if self.capabilities.site_files or kind == RULES]):
            return set()
        files = [File.of(path, body, SITE, kind) for kind in kinds for path, body in sets[kind]]
        failed = self.store(files)
        with self.write() as tx:
            present = {file.path for file in objects.site_files_among(tx, kinds)}
            dirty.mark(tx, Dirty.OBSOLETE, present - {file.entry.path for file in files})
        return {file.entry.kind for file in files if file.entry.path in failed}

    def remove(self, files: Sequence[StoredFile], **after: str) -> None:
        """Take one batch of files down, and give their records these values."""
        self.last_put = paths = [file.path for file in files]
        with self.write() as tx:
            self.begin_writing(tx, f"a removal of {plural(len(files), 'page')}")
            planned = pages.by_id(tx, {file.page_id for file in files if file.kind == PAGE})
            shared = writes.sharing_files(tx, self.renderer, paths)
        stored = [file for file in files if file.digest != NO_FILE and file.path not in shared]
        self.leave_mark()
        self.destination.remove(writes.locations_of(self.snapshot, stored, planned))
        with self.write() as tx:
            self.end_writing(tx)
            objects.update(tx, paths, **after)
            deploys.request(tx, Changes(removed=paths))

    def recover(self) -> None:
        """Settle the last holder's intents by what the destination holds."""
        with self.read() as tx:
            intents = objects.unconfirmed(tx, self.target_id)
        for intent_id, entries in intents.items():
            locations = [
                Location(writes.place_of(self.renderer, entry), entry.receipt, entry.identity)
                for entry in entries
            ]
            landed = [
                replace(entry, receipt=found.receipt)
                for entry, found in zip(entries, self.destination.inspect(locations), strict=True)
                if found and found.digest == entry.digest
            ]
            with self.write() as tx:
                objects.resolve(tx, intent_id)
                changes = confirmation.confirm(tx, landed, recovered=True)
                confirmation.redraft_referrers(tx, changes)
                detail = {"intended": len(entries), "found": len(landed)}
                tx.events.add(EventKind.RECOVERED, detail=detail)
        self.in_doubt = False
