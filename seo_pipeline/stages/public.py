"""The right to change a site's destination, and the one way that changes are made.

Every write is an intent in the ledger first, then a write, a read-back and a confirmation. A new
holder of the site's lease fences the last one out and settles its intents by what the
destination holds, so from then on the ledger and the destination agree.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from seo_pipeline.content.layout import STYLESHEET_PATH, Layout
from seo_pipeline.content.urls import Address
from seo_pipeline.destinations import open_destination
from seo_pipeline.destinations.protocol import (
    Conflict,
    Destination,
    DestinationError,
    Document,
    Held,
    Outcome,
)
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.hashing import digest, digest_of
from seo_pipeline.ledger import confirmation, controls, leases, marks, objects, unwritten
from seo_pipeline.ledger.epochs import next_epoch
from seo_pipeline.ledger.leases import Lease
from seo_pipeline.ledger.objects import SITE, Entry, Object, State
from seo_pipeline.ledger.transaction import Snapshot, Transaction
from seo_pipeline.stages.batches import chunks
from seo_pipeline.stages.worker import POLL, Worker

FILES_PER_WRITE = 500


class File(NamedTuple):
    entry: Entry
    body: bytes

    @classmethod
    def of(cls, path: str, body: bytes, page_id: int, kind: str) -> "File":
        return cls(Entry(path, digest(body), page_id, kind), body)


class Intent(NamedTuple):
    id: int
    files: Sequence[File]
    known: dict[str, Object]


class Written(NamedTuple):
    intent_id: int
    confirmed: list[Entry]
    failures: dict[str, Failure]
    """By path."""


def lease_name(site: str) -> str:
    return f"{site}:public"


@lru_cache(maxsize=8)
def layout_of(snapshot: Snapshot) -> Layout:
    return Layout(snapshot.config, snapshot.files)


def look_of(snapshot: Snapshot) -> str:
    """Changes when every page or site file may have to be written again."""
    config = snapshot.config
    return digest_of([layout_of(snapshot).fingerprint, config.robots, config.sitemap])


class PublicSite:
    def __init__(
        self,
        worker: Worker,
        lease: Lease,
        snapshot: Snapshot,
        target_id: int,
        destination: Destination,
        despite_pause: bool,
    ) -> None:
        self.worker = worker
        self.lease = lease
        self.snapshot = snapshot
        self.config = snapshot.config
        self.layout = layout_of(snapshot)
        self.address = Address(snapshot.config.base_url)
        self.destination = destination
        self.problems: list[str] = []
        """Files that could not be written and that no job answers for."""
        self.outdated = False
        """Whether one of those is there in an older form, with its older links."""
        self._target_id = target_id
        self._despite_pause = despite_pause

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.worker.read() as tx:
            tx.site.target_id = self._target_id
            yield tx

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Fenced, and about the destination that this was opened on, whatever is planned now."""
        with self.worker.write(self.lease) as tx:
            tx.site.target_id = self._target_id
            yield tx

    def require_running(self, tx: Transaction, *, deploying: bool = False) -> None:
        if not self._despite_pause:
            controls.require_running(tx, deploying=deploying)

    def intend(self, tx: Transaction, files: Sequence[File]) -> Intent:
        self.require_running(tx)
        known = objects.at(tx, [file.entry.path for file in files])
        return Intent(objects.intend(tx, [file.entry for file in files]), files, known)

    def put(self, intent: Intent) -> Written:
        """Carry out a committed intent. Pass the result to `confirm`."""
        documents = [_document(file, intent.known.get(file.entry.path)) for file in intent.files]
        outcomes = self.destination.put(documents)
        # What we wrote and someone altered is ours to replace. Another's file never is.
        altered = [
            place
            for place, outcome in enumerate(outcomes)
            if isinstance(outcome, Conflict)
            and (outcome.ours or documents[place].path in intent.known)
        ]
        if altered:
            forced = [replace(documents[place], overwrite=True) for place in altered]
            for place, outcome in zip(altered, self.destination.put(forced), strict=True):
                outcomes[place] = outcome
        written = Written(intent.id, [], {})
        for (entry, _), outcome in zip(intent.files, outcomes, strict=True):
            if outcome == Held(entry.digest):
                written.confirmed.append(entry)
            else:
                written.failures[entry.path] = _failure(entry.path, outcome)
        return written

    def confirm(self, tx: Transaction, written: Written) -> list[confirmation.Change]:
        objects.resolve(tx, written.intent_id)
        return confirmation.confirm(tx, written.confirmed)

    def store(self, files: Sequence[File]) -> set[str]:
        """Write those that the destination does not hold already. Returns the paths that failed."""
        failed: set[str] = set()
        for batch in chunks(files, FILES_PER_WRITE):
            with self.write() as tx:
                known = objects.at(tx, [file.entry.path for file in batch])
                new = [file for file in batch if not _holds(known.get(file.entry.path), file)]
                if not new:
                    continue
                intent = self.intend(tx, new)
            written = self.put(intent)
            with self.write() as tx:
                self.confirm(tx, written)
                for entry, _ in new:
                    if failure := written.failures.get(entry.path):
                        self.report(tx, entry.page_id, "; ".join(failure.errors.values()))
            failed.update(written.failures)
            self.outdated |= not known.keys().isdisjoint(written.failures)
        return failed

    def report(self, tx: Transaction, page_id: int, cause: str) -> None:
        tx.event("write_failed", page_id or None, detail={"cause": cause})
        unwritten.record(tx, cause)
        if cause not in self.problems:
            self.problems.append(cause)

    def store_set(self, kind: str, files: Sequence[tuple[str, bytes]]) -> bool:
        """Make these the site's files of one kind, and say whether all could be written.

        Others of the kind go at the next deploy.
        """
        failed = self.store([File.of(path, body, SITE, kind) for path, body in files])
        wanted = {path for path, _ in files}
        with self.write() as tx:
            held = [one.path for one in objects.held_files(tx, kind) if one.kind == kind]
            objects.update(tx, [path for path in held if path not in wanted], state=State.DOOMED)
        return not failed

    def recover(self) -> None:
        """Settle the last holder's intents by what the destination holds."""
        with self.read() as tx:
            intents = objects.unconfirmed(tx, self._target_id)
        for intent_id, entries in intents.items():
            found = self.destination.inspect([entry.path for entry in entries])
            landed = [
                entry
                for entry, held in zip(entries, found, strict=True)
                if held == Held(entry.digest)
            ]
            with self.write() as tx:
                objects.resolve(tx, intent_id)
                changes = confirmation.confirm(tx, landed, recovered=True)
                confirmation.redraft_referrers(tx, changes)
                tx.event("recovered", detail={"intended": len(entries), "found": len(landed)})

    def lay_foundation(self) -> None:
        """Write what every page links to, and notice a new layout or an emptied destination."""
        emptied = was_emptied(self.worker, self.destination)
        with self.write() as tx:
            self.require_running(tx)
            if emptied:
                objects.forget_contents(tx)
                tx.event("destination_emptied")
            if emptied or marks.look(tx) != look_of(self.snapshot):
                marks.restyle(tx, look_of(self.snapshot))
            homeless = self.config.home and "/" not in objects.at(tx, ["/"])
        self.store_set("assets", self.layout.assets())
        if homeless:
            self.store([File.of(path, body, SITE, "home") for path, body in self.layout.home([])])


def was_emptied(worker: Worker, destination: Destination) -> bool:
    """Whether someone deleted the site, as judged by the one file that every page needs."""
    with worker.read() as tx:
        expected = objects.at(tx, [STYLESHEET_PATH])
    return bool(expected) and destination.inspect([STYLESHEET_PATH]) == [None]


@contextmanager
def public_site(worker: Worker, *, despite_pause: bool = False) -> Iterator[PublicSite]:
    """The site, ready to be written to."""
    with fenced_site(worker, despite_pause=despite_pause) as public:
        public.lay_foundation()
        yield public


@contextmanager
def fenced_site(worker: Worker, *, despite_pause: bool) -> Iterator[PublicSite]:
    """Wait for the site's lease, and hold it with a fenced and reconciled destination."""
    name = lease_name(worker.site_name)

    def ask() -> None:
        with worker.write() as tx:
            if not despite_pause:
                controls.require_running(tx)
            leases.ask_for(tx, name)

    with worker.holding([name], worker.lease_term(), ask) as lease:
        with worker.write(lease) as tx:
            epoch, snapshot, target_id = next_epoch(tx), tx.snapshot, tx.site.target_id
        destination = open_destination(snapshot.config, worker.site.directory)
        try:
            destination.fence(epoch)
            public = PublicSite(worker, lease, snapshot, target_id, destination, despite_pause)
            public.recover()
            yield public
        except DestinationError:
            with worker.write(lease):  # if it was the fence that refused, this says so instead
                raise
        finally:
            destination.close()
        with worker.read() as tx:
            wanted = leases.is_wanted(tx, lease)
    if wanted:
        time.sleep(2 * POLL)  # let the one who asked have it


def _document(file: File, known: Object | None) -> Document:
    return Document(file.entry.path, file.body, file.entry.digest, known and known.digest)


def _holds(known: Object | None, file: File) -> bool:
    entry = file.entry
    return known == Object(entry.path, entry.page_id, entry.kind, entry.digest, State.HELD)


def _failure(path: str, outcome: Outcome) -> Failure:
    if isinstance(outcome, Conflict):
        kind, cause = FailureClass.TERMINAL, "a file that is not ours is there, and was left alone"
    elif isinstance(outcome, Held):
        kind, cause = FailureClass.TRANSIENT, "what was read back is not what was written"
    else:
        kind = FailureClass.TRANSIENT if outcome.transient else FailureClass.TERMINAL
        cause = outcome.cause
    return Failure(kind, {"destination": f"{path}: {cause}"})
