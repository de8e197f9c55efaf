"""The right to change a site's destination, and the one way that changes are made.

Every write is an intent in the ledger first, then a write, a read-back and a confirmation. A new
holder of the site's lease fences the last one out and settles its intents by what the
destination holds, so from then on the ledger and the destination agree.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.destinations.protocol import (
    SKIPPED,
    Conflict,
    Destination,
    Document,
    Held,
    Location,
    Refused,
)
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.failures import Failure, FailureClass, backoff
from seo_pipeline.domain.files import LIST, SITE, File
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.pages import Change
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import confirmation, dirty, drift, failed_writes, objects
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import State
from seo_pipeline.ledger.queue.claims import SHORT_RETRY
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Decision
from seo_pipeline.stages.publish.compute import renderer_of
from seo_pipeline.stages.publish.files import (
    Intent,
    Written,
    already_holds,
    document_of,
    failure_for,
    posts_of,
)
from seo_pipeline.stages.worker import Worker

FILES_PER_WRITE = 500

_TRIES = 3
_PASSING = (FailureClass.TRANSIENT, FailureClass.THROTTLED)


def lease_name(site: str) -> str:
    return f"{site}:public"


class SiteWriter:
    def __init__(
        self,
        worker: Worker,
        lease: Lease,
        snapshot: Snapshot,
        target_id: int,
        destination: Destination,
    ) -> None:
        self.worker = worker
        self.lease = lease
        self.snapshot = snapshot
        self.config = snapshot.config
        self.renderer = renderer_of(snapshot)
        self.capabilities = capabilities_of(snapshot.config)
        self.address = self.renderer.address
        self.destination = destination
        self.problems: list[str] = []
        """Files that could not be written and that no job answers for."""
        self.failed_kinds: set[str] = set()
        """The kinds of those files."""
        self.outdated = False
        """Whether one of those is there in an older form, with its older links."""
        self._target_id = target_id
        self.in_doubt = False
        """A write may have landed unconfirmed. `recover` must come before any other."""
        self.last_put: Sequence[str] = ()

    def read(self) -> AbstractContextManager[Transaction]:
        return self.worker.read(self._target_id)

    def write(self) -> AbstractContextManager[Transaction]:
        """Open a fenced write about this writer's destination, whichever is planned now."""
        return self.worker.write(self.lease, target_id=self._target_id)

    def require_running(self, tx: Transaction, stage: Stage = Stage.PUBLISH) -> Decision:
        """Raise `Paused` if a pause has come since the work began."""
        return gate.require(tx, self.worker.actor, stage, started=True)

    def proceed(self) -> None:
        """For a destination to call between its requests."""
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

    def intend(self, tx: Transaction, files: Sequence[File]) -> Intent:
        self.begin_writing(tx, f"a write of {len(files)} pages")
        entries = [file.entry for file in files]
        known = objects.at(tx, [entry.path for entry in entries])
        if self.capabilities.by_identity:
            known = posts_of(tx, entries, known)
        for entry in entries:
            entry.receipt = known[entry.path].receipt if entry.path in known else None
        return Intent(objects.intend(tx, entries), files, known)

    def put(self, intent: Intent) -> Written:
        """Carry out a committed intent. Pass the result to `confirm`."""
        self.last_put = [file.entry.path for file in intent.files]
        documents = [document_of(file, intent.known.get(file.entry.path)) for file in intent.files]
        outcomes = self.destination.put(documents)
        replaceable = [
            place
            for place, outcome in enumerate(outcomes)
            if isinstance(outcome, Conflict) and self._may_replace(outcome, documents[place])
        ]
        if replaceable:
            forced = [replace(documents[place], overwrite=True) for place in replaceable]
            for place, outcome in zip(replaceable, self.destination.put(forced), strict=True):
                outcomes[place] = outcome
        written = Written(intent.id, [], [], {}, set())
        for (entry, _, _), outcome in zip(intent.files, outcomes, strict=True):
            if isinstance(outcome, Held) and outcome.digest == entry.digest:
                entry.receipt = outcome.receipt
                written.confirmed.append(entry)
            elif outcome is SKIPPED:
                written.skipped.add(entry.path)
            else:
                written.failures[entry.path] = failure_for(entry.path, outcome)
                if isinstance(outcome, Held) or (isinstance(outcome, Refused) and outcome.partial):
                    written.partial.append(entry)
        return written

    def _may_replace(self, conflict: Conflict, document: Document) -> bool:
        """A file of ours that someone altered, yes. A person's edit or another's page, never."""
        at_our_path = not self.capabilities.by_identity and document.expected is not None
        return (conflict.ours or at_our_path) and not conflict.edited

    def confirm(self, tx: Transaction, written: Written) -> list[Change]:
        self.end_writing(tx)
        objects.resolve(tx, written.intent_id)
        if written.partial:
            objects.intend(tx, written.partial)
            self.in_doubt = True
        for entry in written.partial:
            tx.events.add(
                EventKind.PARTIAL, entry.page_id or None, entry.job_id, detail={"path": entry.path}
            )
        return confirmation.confirm(tx, written.confirmed)

    def store(self, files: Sequence[File]) -> set[str]:
        """Write those that the destination does not hold already. Returns the paths that failed."""
        failed: set[str] = set()
        for batch in chunks(files, self.destination.batch_size):
            for attempt in range(1, _TRIES + 1):
                failures = self._store_once(batch)
                waits = [one.retry_after or 0 for one in failures.values() if one.kind in _PASSING]
                if not waits or attempt == _TRIES:
                    break
                rules = self.config.queue.backoff
                delay = max(backoff(attempt, rules.first, rules.max), *waits)
                self.worker.clock.sleep(min(delay, SHORT_RETRY))
            if failures:
                failed |= self._report_failures(batch, failures)
        return failed

    def _store_once(self, files: Sequence[File]) -> dict[str, Failure]:
        with self.write() as tx:
            known = objects.at(tx, [file.entry.path for file in files])
            new = [file for file in files if not already_holds(known.get(file.entry.path), file)]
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
        """A person's edit at the destination goes to review, and is no failure."""
        failed, edited = set(), set()
        with self.write() as tx:
            for entry, _, _ in files:
                failure = failures.get(entry.path)
                if failure and failure.kind == FailureClass.NEEDS_REVIEW:
                    edited.add(entry.page_id)
                elif failure:
                    failed.add(entry.path)
                    self.report(tx, entry.page_id, entry.kind, "; ".join(failure.errors.values()))
            drift.send_to_review(tx, edited)
            self.outdated |= bool(objects.at(tx, failed))
        return failed

    def report(self, tx: Transaction, page_id: int, kind: str, cause: str) -> None:
        self.failed_kinds.add(kind)
        tx.events.add(EventKind.WRITE_FAILED, page_id or None, detail={"cause": cause})
        failed_writes.record(tx, cause)
        if cause not in self.problems:
            self.problems.append(cause)

    def retire_lists(
        self, tx: Transaction, page_ids: Collection[int], files: Iterable[File]
    ) -> None:
        """Have the list pages removed that a hub left behind when it shrank or moved."""
        kept = {file.entry.path for file in files}
        lists = objects.of_pages(tx, page_ids, LIST)
        present = {file.path for file in lists if file.state == State.PRESENT}
        dirty.mark(tx, Dirty.OBSOLETE, present - kept)

    def store_set(self, kind: str, files: Sequence[tuple[str, bytes]]) -> bool:
        """Make these the site's files of one kind, and say whether all could be written.

        Others of the kind go at the next deploy.
        """
        if not self.capabilities.site_files:
            return True
        failed = self.store([File.of(path, body, SITE, kind) for path, body in files])
        wanted = {path for path, _ in files}
        with self.write() as tx:
            held = [one.path for one in objects.site_files_of(tx, kind) if one.kind == kind]
            dirty.mark(tx, Dirty.OBSOLETE, [path for path in held if path not in wanted])
        return not failed

    def recover(self) -> None:
        """Settle the last holder's intents by what the destination holds."""
        with self.read() as tx:
            intents = objects.unconfirmed(tx, self._target_id)
        for intent_id, entries in intents.items():
            places = [Location(entry.path, entry.receipt, entry.identity) for entry in entries]
            landed = [
                replace(entry, receipt=held.receipt)
                for entry, held in zip(entries, self.destination.inspect(places), strict=True)
                if held and held.digest == entry.digest
            ]
            with self.write() as tx:
                objects.resolve(tx, intent_id)
                changes = confirmation.confirm(tx, landed, recovered=True)
                confirmation.redraft_referrers(tx, changes)
                tx.events.add(
                    EventKind.RECOVERED, detail={"intended": len(entries), "found": len(landed)}
                )
        self.in_doubt = False
