"""No route gives a green partition whose work was not done."""

from contextlib import suppress

import pytest
from dagster import AssetKey

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.partitions import register_partitions
from seo_pipeline.policy import retries
from seo_pipeline_tests.support import steps
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.shown import Shown, values_of
from seo_pipeline_tests.support.steps import configure_towns, set_column, town

REGIONS, FIRST, SECOND, THIRD = "region/0000", "town/Region 1", "town/Region 2", "town/Region 3"
LATER = ("draft", "validated", "published", "sitemap")
BACKFILL = {names.BACKFILL_TAG: "abc"}
ROUTES = {
    "job": ("towns_pages", {}),
    "materialize": ("__ASSET_JOB", {}),
    "job backfill": ("towns_pages", BACKFILL),
    "asset backfill": ("__ASSET_JOB", BACKFILL),
}


def planned(bench):
    bench.driver.plan()
    return register_partitions(bench.instance, bench.driver.worker())


def launch(bench, route, keys, assets=LATER, **selection):
    job, tags = ROUTES[route]
    config = {"resources": {"seo_selection": {"config": selection}}}
    chosen = [AssetKey(["towns", asset]) for asset in assets]
    return bench.execute(job, config, {**names.range_tags(keys), **tags}, chosen)


def green(shown):
    return {asset: found for asset in LATER if (found := shown.green(asset))}


def why_not(shown, asset):
    return values_of(shown.observations(asset)[-1])["not_materialized"]


@pytest.mark.parametrize("route", ROUTES)
def test_a_stage_is_not_green_before_those_before_it(bench, route):
    planned(bench)
    assert launch(bench, route, [FIRST], ["published", "sitemap"]).success
    assert green(bench.shown) == {}
    assert why_not(bench.shown, "published") == "pages still have work queued: 4 at draft"


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_parents_are_reported_and_only_whole_partitions_are_green(bench, route):
    planned(bench)
    assert launch(
        bench, route, [FIRST, SECOND], pages=["town/1", "town/4", "town/7", "town/10", "town/2"]
    ).success
    assert green(bench.shown) == {asset: {FIRST} for asset in LATER}
    parents = [one for one in bench.shown.observations("published") if one.partition == REGIONS]
    assert values_of(parents[-1])["run_published"] == 2

    assert launch(bench, route, [THIRD]).success
    assert bench.shown.green("published") == {REGIONS, FIRST, THIRD}
    assert list(bench.shown.lines("published", REGIONS)) == ["region/Region 3"]


@pytest.mark.parametrize("route", ROUTES)
def test_a_page_outside_the_partition_is_named(bench, route):
    planned(bench)
    result = launch(bench, route, [FIRST], pages=["town/2"])
    assert (result.success, green(bench.shown)) == ("backfill" in route, {})
    log = [
        f"{entry.user_message} {entry.dagster_event}"
        for entry in bench.instance.all_logs(result.run_id)
    ]
    assert any("town/2 is in town/Region 2" in line for line in log)


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_a_pause_gives_nothing_green_and_erases_no_failed_check(bench, project, route, monkeypatch):
    town(project, 1)["population"] = "many"
    project.save()
    keys = planned(bench)
    assert command(project, "pause", "--reason", "audit", "--by", "ada").code == 0

    def cancel(_seconds):
        raise KeyboardInterrupt

    with monkeypatch.context() as waiting, suppress(KeyboardInterrupt):
        waiting.setattr(SYSTEM_CLOCK, "sleep", cancel)  # a backfill would wait
        launch(bench, route, keys)
    assert not bench.tick("work").run_requests
    assert green(bench.shown) == {}
    paused = {"published/not_paused", "deploy/not_paused"}
    assert bench.shown.failed_checks() == {"published/no_dead_letters", *paused}
    for asset in (*LATER, "deploy"):
        assert values_of(bench.shown.observations(asset)[-1])["state"] == "paused by ada: audit"

    assert command(project, "resume", "--ramp", "0s").code == 0
    bench.settle()
    assert bench.shown.failed_checks() == {"published/no_dead_letters"}
    assert green(bench.shown) == {asset: set(keys) for asset in LATER}


def test_the_sensors_run_is_not_green_if_a_pause_overtakes_it(bench, project):
    planned(bench)
    (request,) = bench.tick("work").run_requests
    command(project, "pause", "--reason", "audit", "--by", "ada")
    assert bench.carry_out(request).success
    assert green(bench.shown) == {}
    assert why_not(bench.shown, "draft").startswith("paused by ada: audit; pages still have")


@on_sqlite
def test_a_retry_holds_back_its_own_partition_and_its_childrens(database_url, bench):
    planned(bench)
    lease, region = steps.take_lease(bench.driver), bench.driver.page("region/Region 2")
    (job,) = steps.claim(bench.driver, lease, scope=steps.Scope.of_pages([region.id]))
    with steps.write(bench.driver) as tx:
        retries.fail(
            tx, [(job, Failure(FailureClass.TRANSIENT, {"page": "later"}, retry_after=500))]
        )
    assert bench.carry_out(*bench.tick("work").run_requests).success
    assert bench.shown.green("validated") == {FIRST, SECOND, THIRD}
    assert bench.shown.green("published") == bench.shown.green("sitemap") == {FIRST, THIRD}
    assert bench.settle() == ["towns_deploy"]
    assert bench.shown.green("published") == {FIRST, THIRD}


def test_pages_that_are_set_aside_hold_nothing_back(database_url, bench, project):
    set_column(project, "opens", {1: "2999-01-01"})
    columns = {"population": "integer", "opens": "date"}
    configure_towns(project, columns=columns, require=["population"], publish_after="row.opens")
    town(project, 4)["population"], town(project, 7)["population"] = "", "many"
    project.write(
        "templates/region.html", "<h1>{{ row.region }} {{ 1 // (row.region != 'Region 3') }}</h1>"
    )
    project.save()
    bench.settle()
    assert green(bench.shown) == {asset: {REGIONS, FIRST, SECOND, THIRD} for asset in LATER}
    lines = bench.shown.lines("published", FIRST)
    assert [lines[f"town/{n}"]["outcome"].split()[:2] for n in (1, 4, 7)] == [
        ["waits", "until"],
        ["waits", "for"],
        ["failed", "in"],
    ]
    assert (
        "its parent region/Region 3" in bench.shown.lines("published", THIRD)["town/3"]["outcome"]
    )
    assert bench.shown.failed_checks() >= {
        "published/no_dead_letters",
        "published/no_blocked_pages",
    }


def test_a_sitemap_that_cannot_be_written_is_not_green(bench, project):
    keys = planned(bench)
    bench.driver.work()
    (project.public / "sitemap-region-0000.xml").mkdir()
    assert launch(bench, "job", keys, ["sitemap"]).success
    assert bench.shown.green("sitemap") == {FIRST, SECOND, THIRD}
    assert why_not(bench.shown, "sitemap") == "its sitemap is not written yet"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--page", "town/1"], {}),
        (["--limit", "2"], {}),
        (["--partition", FIRST], {asset: {FIRST} for asset in LATER}),
        (["--until", Stage.DRAFT], {"draft": {REGIONS, FIRST, SECOND, THIRD}}),
        (None, {}),
    ],
)
def test_run_turns_green_only_what_it_finished(bench, project, options, expected):
    if options is None:
        command(project, "pause", "--reason", "audit")
    assert command(project, "run", *options or ()).code == 0
    with open_instance(load_project(project.directory)) as instance:
        shown = Shown(instance, bench.definitions)
        assert green(shown) == expected
        command(project, "resume", "--ramp", "0s")
        assert command(project, "run").code == 0
        assert (shown.not_fresh(), shown.failed_checks()) == ({}, set())
