"""Which runs the sensors and the schedule ask for."""

import json
from contextlib import closing

import pytest
from dagster import DagsterRunStatus, build_schedule_context

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.control.controls import Control, Mode
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.operations import file_watch
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline.orchestration.sensors import work as work_sensor
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.figures import give
from seo_pipeline_tests.support.shown import lines_of, values_of


def jobs_of(tick):
    return [request.job_name for request in tick.run_requests]


def starts_of(tick):
    return [request.tags[names.RANGE_START_TAG] for request in tick.run_requests]


@pytest.fixture
def run_for_each_partition(monkeypatch):
    monkeypatch.setattr(work_sensor, "PAGES_PER_RUN", 1)
    monkeypatch.setattr(work_sensor, "SMALL_BACKLOG", 0)


def test_three_runs_take_a_small_site_live_and_then_none_starts(bench, project):
    assert "stop changing" in bench.tick("plan").skip_message
    assert bench.carry_out(*bench.tick_when_quiet().run_requests).success
    assert len(bench.instance.get_dynamic_partitions("towns_pages")) == 4
    assert not bench.tick("deploy").run_requests
    (work,) = bench.tick("work").run_requests
    assert work.tags["stage"] == "draft"
    assert bench.carry_out(work).success
    assert bench.carry_out(*bench.tick("deploy").run_requests).success
    assert len(crawl.sitemap_entries(project.public, project.base_url)) == 16
    project.save()  # new times, the same bytes
    for tick in (bench.tick_when_quiet(), bench.tick("work"), bench.tick("deploy")):
        assert not tick.run_requests


def test_a_file_that_keeps_growing_is_not_planned(bench, project):
    bench.driver.run()
    bench.tick_when_quiet()
    for number in (13, 14):
        with (project.directory / "towns.csv").open("a") as table:
            table.write(f"{number},Town {number},Region 1,1,\n")
        assert "stop changing" in bench.tick("plan").skip_message
    assert jobs_of(bench.tick_when_quiet()) == ["towns_plan"]


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("templates/town.html", "{% if %}", "town.html"),
        ("templates/town.html", "{% include 'absent.html' %}", "absent.html"),
        ("towns.csv", "a,b\n1,2\n", "region"),
    ],
)
def test_bad_input_fails_one_run_and_mending_it_does_not_wait(bench, project, file, text, cause):
    good = (project.directory / file).read_text()
    project.write(file, text)
    assert not bench.carry_out(*bench.tick_when_quiet().run_requests).success
    assert cause in bench.tick("plan").skip_message
    assert not bench.tick_when_quiet().run_requests
    project.write(file, good)
    assert jobs_of(bench.tick_when_quiet()) == ["towns_plan"]


def test_a_broken_site_yaml_is_a_reason_to_skip(bench, project):
    project.write("site.yaml", "name: [")
    for sensor in ("plan", "work", "deploy"):
        assert "site.yaml" in bench.tick(sensor).skip_message


@pytest.mark.usefixtures("run_for_each_partition")
def test_the_best_ranges_go_first_within_the_cap_and_only_once(bench, project):
    project.config["page_types"]["town"]["priority"] = "{'6': 9, '5': 4}.get(row.id, 0)"
    project.config["page_types"]["town"].pop("parent")
    project.config["page_types"]["town"]["url"] = "/{{ row.name | slug }}/"
    project.save()
    bench.driver.plan()
    tick = bench.tick("work")
    assert jobs_of(tick) == ["towns_draft"] * 2
    assert [start[-1] for start in starts_of(tick)] == ["3", "2"]
    best, second = tick.run_requests
    assert int(best.tags["dagster/priority"]) > int(second.tags["dagster/priority"])
    bench.record(best)
    assert starts_of(bench.tick("work")) == starts_of(tick)[1:]
    bench.record(second)
    assert not bench.tick("work").run_requests


def test_pages_that_wait_on_a_model_get_as_many_runs_as_the_cap(
    bench, project, with_sections, monkeypatch
):
    monkeypatch.setattr(work_sensor, "MODEL_PAGES_PER_RUN", 1)
    bench.driver.plan()
    assert len(bench.tick("work").run_requests) == 1
    with_sections(project)
    bench.driver.plan()
    first, second = bench.tick("work").run_requests
    assert first.tags == second.tags
    bench.record(first)
    (joining,) = bench.tick("work").run_requests
    assert starts_of(bench.tick("work")) == [first.tags[names.RANGE_START_TAG]]

    monkeypatch.setattr(work_sensor, "MODEL_PAGES_PER_RUN", 2)  # three are too few to share
    assert not bench.tick("work").run_requests
    monkeypatch.setattr(work_sensor, "MODEL_PAGES_PER_RUN", 1)
    bench.record(joining)
    assert not bench.tick("work").run_requests


def test_failed_runs_are_tried_again_only_after_a_wait(bench, project):
    project.config["queue"] = {"backoff": {"first": "1h", "max": "1h"}}
    project.save()
    bench.driver.plan()
    (request,) = bench.tick("work").run_requests
    bench.instance.report_run_failed(bench.record(request))
    assert "trying again" in bench.tick("work").skip_message
    bench.record(request, DagsterRunStatus.SUCCESS)
    assert bench.tick("work").run_requests


def test_a_backlog_delays_the_stage_before_it(bench, project):
    project.config["queue"] = {"backlog_targets": {"validate": 1}}
    project.save()
    bench.driver.plan()
    bench.driver.stage(Stage.DRAFT)
    project.rows[0]["population"] = 1
    project.save()
    bench.driver.plan()
    bench.driver.pass_time(60)
    maintain(bench.driver.worker())
    assert [request.tags["stage"] for request in bench.tick("work").run_requests] == ["validate"]


def test_manual_automation_plans_and_moves_nothing(bench, project):
    bench.driver.run()
    project.config.update(automation="manual", title="Another look")
    project.rows[0]["population"] = 1
    project.save()
    assert bench.carry_out(*bench.tick_when_quiet().run_requests).success
    assert "manual" in bench.tick("work").skip_message
    assert not bench.tick("deploy").run_requests


def test_a_pause_is_the_reason_to_skip_but_plans_and_alerts_go_on(bench, project):
    hook = {"kind": "command", "argv": ["touch", "told"], "events": ["paused"]}
    project.config["deploy"]["hooks"] = [hook]
    project.save()
    bench.driver.plan()
    with bench.driver.worker().write() as tx:  # as the breaker does, which sends no alert itself
        controls.save(tx, Control("towns", Mode.PAUSED, "ada", tx.now, "audit"))
        tx.events.add("paused", detail={"by": "ada", "reason": "audit"})
    assert bench.carry_out(*bench.tick("deploy").run_requests).success
    assert (project.directory / "told").exists()
    for sensor in ("work", "deploy"):
        assert bench.tick(sensor).skip_message == "paused by ada: audit"
    project.rows[0]["population"] = 1
    project.save()
    assert jobs_of(bench.tick_when_quiet()) == ["towns_plan"]


def test_checks_follow_the_ledger_in_runs_and_between_them(bench, project):
    project.config["page_types"]["town"]["require"] = ["population"]
    project.rows[0]["population"], project.rows[1]["population"] = "", "many"
    project.save()
    bench.driver.plan()
    result = bench.carry_out(*bench.tick("work").run_requests)
    assert result.success
    found = {one.check_name: one for one in result.get_asset_check_evaluations()}
    assert {name: list(lines_of(one)) for name, one in found.items()} == {
        "no_dead_letters": ["town/2"],
        "no_blocked_pages": ["town/1"],
        "no_pages_in_review": [],
        "not_paused": [],
    }
    assert bench.shown.failed_checks() == {
        "published/no_dead_letters",
        "published/no_blocked_pages",
    }
    assert "town/2 failed in draft: population" in found["no_dead_letters"].description
    project.rows[0]["population"] = project.rows[1]["population"] = 5
    project.save()
    bench.driver.run()
    assert [one.metadata["pages"].value for one in bench.tick("work").asset_events] == [0, 0]
    assert bench.shown.failed_checks() == set()
    assert not bench.tick("work").asset_events


def test_the_schedule_runs_only_when_a_page_is_stale(bench, project, with_sections):
    with_sections(project)

    def requests():
        schedule = bench.definitions.resolve_schedule_def("towns_refresh_schedule")
        return schedule.evaluate_tick(build_schedule_context(bench.instance)).run_requests

    assert not requests()
    bench.driver.run()
    assert not requests()
    project.config["page_types"]["region"]["refresh_after"] = "1ms"
    project.save()
    bench.driver.plan()
    assert requests()
    assert bench.execute("towns_refresh").success
    assert bench.driver.statuses() == {"succeeded": 12, "eligible": 3}


def test_a_schedule_takes_the_sites_zone_or_is_off(project):
    project.config["timezone"] = "Europe/Oslo"
    project.save()
    schedule, audit = definitions_of(load_project(project.directory)).schedules
    assert (audit.cron_schedule, audit.execution_timezone) == ("0 5 * * *", "Europe/Oslo")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 3 * * *", "Europe/Oslo")
    project.config["schedules"] = {"refresh": False, "audit": False}
    project.save()
    assert not definitions_of(load_project(project.directory)).schedules


def test_a_plan_run_does_not_read_files_that_changed_since_it_was_asked_for(bench, project):
    (request,) = bench.tick_when_quiet().run_requests
    worker, stamp = bench.driver.worker(), request.tags[names.FILES_TAG]
    assert file_watch.await_quiet(worker, stamp, 1)
    project.write("towns.csv", "id,name,reg")
    assert not file_watch.await_quiet(worker, stamp, 1)


def test_a_deploy_that_waits_gives_its_time_on_the_asset(bench, project):
    project.config.update(deploy={"max_wait": "2h"}, timezone="Asia/Tokyo")
    project.save()
    bench.settle()
    with bench.driver.read() as tx:
        due = f"{tx.site.local_time(deploys.waiting(tx).since + 7200):%Y-%m-%d %H:%M:%S} JST"
    assert due in bench.tick("deploy").skip_message
    (observed,) = bench.shown.observations("deploy")
    assert values_of(observed) == {"next_deploy": f"due at {due}", "pages_waiting": 15}
    assert due in bench.shown.said("sitemap", "town/Region 1")["next_deploy"]


@pytest.mark.slow
def test_a_cursor_from_the_first_release_is_read(bench):
    bench.settle()
    watch = {"stamp": "a", "since": 0, "files": [], "results": "", "polled_at": 1.0}
    bench.cursors["plan"] = json.dumps({"watch": watch, "planned": ["a", 1, None, False, "", None]})
    assert bench.tick_when_quiet().skip_message == "Nothing has changed."


def test_a_page_that_is_taken_down_starts_a_plan_of_the_lists_it_was_in(bench, project):
    project.config["page_types"]["town"]["lists"] = {"all": {"type": "town"}}
    project.save()
    with closing(Driver(project.directory)) as driver:
        driver.run()
    assert not bench.tick_when_quiet().run_requests
    assert command(project, "unpublish", "town/1").code == 0
    assert bench.carry_out(*bench.tick("plan").run_requests).success
    assert not bench.tick("plan").run_requests


def test_a_plan_that_a_rule_got_held_is_judged_again_on_new_figures(bench, project):
    bench.driver.run()
    seen = {f"/region-{(n - 1) % 3 + 1}/town-{n}/": (1, 1, 1) for n in range(1, 13)}
    give(project, bench.driver, {"/": (1, 1, 1)})
    project.config["page_types"]["town"]["search"] = {"noindex": "search.impressions == 0"}
    project.save()
    assert bench.driver.plan().held
    assert "holds a plan" in bench.tick_when_quiet().skip_message

    give(project, bench.driver, seen)
    assert bench.carry_out(*bench.tick("plan").run_requests).success
    assert bench.tick("plan").skip_message == "Nothing has changed."
