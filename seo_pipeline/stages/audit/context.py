"""What the parts of one audit share: its view of the ledger, its paced reads and its store."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from seo_pipeline.content.urls import Address
from seo_pipeline.destinations import capabilities_of, open_destination
from seo_pipeline.destinations.protocol import Held, Location
from seo_pipeline.domain.clock import Clock
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import audits, dirty
from seo_pipeline.ledger.outputs.objects import StoredFile
from seo_pipeline.stages.audit.store import AuditStore
from seo_pipeline.stages.publish.compute import layout_version, renderer_of
from seo_pipeline.stages.worker import Worker

_LARGEST_BATCH = 200


class Pace:
    """Spreads reads out. Time that was not used is not saved up for a burst."""

    def __init__(self, per_second: float, clock: Clock) -> None:
        self._clock = clock
        self._per_second = per_second
        self._free_at = 0.0

    def take(self, reads: int) -> None:
        if (wait := self._free_at - self._clock.monotonic()) > 0:
            self._clock.sleep(wait)
        self._free_at = self._clock.monotonic() + reads / self._per_second


class AuditContext:
    def __init__(self, worker: Worker, rate: float | None) -> None:
        with worker.read() as tx:
            self.snapshot, self._target_id = tx.site.snapshot, tx.site.target_id
        self.config, self.renderer = self.snapshot.config, renderer_of(self.snapshot)
        self.address = Address(self.config.base_url)
        self.capabilities = capabilities_of(self.config)
        self.rate = rate or self.capabilities.reads_per_second
        self.batch_size = max(1, min(int(self.rate), _LARGEST_BATCH))
        self.clock = worker.clock
        self._pace = Pace(self.rate, worker.clock)
        self._worker = worker
        self.destination = open_destination(self.config, worker.site.directory, worker.clock)
        self.store = AuditStore()

    def ledger(self, *, write: bool = False) -> AbstractContextManager[Transaction]:
        """Open a transaction about the destination that the audit began on."""
        return (self._worker.write if write else self._worker.read)(target_id=self._target_id)

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        self._pace.take(len(locations))
        return self.destination.read(locations)

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        self._pace.take(len(locations))
        return self.destination.inspect(locations)

    def current(self, tx: Transaction, seen: Sequence[StoredFile]) -> set[str]:
        """Return the paths that no deploy is due to change. Call this after reading the files."""
        new_layout = dirty.written_layout(tx) != layout_version(tx.site.snapshot)
        if new_layout or tx.site.config.base_url != self.config.base_url:
            return set()
        return {file.path for file in audits.settled(tx, dirty.up_to_date(tx, seen))}

    def all_current(self, seen: Sequence[StoredFile]) -> bool:
        with self.ledger() as tx:
            return self.current(tx, seen) == {file.path for file in seen}
