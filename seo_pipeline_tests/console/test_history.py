import json
import re

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.stages.plan.planner import plan
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite

SITE = "/sites/towns"
TOKEN = re.compile(r":\d+:[0-9a-f]{8}")


def screen(client, driver, name, **query):
    return client.get(f"{SITE}/pages/{driver.page(name).id}", params=query)


def test_history_says_what_changed_who_decided_and_which_deploy(flagged_once, project, serve):
    command(project, "review", "approve", "town/1", "--by", "grace")
    command(project, "review", "reject", "town/2", "--by", "alan", "--reason", "too thin")
    flagged_once.work()
    (deploy,) = flagged_once.deploy().deploys
    project.rows[0]["population"] = 7
    project.save()
    flagged_once.run()
    client = serve()
    for name, phrases in {
        "town/1": ["population changed from 1001 to 7", "Approved by grace", f"{deploy.id} made"],
        "town/2": ["town/2: rejected by alan: too thin", "Rejected by alan", "Reason: too thin"],
    }.items():
        shown = Html(screen(client, flagged_once, name).text).css_first("main").text()
        for text in (shown, command(project, "explain", name).out):
            assert [phrase for phrase in phrases if phrase not in text] == []
            assert not TOKEN.search(text)
            assert "canceled" not in text
    foreign = flagged_once.job("town/3").revision_id
    assert screen(client, flagged_once, "town/1", to=foreign).status_code == 400


def test_a_set_aside_edit_and_an_unknown_event_are_shown(flagged_once, serve):
    page_id = flagged_once.page("town/1").id
    lost = {"texts": {"body": "<b>Mine</b>"}, "editor": "grace", "cause": "its row changed"}
    with flagged_once.worker().write() as tx:
        tx.events.add("edit_set_aside", page_id, detail=lost)
        tx.events.add("seen_by_search", page_id, detail={"clicks": [1, 2]})
    newest, older = Html(screen(serve(), flagged_once, "town/1").text).css(".timeline li")[:2]
    assert [one.text() for one in newest.css("b, p")] == ["Seen by search", "Clicks: 1, 2"]
    assert older.css_first("b").text() == "An edit by grace was set aside"
    assert older.css_first("details dd").text() == "<b>Mine</b>"


@pytest.mark.slow
@on_sqlite
def test_a_page_that_the_audit_missed_is_not_live_until_written_again(driver, project, serve):
    driver.run()
    client = serve()

    def state(name):
        badge = Html(screen(client, driver, name).text).css_first("main .badge").text()
        return badge, json.loads(command(project, "explain", name, "--json").out)["live"]

    (project.public / "region-2/town-5/index.html").unlink()
    command(project, "audit")
    assert (state("town/5"), state("town/6")) == (("Missing", False), ("Live", True))
    assert "did not find it" in client.get(f"{SITE}/pages", params={"q": "town 5"}).text
    command(project, "audit", "--repair")
    driver.run()
    assert state("town/5") == ("Live", True)


def test_history_links_to_dagster_runs(flagged_once, project, serve):
    project.rows[0]["population"] = 7
    project.save()
    worker = flagged_once.worker()
    worker.run_id = "run-1234"
    plan(worker, None)
    client = serve()
    dagster = f"{client.base_url}/dagster"
    page = serve(dagster_url=dagster).get(f"{SITE}/pages", params={"q": "town/1"})
    assert f'href="{dagster}/runs/run-1234"' in page.text
