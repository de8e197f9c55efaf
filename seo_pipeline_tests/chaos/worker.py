"""A worker process: the product's own plan, stages, sync and deploy in a loop, without Dagster.

It takes production and staging by turns, at random. Faults are patched in from outside; the product
has no hooks for them. A full disk is half a file and `ENOSPC` at the site, `RLIMIT_FSIZE` at a
commit on SQLite, and an error that the server is made to raise on PostgreSQL.
"""

import copy
import errno
import logging
import os
import random
import resource
import signal
import time
from contextlib import contextmanager

import sqlalchemy as sa

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.ledger.catalog import approvals, pages, plans
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import LeaseLost
from seo_pipeline.ledger.db import compression, schema
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.loop import Handler
from seo_pipeline.stages.model_calls.handler import CallingHandler
from seo_pipeline.stages.plan import inputs, planner
from seo_pipeline.stages.plan.writing import writer
from seo_pipeline.stages.publish.publisher import Publisher
from seo_pipeline.stages.runner import PARTITIONED_STAGES, draft_and_validate, run_stage
from seo_pipeline.stages.search import sync
from seo_pipeline.stages.validate import validator
from seo_pipeline_tests.chaos import points, storm_site
from seo_pipeline_tests.chaos.forks import die
from seo_pipeline_tests.chaos.orders import Orders
from seo_pipeline_tests.support.environments import within

KILL, STALL = "kill -9", "SIGSTOP"
BATCH = 15

_POSTGRESQL_IS_FULL = "DO $$ BEGIN RAISE 'No space left' USING ERRCODE = 'disk_full'; END $$"


def main(directory, folder, seed):
    os.dup2(os.open(folder / "workers.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    logging.basicConfig(format="%(asctime)s %(process)d %(message)s", force=True)
    random.seed(seed)
    Handler.batch_size = Publisher.batch_size = writer.CHUNK = BATCH
    validator.LARGE_BATCH, compression.FEWEST_DOCUMENTS = 1, 2  # so that small ones count as large
    Saboteur(Orders(folder)).install()

    workers = {}
    while True:
        name = random.choice(list(storm_site.ENVIRONMENTS))
        try:
            with within(name):
                workers[name] = workers.get(name) or storm_site.open_worker(directory)
                _one_run(workers[name], is_staging=name == storm_site.STAGING)
        except (Paused, LeaseLost, LedgerUnavailable, DestinationError) as error:
            logging.warning("the run in %s ended: %s", name, error)
        time.sleep(0.3)


def has_planned_tables(worker):
    """Quicker than the planner's own test, since only the tables change here."""
    if not worker.ledger.site_names():
        return False
    with worker.read() as tx:
        last = not tx.site.half_planned and plans.by_id(tx, tx.site.plan_id)
    return last and last.summary.sources == inputs.source_versions(worker.site)


def has_work(tx):
    return storm_site.has_jobs(tx) or approvals.any_unseen(tx) or deployer.is_needed(tx)


def _one_run(worker, is_staging):
    if not has_planned_tables(worker):
        planner.plan(worker)
    if is_staging:
        storm_site.review(worker)
    elif random.random() < 0.3 and not storm_site.is_synced(worker):  # else staging always leads
        sync.sync(worker)
    with worker.read() as tx:
        is_outdated, is_idle = planner.is_outdated(tx), not has_work(tx)
        has_lapsed = len(leases.live_anywhere(tx)) < len(tx.rows(sa.select(schema.leases)))
        partitions = [one.id for one in pages.all_partitions(tx)]
    if is_outdated or (is_idle and has_lapsed):  # any plan reaps the leases of the dead
        planner.plan(worker)
    elif is_idle:
        return
    # Runs over a part of the site put deploys in the middle of the backlog.
    part = frozenset(random.sample(partitions, len(partitions) * 2 // 3))
    scope = Scope(part) if random.random() < 0.5 else Scope()
    if random.random() < 0.5:  # as a large `run` does
        draft_and_validate(worker, scope)
    for stage in PARTITIONED_STAGES:
        run_stage(worker, stage, scope)
    with worker.read() as tx:
        needed = deployer.is_needed(tx)
    if needed:
        deployer.deploy(worker)


class Saboteur:
    def __init__(self, orders):
        self._orders = orders
        self._writes_to_fail = 0
        self._delivered = {}

    def install(self):
        points.around("destinations.staging:Staging.write", self._write_file)
        points.around("destinations.directory:DirectoryDestination.put", self._put)
        points.around("stages.worker:Worker.write", self._write_ledger)
        for handler in (
            "draft.drafter:Drafter",
            "validate.validator:Validator",
            "publish.publisher:Publisher",
        ):
            points.around(f"stages.{handler}.handle", self._handle)
        points.install(self._reach)

    def _strikes(self, place):
        return self._orders.take(place) and self._orders.report(place)

    def _reach(self, point):
        if fault := self._orders.take(point):
            report = self._orders.report(point)
            if fault == KILL:
                die()
            while report.exists():
                os.kill(os.getpid(), signal.SIGSTOP)

    def _write_file(self, write, staging, names, body):
        if self._strikes("site disk"):
            self._writes_to_fail = random.randint(1, 4)
        if not self._writes_to_fail:
            return write(staging, names, body)
        self._writes_to_fail -= 1
        write(staging, names, body[: len(body) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _put(self, put, destination, documents):
        if documents and self._strikes("destination request"):
            put(destination, documents)
        return put(destination, documents)

    def _handle(self, handle, handler, batch, snapshot):
        """Deliver a batch again at once, and with it one from long ago."""
        as_claimed = copy.deepcopy(batch)
        earlier = self._delivered.setdefault((handler.stage, handler.worker), as_claimed)
        handle(handler, batch, snapshot)
        if self._strikes(f"{handler.stage} batch"):
            if isinstance(handler, CallingHandler):  # its batch is not done until the replies come
                handler._fetch_until_done()
            for again in (as_claimed, earlier):
                handle(handler, copy.deepcopy(again), snapshot)

    @contextmanager
    def _write_ledger(self, write, *arguments, **options):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        full = False
        try:
            with write(*arguments, **options) as tx:
                yield tx
                if full := random.random() < 0.1 and self._orders.take("ledger disk"):
                    if tx.postgresql:
                        tx.connection.exec_driver_sql(_POSTGRESQL_IS_FULL)
                    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        except LedgerUnavailable:
            if full:
                self._orders.report("ledger disk")
            raise
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert not full, "a commit succeeded on a full disk"
        if random.random() < 0.1 and self._strikes("ledger commit"):
            raise LedgerUnavailable("the ledger is unavailable: the reply to a commit was lost")
