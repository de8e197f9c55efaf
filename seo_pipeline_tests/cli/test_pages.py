"""`pages list`."""

import csv
import io

from seo_pipeline_tests.support import steps
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite


def listed(project, *options):
    pages = command(project, "pages", "list", "--json", *options).site["pages"]
    return {page.pop("page"): page for page in pages}


@on_sqlite
def test_each_page_shows_what_is_live_or_else_what_is_planned(project, driver):
    assert listed(project) == {}
    driver.run()
    was = listed(project)["town/1"]
    assert set(was["search"].values()) == {None}
    assert was == {
        "search": was["search"],
        "url": "https://towns.example/region-1/town-1/",
        "title": "Town 1",
        "status": "succeeded",
        "lastmod": command(project, "explain", "town/1", "--json").out.split('"lastmod": "')[1][
            :29
        ],
        "live": True,
    }
    steps.town(project, 1)["name"] = "Renamed"
    steps.town(project, 2)["population"] = "many"
    project.rows[-1].update(id="13", name="Newtown")
    project.config["publishing"] = {"change_guard": {"removed": None, "moved": None}}
    steps.configure_towns(project, review="all")
    driver.plan()
    assert listed(project)["town/12"]["live"]
    driver.run()

    now = listed(project, "--type", "town")
    assert now.keys() == {f"town/{number}" for number in (*range(1, 12), 13)}
    assert now["town/1"] == was | {"status": "ready_for_review"}
    assert (now["town/2"]["status"], now["town/2"]["live"]) == ("failed", True)
    assert now["town/13"] == {
        "url": "https://towns.example/region-3/newtown/",
        "title": "Newtown",
        "status": "ready_for_review",
        "lastmod": None,
        "live": False,
        "search": was["search"],
    }
    assert "towns: 15 pages, 14 live" in command(project, "pages", "list").out


def test_csv_has_the_same_pages_and_no_formula(project, driver):
    steps.town(project, 1)["name"] = '=HYPERLINK("x")'
    project.save()
    driver.run()
    text = command(project, "pages", "list", "--csv").out
    assert text.startswith("\ufeff")
    rows = {row.pop("page"): row for row in csv.DictReader(io.StringIO(text[1:]))}
    assert rows.keys() == listed(project).keys()
    assert (rows["town/1"]["title"], rows["town/1"]["live"]) == ('\'=HYPERLINK("x")', "yes")


def test_bad_options_are_refused(project):
    slip = command(project, "pages", "list", "--type", "twon", "--csv")
    assert (slip.code, slip.out) == (2, "") and "did you mean 'town'" in slip.err
    assert command(project, "pages", "list", "--csv", "--json").code == 2
