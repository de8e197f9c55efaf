"""What the parts of one audit share: its view of the ledger, its paced reads, and its notes."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.urls import Address
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.destinations.protocol import Destination, Held, Location
from seo_pipeline.domain.clock import Clock
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import audits, dirty
from seo_pipeline.ledger.outputs.objects import Object
from seo_pipeline.stages.audit.notes import Notes
from seo_pipeline.stages.publish.compute import layout_version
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
    def __init__(
        self,
        worker: Worker,
        config: SiteConfig,
        target_id: int,
        destination: Destination,
        rate: float,
    ) -> None:
        self.config = config
        self.address = Address(config.base_url)
        self.destination = destination
        self.capabilities = capabilities_of(config)
        self.notes = Notes()
        self.rate = rate
        self.batch_size = max(1, min(int(rate), _LARGEST_BATCH))
        self.clock = worker.clock
        self._pace = Pace(rate, worker.clock)
        self._worker = worker
        self._target_id = target_id

    def ledger(self, *, write: bool = False) -> AbstractContextManager[Transaction]:
        """Open a transaction about the destination that the audit began on."""
        return (self._worker.write if write else self._worker.read)(target_id=self._target_id)

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        self._pace.take(len(locations))
        return self.destination.read(locations)

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        self._pace.take(len(locations))
        return self.destination.inspect(locations)

    def current(self, tx: Transaction, seen: Sequence[Object]) -> set[str]:
        """The paths whose content may be judged. SectionRequest only after it has been read."""
        restyling = dirty.written_layout(tx) != layout_version(tx.site.snapshot)
        if restyling or tx.site.config.base_url != self.config.base_url:
            return set()
        return {one.path for one in audits.settled(tx, dirty.up_to_date(tx, seen))}

    def all_current(self, seen: Sequence[Object]) -> bool:
        with self.ledger() as tx:
            return self.current(tx, seen) == {one.path for one in seen}
