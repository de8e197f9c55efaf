"""Confirming a held plan, and pausing and resuming, in the console."""

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.operations.status.report import status_of
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite, publish, town

PLAN, PAUSE = "/sites/towns/plan", "/sites/towns/pause"

pytestmark = on_sqlite


def mark(client, path):
    return Html(client.get(path).text).css_first("[name=mark]").attributes["value"]


@pytest.fixture
def forty(project, driver):
    project.rows = [town(n) for n in range(1, 41)]
    project.config["page_types"]["town"]["noindex"] = "row.notes"
    publish(project, driver)
    return driver


def hold(project, driver, rows):
    project.rows = project.rows[:rows]
    project.save()
    assert driver.plan().held


def test_a_held_plan_is_read_and_confirmed(project, forty, serve):
    project.rows[0]["name"], project.rows[1]["notes"] = "Vale", "hide"
    hold(project, forty, 20)
    client = serve()
    screen = Html(client.get(PLAN).text)
    assert "20 of 41 published pages would be removed" in screen.text()
    assert {key.text() for key in screen.css("#removed small")} == {
        f"town/{n}" for n in range(21, 41)
    }
    assert "/region-1/town-1/ → /region-1/vale/" in screen.css_first("#moved").text()
    assert [key.text() for key in screen.css("#noindex small")] == ["town/2"]

    form = {"mark": mark(client, PLAN), "by": "Bo", "reason": "they merged"}
    assert "<b>Bo</b> confirmed a held plan: they merged" in client.post(PLAN, data=form).text
    assert "Bo confirmed a held plan: they merged" in command(project, "status").out
    assert client.post(PLAN, data=form).status_code == 409
    forty.run()
    assert status_of(forty.worker())["published"] == 21


@pytest.mark.parametrize("replanned", [True, False])
def test_only_the_plan_on_screen_is_released(project, forty, serve, replanned):
    hold(project, forty, 20)
    client = serve()
    shown = mark(client, PLAN)
    del project.rows[5:]
    project.save()
    if replanned:
        forty.plan()
    for stale in (shown, ""):
        refused = client.post(PLAN, data={"mark": stale})
        assert refused.status_code == 409 and "35 of 41" in refused.text
    forty.run()
    status = status_of(forty.worker())
    assert (status["published"], status["decisions"]) == (41, [])


def test_a_site_is_paused_and_resumed_with_who_and_why(project, driver, serve):
    publish(project, driver)
    client = serve()

    def post(action, shown, **fields):
        return client.post(PAUSE, data={"action": action, "mark": shown, **fields})

    def mode():
        return status_of(driver.worker())["mode"]

    assert (post("pause", "", reason=" ").status_code, mode()) == (400, "active")
    assert "Bo paused the site: bad export" in post("pause", "", reason="bad export", by="Bo").text
    second = post("pause", "", reason="mine", by="Cy")
    assert second.status_code == 409 and "by Bo" in second.text
    shown = mark(client, PAUSE)
    command(project, "pause", "--site", "towns", "--reason", "legal", "--by", "Di")
    assert (post("resume", shown).status_code, mode()) == (409, "paused")
    resumed = post("resume", mark(client, PAUSE), reason="cleared", by="Ed")
    assert mode() == "ramping" and "<b>Ed</b> resumed: cleared" in resumed.text
    assert [made["by"] for made in status_of(driver.worker())["decisions"]] == ["Ed", "Di", "Bo"]


def test_a_site_whose_file_is_broken_can_be_paused_but_not_resumed(project, driver, serve):
    publish(project, driver)
    client = serve()
    project.write("site.yaml", "name: towns\npage_types: [")
    assert client.post(PAUSE, data={"action": "pause", "reason": "typo"}).status_code == 200
    refused = client.post(PAUSE, data={"action": "resume", "mark": mark(client, PAUSE)})
    assert refused.status_code == 400 and "does not load" in refused.text
    assert command(project, "status", "--json").site["mode"] == "paused"
