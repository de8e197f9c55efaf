import pytest
import sqlalchemy as sa

from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import review
from seo_pipeline.operations.status.metrics import numbers
from seo_pipeline.policy import retries
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline_tests.support.outcomes import on_sqlite

HOUR = 3600


def numbers_of(driver):
    with driver.read() as tx:
        return numbers(tx)


def hours(n):
    return pytest.approx(n * HOUR, abs=HOUR / 10)


@on_sqlite
def test_times_follow_pages_from_draft_to_live(driver, project):
    project.config["page_types"]["town"]["review"] = "all"
    project.save()
    driver.plan()
    driver.pass_time(HOUR)
    assert numbers_of(driver)["oldest_eligible_seconds"]["draft"] == hours(1)
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    driver.pass_time(2 * HOUR)
    waiting = numbers_of(driver)
    assert waiting["oldest_eligible_seconds"] == {"draft": 0, "validate": 0, "publish": hours(2)}
    assert waiting["in_review_by_check"] == {"review_all": 12}
    assert waiting["page_types"]["region"]["backlog"] == 3

    with driver.read() as tx:
        targets = review.flagged_by(tx, None)
    review.approve(driver.worker(), targets)
    while driver.stage(Stage.PUBLISH):
        pass
    driver.pass_time(4 * HOUR)
    assert numbers_of(driver)["oldest_undeployed_seconds"] == hours(4)
    driver.run()
    driver.run()

    done = numbers_of(driver)
    states = done["time_in_state"]
    assert done["reservation_latency"]["draft"]["mean_seconds"] == hours(1)
    assert states["draft"]["eligible"]["mean_seconds"] == hours(1)
    assert states["draft"]["running"]["mean_seconds"] == hours(0)
    assert states["publish"]["running"]["count"] == 15
    assert states["validate"]["ready_for_review"]["mean_seconds"] == hours(2)
    assert (done["deploy_lag"]["count"], done["deploy_lag"]["mean_seconds"]) == (15, hours(4))
    assert (done["draft_to_live"]["count"], done["draft_to_live"]["mean_seconds"]) == (15, hours(6))
    assert (done["oldest_undeployed_seconds"], done["in_review_by_check"]) == (0, {})
    assert done["page_types"]["town"]["success_rate"] == 1
    with driver.read() as tx:
        assert not tx.exists(schema.arrivals)


def test_the_oldest_job_is_the_oldest_that_is_still_eligible(driver, project):
    driver.plan()
    driver.pass_time(2 * HOUR)
    project.rows[0]["population"] = 7
    project.save()
    driver.plan()
    driver.pass_time(HOUR)
    assert numbers_of(driver)["oldest_eligible_seconds"]["draft"] == hours(3)
    with driver.read() as tx:
        page_ids = tx.scalars(sa.select(schema.pages.c.id).where(schema.pages.c.key != "1"))
    driver.stage(Stage.DRAFT, scope=Scope.of_pages(page_ids))
    assert numbers_of(driver)["oldest_eligible_seconds"]["draft"] == hours(1)


def test_retries_leave_out_failures_that_are_final(driver):
    driver.plan()
    worker = driver.worker()
    with worker.lease_any(["slot"], 60) as lease, worker.write(lease) as tx:
        first, second, _ = claims.claim(tx, lease, Stage.DRAFT, Scope(), 3)
        kinds = FailureClass.TRANSIENT, FailureClass.TERMINAL
        retries.fail(
            tx, [(job, Failure(kind, {})) for job, kind in zip((first, second), kinds, strict=True)]
        )
    maintain(worker)
    counted = numbers_of(driver)
    assert counted["retries_by_class"] == {"infrastructure": 1, "transient": 1}
    assert counted["expired_leases"] == 1
    assert sum(own["failed"] for own in counted["page_types"].values()) == 1


@on_sqlite
def test_no_number_reads_a_table_that_grows_with_the_site(driver):
    driver.run()
    statements = []
    with driver.read() as tx:
        sa.event.listen(
            tx.connection, "before_cursor_execute", lambda *call: statements.append(call[2])
        )
        numbers(tx)
    large = ("jobs", "pages", "events", "revisions", "findings", "publications")
    assert statements
    assert not [sql for sql in statements for name in large if f"seo_{name}" in sql]


def test_causes_follow_findings_that_change_during_review(driver, project):
    project.config["page_types"]["town"]["review"] = "all"
    project.save()
    driver.run()
    page_id = driver.page("town/1").id
    twice = [Finding("own", field, "review", "odd") for field in ("title", "body")]
    with driver.worker().write() as tx:
        reviews.save_findings(tx, [(jobs.latest(tx, [page_id])[page_id], twice)])
    assert numbers_of(driver)["in_review_by_check"] == {"review_all": 11, "own": 1}
    review.reject(driver.worker(), {page_id: None}, "odd")
    assert numbers_of(driver)["in_review_by_check"] == {"review_all": 11}
