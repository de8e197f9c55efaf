"""The `search` asset, its schedule, and the plan that follows it."""

import re
from base64 import b64decode
from unittest.mock import patch
from xml.etree import ElementTree

import pytest
from dagster import AssetKey, AssetSpec, Definitions, RunRequest, build_schedule_context

from seo_pipeline import build_definitions
from seo_pipeline.config.project import load_project
from seo_pipeline.orchestration.definitions import outline
from seo_pipeline.stages.search import sync
from seo_pipeline_tests.support.environments import add_staging, within
from seo_pipeline_tests.support.warehouse import OTHER, TOWN, ago, export

SEARCH = AssetKey(["towns", "search"])
ROWS = [(ago(5), TOWN, 1, 10, 2), (ago(3), TOWN, 2, 20, 2), (ago(2), f"{OTHER}x", 0, 10, 6)]


def has_search(project):
    definitions = build_definitions(project.directory)
    return (
        SEARCH in definitions.resolve_all_asset_keys(),
        "towns_search_schedule" in {schedule.name for schedule in definitions.schedules},
    )


def test_only_a_site_with_sources_has_the_asset_and_no_environment_inherits_it(project):
    before = outline(load_project(project.directory).sites["towns"])
    assert has_search(project) == (False, False)
    export(project, ROWS)
    assert outline(load_project(project.directory).sites["towns"]) != before
    assert has_search(project) == (True, True)
    add_staging(project)
    with within("staging"):
        assert has_search(project) == (False, False)

    project.config["search"]["source"]["asset"] = "warehouse / search"
    project.save()
    theirs = AssetSpec(["warehouse", "search"])
    merged = Definitions.merge(Definitions([theirs]), build_definitions(project.directory))
    Definitions.validate_loadable(merged)
    asset = merged.resolve_asset_graph().get(SEARCH)
    assert asset.parent_keys == {theirs.key}
    assert asset.freshness_policy.fail_window.days == 2

    project.config["schedules"] = {"search": False}
    project.save()
    assert has_search(project) == (True, False)


def turn(bench):
    schedule = bench.definitions.resolve_schedule_def("towns_search_schedule")
    context = build_schedule_context()
    with patch.object(type(context), "instance", bench.instance):  # it has no reference to pass
        return schedule.evaluate_tick(context)


@pytest.mark.slow
def test_a_sync_is_plotted_and_planned_for_and_a_failed_one_stops_no_page(project, bench):
    project.config["page_types"]["town"]["search"] = {"noindex": "search.clicks == 3"}
    export(project, [("never", TOWN, 1, 1, 1)])
    bench.reload()
    assert "has not been run yet" in turn(bench).skip_message
    bench.driver.run()
    assert turn(bench).run_requests
    under_way = bench.record(RunRequest(job_name="towns_search"))
    assert turn(bench).skip_message == "The last sync has not ended."
    bench.instance.report_run_failed(under_way)

    (failure,) = bench.execute("towns_search").get_step_failure_events()
    assert "row 1: date: 'never' is not a date" in failure.step_failure_data.error.message
    project.rows[1]["population"] = 777
    project.save()
    assert "towns_deploy" in bench.settle()
    assert "777" in (project.public / "region-2/town-2/index.html").read_text()

    export(project, ROWS)
    (made,) = bench.execute("towns_search").get_asset_materialization_events()
    said = {name: own.value for name, own in made.materialization.metadata.items()}
    numbers = {"clicks": 3, "impressions": 40, "position": 3, "unmatched_urls": 1, "source_days": 3}
    assert numbers.items() <= said.items()
    image = ElementTree.fromstring(b64decode(re.search(r"base64,(.*)\)", said["plot"])[1]))
    lines = [path.get("d") for path in image.findall("{*}path[@stroke-width]")]
    assert [line.count("M") for line in lines] == [2, 2]  # the day with no rows is a gap

    assert bench.settle()[0] == "towns_plan"
    assert "noindex" in (project.public / "region-1/town-1/index.html").read_text()
    assert bench.execute("towns_search").success
    assert bench.settle() == []


@pytest.mark.slow
def test_a_spent_quota_is_waited_for_or_left_to_the_next_turn_even_in_a_pause(
    project, bench, monkeypatch
):
    waits = [0, 86400]

    def limited(recorder, outcome):
        with recorder.worker.read() as tx:
            outcome.resumes_at = tx.now + waits.pop(0)

    monkeypatch.setitem(sync._READERS, "source", limited)
    export(project, [])
    bench.reload()
    bench.driver.plan()
    assert bench.execute(
        "seo_pause", {"ops": {"seo_pause_op": {"config": {"reason": "x"}}}}
    ).success
    (made,) = bench.execute("towns_search").get_asset_materialization_events()
    assert waits == []
    assert "quota is spent" in made.materialization.metadata["summary"].value
