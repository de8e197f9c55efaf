"""The stages, driven in this process without Dagster, for tests that are about the stages."""

import sqlalchemy as sa

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.jobs import PAGE_STAGES
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue import counts, jobs
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.plan.planner import plan
from seo_pipeline.stages.runner import PARTITIONED_STAGES, run_stage
from seo_pipeline.stages.worker import Worker
from seo_pipeline_tests.support.clock import ManualClock


class Driver:
    def __init__(self, directory, site=None, clock=None):
        self.directory = directory
        self.site = site
        self.clock = clock or ManualClock()
        self.ledger = Ledger.open(load_project(directory), clock=self.clock)

    def worker(self):
        project = load_project(self.directory)
        return Worker(self.ledger, project, project.select(self.site)[0])

    def plan(self, confirm_as=None):
        return plan(self.worker(), confirm_as)

    def stage(self, *stages, scope=None):
        return sum(run_stage(self.worker(), stage, scope or Scope()) for stage in stages)

    def deploy(self):
        return deployer.deploy(self.worker())

    def run(self):
        """Plan, work until nothing moves, and deploy."""
        planned = self.plan()
        while self.stage(*PAGE_STAGES):
            pass
        self.stage(PARTITIONED_STAGES[-1])
        self.deploy()
        return planned

    def read(self):
        return self.worker().read()

    def statuses(self):
        with self.read() as tx:
            return dict(counts.by_status(counts.of_site(tx)))

    def page(self, name):
        with self.read() as tx:
            return pages.by_key(tx, *name.split("/", 1))

    def job(self, name):
        """The page's latest job, with every column."""
        page = self.page(name)
        with self.read() as tx:
            query = sa.select(schema.jobs).select_from(jobs.LATEST)
            return tx.first(query.where(schema.pages.c.id == page.id))

    def events(self, name):
        events, page = schema.events, self.page(name)
        with self.read() as tx:
            query = sa.select(events.c.kind).where(events.c.page_id == page.id)
            return tx.scalars(query.order_by(events.c.id))

    def pass_time(self, seconds):
        self.clock.advance(seconds)

    def close(self):
        self.ledger.close()
