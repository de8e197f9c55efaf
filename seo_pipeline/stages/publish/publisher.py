"""The publish stage's handler, which publishes revisions and withdraws pages that have no row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.jobs import Job, Kind, Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.loop import Handler
from seo_pipeline.stages.publish.batch import publish_batch, withdraw_batch
from seo_pipeline.stages.publish.session import open_site_writer
from seo_pipeline.stages.publish.shared_files import open_locales
from seo_pipeline.stages.publish.site_writer import FILES_PER_WRITE, SiteWriter

_BYTES_AT_ONCE = 32_000_000
_SHORTEST_SESSION = 2.0
"""A publisher keeps the site's lease for this many seconds even if another has asked for it."""


class Publisher(Handler):
    stage = Stage.PUBLISH
    batch_size = 4000  # most destinations ask for fewer

    _writer: SiteWriter
    _session_began: float

    @contextmanager
    def session(self) -> Iterator[None]:
        with open_site_writer(self.worker) as self._writer:
            self._session_began = self.worker.clock.monotonic()
            yield

    def next_batch_size(self) -> int:
        fitting = max(FILES_PER_WRITE, _BYTES_AT_ONCE // self._writer.bytes_of_file)
        return min(self.batch_size, self._writer.destination.batch_size, fitting)

    def should_end_session(self, tx: Transaction) -> bool:
        leases.verify(tx, self._writer.lease)
        long_enough = self.worker.clock.monotonic() - self._session_began > _SHORTEST_SESSION
        replanned = tx.site.snapshot != self._writer.snapshot and not self._writer.is_confined
        return replanned or (long_enough and leases.is_wanted(tx, self._writer.lease))

    def handle(self, batch: Sequence[Job], snapshot: Snapshot) -> None:
        writer = self._writer
        if withdrawals := [job for job in batch if job.kind == Kind.UNPUBLISH]:
            withdraw_batch(writer, self.lease, withdrawals)
        if publishes := [job for job in batch if job.kind != Kind.UNPUBLISH]:
            if writer.unopened:
                open_locales(writer, [job.page_id for job in publishes])
            skipped = publish_batch(writer, self.lease, publishes, writer.destination.keeps_order)
            if skipped:  # they linked to a page that failed, so now link only to published ones
                publish_batch(writer, self.lease, skipped, chained=False)
