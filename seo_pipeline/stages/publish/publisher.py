"""Publish: put validated revisions at the destination, and withdraw pages that have no row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.jobs import Job, Kind, Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.loop import Handler
from seo_pipeline.stages.publish.batch import publish_batch, withdraw_batch
from seo_pipeline.stages.publish.session import open_site_writer
from seo_pipeline.stages.publish.site_writer import SiteWriter

_SHORTEST_TURN = 2.0
"""Seconds that a publisher keeps the site's lease although another has asked for it."""


class Publisher(Handler):
    stage = Stage.PUBLISH

    _writer: SiteWriter
    _turn_began: float

    @contextmanager
    def turn(self) -> Iterator[None]:
        with open_site_writer(self.worker) as self._writer:
            self._turn_began = self.worker.clock.monotonic()
            yield

    def next_batch_size(self) -> int:
        return min(self.batch_size, self._writer.destination.batch_size)

    def turn_is_over(self, tx: Transaction) -> bool:
        leases.verify(tx, self._writer.lease)
        had_its_turn = self.worker.clock.monotonic() - self._turn_began > _SHORTEST_TURN
        replanned = tx.site.snapshot != self._writer.snapshot
        return replanned or (had_its_turn and leases.is_wanted(tx, self._writer.lease))

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        writer = self._writer
        if leaving := [job for job in batch if job.kind == Kind.UNPUBLISH]:
            withdraw_batch(writer, self.lease, leaving)
        if coming := [job for job in batch if job.kind != Kind.UNPUBLISH]:
            skipped = publish_batch(writer, self.lease, coming, writer.destination.keeps_order)
            if skipped:  # they linked to a page that failed, so now link only to published ones
                publish_batch(writer, self.lease, skipped, chained=False)
