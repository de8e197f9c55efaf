"""`max_new_pages_per_day`: the best pages first, never more, and never fewer than could go."""

from datetime import UTC, datetime

import pytest

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.queue import backlog
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.projects import REGION_TEMPLATE, TOWN_TEMPLATE
from seo_pipeline_tests.support.steps import (
    DAY,
    Killed,
    configure_towns,
    die,
    interrupting,
    published,
    published_towns,
    set_column,
    town,
    why,
    without_regions,
    writes,
)


@pytest.fixture(autouse=True)
def _noon_with_higher_numbers_first(driver, project):
    set_clock(driver, datetime(2100, 3, 1, 12, tzinfo=UTC))
    configure_towns(project, priority="row.population", partition_by="region")


def set_clock(driver, moment):
    with driver.ledger.read() as tx:
        driver.pass_time(moment.timestamp() - tx.now)


def limit(project, pages):
    project.config["publishing"] = {"max_new_pages_per_day": pages}
    project.save()


def days(driver, count):
    """The pages that come out on each day, by stages that run until nothing moves."""
    driver.plan()
    seen, found = published(driver), []
    for _ in range(count):
        driver.work()
        found.append(published(driver) - seen)
        seen |= found[-1]
        driver.pass_time(DAY)
    return found


def towns(*numbers):
    return {f"town/{number}" for number in numbers}


def test_pages_drip_out_best_first_with_their_parents_counted(driver, project):
    limit(project, 4)
    one, two, three = (f"region/Region {number}" for number in (1, 2, 3))
    assert days(driver, 4) == [
        {three, two, *towns(12, 11)},
        {one, *towns(10, 9, 8)},
        towns(7, 6, 5, 4),
        towns(3, 2, 1),
    ]


@on_sqlite
def test_a_reading_of_the_counters_does_not_grow_with_the_days(driver, project):
    limit(project, 4)
    days(driver, 1)
    with driver.ledger.read(project.config["name"]) as tx:
        assert counters.family(tx, "new_pages:")
        assert [name for name in counters.of_site(tx) if "2100-" in name] == []


def test_a_partition_that_runs_first_takes_no_place_from_a_better_page(driver, project):
    without_regions(project)
    limit(project, 4)
    driver.plan()
    for number, so_far in [(1, {10}), (2, {10, 11}), (3, {9, 10, 11, 12})]:
        scope = Scope(frozenset([driver.page(f"town/{number}").partition_id]))
        driver.stage(*PAGE_STAGES, scope=scope)
        assert published_towns(driver) == so_far
    assert "waits for a day with room" in why(driver, "town/8")


@pytest.mark.slow
@pytest.mark.parametrize(("zone", "midnight"), [("Asia/Kolkata", (18, 30)), ("Etc/GMT+8", (8, 0))])
def test_the_day_turns_at_the_sites_midnight(driver, project, zone, midnight):
    without_regions(project)
    project.config["timezone"] = zone
    limit(project, 1)
    turn = datetime(2100, 3, 2, *midnight, tzinfo=UTC)
    for hours, count in [(-23.9, 1), (-0.1, 1), (0.1, 2)]:
        set_clock(driver, turn)
        driver.pass_time(hours * 3600)
        driver.run()
        assert len(published(driver)) == count


def test_updates_take_no_place_and_lifting_the_limit_frees_the_rest(driver, project):
    without_regions(project)
    limit(project, 1)
    driver.run()
    town(project, 12)["population"] = 5000
    project.save()
    driver.run()
    assert driver.statuses() == {"succeeded": 1, "pending": 11}
    limit(project, None)
    driver.run()
    assert driver.statuses() == {"succeeded": 12}


def test_unused_places_follow_a_new_plan(driver, project):
    without_regions(project)
    limit(project, 4)
    driver.plan()
    maintain(driver.worker())
    town(project, 1)["population"] = 5000
    limit(project, 2)
    assert days(driver, 1) == [towns(1, 12)]


def test_a_write_in_doubt_keeps_its_place(driver, project):
    without_regions(project)
    limit(project, 1)
    driver.plan()
    killed = interrupting(DirectoryDestination, "put", after=die, when=writes("/town-12/"))
    with killed, pytest.raises(Killed):
        driver.stage(*PAGE_STAGES)
    town(project, 12)["population"] = 1
    project.save()
    driver.run()
    assert published_towns(driver) == {12}


def test_the_places_of_pages_under_a_failed_parent_go_to_others(driver, project):
    fails = "{% if row.region == 'Region 3' %}{{ 1 / 0 }}{% endif %}"
    project.write("templates/region.html", REGION_TEMPLATE + fails)
    limit(project, 4)
    driver.plan()
    maintain(driver.worker())
    driver.run()
    assert published_towns(driver) == {11, 10}


def test_a_page_under_a_parent_that_cannot_move_holds_no_place(driver, project):
    driver.run()
    driver.pass_time(DAY)
    project.rows += [
        {"id": "13", "name": "Town 13", "region": "Region 1", "population": 2000},
        {"id": "14", "name": "Town 14", "region": "Region 2", "population": 1500},
    ]
    fails = "{% if row.region == 'Region 1' %}{{ 1 / 0 }}{% endif %}"
    project.write("templates/region.html", REGION_TEMPLATE + fails)
    moved = "/{{ row.region | slug }}{{ '-new' if row.region == 'Region 1' else '' }}/"
    project.config["page_types"]["region"]["url"] = moved
    limit(project, 1)
    assert days(driver, 1) == [towns(14)]


@pytest.mark.parametrize(
    ("twins", "expected"),
    [({12: 1}, [towns(11, 10), towns(12, 1)]), ({12: 11, 11: 12}, [towns(10, 9), towns(8, 7)])],
    ids=["chain", "cycle"],
)
def test_pages_whose_templates_wait_for_a_ref_waste_no_place(driver, project, twins, expected):
    without_regions(project)
    set_column(project, "twin", twins)
    link = "{% if row.twin %}{{ refs.twin.title }}{% endif %}"
    project.write("templates/town.html", TOWN_TEMPLATE + link)
    configure_towns(project, refs={"twin": {"type": "town", "column": "twin"}})
    limit(project, 2)
    driver.plan()
    maintain(driver.worker())
    assert days(driver, 2) == expected


def test_a_group_is_admitted_whole_and_one_too_large_for_any_day_says_so(driver, project):
    without_regions(project)
    launches = dict.fromkeys([11, 10, 1], "fits") | dict.fromkeys([9, 8, 7, 6], "too large")
    set_column(project, "launch", launches)
    configure_towns(project, publish_with="launch")
    limit(project, 3)
    assert days(driver, 3) == [towns(12, 5, 4), towns(11, 10, 1), towns(3, 2)]
    assert "4 new pages, and max_new_pages_per_day is 3" in why(driver, "town/9")
    limit(project, 4)
    assert days(driver, 1) == [towns(9, 8, 7, 6)]


def test_a_limited_run_takes_the_best_pages_with_their_parents(driver):
    driver.plan()
    with driver.read() as tx:
        scope = backlog.best_pages(tx, Scope(), 2)
    driver.stage(Stage.DRAFT, Stage.VALIDATE, Stage.PUBLISH, scope=scope)
    assert published(driver) == {"region/Region 3", "town/12"}
