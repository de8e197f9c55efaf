"""Which runs the reaper ends."""

import pytest
from dagster import AssetKey, DagsterRunStatus, RunRequest, job

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher.local_run import LocalRuns
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.orchestration import heartbeat, names

BEATING = RunRequest(job_name="towns_deploy", tags={names.HEARTBEAT_TAG: "on"})


@pytest.fixture
def reap(bench):
    bench.driver.plan()
    return lambda **options: heartbeat.reap(bench.instance, bench.driver.ledger, **options)


@pytest.mark.parametrize(
    ("status", "outcome"),
    [("STARTED", "FAILURE"), ("STARTING", "FAILURE"), ("CANCELING", "CANCELED")],
)
def test_a_run_is_ended_once_its_heartbeat_lapses(bench, reap, status, outcome):
    run = bench.record(BEATING, DagsterRunStatus(status))
    with heartbeat.run_lease(bench.driver.ledger, run.run_id):
        assert reap(none_starting=True) == []
        bench.driver.pass_time(3600)
        assert reap() == [run.run_id]
    assert bench.instance.get_run_by_id(run.run_id).status.value == outcome


def test_a_run_is_given_time_to_start(bench, reap):
    run = bench.record(RunRequest(job_name="towns_deploy"), DagsterRunStatus.STARTING)
    assert reap() == []
    assert reap(none_starting=True) == [run.run_id]


def test_a_run_that_never_starts_is_ended_in_time(bench, reap):
    run = bench.record(RunRequest(job_name="towns_deploy"), DagsterRunStatus.STARTING)
    bench.instance.report_engine_event("launched", run)
    assert reap() == []
    bench.driver.pass_time(3600)
    assert reap() == [run.run_id]


def test_only_runs_that_are_wholly_ours_are_ended(bench, reap):
    @job
    def theirs():
        pass

    def started(*assets):
        return bench.instance.add_run(
            template._replace(
                run_id=f"run-{len(bench.instance.get_runs())}",
                asset_selection=frozenset(assets) or None,
            )
        )

    template = bench.instance.create_run_for_job(theirs, status=DagsterRunStatus.STARTED)
    ours = names.asset_key("towns", Stage.DRAFT)
    started(AssetKey("revenue"))
    started(AssetKey("revenue"), ours)
    materialized = started(ours)
    assert reap(none_starting=True) == [materialized.run_id]


def test_run_starts_by_reaping(bench, reap):
    lost = bench.record(BEATING)
    runs = LocalRuns(bench.instance, bench.driver.worker(), [])
    runs.catch_up(Scope(), Stage.DRAFT)
    assert bench.instance.get_run_by_id(lost.run_id).is_failure
    assert bench.instance.get_run_by_id(*runs.run_ids).is_success
