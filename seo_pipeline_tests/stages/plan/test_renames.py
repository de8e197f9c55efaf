"""A row keeps its page, and so its URL, date and pin, under a new type or key."""

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import rollback
from seo_pipeline.stages.plan.writing import writer
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import html, listed, on_sqlite, redirects
from seo_pipeline_tests.support.steps import Killed, configure_towns, die, interrupting, town


def rename(project, old, new, **settings):
    types = project.config["page_types"]
    types[new] = types.pop(old) | settings
    for own in types.values():
        if own.get("parent", {}).get("type") == old:
            own["parent"]["type"] = new


def by_other_column(project):
    for row in project.rows:
        row["code"] = 13 - int(row["id"])
    project.config["page_types"]["town"]["key"] = "code"


def by_renamed_column(project):
    project.rows[:] = [{"code": f"T{row.pop('id')}", **row} for row in project.rows]
    project.config["page_types"]["town"]["key"] = "code"


def by_other_source(project):
    project.write("cities.csv", (project.directory / "towns.csv").read_text())
    rename(project, "town", "city", source="cities.csv")


def split(project):
    types = project.config["page_types"]
    types["city"] = types["town"] | {"where": "row.population > 1006"}
    types["town"]["where"] = "row.population <= 1006"


CHANGES = {
    "type": lambda project: rename(project, "town", "city"),
    "stated type": lambda project: rename(project, "town", "city", renamed_from="town"),
    "hub type": lambda project: rename(project, "region", "area"),
    "two columns": lambda project: project.config["page_types"]["town"].update(
        key=["region", "id"]
    ),
    "keys that trade places": by_other_column,
    "a key column that is gone": by_renamed_column,
    "type and source": by_other_source,
    "type and key": lambda project: (by_other_column(project), rename(project, "town", "city")),
    "a type in two": split,
}


def people_at_urls(project):
    return {path: html(project, path).partition("home to ")[2][:4] for path in listed(project)}


@pytest.fixture
def twins(project, driver):
    """Town 7 has the plain URL that 1 and 4 also ask for, 2 has moved, and 3 is taken down."""
    town(project, 7)["name"] = "Springfield"
    project.save()
    driver.run()
    town(project, 1)["name"] = town(project, 4)["name"] = "Springfield"
    town(project, 2)["name"] = "Moved"
    project.save()
    driver.run()
    rollback.restore(driver.worker(), {driver.page("town/3").id: None}, "unpublish")
    driver.pass_time(3600)
    return listed(project), people_at_urls(project), redirects(project)


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_every_url_stays_on_its_row(project, driver, twins, change):
    CHANGES[change](project)
    project.save()
    summary = driver.run().summary
    assert (summary.held_because, summary.added, summary.moved, summary.removed) == ([], 0, 0, 0)
    assert summary.renamed in (3, 6, 12)
    assert (listed(project), people_at_urls(project), redirects(project)) == twins
    assert not driver.run().is_new
    assert set(driver.statuses()) == {"succeeded"}
    assert crawl.problems(project.public, project.base_url) == []


def test_plan_says_so_and_a_plan_that_dies_is_finished(project, driver, twins, monkeypatch):
    by_other_column(project)
    project.save()
    said = command(project, "plan").out
    assert "12 renamed" in said
    assert "town/6  /region-1/springfield/  was town/7, and keeps its URL" in said
    monkeypatch.setattr(writer, "CHUNK", 4)
    with interrupting(writer._Writer, "_queue_changed", before=die), pytest.raises(Killed):
        driver.plan()
    driver.run()
    assert (listed(project), people_at_urls(project), redirects(project)) == twins


@on_sqlite
def test_any_other_newcomer_still_gets_a_suffix(project, driver):
    driver.run()
    project.rows[0] |= {"id": "99", "population": 5}
    rename(project, "town", "city")
    project.save()
    summary = driver.run().summary
    assert (summary.renamed, summary.added, summary.removed) == (11, 1, 1)
    assert driver.page("city/99").path == "/region-1/town-1-99/"


@on_sqlite
def test_a_bad_row_keeps_its_page_under_a_new_type(project, driver):
    driver.run()
    town(project, 5)["population"] = "many"
    project.save()
    by_other_source(project)
    project.save()
    assert driver.run().summary.removed == 0
    assert driver.page("city/5").path in listed(project)


@on_sqlite
@pytest.mark.parametrize("cells", [{"population": "many"}, {"code": ""}])
def test_a_bad_row_stops_a_change_of_key(project, driver, cells):
    driver.run()
    by_other_column(project)
    town(project, 5).update(cells)
    project.save()
    with pytest.raises(InputError, match=r"a bad row cannot be given its page.*row 6"):
        driver.plan()


@on_sqlite
def test_a_renamed_type_with_a_new_pattern_redirects(project, driver):
    driver.run()
    configure_towns(project, url="/c/{{ row.id }}/")
    rename(project, "town", "city")
    project.save()
    assert driver.plan().held
    driver.plan("operator")
    driver.run()
    assert redirects(project)["/region-1/town-1/"] == "/c/1/"


def test_a_one_off_page_keeps_its_url_under_a_new_name(project, driver):
    project.write("about.md", "We list towns.")
    page = {
        "url": "/about/",
        "title": "About",
        "description": "Who we are.",
        "template": "about.md",
    }
    for name, more in (
        ("about", {}),
        ("us", {}),
        ("team", {"url": "/team/", "renamed_from": "us"}),
    ):
        project.config["pages"] = {name: page | more}
        project.save()
        driver.run()
    assert redirects(project) == {"/about/": "/team/"}
