"""`status` and `explain`."""

import json

from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite, publish


def explain(project, page):
    return json.loads(command(project, "explain", page, "--json").out)


def test_status_of_a_new_project_creates_nothing(project):
    site = command(project, "status", "--json").site
    assert (site["mode"], site["published"], site["jobs"]) == ("active", 0, {})
    assert not (project.directory / ".seo-pipeline").exists()


def test_explain_follows_a_page_from_its_row_to_its_deploy(project):
    run_ids = command(project, "run", "--json").site["run_ids"]
    page = explain(project, "town/5")
    assert (page["live"], page["source"]["path"], page["source"]["row"]) == (True, "towns.csv", 6)
    events = [step["event"] for step in page["history"]]
    assert events == ["planned", "drafted", "validated", "published", "deployed"]
    assert {step["run_id"] for step in page["history"][1:]} == set(run_ids)
    assert (
        "live at https://towns.example/region-2/town-5/"
        in command(project, "explain", "town/5").out
    )


@on_sqlite
def test_a_page_answers_to_each_of_its_names(project, driver):
    project.config["base_url"] += "/atlas"
    publish(project, driver)
    project.rows[0]["name"] = "Vale"
    del project.rows[1]
    publish(project, driver)
    urls = [f"{project.base_url}/region-1/vale/", "/atlas/region-1/vale", "/region-1/town-1/"]
    assert {explain(project, name)["page"] for name in ["towns:town/1", *urls]} == {"town/1"}
    assert explain(project, "region/Region%202")["page"] == "region/Region 2"
    assert explain(project, "town/2")["reason"] == "taken down"
    unknown = command(project, "explain", "town/99")
    assert (unknown.code, unknown.out) == (2, "")
    assert "there is no page 'town/99'" in unknown.err


def test_status_names_what_waits_and_why(project, driver):
    project.config["page_types"]["town"]["require"] = ["population"]
    project.rows[0]["population"] = ""
    publish(project, driver)
    shown = command(project, "status")
    assert shown.code == 0
    assert "town/1 waits for its source: population: is required" in shown.out
