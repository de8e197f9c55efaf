"""The races of planning and publishing, each forced at its worst moment."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.queue import claims
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.draft import compute
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.plan.writing import writer
from seo_pipeline.stages.publish import batch as publish_batch
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.projects import TOWN_TEMPLATE
from seo_pipeline_tests.support.steps import (
    DAY,
    PAST_THE_LEASE,
    Killed,
    assert_tallies_match_a_recount,
    die,
    interrupting,
    published_towns,
    text_of,
    town,
    writes,
)

TOWN_5 = "/region-2/town-5/"


@pytest.fixture(autouse=True)
def _no_heartbeat():
    """A stalled process renews nothing."""
    with patch.object(leases, "renew"):
        yield


def set_population(project, people):
    town(project, 5)["population"] = people
    project.save()


def assert_settled_on(driver, project, people):
    assert f"home to {people} people" in text_of(driver, project, "town/5")
    assert driver.statuses() == {"succeeded": 15}
    assert crawl.problems(project.public, project.base_url) == []
    with driver.read() as tx:
        assert_tallies_match_a_recount(tx)


def test_a_planner_that_stalls_cannot_commit_old_input_last(driver, project):
    def overtake():
        driver.pass_time(PAST_THE_LEASE)
        set_population(project, 3)
        driver.plan()

    driver.plan()
    set_population(project, 2)
    with interrupting(planner, "apply", before=overtake):
        assert not driver.plan().is_new  # it was fenced out, read again, and found nothing to do
    driver.stage(*PAGE_STAGES)
    assert "home to 3 people" in text_of(driver, project, "town/5")


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_planner_that_stalls_just_before_its_commit_is_read_by_the_next(driver, project):
    """Only on PostgreSQL can a lease be taken while its last holder has a write open."""
    waiting = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    overtaking = []

    def is_blocked():
        with driver.ledger.read() as tx:
            return tx.scalar(waiting)

    def overtake():
        other.pass_time(PAST_THE_LEASE)
        overtaking.append(pool.submit(other.plan))
        while not (is_blocked() or overtaking[0].done()):
            time.sleep(0.01)

    stalling = interrupting(writer._Writer, "_finish", after=overtake)
    with closing(Driver(project.directory)) as other, ThreadPoolExecutor(1) as pool, stalling:
        assert driver.plan().is_new
        assert not overtaking[0].result().is_new
    driver.run()
    assert_settled_on(driver, project, 1005)


def test_jobs_render_from_the_plan_and_not_from_the_files(driver, project):
    driver.plan()
    project.write("templates/town.html", TOWN_TEMPLATE + "<p>Unplanned</p>")
    set_population(project, 2)
    driver.stage(*PAGE_STAGES)
    text = text_of(driver, project, "town/5")
    assert "home to 1005 people" in text and "Unplanned" not in text


@pytest.mark.slow
def test_a_half_written_plan_starts_no_work_and_the_next_run_finishes_it(driver, project):
    cut_short = interrupting(writer._Writer, "_finish", before=die)
    with patch.object(writer, "CHUNK", 4), cut_short, pytest.raises(Killed):
        driver.plan()
    with patch.object(claims, "claim") as claim, pytest.raises(Paused, match="cut short"):
        driver.stage(Stage.DRAFT)
    claim.assert_not_called()
    driver.run()
    assert_settled_on(driver, project, 1005)


def test_content_that_goes_a_b_a_is_published_each_time(driver, project):
    for generation, people in enumerate([1, 2, 1], 1):
        set_population(project, people)
        driver.run()
        assert driver.job("town/5").generation == generation
        assert_settled_on(driver, project, people)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_b_is_written_its_worker_dies_and_the_source_returns_to_a(driver, project, moment):
    start_published(project, driver)
    set_population(project, 2)
    driver.plan()
    killed = interrupting(DirectoryDestination, "put", when=writes(TOWN_5), **{moment: die})
    with killed, pytest.raises(Killed):
        driver.stage(*PAGE_STAGES)
    assert ("home to 2 " in text_of(driver, project, "town/5")) == (moment == "after")
    set_population(project, 1005)
    driver.run()
    assert_settled_on(driver, project, 1005)


@pytest.mark.parametrize(
    "stall",
    [
        lambda then: interrupting(publish_batch, "render_pages", after=then),
        lambda then: interrupting(DirectoryDestination, "put", before=then, when=writes(TOWN_5)),
        lambda then: interrupting(DirectoryDestination, "put", after=then, when=writes(TOWN_5)),
    ],
    ids=["before its intent", "before its write", "before its confirmation"],
)
def test_a_publisher_that_wakes_after_its_lease_changes_nothing(driver, project, stall):
    left = []

    def overtake():
        driver.pass_time(PAST_THE_LEASE)
        set_population(project, 3)
        driver.run()
        left.extend([crawl.snapshot(project.public), driver.events("town/5")])

    driver.plan()
    with stall(overtake):
        driver.stage(*PAGE_STAGES)
    driver.run()
    assert [crawl.snapshot(project.public), driver.events("town/5")] == left
    assert_settled_on(driver, project, 3)


def test_a_drafter_that_wakes_after_its_lease_changes_nothing(driver, project):
    def overtake():
        driver.pass_time(PAST_THE_LEASE)
        driver.run()

    driver.plan()
    with interrupting(compute, "prepare", before=overtake):
        driver.stage(Stage.DRAFT)
    assert driver.events("town/5") == ["planned", "rescued", "drafted", "validated", "published"]
    assert driver.job("town/5").attempts == 0


@pytest.mark.parametrize(
    "moment",
    [
        lambda then: interrupting(compute, "prepare", before=then),
        lambda then: interrupting(publish_batch, "render_pages", after=then),
        lambda then: interrupting(DirectoryDestination, "put", after=then, when=writes(TOWN_5)),
    ],
    ids=["drafting", "wrapping", "writing"],
)
def test_an_edit_supersedes_the_job_in_flight(driver, project, moment):
    def edit():
        set_population(project, 2)
        driver.plan()

    driver.plan()
    first = driver.job("town/5")
    with moment(edit):
        driver.stage(*PAGE_STAGES)
    driver.run()
    assert driver.job("town/5").previous_id == first.id
    assert driver.events("town/5").count("superseded") == 1
    assert_settled_on(driver, project, 2)
    with driver.read() as tx:
        assert not claims.abandoned(tx)


def test_no_link_points_at_nothing_after_any_write(driver, project):
    start_published(project, driver)
    town(project, 1)["name"] = "Renamed"
    project.rows = [row for row in project.rows if row["region"] != "Region 2"]
    project.rows.append({"id": "13", "name": "Town 13", "region": "Region 4", "population": 1})
    project.save()
    seen = []

    def one_at_a_time(method):
        def call(destination, items):
            outcomes = []
            for item in items:
                outcomes += method(destination, [item]) or []
                seen.append(crawl.dangling(project.public, project.base_url))
            return outcomes

        return patch.object(DirectoryDestination, method.__name__, call)

    with one_at_a_time(DirectoryDestination.put), one_at_a_time(DirectoryDestination.remove):
        driver.run()
    assert len(seen) > 10
    # Pages that come down together link to each other, but nothing that stays links to them.
    assert {link for links in seen for link in links if not link.startswith("region-2/")} == set()
    assert not (project.public / "region-2").exists()


@pytest.mark.slow
def test_small_removals_add_up_over_a_day(driver, project):
    project.rows = [{**project.rows[0], "id": str(n), "name": f"Town {n}"} for n in range(1, 101)]
    project.save()
    driver.run()
    everything = project.rows

    def keep(count):
        project.rows = everything[:count]
        project.save()

    keep(91)
    assert not driver.run().held
    keep(83)
    assert driver.run().held
    keep(80)
    assert driver.plan(confirm_as="ada").held, "she was shown another plan"
    keep(91)
    assert not driver.run().held
    assert len(published_towns(driver)) == 91
    driver.pass_time(DAY + 1)
    keep(83)
    assert not driver.run().held
    assert len(published_towns(driver)) == 83
