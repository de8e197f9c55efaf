"""What must be published before a page, and what a blocked job says."""

from datetime import UTC, datetime, timedelta

import pytest

from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.projects import REGION_TEMPLATE, TOWN_TEMPLATE
from seo_pipeline_tests.support.steps import (
    DAY,
    claim,
    configure_towns,
    publication_order,
    published,
    published_towns,
    set_column,
    take_lease,
    text_of,
    town,
    why,
    without_regions,
)

LINK = '<a href="{{ refs.twin.url }}">Twinned with {{ refs.twin.title }}</a>'
OPTIONAL_LINK = "{% if refs.twin %}" + LINK + "{% endif %}"
NEEDED_LINK = "{% if row.twin %}" + LINK + "{% endif %}"


def twin(project, pairs, *, wait=False, template=OPTIONAL_LINK):
    set_column(project, "twin", pairs)
    project.write("templates/town.html", TOWN_TEMPLATE + template)
    configure_towns(project, refs={"twin": {"type": "town", "column": "twin", "wait": wait}})


def hold_until_next_week(project, *numbers):
    opens = (datetime.now(UTC) + timedelta(days=7)).date().isoformat()
    set_column(project, "opens", dict.fromkeys(numbers, opens))
    project.config["page_types"]["town"]["columns"]["opens"] = "date"
    configure_towns(project, publish_after="row.opens")
    return opens


def work_on(driver, *names):
    scope = Scope.of_pages(driver.page(name).id for name in names)
    while driver.stage(*PAGE_STAGES, scope=scope):
        pass


def test_children_wait_for_a_failed_parent_and_follow_once_it_is_mended(driver, project):
    fails = "{% if row.region == 'Region 2' %}{{ 1 / 0 }}{% endif %}"
    project.write("templates/region.html", REGION_TEMPLATE + fails)
    driver.run()
    assert driver.statuses() == {"succeeded": 10, "failed": 1, "pending": 4}
    assert why(driver, "town/5") == "waits for its parent region/Region 2 to be published"

    project.write("templates/region.html", REGION_TEMPLATE)
    driver.run()
    order = publication_order(driver)
    assert len(set(order)) == 15
    assert order.index("region/Region 2") < order.index("town/5")


@on_sqlite
def test_a_missing_parent_and_a_cycle_of_parents_are_named(driver, project):
    without_regions(project)
    set_column(project, "within", {1: 2, 2: 1, 3: 99, 4: 4, 5: 1, 6: 7})
    configure_towns(project, parent={"type": "town", "column": "within"})
    driver.run()
    assert "cycle: town/1 -> town/2 -> town/1" in why(driver, "town/2")
    assert "cycle: town/4 -> town/4" in why(driver, "town/4")
    assert "no row makes town/99" in why(driver, "town/3")
    assert "town/1" in why(driver, "town/5")
    assert published_towns(driver) == set(range(6, 13))

    set_column(project, "within", {1: 2, 5: 1, 6: 7})
    project.save()
    driver.run()
    assert driver.statuses() == {"succeeded": 12}


def test_a_page_waits_for_its_date(driver, project):
    opens = hold_until_next_week(project, 5)
    driver.run()
    assert why(driver, "town/5").startswith(f"waits until {opens}T00:00:00")
    driver.pass_time(5 * DAY)
    driver.run()
    assert 5 not in published_towns(driver)
    driver.pass_time(2 * DAY)
    driver.run()
    assert driver.statuses() == {"succeeded": 15}


def test_an_awaited_ref_is_published_first(driver, project):
    twin(project, {1: 2, 2: 3, 4: 99, 5: 6, 6: 5}, wait=True, template=NEEDED_LINK)
    hold_until_next_week(project, 3)
    driver.run()
    assert why(driver, "town/1") == "waits for town/2, which it refers to, to be published"
    assert "no row makes town/99" in why(driver, "town/4")
    assert "cycle: town/5 -> town/6 -> town/5" in why(driver, "town/5")
    driver.pass_time(8 * DAY)
    driver.run()
    assert publication_order(driver)[-3:] == ["town/3", "town/2", "town/1"]
    assert "Twinned with Town 2" in text_of(driver, project, "town/1")


@on_sqlite
def test_a_ref_is_none_until_its_page_is_published_and_after_it_is_removed(driver, project):
    twin(project, {1: 2})
    hold_until_next_week(project, 2)
    driver.run()
    assert "Twinned" not in text_of(driver, project, "town/1")
    driver.pass_time(8 * DAY)
    driver.run()
    assert "Twinned with Town 2" in text_of(driver, project, "town/1")
    project.rows.remove(town(project, 2))
    project.save()
    driver.run()
    assert "Twinned" not in text_of(driver, project, "town/1")
    assert crawl.problems(project.public, project.base_url) == []


@on_sqlite
def test_mutual_refs_end_up_linked_and_then_rest(driver, project):
    twin(project, {1: 2, 2: 1, 3: 3})
    driver.run()
    for name, other in [("town/1", 2), ("town/2", 1), ("town/3", 3)]:
        assert f"Twinned with Town {other}" in text_of(driver, project, name)
    assert driver.stage(*PAGE_STAGES) == 0
    assert driver.statuses() == {"succeeded": 15}


@on_sqlite
def test_a_template_that_cannot_do_without_a_ref_waits_for_it(driver, project):
    twin(project, {1: 2}, template=NEEDED_LINK)
    driver.plan()
    work_on(driver, "town/1")
    assert published_towns(driver) == {1, 2}
    assert "Twinned with Town 2" in text_of(driver, project, "town/1")


def test_templates_that_need_each_other_are_named_as_a_cycle(driver, project):
    twin(project, {1: 2, 2: 1}, template=NEEDED_LINK)
    driver.run()
    assert "cycle: town/1 -> town/2 -> town/1" in why(driver, "town/1")

    town(project, 2)["twin"] = ""
    hold_until_next_week(project, 2)
    driver.run()
    assert why(driver, "town/1") == "waits for town/2, which it refers to, to be published"


def test_prerequisites_inherit_priority(driver, project):
    twin(project, {12: 11}, wait=True)
    configure_towns(project, priority="9 if row.id == '12' else 5 if row.id == '1' else 0")
    driver.plan()
    first = {job.page_id for job in claim(driver, take_lease(driver), limit=4)}
    names = ["town/12", "region/Region 3", "town/11", "region/Region 2"]
    assert first == {driver.page(name).id for name in names}


@pytest.mark.parametrize("by", ["page", "partition"])
def test_a_scope_takes_in_its_prerequisites_and_nothing_else(driver, project, by):
    twin(project, {1: 2}, wait=True)
    set_column(project, "launch", {2: "spring", 6: "spring"})
    configure_towns(project, publish_with="launch", partition_by="page")
    driver.plan()
    page = driver.page("town/1")
    scope = Scope.of_pages([page.id]) if by == "page" else Scope(frozenset([page.partition_id]))
    driver.stage(*PAGE_STAGES, scope=scope)
    regions = {f"region/Region {number}" for number in (1, 2, 3)}
    assert published(driver) == {"town/1", "town/2", "town/6", *regions}


@on_sqlite
def test_a_parent_comes_down_after_its_children_even_when_only_it_is_in_scope(driver, project):
    start_published(project, driver)
    project.rows = [row for row in project.rows if row["region"] != "Region 2"]
    project.save()
    driver.plan()
    maintain(driver.worker())
    assert why(driver, "region/Region 2").startswith("comes down once its children have")
    driver.stage(Stage.PUBLISH, scope=Scope.of_pages([driver.page("region/Region 2").id]))
    assert len(published(driver)) == 10
