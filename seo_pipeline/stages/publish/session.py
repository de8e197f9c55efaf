"""Taking the site's lease, fencing the last writer out, and settling what it left."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from seo_pipeline.destinations import open_destination
from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import LeaseLost
from seo_pipeline.ledger.outputs import dirty
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.epochs import next_epoch
from seo_pipeline.policy import gate
from seo_pipeline.stages.publish.foundation import lay_foundation
from seo_pipeline.stages.publish.site_writer import SiteWriter, lease_name
from seo_pipeline.stages.worker import POLL, Worker


@contextmanager
def open_site_writer(worker: Worker) -> Iterator[SiteWriter]:
    """The site, ready to be written to."""
    with fence_site(worker) as writer:
        for limit in writer.destination.check():
            _say_once(limit)
        lay_foundation(writer)
        yield writer


@contextmanager
def fence_site(worker: Worker, *, while_paused: bool = False) -> Iterator[SiteWriter]:
    """Wait for the site's lease, and hold it with a fenced and reconciled destination."""
    name = lease_name(worker.site_name)

    def ask() -> None:
        with worker.write() as tx:
            if not while_paused:
                gate.require(tx, worker.actor, Stage.PUBLISH, started=True)
            leases.ask_for(tx, name)

    with worker.lease_any([name], worker.lease_term(), ask) as lease:
        with worker.write(lease) as tx:
            epoch, snapshot, target_id = next_epoch(tx), tx.site.snapshot, tx.site.target_id
        destination = open_destination(snapshot.config, worker.site.directory)
        writer = SiteWriter(worker, lease, snapshot, target_id, destination)
        try:
            destination.fence(epoch, writer.proceed)
            writer.recover()
            yield writer
        except DestinationError:
            with worker.write(lease):  # if it was the fence that refused, this says so instead
                raise
        except LeaseLost:
            if not destination.fences:  # its last write may have landed over a successor's
                with worker.write(target_id=target_id) as tx:
                    dirty.mark(tx, Dirty.SUSPECT, writer.last_put)
            raise
        finally:
            destination.close()
        with worker.read() as tx:
            wanted = leases.is_wanted(tx, lease)
    if wanted:
        worker.clock.sleep(2 * POLL)  # let the one who asked have it


@cache
def _say_once(limit: str) -> None:
    logging.getLogger(__name__).warning(limit)
