"""Which of Dagster's runs are pruned, and that what they stored goes with them."""

import time
from contextlib import closing

import pytest
from dagster import job, op

from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import home, open_instance
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.run_retention import prune_runs
from seo_pipeline_tests.orchestration.conftest import Bench
from seo_pipeline_tests.support.steps import DAY, town


@pytest.fixture
def stored(database_url, bench, project):
    """A bench on the project's own instance."""
    with open_instance(load_project(project.directory)) as instance:
        own = Bench(project, instance)
        with closing(own.driver):
            yield own


def prune(bench, seconds_later):
    project = load_project(bench.project.directory)
    return prune_runs(bench.instance, project, time.time() + seconds_later, lambda: False)


@pytest.mark.slow
def test_old_runs_and_empty_polls_go_but_for_the_latest_of_each_partition(stored, project):
    @job
    def theirs():
        op(name="nothing")(lambda: None)()

    kept = {theirs.execute_in_process(instance=stored.instance).run_id}
    stored.settle()
    for population in (7, 8):
        town(project, 5)["population"] = population
        project.save()
        stored.settle()
    runs = stored.instance.get_runs()[::-1]
    assert len(runs) == 1 + 9
    # The first plan and pages, and the last three.
    kept |= {run.run_id for run in (*runs[1:3], *runs[7:])}

    idle = stored.execute("towns_alerts", tags={names.FOUND_NOTHING_TAG: "true"}).run_id
    assert (prune(stored, 60), prune(stored, 2 * 3600)) == (0, 1)
    assert stored.instance.get_run_by_id(idle) is None

    assert prune(stored, 89 * DAY) == 0
    assert prune(stored, 91 * DAY) == 4
    assert {run.run_id for run in stored.instance.get_runs()} == kept
    assert (stored.shown.not_fresh(), stored.shown.failed_checks()) == ({}, set())
    assert stored.shown.green("published") == set(stored.shown.partitions)
    gone = {run.run_id for run in runs} - kept
    assert [
        file for file in home(load_project(project.directory)).rglob("*") if file.name[:36] in gone
    ] == []

    # Staleness is judged by runs that are no longer the latest.
    for notes in ("No page shows this.", "Nor this."):
        town(project, 5)["notes"] = notes
        project.save()
        stored.settle()
    assert stored.execute("towns_draft", tags={names.PARTITION_TAG: "town/Region 2"}).success
    assert prune(stored, 91 * DAY) > 0
    assert stored.shown.not_fresh() == {}
