"""Links between siblings: made as pages are first written, and never to a page that is absent."""

import random
from collections import Counter

import pytest
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.destinations import directory
from seo_pipeline.domain.jobs import PAGE_STAGES
from seo_pipeline.stages.publish.publisher import Publisher
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.outcomes import (
    fresh_build,
    html,
    on_sqlite,
    publish,
    timeless,
    town,
    writes,
    written_since,
)


@pytest.fixture
def stored(monkeypatch):
    """How many times each path has been given to the directory."""
    counts, put = Counter(), directory._put

    def counting(root, staging, document):
        counts[document.path] += 1
        return put(root, staging, document)

    monkeypatch.setattr(directory, "_put", counting)
    return counts


def related(project, number):
    page = LexborHTMLParser(html(project, f"/region-1/town-{number}/"))
    return [int(link.text().removeprefix("Town ")) for link in page.css("nav.related a")]


@on_sqlite
def test_a_first_build_writes_again_only_the_pages_that_close_the_ring(
    project, driver, stored, monkeypatch
):
    monkeypatch.setattr(Publisher, "batch_size", 9)
    project.rows = [town(number) for number in range(10, 40)]
    publish(project, driver)
    twice = {path for path, times in stored.items() if "town-" in path and times > 1}
    assert twice == {f"/region-1/town-{number}/" for number in range(10, 16)}
    assert related(project, 30) == [24, 25, 26, 27, 28, 29]
    assert related(project, 12) == [10, 11, 36, 37, 38, 39]


@on_sqlite
def test_a_new_page_changes_six_siblings(project, driver):
    project.rows = [town(number) for number in range(10, 40) if number != 20]
    publish(project, driver)
    before = writes(project)
    project.rows.append(town(20))
    publish(project, driver)
    towns = {name for name in written_since(project, before) if name.startswith("region-1/town")}
    assert towns == {f"region-1/town-{number}/index.html" for number in range(20, 27)}


@on_sqlite
def test_no_page_links_to_one_of_its_batch_that_could_not_be_written(project, driver):
    project.rows = [town(number) for number in range(10, 30)]
    project.write("public/region-1/town-13/index.html", "Someone else's")
    project.save()
    driver.plan()
    driver.stage(*PAGE_STAGES)
    assert driver.statuses() == {"succeeded": 20, "failed": 1}
    for number in range(14, 30):
        assert 13 not in related(project, number)
        assert driver.job(f"town/{number}").attempts == 0
    assert crawl.dangling(project.public, project.base_url) == []


@on_sqlite
def test_a_page_that_cannot_be_rendered_costs_its_siblings_nothing(project, driver, stored):
    project.rows = [town(number) for number in range(10, 30)]
    project.config["layout"] = "layout.html"
    footer = "{% block footer %}{{ 1 // (title != 'Town 13') }}{% endblock %}"
    project.write("layout.html", '{% extends "seo-pipeline/layout.html" %}' + footer)
    project.save()
    driver.plan()
    driver.stage(*PAGE_STAGES)
    assert driver.statuses() == {"succeeded": 20, "failed": 1}
    assert related(project, 17) == [10, 11, 12, 14, 15, 16]
    assert {times for path, times in stored.items() if "town-" in path} == {1}


def test_the_links_do_not_depend_on_the_order_in_which_pages_came(project, driver, monkeypatch):
    monkeypatch.setattr(Publisher, "batch_size", 5)
    chance = random.Random(3)
    keys = ["a", "B", "é", "Z", "_", "10", "9", "a b", "a-b", "ß", "😀", "\uff21", "aa", "A"]
    rows = [town(at, id=key, population=chance.randrange(4)) for at, key in enumerate(keys)]
    project.config["page_types"]["town"]["priority"] = "row.population"
    project.config["page_types"]["town"]["title"] = "{{ row.name }} {{ row.notes }}"
    for _ in range(2):
        project.rows = chance.sample(rows, 11)
        project.rows[0]["notes"] += "Minor"
        publish(project, driver)
    assert timeless(project.public) == fresh_build(project)
