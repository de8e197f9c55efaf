"""What materializations say of their pages, and what Dagster then takes to be stale."""

from unittest.mock import patch

import pytest
from dagster import AssetKey, RunRequest

from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.operations.records import page_lines, partitions
from seo_pipeline.orchestration import heartbeat, names
from seo_pipeline.orchestration.sensors import reconcile
from seo_pipeline.stages.plan import guard
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.shown import PARTITIONED, lines_of, values_of
from seo_pipeline_tests.support.steps import configure_towns, town

REGIONS, FIRST, SECOND, THIRD = "region/0000", "town/Region 1", "town/Region 2", "town/Region 3"


def change(project, number, **cells):
    town(project, number).update(cells)
    project.save()


@pytest.mark.slow
def test_a_changed_cell_is_traced_from_the_plan_to_the_deploy(database_url, bench, project):
    bench.settle()
    assert bench.shown.not_fresh() == {}
    untouched = len(bench.shown.records("published", THIRD))
    change(project, 5, population=777)
    assert bench.settle() == ["towns_plan", "towns_pages", "towns_deploy"]

    shown, page = bench.shown, bench.driver.page("town/5")
    revision = str(bench.driver.job("town/5").revision_id)
    outcomes = ["queued", "drafted", "validated", "published", "published"]
    for asset, outcome in zip(PARTITIONED, outcomes, strict=True):
        assert shown.lines(asset, SECOND) == {
            "town/5": {
                "page": "town/5",
                "outcome": outcome,
                "changed": "population: 1005 → 777",
                "url": "https://towns.example/region-2/town-5/",
                "revision": "" if asset == "plan" else revision,
                "console": f"http://127.0.0.1:3001/sites/towns/pages/{page.id}",
            }
        }
    said = shown.said("published", SECOND)
    assert [said[name] for name in ("run_published", "pages", "failed")] == [1, 4, 0]
    assert len(shown.records("published", THIRD)) == untouched

    run_id = shown.records("published", SECOND)[-1].run_id
    with bench.driver.read() as tx:
        assert shown.said("deploy")["id"] == deploys.recent(tx, 1)[0].id
    assert shown.said("deploy")["carries_run_1"] == run_id
    (line,) = shown.lines("deploy").values()
    assert (line["page"], line["revision"], line["run"]) == ("town/5", revision, run_id)
    assert shown.not_fresh() == {}
    assert shown.failed_checks() == set()


@pytest.mark.slow
def test_staleness_follows_a_change_down_its_own_partition(bench, project):
    configure_towns(project, where="true")
    project.config["page_types"]["region"]["source"] = "regions.csv"
    project.write("regions.csv", "region\nRegion 1\nRegion 2\nRegion 3\n")
    project.save()
    bench.reload()
    bench.settle()
    change(project, 5, population=777)
    assert bench.carry_out(*bench.tick_when_quiet().run_requests).success
    for asset, job in zip(
        PARTITIONED[1:], ("draft", "validate", "publish", "sitemap"), strict=True
    ):
        assert bench.shown.not_fresh() == {(asset, SECOND): "STALE"}
        assert bench.execute(f"towns_{job}", None, names.range_tags([FIRST, THIRD])).success
    assert bench.shown.not_fresh() == {("deploy", None): "STALE"}
    assert bench.execute("towns_deploy").success
    assert bench.execute("towns_draft", None, names.range_tags([REGIONS, THIRD])).success
    assert bench.shown.not_fresh() == {}
    assert bench.shown.said("draft", SECOND)["summary"] == "Pages in this run: none."

    change(project, 5, notes="No page shows this.")
    assert bench.settle() == ["towns_plan", "towns_pages"]
    assert bench.shown.said("draft", SECOND)["run_unchanged"] == 1
    assert bench.shown.not_fresh() == {}


@pytest.mark.slow
def test_a_page_that_fails_at_the_plan_is_named_and_its_recovery_plots(bench, project):
    bench.settle()
    change(project, 5, population="many")
    result = bench.carry_out(*bench.tick_when_quiet().run_requests)
    (output,) = [event for event in result.all_events if event.is_successful_output]
    first, *_ = lines_of(output.step_output_data).values()
    assert (first["page"], "'many'" in first["outcome"]) == ("town/5", True)
    for asset in PARTITIONED:
        assert list(bench.shown.lines(asset, SECOND)) == ["town/5"]
        assert [bench.shown.said(asset, SECOND)[name] for name in ("succeeded", "failed")] == [3, 1]
    assert bench.shown.failed_checks() == {"published/no_dead_letters"}

    change(project, 5, population=6)
    bench.settle()
    failed = [
        values_of(r.asset_materialization)["failed"]
        for r in bench.shown.records("published", SECOND)
    ]
    assert failed == [0, 1, 0]
    assert bench.shown.lines("deploy")["town/5"]["changed"] == "population: 1005 → 6"
    assert bench.shown.failed_checks() == set()


def test_the_table_is_capped_with_failures_first(bench, project, monkeypatch):
    for module in (page_lines, partitions):
        monkeypatch.setattr(module, "MOST_LINES", 3)
    configure_towns(project, require=["population"])
    change(project, 7, population="")
    change(project, 10, population="many")
    bench.settle()
    assert list(bench.shown.lines("published", FIRST)) == ["town/10", "town/7", "town/1"]
    assert bench.shown.said("published", FIRST)["summary"] == (
        "Pages in this run: 2 published. Of its 4: 1 failed, 1 waiting."
    )


@pytest.mark.slow
def test_a_bad_row_makes_no_partition_and_an_emptied_one_goes(database_url, bench, project):
    change(project, 1, population="many")
    with (project.directory / "towns.csv").open("a") as table:
        table.write("13,Town 13,Region 9,1,,and,more\n2,Town 2 again,Region 2,1,\n")
    bench.settle()
    assert bench.shown.partitions == [REGIONS, FIRST, SECOND, THIRD]
    assert {"town/1", "town/13"} <= bench.shown.lines("published", FIRST).keys()
    assert "town/2" in bench.shown.lines("published", SECOND)

    project.config["publishing"] = {"change_guard": {"removed": None, "moved": None}}
    for number in (3, 6, 9, 12):
        change(project, number, region="Region 2")
    bench.settle()
    assert bench.shown.partitions == [REGIONS, FIRST, SECOND]
    change(project, 3, region="Region 3")
    bench.settle()
    assert bench.shown.partitions == [REGIONS, FIRST, SECOND, THIRD]
    assert bench.shown.not_fresh() == {}


@pytest.mark.slow
def test_what_a_command_did_is_recorded_by_the_next_run(bench, project):
    bench.settle()
    assert command(project, "unpublish", "town/5", "--by", "ada").code == 0
    assert bench.settle() == ["towns_report"]
    line = bench.shown.lines("deploy")["town/5"]
    assert (line["outcome"], line["run"]) == ("taken down", "a command")
    assert "by ada" in line["changed"]
    assert bench.shown.not_fresh() == {}
    assert bench.settle() == []


@on_sqlite
@pytest.mark.slow
def test_every_deploy_and_page_of_several_commands_is_recorded(database_url, bench, project):
    bench.settle()
    for page in ("town/5", "town/7"):
        assert command(project, "unpublish", page).code == 0
    change(project, 2, population=777)
    bench.settle()
    shown = bench.shown
    deployed = [list(lines_of(r.asset_materialization)) for r in shown.records("deploy")[1:]]
    assert [pages for pages in deployed if pages] == [["town/5"], ["town/7"], ["town/2"]]
    outcomes = {
        (page, line["outcome"])
        for record in shown.records("published")[4:]
        for page, line in lines_of(record.asset_materialization).items()
    }
    assert outcomes == {("town/5", "taken down"), ("town/7", "taken down"), ("town/2", "published")}
    assert shown.said("published", FIRST)["summary"] == "Pages since the last record: 1 taken down."

    change(project, 1, population=777)
    bench.settle()
    assert list(shown.lines("published", FIRST)) == ["town/1"]
    assert shown.said("published", FIRST)["summary"] == "Pages in this run: 1 published."


@pytest.mark.slow
def test_plans_that_commands_made_are_all_recorded(bench, project):
    bench.settle()
    for number in (5, 7):
        change(project, number, population=777)
        bench.driver.plan()
    bench.settle()
    assert [list(bench.shown.lines("plan", key)) for key in (FIRST, SECOND)] == [
        ["town/7"],
        ["town/5"],
    ]


@on_sqlite
@pytest.mark.slow
def test_a_decision_is_recorded_with_its_maker(database_url, bench, project):
    configure_towns(project, review="all")
    bench.settle()
    assert command(project, "review", "approve", "town/2", "--by", "ada").code == 0
    assert (
        command(project, "review", "reject", "town/5", "--by", "bo", "--reason", "thin").code == 0
    )
    bench.settle()
    lines = bench.shown.lines("published", SECOND)
    assert {
        page: (lines[page]["outcome"], lines[page]["changed"]) for page in ("town/2", "town/5")
    } == {
        "town/2": ("published", "approved by ada; new page"),
        "town/5": ("rejected", "rejected by bo: thin; new page"),
    }


@pytest.mark.slow
def test_a_held_plan_is_not_materialized_and_later_stages_say_so(bench, project, monkeypatch):
    monkeypatch.setattr(guard, "SMALL_CHANGE", 1)
    bench.settle()
    planned = len(bench.shown.records("plan"))
    del project.rows[3:]
    project.save()
    (request,) = bench.tick_when_quiet().run_requests
    tags = {names.FILES_TAG: request.tags[names.FILES_TAG], names.PARTITION_TAG: FIRST}
    assets = [AssetKey(["towns", asset]) for asset in PARTITIONED]
    assert bench.execute("__ASSET_JOB", None, tags, assets).success
    assert len(bench.shown.records("plan")) == planned
    assert "the change guard holds" in bench.shown.observations("plan")[-1].description
    assert "The change guard holds" in bench.shown.said("published", FIRST)["summary"]


@pytest.mark.slow
def test_partitions_that_a_failed_run_or_a_wipe_cleared_turn_green_again(bench):
    bench.settle()
    config = {"resources": {"seo_selection": {"config": {"pages": ["town/99"]}}}}
    assert not bench.execute("towns_pages", config, names.range_tags([FIRST, SECOND])).success
    assert bench.shown.green("published") == {REGIONS, THIRD}
    bench.instance.wipe_assets([AssetKey(["towns", "validated"])])
    bench.cursors.clear()
    assert bench.settle() == ["towns_report"]
    assert bench.shown.green("published") == set(bench.shown.partitions)
    assert (bench.shown.not_fresh(), bench.shown.failed_checks()) == ({}, set())


@pytest.mark.slow
def test_a_run_that_fails_without_a_write_is_noticed_at_once(bench, monkeypatch):
    bench.settle()
    monkeypatch.setattr(reconcile, "_EVERY", 10**10)
    bench.tick("work")
    running = bench.record(RunRequest(job_name="towns_alerts"))
    with patch.object(heartbeat, "beating", return_value={running.run_id}):
        bench.tick("work")
    bench.instance.report_run_failed(running)
    bench.instance.wipe_assets([AssetKey(["towns", "validated"])])
    assert bench.settle() == ["towns_report"]


@pytest.mark.slow
def test_one_run_builds_a_whole_site(bench, project):
    result = bench.execute("towns_build")
    assert (result.success, bench.shown.not_fresh()) == (True, {})
    assert len(bench.shown.lines("published", FIRST)) == 4
    assert bench.shown.said("deploy")["carries_run_1"] == result.run_id
    assert (project.public / "sitemap.xml").exists()
    assert bench.settle() == []


def test_the_plan_can_be_materialized_like_any_asset(bench, project):
    plan = [AssetKey(["towns", "plan"])]
    bench.settle()
    change(project, 5, population=777)
    (request,) = bench.tick_when_quiet().run_requests
    tags = {names.FILES_TAG: request.tags[names.FILES_TAG], names.PARTITION_TAG: FIRST}
    assert bench.execute("__ASSET_JOB", None, tags, plan).success
    assert (bench.shown.lines("plan", FIRST), list(bench.shown.lines("plan", SECOND))) == (
        {},
        ["town/5"],
    )
    assert ("draft", FIRST) not in bench.shown.not_fresh()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["town/5", "towns:town/5", "https://towns.example/region-2/town-5/"]
)
def test_a_job_shows_a_pages_history(bench, project, name):
    bench.settle()
    change(project, 5, name="Renamed")
    bench.settle()
    result = bench.execute("seo_explain", {"ops": {"seo_explain_op": {"config": {"page": name}}}})
    assert result.success, result.get_step_failure_events()[0].step_failure_data.error
    (output,) = [event for event in result.all_events if event.is_successful_output]
    said = values_of(output.step_output_data)
    assert said["url"] == "https://towns.example/region-2/renamed/"
    newest = [record.data for record in said["history"].records][:5]
    assert [step["event"] for step in newest] == [
        "deployed",
        "published",
        "validated",
        "drafted",
        "planned",
    ]
    assert newest[-1]["detail"] == 'name changed from "Town 5" to "Renamed"'
    assert said["last_deployed_in"] == bench.shown.records("deploy")[-1].run_id
