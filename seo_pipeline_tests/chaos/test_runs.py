"""`seo-pipeline run` itself: several at once, killed, and asked to stop."""

import signal
from contextlib import closing

import pytest
import sqlalchemy as sa

from seo_pipeline.domain.jobs import LEASED
from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.chaos.signalled import kill_at, run_until
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.driver import Driver

pytestmark = pytest.mark.slow

PAGES = 15

# In the order that a first run meets them.
MOMENTS = {
    "making the ledger": "alembic.operations:Operations.create_index",
    "planning": "seo_pipeline.ledger.queue.jobs:enqueue",
    "making Dagster's tables": "sqlalchemy.sql.ddl:SchemaGenerator.visit_table@runs",
    "making Dagster's instance": "seo_pipeline.launcher.instance:_open",
    "drafting": "seo_pipeline.stages.draft.compute:render",
    "validating": "seo_pipeline.stages.validate.compute:structure_findings",
    "publishing": "seo_pipeline.stages.publish.batch:render_pages",
    "writing a file": "seo_pipeline.destinations.staging:Staging.write",
    "confirming": "seo_pipeline.stages.publish.site_writer:SiteWriter.put",
    "listing": "seo_pipeline.content.site_files:sitemap_index",
    "relinking": "seo_pipeline.stages.deploy.relink:render_pages",
    "deploying": "seo_pipeline.ledger.outputs.deploys:begin",
}
KILLS_IN_SHORT_FORM = ["making the ledger", "making Dagster's tables", "confirming"]


def assert_next_run_finishes(project):
    done = project.cli("run")
    assert done.returncode == 0, done.stderr
    assert_each_page_went_out_once(project)


def assert_each_page_went_out_once(project):
    assert crawl.problems(project.public, project.base_url) == []
    assert len(crawl.sitemap_entries(project.public, project.base_url)) == PAGES + 1
    with closing(Driver(project.directory)) as driver, driver.read() as tx:
        assert tx.scalars(sa.select(schema.jobs.c.status)) == ["succeeded"] * PAGES
        assert tx.scalars(sa.select(schema.events.c.kind)).count("published") == PAGES
        assert not tx.exists(schema.deploy_requests, schema.deploy_requests.c.deploy_id.is_(None))


@pytest.fixture
def long_lease(project):
    """Longer than a test may take, so that a run which waited for one to lapse would fail."""
    project.config["queue"] = {"lease": "1h"}
    project.save()


def test_several_first_runs_start_at_once(project, database_url, full_form):
    for run in [project.start("run") for _ in range(5 if full_form else 3)]:
        _, errors = run.communicate()
        assert run.returncode == 0, errors
    assert_each_page_went_out_once(project)


@pytest.mark.usefixtures("long_lease")
def test_each_run_takes_over_from_one_that_was_killed(project, database_url, full_form, struck):
    for moment in MOMENTS if full_form else KILLS_IN_SHORT_FORM:
        kill_at(project, MOMENTS[moment], "run")
        struck()
    assert_next_run_finishes(project)


@pytest.mark.usefixtures("long_lease")
def test_sigterm_costs_nothing_and_leaves_nothing_in_hand(project, database_url, full_form, struck):
    for moment in ["drafting", "validating", "publishing"] if full_form else ["publishing"]:
        stopped = run_until(project, MOMENTS[moment], signal.SIGTERM, "run")
        assert stopped.returncode > 0, stopped.stderr
        assert stopped.stderr == "error: interrupted; the next run carries on from here\n"
        struck()
        with closing(Driver(project.directory)) as driver, driver.read() as tx:
            jobs = tx.rows(sa.select(schema.jobs))
            assert {(job.attempts, job.crashes, job.lease) for job in jobs} == {(0, 0, None)}
            assert not any(job.status in LEASED for job in jobs)
            assert not tx.exists(schema.leases)
            assert tx.exists(schema.events, schema.events.c.kind == "handed_back")
    assert_next_run_finishes(project)
