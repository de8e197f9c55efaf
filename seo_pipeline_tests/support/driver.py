"""The stages, driven in this process without Dagster, for tests that are about the stages."""

from pathlib import Path

import sqlalchemy as sa

from seo_pipeline.config.project import SITE_FILE, load_project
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
        self._settings = self._project = None
        self.ledger = Ledger.open(self._current_project(), clock=self.clock)

    def worker(self):
        project = self._current_project()
        return Worker(self.ledger, project, project.select(self.site)[0])

    def plan(self, confirm_as=None):
        return plan(self.worker(), confirm_as)

    def stage(self, *stages, scope=None):
        return sum(run_stage(self.worker(), stage, scope or Scope()) for stage in stages)

    def deploy(self):
        return deployer.deploy(self.worker())

    def work(self):
        """Run the page stages until every job is finished, or until none moves."""
        while self.stage(*PAGE_STAGES):
            with self.read() as tx:
                if not tx.exists(schema.jobs, schema.IS_UNFINISHED):
                    return

    def run(self):
        """Plan, work until nothing moves, and deploy."""
        planned = self.plan()
        self.work()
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
            return pages.by_name(tx, name)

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

    def _current_project(self):
        """Return the project, which is loaded again only if a site's settings have changed."""
        files = [
            *Path(self.directory).glob(SITE_FILE),
            *Path(self.directory).glob(f"*/{SITE_FILE}"),
        ]
        settings = {file: file.read_bytes() for file in files if file.is_file()}
        if settings != self._settings:
            self._project, self._settings = load_project(self.directory), settings
        return self._project
