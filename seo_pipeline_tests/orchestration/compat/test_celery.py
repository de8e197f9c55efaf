"""What a broker changes in the definitions, and what is checked before a process starts."""

import sys
from types import SimpleNamespace

import pytest
from dagster import DagsterEventType, Definitions, Failure, RunRequest, asset, multiprocess_executor

from seo_pipeline import build_definitions
from seo_pipeline.config.project import load_project
from seo_pipeline.config.services import BrokerUnavailable
from seo_pipeline.config.variables import BROKER_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher import preflight
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.compat.celery import app as broker
from seo_pipeline.orchestration.compat.celery.submission import Submission
from seo_pipeline.orchestration.heartbeat import Pulse, beating
from seo_pipeline_tests.support.commands import command

on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@on_postgresql
def test_only_the_stages_go_to_workers_and_their_executor_stays(project, database_url, redis):
    @asset
    def revenue():
        pass

    theirs = Definitions(assets=[revenue], executor=multiprocess_executor)
    defs = Definitions.merge(theirs, build_definitions(project.directory))
    Definitions.validate_loadable(defs)
    jobs = {job.name: job for job in defs.resolve_all_job_defs()}
    on_workers = {name for name, job in jobs.items() if job.executor_def.name == "celery"}
    assert on_workers == {f"towns_{name}" for name in (*Stage, "pages")}
    assert jobs["seo_resume"].executor_def.name == "in_process"
    assert jobs["__ASSET_JOB"].executor_def.name == "multiprocess"
    for stage in Stage:
        queues = {node.tags[names.QUEUE_TAG] for node in jobs[f"towns_{stage}"].nodes}
        assert queues == {f"seo_pipeline.{stage}"}
    unrouted = [one.name for one in jobs["__ASSET_JOB"].nodes if names.QUEUE_TAG not in one.tags]
    assert unrouted == ["revenue"]


@pytest.mark.slow
@on_postgresql
def test_run_needs_no_worker(project, database_url, redis):
    assert command(project, "run").code == 0
    assert (project.public / "region-1/town-1/index.html").exists()


@on_postgresql
def test_a_missing_extra_is_named(project, database_url, redis, monkeypatch):
    monkeypatch.setitem(sys.modules, "dagster_celery", None)
    with pytest.raises(InputError, match=r"its extra `celery`"):
        build_definitions(project.directory)


def test_a_worker_needs_a_broker(project):
    refused = project.cli("worker")
    assert (refused.returncode, BROKER_VARIABLE in refused.stderr) == (2, True)


@on_postgresql
def test_a_broker_that_refuses_or_is_down_stops_the_start(
    project, database_url, redis, monkeypatch
):
    loaded = load_project(project.directory)
    preflight.check(loaded)
    monkeypatch.setenv(BROKER_VARIABLE, redis.url.replace(redis.password, "hunter2"))
    with pytest.raises(BrokerUnavailable, match="password") as refusal:
        preflight.check(loaded)
    assert "hunter2" not in str(refusal.value)
    redis.stop()
    with pytest.raises(BrokerUnavailable, match="refused"):
        preflight.check(loaded)


@on_postgresql
def test_a_step_waits_while_queued_and_is_sent_again_once_lost(database_url, bench, redis):
    run, queue = bench.record(RunRequest(job_name="towns_deploy")), names.queue(Stage.DEPLOY)
    driver, sent = bench.driver, []

    def wait(seconds):
        driver.pass_time(seconds)
        return submission.ready()

    def send():
        sent.append(app.send_task("execute_plan", queue=queue, priority=5))
        return sent[-1]

    def drop_it():
        with app.connection_for_write() as connection:
            connection.default_channel.queue_purge(queue)
        return wait(100), wait(5)

    with broker.celery_app() as app:
        step = SimpleNamespace(key="deploy", tags={names.QUEUE_TAG: queue})
        pulse = Pulse(driver.ledger, run.run_id, "run")
        submission = Submission(bench.instance, driver.ledger, pulse, run, step, send, False)
        assert (wait(1000), len(sent), beating(driver.ledger)) == (False, 1, {run.run_id})
        (said,) = bench.instance.all_logs(run.run_id, DagsterEventType.ENGINE_EVENT)
        assert said.message == "Steps wait for a worker: 1 in seo_pipeline.deploy."
        redis.stop()
        assert (wait(100), wait(5), len(sent)) == (False, False, 1)
        said = bench.instance.all_logs(run.run_id, DagsterEventType.ENGINE_EVENT)[-1]
        assert "is unavailable" in said.message
        redis.start()
        assert (wait(100), wait(5), len(sent)) == (False, False, 2)
        assert (drop_it(), len(sent)) == ((False, False), 3)
        with pytest.raises(Failure, match="lost its worker 3 times"):
            drop_it()


@on_postgresql
def test_only_draft_and_validate_workers_do_without_the_folder(database_url, redis, tmp_path):
    refused = command(None, "worker", "--stage", "publish", "--project", tmp_path / "absent")
    assert (refused.code, "only draft and validate" in refused.err) == (2, True)
