import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.history import trail
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.operations import rollback
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite


def site(project):
    """Every file, less the times in sitemaps."""
    files = crawl.snapshot(project.public)
    return {name: re.sub(rb"<lastmod>.*?</lastmod>", b"", body) for name, body in files.items()}


def last_deploy(driver):
    with driver.read() as tx:
        return deploys.recent(tx, 1)[0].id


def change(project, driver, **cells):
    project.rows[0].update(cells)
    project.save()
    driver.run()


def test_a_bad_template_is_rolled_back_while_paused_and_the_next_run_leaves_it(project, driver):
    driver.run()
    before = site(project)
    project.write("templates/town.html", "<h1>Oops</h1>")
    driver.run()
    bad = last_deploy(driver)
    assert site(project) != before
    assert command(project, "pause", "--reason", "bad template").code == 0

    result = command(project, "rollback", "--deploy", bad, "--json")
    assert (result.code, result.site["restored"]) == (0, 12)
    assert site(project) == before
    assert last_deploy(driver) != bad
    assert command(project, "status", "--json").site["mode"] == "paused"

    command(project, "resume", "--ramp", "0s")
    driver.run()
    assert site(project) == before
    assert command(project, "release", "town/1").code == 0
    driver.run()
    assert b"Oops" in site(project)["region-1/town-1/index.html"]
    assert b"Oops" not in site(project)["region-2/town-2/index.html"]


@on_sqlite
@pytest.mark.slow
def test_each_rollback_of_a_page_goes_one_further_back_and_new_input_unpins_it(project, driver):
    for population in (1, 2, 3):
        change(project, driver, population=population)
    for population in (2, 1):
        assert command(project, "rollback", "/region-1/town-1/").code == 0
        assert f"to {population} people".encode() in site(project)["region-1/town-1/index.html"]
    assert "no earlier revision" in command(project, "rollback", "town/1").err
    change(project, driver, population=4)
    assert b"to 4 people" in site(project)["region-1/town-1/index.html"]
    assert not driver.page("town/1").pinned


def test_rolling_back_to_a_time_undoes_additions_and_removals_too(project, driver):
    driver.run()
    before = site(project)
    driver.pass_time(100)
    with driver.read() as tx:
        moment = tx.now - 50
    project.rows = [row for row in project.rows if row["region"] != "Region 3"]
    project.rows.append({**project.rows[0], "id": "99", "name": "New", "region": "Region 9"})
    change(project, driver, population=1)
    with driver.read() as tx:
        wanted = trail.revisions_at(tx, moment)

    result = rollback.restore(driver.worker(), wanted, "a test")
    assert (result.restored, result.taken_down, result.unfinished) == (6, 2, [])
    assert site(project) == before
    project.rows[1]["notes"] = "a new plan"
    change(project, driver)
    assert site(project) == before

    rollback.release(driver.worker(), None)
    driver.run()
    assert not (project.public / "region-3").exists()
    assert (project.public / "region-9/new/index.html").exists()
    assert crawl.problems(project.public, project.base_url) == []


def test_an_unpublished_page_stays_down_until_it_is_released(project, driver):
    driver.run()
    before = site(project)
    with driver.read() as tx, pytest.raises(InputError, match=r"pages under it \(4\)"):
        rollback.taken_down(tx, [driver.page("region/Region 1")], with_children=False)
    assert command(project, "unpublish", "/region-1/", "--with-children").code == 0
    driver.run()
    assert not (project.public / "region-1").exists()
    assert crawl.problems(project.public, project.base_url) == []
    assert command(project, "release", "--all").code == 0
    driver.run()
    assert site(project) == before


@on_sqlite
def test_a_rollback_restores_content_and_keeps_the_url_that_was_promised(project, driver):
    driver.run()
    change(project, driver, name="Renamed")
    assert command(project, "rollback", "town/1").code == 0
    assert b"<h1>Town 1</h1>" in site(project)["region-1/renamed/index.html"]
    assert crawl.problems(project.public, project.base_url) == []


def test_an_unpublish_while_paused_lets_none_of_its_group_out(project, driver):
    project.config["page_types"]["town"]["publish_with"] = "region"
    change(project, driver)
    for row in project.rows:
        row["population"] = 77777
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    command(project, "pause", "--reason", "a test")
    assert command(project, "unpublish", "town/1").code == 0
    assert [name for name, body in site(project).items() if b"77777" in body] == []


def test_a_rollback_while_paused_does_not_move_its_parent(project, driver):
    driver.run()
    change(project, driver, population=5)
    project.config["page_types"]["region"]["url"] = "/moved/{{ row.region | slug }}/"
    project.config["publishing"] = {"change_guard": {"moved": None}}
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    command(project, "pause", "--reason", "a test")
    assert command(project, "rollback", "town/1").code == 0
    assert not (project.public / "moved").exists()


@on_sqlite
def test_an_edit_cannot_bring_back_what_a_rollback_undid(project, driver):
    driver.run()
    project.write("templates/town.html", "<h1>Oops</h1>")
    driver.run()
    command(project, "rollback", "town/1")
    assert "is pinned" in command(project, "review", "edit", "town/1", "--title", "Better").err
    driver.run()
    assert b"Oops" not in site(project)["region-1/town-1/index.html"]


@pytest.mark.parametrize("database_url", [None])
def test_a_time_to_roll_back_to_is_a_span_or_a_date_in_the_sites_zone(project, driver):
    project.config["timezone"] = "Asia/Tokyo"
    driver.pass_time(-4 * 3600)
    for population in (1, 2, 3, 4):  # four, three, two hours and one hour ago
        change(project, driver, population=population)
        driver.pass_time(3600)
    now = datetime.now(UTC)
    in_tokyo = (now - timedelta(hours=2.5)).astimezone(ZoneInfo("Asia/Tokyo"))
    times = {
        "90m": 3,
        f"{in_tokyo:%Y-%m-%dT%H:%M}": 2,
        f"{now - timedelta(hours=3.5):%Y-%m-%d %H:%M}Z": 1,
    }
    for text, population in times.items():
        assert command(project, "rollback", "--to", text).code == 0
        assert b"home to %d " % population in site(project)["region-1/town-1/index.html"]
    for text in ("yesterday", "2031-02-30", "-2h"):
        refused = command(project, "rollback", f"--to={text}")
        assert (refused.code, "is no time" in refused.err) == (2, True)
