"""`publish_with`: pages that share a value go out in one deploy."""

from unittest.mock import patch

import pytest

from seo_pipeline.content.renderers.html import HtmlRenderer
from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.queue import claims
from seo_pipeline.policy import retries
from seo_pipeline.stages.publish import batch as publish_batch
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.projects import TOWN_TEMPLATE
from seo_pipeline_tests.support.steps import (
    Killed,
    claim,
    configure_towns,
    die,
    interrupting,
    published_towns,
    set_column,
    take_lease,
    town,
    why,
    without_regions,
    write,
    writes,
)

GROUP = {1, 2, 3}
FAILS_WHEN_BAD = TOWN_TEMPLATE + "{% if row.notes == 'bad' %}{{ 1 / 0 }}{% endif %}"


@pytest.fixture(autouse=True)
def _grouped(project):
    without_regions(project)
    set_column(project, "launch", dict.fromkeys(GROUP, "spring"))
    project.write("templates/town.html", FAILS_WHEN_BAD)
    configure_towns(project, publish_with="launch")


def edit(project, number, **cells):
    town(project, number).update(cells)
    project.save()


def make_ready(driver):
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)


@on_sqlite
def test_a_group_waits_for_its_failed_member(driver, project):
    edit(project, 2, notes="bad")
    driver.run()
    assert not GROUP & published_towns(driver)
    assert why(driver, "town/1") == "waits to be published with town/2"
    edit(project, 2, notes="")
    driver.run()
    assert driver.statuses() == {"succeeded": 12}


def test_a_claim_takes_a_group_whole(driver):
    make_ready(driver)
    batch = claim(driver, take_lease(driver), Stage.PUBLISH, limit=1)
    assert {job.page_id for job in batch} == {driver.page(f"town/{n}").id for n in GROUP}


@on_sqlite
def test_a_member_that_turns_out_unchanged_frees_the_rest(driver, project):
    start_published(project, driver)
    edit(project, 1, population=5)
    edit(project, 2, notes="bad")
    driver.run()
    assert why(driver, "town/1") == "waits to be published with town/2"
    edit(project, 2, notes="")
    driver.run()
    assert driver.statuses() == {"succeeded": 12}


@on_sqlite
def test_a_member_edited_just_before_the_write_holds_the_rest_back(driver, project):
    make_ready(driver)

    def change():
        edit(project, 2, population=5)
        driver.plan()

    with interrupting(publish_batch, "render_pages", before=change):
        driver.stage(Stage.PUBLISH)
    assert not GROUP & published_towns(driver)
    driver.run()
    assert driver.statuses() == {"succeeded": 12}


def test_a_member_that_the_layout_cannot_wrap_holds_the_rest_back(driver):
    make_ready(driver)
    real, broken = HtmlRenderer.page, driver.page("town/2").path

    def failing(renderer, path, *rest):
        if path == broken:
            raise PageError("layout", "cannot wrap it")
        return real(renderer, path, *rest)

    with patch.object(HtmlRenderer, "page", failing):
        driver.stage(Stage.PUBLISH)
    assert published_towns(driver) == set(range(4, 13))


@on_sqlite
def test_no_deploy_goes_out_while_a_member_is_being_tried_again(driver):
    make_ready(driver)
    lease = take_lease(driver)
    batch = claim(driver, lease, Stage.PUBLISH, limit=1)
    with write(driver) as tx:
        retries.fail(tx, [(batch[1], Failure(FailureClass.THROTTLED, {}, retry_after=300))])
        claims.hand_back(tx, lease, FailureClass.INFRASTRUCTURE, "stopped")
    driver.stage(Stage.PUBLISH)
    assert driver.deploy().deploys == []
    driver.pass_time(301)
    driver.stage(Stage.PUBLISH)
    assert len(driver.deploy().deploys) == 1
    assert len(published_towns(driver)) == 12


@on_sqlite
def test_no_deploy_splits_a_parent_from_a_child_that_was_edited_in_between(driver, project):
    set_column(project, "within", {2: 1})
    configure_towns(project, parent={"type": "town", "column": "within"})
    make_ready(driver)
    killed = interrupting(DirectoryDestination, "put", before=die, when=writes("/town-2/"))
    with killed, pytest.raises(Killed):
        driver.stage(Stage.PUBLISH)
    edit(project, 2, population=5)
    driver.plan()
    assert GROUP & published_towns(driver) == {1, 3}
    assert driver.deploy().deploys == []


def test_a_member_that_waits_inside_and_outside_its_group_is_woken(driver, project):
    set_column(project, "within", {2: 1})
    set_column(project, "twin", {2: 7})
    configure_towns(
        project,
        parent={"type": "town", "column": "within"},
        refs={"twin": {"type": "town", "column": "twin", "wait": True}},
    )
    driver.run()
    assert driver.statuses() == {"succeeded": 12}


@on_sqlite
def test_a_cycle_through_a_group_is_named(driver, project):
    set_column(project, "within", {2: 7, 7: 1})
    configure_towns(project, parent={"type": "town", "column": "within"})
    driver.run()
    assert "cycle: town/1 -> town/2 -> town/7 -> town/1" in why(driver, "town/7")
    assert published_towns(driver) == set(range(4, 13)) - {7}
