"""Lists on a live site: what a change rewrites, and what is never linked to."""

import random
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.ledger.db import schema
from seo_pipeline.operations.live_preview import open_preview
from seo_pipeline.stages.plan import planner
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.directory_site import (
    TAGS,
    TOWN,
    as_directory,
    items,
    rewritten_by,
    stamps,
)
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.steps import (
    DAY,
    PAST_THE_LEASE,
    Killed,
    configure_towns,
    set_column,
    town,
)

TOWN_1 = "/region-1/town-1/"


@pytest.fixture(autouse=True)
def _directory(project):
    as_directory(project)


def revisions(driver):
    with driver.read() as tx:
        return tx.scalars(sa.select(schema.revisions.c.page_id))


def pages_of(root):
    """A site's pages, without the redirects that only its history explains."""
    files = crawl.snapshot(root).items()
    return {name: body for name, body in files if name.endswith(".html") and b"refresh" not in body}


@on_sqlite
@pytest.mark.slow
def test_a_change_rewrites_exactly_the_pages_that_show_it(project, driver):
    driver.run()
    assert crawl.problems(project.public, project.base_url) == []
    assert sorted(revisions(driver)) == list(range(1, 12 + 3 + 4 + 1 + 1))
    assert items(project, TOWN_1, "top") == ["Town 10 1010", "Town 7 1007"]
    assert items(project, TOWN_1, "near") == ["Town 2, Region 2 11.12", "Town 3, Region 3 22.239"]
    assert items(project, "/region-3/town-12/", "tags") == ["Port", "Spa", "Old Town"]
    assert items(project, "/tags/old-town/", "all") == ["Town 4", "Town 8", "Town 12"]
    assert items(project, TOWN_1, "related") == ["Town 2", "Town 3"]
    assert items(project, "/region-1/page/2/", "children") == ["Town 1 Mayor 1"]
    assert items(project, "/", "all") == ["Town 12", "Town 11", "Town 10"]
    before = stamps(project)
    assert not driver.run().is_new
    assert stamps(project) == before

    town(project, 10)["notes"] = "Shown nowhere"
    project.save()
    # Its tags' groups hold its row, and the regions' pages count theirs.
    assert {page.name for page in preview_of(driver).changed} <= {
        "town/10",
        "region/Region 1",
        "tag/port",
        "tag/ski",
    }
    assert rewritten_by(project, driver) == set()
    made = len(revisions(driver))
    town(project, 10)["mayor"] = "Ada"
    assert rewritten_by(project, driver) == {"/region-1/"}
    assert items(project, "/region-1/", "children")[0] == "Town 10 Ada"
    assert len(revisions(driver)) == made
    town(project, 7)["population"] = 1008
    in_top = {f"/region-1/town-{n}/" for n in (1, 4, 10)}
    now_alike = {"/region-1/town-7/", "/region-3/town-6/", "/region-3/town-9/"}
    assert rewritten_by(project, driver) == in_top | now_alike
    assert len(revisions(driver)) == made + len(in_top)
    assert "its list top: town/7" in command(project, "explain", "town/1").out


def preview_of(driver):
    worker = driver.worker()
    return planner.preview(driver.ledger, worker.project, worker.site)


def change_at_random(project, chance, numbers):
    row = chance.choice(project.rows)
    match chance.choice(
        ["population", "place", "tags", "mayor", "rename", "move", "remove", "add"]
    ):
        case "population":
            row["population"] = chance.choice(["", 1005, chance.randrange(2000)])
        case "place":
            row["lat"] = chance.choice(["", 50.5, round(chance.uniform(50, 52), 2)])
        case "tags":
            row["tags"] = "|".join(chance.sample([*TAGS, "new"], chance.randrange(3)))
        case "mayor":
            row["mayor"] = f"Mayor {next(numbers)}"
        case "rename":
            row["name"] = f"Town {next(numbers)}"
        case "move":
            row["region"] = f"Region {chance.randrange(1, 5)}"
        case "remove":
            project.rows.remove(row)
        case "add":
            number = next(numbers)
            project.rows.insert(0, {**row, "id": number, "name": f"Town {number}"})


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_random_changes_leave_what_a_fresh_build_makes(
    project, driver, tmp_path, monkeypatch, seed
):
    chance, numbers = random.Random(seed), count(100)
    driver.run()
    for _ in range(4):
        before = pages_of(project.public)
        for _ in range(chance.choice([1, 3, 6])):
            change_at_random(project, chance, numbers)
        written = rewritten_by(project, driver)
        now = pages_of(project.public)
        same = {
            f"/{name}".removesuffix("index.html") for name in now if now[name] == before.get(name)
        }
        assert not written & same
        assert crawl.problems(project.public, project.base_url) == []
    preview = open_preview(project.directory, None)
    for name, body in now.items():
        assert preview.at(f"/{name}".removesuffix("index.html")).body == body
    preview.close()
    monkeypatch.delenv("SEO_PIPELINE_DATABASE_URL", raising=False)
    left_out = shutil.ignore_patterns("public", ".seo-pipeline")
    fresh = Driver(shutil.copytree(project.directory, tmp_path / "fresh", ignore=left_out))
    fresh.run()
    fresh.close()
    assert now == pages_of(fresh.directory / "public")


@pytest.mark.slow
def test_no_link_dangles_after_any_write_even_if_its_writer_dies(project, driver):
    put, remove, writes = DirectoryDestination.put, DirectoryDestination.remove, count(1)

    def watching(real):
        def call(destination, documents):
            outcomes = real(destination, documents)
            assert crawl.dangling(project.public, project.base_url) == []
            if documents and next(writes) % 5 == 0:
                raise Killed
            return outcomes

        return call

    def run_through_deaths():
        for _ in range(20):
            with suppress(Killed):
                return driver.run()
            driver.pass_time(PAST_THE_LEASE)
        raise AssertionError("it never finished")

    project.config["queue"] = {"max_attempts": 50}
    project.save()
    with patch.multiple(DirectoryDestination, put=watching(put), remove=watching(remove)):
        run_through_deaths()
        town(project, 10)["name"] = "Port Vale"
        project.rows.remove(town(project, 2))
        project.save()
        run_through_deaths()
    assert next(writes) > 15
    assert crawl.problems(project.public, project.base_url) == []
    assert items(project, TOWN_1, "top") == ["Port Vale 1010", "Town 7 1007"]


@pytest.mark.slow
def test_a_member_in_review_is_text_and_its_fate_lapses_no_approval(project, driver):
    configure_towns(project, review="all")
    driver.run()
    assert command(project, "review", "approve", "town/1", "town/4").code == 0
    driver.run()
    assert items(project, TOWN_1, "top") == ["Town 10 1010*", "Town 7 1007*"]
    made = len(revisions(driver))
    command(project, "review", "approve", "town/7")
    driver.run()
    assert items(project, TOWN_1, "top") == ["Town 10 1010*", "Town 7 1007"]
    assert len(revisions(driver)) == made

    command(project, "review", "reject", "town/10", "town/11", "--reason", "wrong")
    worker = driver.worker()
    assert not planner.is_planned(driver.ledger, worker.project, worker.site)
    driver.run()
    command(project, "review", "approve", "--check", "review_all")
    assert not driver.run().is_new
    assert items(project, TOWN_1, "top") == ["Town 7 1007", "Town 4 1004"]
    # Each was in the other's list, which brings neither back.
    assert {driver.job(name).status for name in ("town/10", "town/11")} == {"canceled"}


@pytest.mark.slow
def test_pages_that_wait_or_are_bad_are_left_out_unless_live(project, driver):
    tomorrow = (datetime.now(UTC) + timedelta(hours=20)).isoformat()
    set_column(project, "opens", {10: tomorrow})
    town(project, 7)["mayor"] = ""
    configure_towns(project, publish_after="row.opens", require="mayor")
    driver.run()
    assert items(project, TOWN_1, "top") == ["Town 4 1004"]
    driver.pass_time(DAY)
    driver.run()
    assert items(project, TOWN_1, "top") == ["Town 10 1010", "Town 4 1004"]
    town(project, 10)["population"] = "many"
    town(project, 4).update(mayor="", name="Nowhere")
    town(project, 2)["id"] = ""
    rewritten_by(project, driver)
    assert items(project, TOWN_1, "top") == ["Town 10 1010", "Town 4 1004"]
    assert items(project, TOWN_1, "near")[0] == "Town 2, Region 2 11.12"


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("label", ["{{ row.short }}", "{{ row.short.strip() }}"])
def test_a_page_with_no_name_is_left_out_unless_live(project, driver, label):
    set_column(project, "short", {n: f"T{n}" for n in range(1, 13) if n not in (7, 10)})
    configure_towns(project, title=label, label=label)
    driver.run()
    assert items(project, TOWN_1, "top") == ["T4 1004"]
    town(project, 4).update(short="", population=4)
    rewritten_by(project, driver)
    assert items(project, TOWN_1, "top") == ["T4 1004"]
    assert not driver.run().is_new


@on_sqlite
def test_a_page_that_was_rolled_back_is_listed_as_it_is_live(project, driver):
    project.write("templates/town.html", TOWN + "{{ row.population }}")
    driver.run()
    town(project, 7)["population"] = 9999
    rewritten_by(project, driver)
    assert command(project, "rollback", "town/7").code == 0
    driver.run()
    assert items(project, TOWN_1, "top") == ["Town 10 1010", "Town 7 1007"]
    assert not driver.run().is_new
    command(project, "release", "town/7")
    driver.run()
    assert items(project, TOWN_1, "top") == ["Town 7 9999", "Town 10 1010"]


def test_a_key_of_several_columns_reaches_templates_as_its_cells(project):
    project.config["page_types"]["tag"]["group_by"] = ["tags", "region"]
    project.save()
    assert (
        "<h1>Old Town/region 1</h1>" in command(project, "render", "/tags/old-town-region-1/").out
    )


@on_sqlite
@pytest.mark.slow
def test_a_page_that_was_taken_down_leaves_lists_and_stays_down(project, driver):
    driver.run()
    assert command(project, "unpublish", "town/10").code == 0
    assert items(project, TOWN_1, "top") == ["Town 10 1010*", "Town 7 1007"]
    town(project, 7)["population"] = 7000
    rewritten_by(project, driver)
    assert items(project, TOWN_1, "top") == ["Town 7 7000", "Town 4 1004"]
    assert not (project.public / "region-1" / "town-10").exists()
    command(project, "release", "town/10")
    driver.run()
    assert items(project, TOWN_1, "top") == ["Town 7 7000", "Town 10 1010"]
    assert items(project, "/region-1/town-10/", "top") == ["Town 7 7000", "Town 4 1004"]


def test_a_rejected_edit_of_a_live_page_shows_in_no_list(project, driver):
    configure_towns(project, review="all")
    driver.run()
    command(project, "review", "approve", "--check", "review_all")
    driver.run()
    town(project, 12)["name"] = "Rude"
    rewritten_by(project, driver)
    command(project, "review", "reject", "town/12", "--reason", "rude")
    driver.run()
    assert items(project, "/", "all") == ["Town 12", "Town 11", "Town 10"]


@pytest.mark.slow
def test_a_rollback_holds_until_the_site_is_edited_where_its_lists_show_it(project, driver):
    driver.run()
    project.rows.append({**town(project, 10), "id": 13, "name": "Wrong", "population": 5000})
    town(project, 7)["population"] = 9999
    rewritten_by(project, driver)
    deploy = command(project, "status", "--json").site["last_deploy"]["id"]
    assert command(project, "rollback", "--deploy", deploy).code == 0
    driver.run()
    town(project, 2)["notes"] = "An edit that no list shows"
    rewritten_by(project, driver)
    assert items(project, TOWN_1, "top") == ["Town 10 1010", "Town 7 1007"]
    town(project, 7)["population"] = 1011
    rewritten_by(project, driver)
    assert items(project, TOWN_1, "top") == ["Town 7 1011", "Town 10 1010"]


@on_sqlite
def test_a_live_page_that_waits_for_a_date_is_not_in_its_own_list(project, driver):
    set_column(project, "opens", {})
    configure_towns(project, publish_after="row.opens")
    driver.run()
    town(project, 10)["opens"] = "2999-01-01"
    project.save()
    html = command(project, "render", "town/10").out
    assert 'href="/region-1/town-10/"' not in html
