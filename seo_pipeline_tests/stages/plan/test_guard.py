"""The change guard, and what a confirmation covers."""

import pytest

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import (
    fresh_build,
    html,
    listed,
    on_sqlite,
    publish,
    timeless,
    town,
    writes,
)
from seo_pipeline_tests.support.steps import configure_towns, set_column

DAY = 86400


@pytest.fixture
def rows(project, driver):
    """Of a published site of 40 pages, of which 10 may go in a day."""
    project.rows = [town(number) for number in range(39)]
    start_published(project, driver)
    return list(project.rows)


@on_sqlite
@pytest.mark.slow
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


@on_sqlite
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


@on_sqlite
def test_a_confirmation_covers_only_the_plan_that_was_held(project, driver, rows):
    project.rows = rows[:20]
    assert publish(project, driver).held
    project.rows = rows[:2]
    project.save()
    assert not driver.plan("ada").confirmed
    assert driver.run().held
    assert len(listed(project)) == 41


@on_sqlite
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


@pytest.mark.slow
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


@on_sqlite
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting",
    [
        {"noindex": "not row.notes"},
        {"canonical": "not row.notes and 'https://other.example/' ~ row.id"},
        {"redirect_to": "not row.notes and 'region/Region 1'"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_pages_that_leave_search_are_held(project, driver, setting):
    set_column(project, "notes", {1: ""}, "seen")
    configure_towns(project, **setting)
    driver.run()
    for row in project.rows:
        row["population"] = 5
    project.save()
    assert driver.run().summary.at_risk["noindex"] == 0
    set_column(project, "notes", {})
    project.save()
    (reason,) = driver.run().summary.held_because
    assert reason.startswith("11 of 1") and "would leave search" in reason
    assert len(listed(project)) == 15
    driver.plan("operator")
    driver.run()
    assert len(listed(project)) == 4


@on_sqlite
def test_a_whole_site_that_leaves_search_is_held(project, driver):
    driver.run()
    project.config["noindex"] = True
    project.save()
    assert "15 of 15 published pages would leave search" in driver.plan().summary.held_because[0]


@on_sqlite
def test_removed_pages_that_were_never_published_hide_none_that_leave_search(project, driver):
    driver.run()
    first = project.rows[0]
    project.rows += [{**first, "id": n, "name": f"Planned {n}"} for n in range(100, 110)]
    project.save()
    driver.plan()
    del project.rows[-10:]
    project.config["noindex"] = True
    project.save()
    (reason,) = driver.plan().summary.held_because
    assert "15 of 15 published pages would leave search" in reason


@on_sqlite
def test_a_file_that_is_cut_off_is_held_and_one_that_never_had_a_line_end_is_not(project, driver):
    for row in project.rows:
        del row["notes"]
    project.save()
    driver.run()
    table = project.directory / "towns.csv"
    whole = table.read_text()
    table.write_text(whole[: whole.index("1011") + 2])
    (reason,) = driver.run().summary.held_because
    assert (
        reason
        == "towns.csv seems to be cut off: it has lost 1 of its 12 rows and its final line end"
    )
    assert "1011 people" in html(project, "/region-2/town-11/")
    for text in (whole.rstrip(), whole[: whole.index("1011") + 4]):
        table.write_text(text)
        assert not driver.run().held
    assert len(listed(project)) == 15


@on_sqlite
def test_a_new_address_has_one_answer(project, driver):
    driver.run()
    project.config["base_url"] = "https://places.example"
    project.save()
    said = command(project, "plan").out
    assert said.startswith("towns: 15 moved")
    assert "https://towns.example/region-1/ -> https://places.example/region-1/" in said
    assert "15 of 15 published pages would be moved" in said
