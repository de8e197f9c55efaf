import pytest

from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.queue import claims
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import pauses
from seo_pipeline.operations.status.report import site_status
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.policy import retries
from seo_pipeline.stages import alerts
from seo_pipeline_tests.support.hooks import configure, hosted, webhook
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.projects import TestProject


@pytest.fixture
def project(tmp_path):
    return TestProject(tmp_path / "project", towns=120)


@pytest.fixture
def host(project):
    with hosted(project) as receiver:
        yield receiver


def any_due(driver):
    with driver.read() as tx:
        return alerts.any_due(tx)


def pause(project, reason):
    with open_workspace(project.directory) as workspace:
        pauses.pause(workspace, "kim", reason, whole_project=True)


def test_dead_letters_of_many_transactions_make_one_call(project, host, driver):
    project.config["queue"]["max_attempts"] = 1
    configure(project, webhook(host, "a", events=["dead_lettered"]), webhook(host, "deploys"))
    driver.plan()
    worker = driver.worker()
    with worker.lease_any(["worker"], 60) as lease:
        for size in (70, 50):
            with worker.write(lease) as tx:
                batch = claims.claim(tx, lease, Stage.DRAFT, Scope(), size)
                failure = Failure(FailureClass.TRANSIENT, {"model": "timed out"})
                retries.fail(tx, [(job, failure) for job in batch])
    assert any_due(driver)
    assert alerts.deliver(worker) == 1
    (call,) = host.calls
    assert call.body["count"] == driver.statuses()["dead_lettered"] == 120
    assert len({item["page"] for item in call.body["items"]}) == 100
    assert call.body["items"][0]["errors"] == {"model": "timed out"}
    assert not any_due(driver)


@on_sqlite
def test_a_held_plan_alerts_once(project, host, driver):
    configure(project, webhook(host, "a", events=["held"]))
    driver.run()
    del project.rows[3:]
    project.save()
    for _ in range(2):
        assert driver.plan().held
        alerts.deliver(driver.worker())
    (call,) = host.calls
    assert call.body["event"] == "held"
    assert call.body["items"][0]["reasons"][0] in call.body["text"]


def test_a_failed_alert_is_kept_and_holds_up_no_other_hook(project, host, driver):
    configure(project, *(webhook(host, name, events=["paused"]) for name in ("down", "up")))
    host.answers["/down"] = [(503, {"Retry-After": "600"})]
    driver.plan()
    for reason in ("one", "two", "three"):
        pause(project, reason)
    assert [len(host.at(path)) for path in ("/down", "/up")] == [1, 3]
    assert not any_due(driver)
    with driver.read() as tx:
        assert "HTTP 503" in site_status(tx)["undelivered_alerts"][0]

    driver.pass_time(601)
    assert alerts.deliver(driver.worker()) == 2
    failed, repeated, rest = host.at("/down")
    assert repeated == failed
    assert [item["reason"] for item in rest.body["items"]] == ["two", "three"]
    assert rest.key != failed.key
    assert not any_due(driver)
