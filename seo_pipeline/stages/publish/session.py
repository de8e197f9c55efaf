"""Opens a site writer: takes the lease, fences the last writer out, and settles what it left."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from seo_pipeline.destinations import open_destination
from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import LeaseLost
from seo_pipeline.ledger.outputs import dirty, live_settings, owner_marks
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.policy import gate
from seo_pipeline.stages.loop import in_slot
from seo_pipeline.stages.ownership import require_ours
from seo_pipeline.stages.publish.shared_files import write_shared_files
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.worker import POLL, T, Worker


def run_with_writer(worker: Worker, stage: Stage, action: Callable[[SiteWriter], T]) -> T:
    """Run an action in one of a stage's slots, with the site open for writing."""

    def run(_slot: object) -> T:
        with open_site_writer(worker) as writer:
            return action(writer)

    return in_slot(worker, stage, run)


@contextmanager
def open_site_writer(worker: Worker) -> Iterator[SiteWriter]:
    """Take the site's lease, and write the files that every page needs before any page."""
    with fence_site(worker) as writer:
        for limit in writer.destination.check():
            _warn_once(limit)
        if writer.config.noindex and not writer.destination.shows_noindex():
            remedy = "install its plugin, or hide the site some other way and set `noindex: false`"
            raise InputError(f"the site is `noindex`, which this destination cannot show; {remedy}")
        write_shared_files(writer)
        _mark_if_unmarked(writer)
        yield writer


@contextmanager
def fence_site(worker: Worker, *, while_paused: bool = False) -> Iterator[SiteWriter]:
    """Wait for the site's lease, and hold it with a fenced and reconciled destination."""
    name = leases.of_site_writer(worker.site_name)

    def request_lease() -> None:
        with worker.write() as tx:
            if not while_paused:
                gate.require(tx, worker.actor, Stage.PUBLISH, started=True)
            leases.ask_for(tx, name)

    with worker.lease_any([name], worker.lease_term(), request_lease) as lease:
        with worker.write(lease) as tx:
            if tx.site.restored and not while_paused:
                raise InputError(gate.RESTORED)
            epoch, snapshot, target_id = leases.next_epoch(tx), tx.site.snapshot, tx.site.target_id
            is_confined = gate.ask(tx, worker.actor, Stage.PUBLISH, started=True).is_confined
            shown = live_settings.snapshot(tx) if is_confined else snapshot
        destination = open_destination(snapshot.config, worker.site.directory, worker.clock)
        writer = SiteWriter(worker, lease, shown, target_id, destination, is_confined=is_confined)
        try:
            if not while_paused:  # a pause must succeed, whoever has the destination
                owner = require_ours(worker.ledger, worker.site_name, snapshot.config, destination)
                writer.owner_record = owner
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
            contended = leases.is_wanted(tx, lease)
    if contended:
        worker.clock.sleep(2 * POLL)  # let the process that asked for the lease take it


def _mark_if_unmarked(writer: SiteWriter) -> None:
    """A site that release 0.1.0 wrote gets its mark even if it has nothing else to write."""
    with writer.read() as tx:
        if owner_marks.any_confirmed(tx):
            return
    with writer.write() as tx:
        writer.begin_writing(tx, "a write of the record of its owner")
    writer.leave_mark()
    with writer.write() as tx:
        writer.end_writing(tx)


@cache
def _warn_once(limit: str) -> None:
    logging.getLogger(__name__).warning(limit)
