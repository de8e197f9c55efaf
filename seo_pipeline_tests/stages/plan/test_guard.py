"""The change guard, and what a confirmation covers."""

import pytest

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import (
    fresh_build,
    listed,
    on_sqlite,
    publish,
    timeless,
    town,
    writes,
)

DAY = 86400


@pytest.fixture
def rows(project, driver):
    """Of a published site of 40 pages, of which 10 may go in a day."""
    project.rows = [town(number) for number in range(39)]
    start_published(project, driver)
    return list(project.rows)


def test_a_truncated_export_removes_nothing_until_it_is_confirmed(project, driver, rows):
    before = writes(project)
    project.rows = []
    assert publish(project, driver).held
    assert driver.run().held
    assert writes(project) == before
    assert driver.plan("ada").confirmed
    assert not publish(project, driver).held
    assert set(listed(project)) == {"/"}
    assert timeless(project.public) == fresh_build(project)


def test_a_restored_source_clears_the_hold(project, driver, rows):
    before = writes(project)
    project.rows = []
    assert publish(project, driver).held
    project.rows = rows
    assert not publish(project, driver).held
    project.rows = []
    project.save()
    assert not driver.plan("ada").confirmed
    assert writes(project) == before


def test_a_confirmation_covers_only_the_plan_that_was_held(project, driver, rows):
    project.rows = rows[:20]
    assert publish(project, driver).held
    project.rows = rows[:2]
    project.save()
    assert not driver.plan("ada").confirmed
    assert driver.run().held
    assert len(listed(project)) == 41


def test_slices_are_counted_over_a_day(project, driver, rows):
    project.rows = rows[6:]
    assert not publish(project, driver).held
    driver.pass_time(DAY - 600)
    project.rows = rows[10:]
    assert not publish(project, driver).held
    project.rows = rows[11:]
    assert "after 10 in the last day" in publish(project, driver).summary.held_because[0]
    project.rows = [*rows[10:], town("new")]
    assert not publish(project, driver).held
    driver.pass_time(1200)
    project.rows = rows[15:]
    assert not publish(project, driver).held


@pytest.mark.parametrize(("share", "held"), [(0.49, True), (0.5, False), (None, False)])
@on_sqlite
def test_the_share_is_the_sites_to_set(project, driver, rows, share, held):
    project.config["publishing"] = {"change_guard": {"removed": share}}
    project.rows = rows[20:]
    assert publish(project, driver).held == held


@on_sqlite
def test_moves_are_guarded_and_changes_only_on_request(project, driver, rows):
    project.config["page_types"]["town"]["title"] = "Visit {{ row.name }}"
    assert not publish(project, driver).held
    project.config["page_types"]["town"]["url"] = "/{{ row.id }}/"
    project.config["publishing"] = {"change_guard": {"changed": 0.5}}
    (reason,) = publish(project, driver).summary.held_because
    assert "39 of 40 published pages would be moved" in reason
    project.config["page_types"]["town"]["url"] = "{{ parent.url }}{{ row.name | slug }}/"
    project.config["page_types"]["town"]["title"] = "See {{ row.name }}"
    (reason,) = publish(project, driver).summary.held_because
    assert "would be changed" in reason


@pytest.mark.parametrize(
    "change", [{"base_url": "https://new.example/atlas"}, {"destination": {"path": "www"}}]
)
@on_sqlite
def test_a_new_address_is_held_and_then_built_whole(project, driver, rows, change):
    old = project.public
    before = crawl.snapshot(old)
    project.config |= change
    project.save()
    assert driver.run().held
    assert crawl.snapshot(old) == before
    assert driver.plan("ada").confirmed
    publish(project, driver)
    assert timeless(project.public) == fresh_build(project)
    assert old == project.public or crawl.snapshot(old) == before


def test_a_former_destination_is_guarded_and_brought_up_to_date(project, driver, rows):
    project.config["destination"] = {"path": "www"}
    project.save()
    driver.plan()
    assert driver.plan("ada").confirmed
    project.rows = rows[:2]
    project.save()
    assert not driver.plan().held  # nothing is published there yet
    del project.config["destination"]
    reasons = publish(project, driver).summary.held_because
    assert any("37 of 40 published pages would be removed" in reason for reason in reasons)
    assert len(listed(project)) == 41
    driver.plan("ada")
    publish(project, driver)
    assert timeless(project.public) == fresh_build(project)
