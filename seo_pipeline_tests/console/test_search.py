"""The Search screen, and the figures on a page's screen."""

from datetime import date, timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.console.trend_chart import chart
from seo_pipeline.ledger.signals.urls import Inspection
from seo_pipeline.operations.signals.trends import Mark, Point
from seo_pipeline.stages.search.sync import recording
from seo_pipeline_tests.console.test_accessibility import LONG_NAME, faults
from seo_pipeline_tests.support.figures import give, today
from seo_pipeline_tests.support.outcomes import listed, on_sqlite, publish, town
from seo_pipeline_tests.support.written_site import towns

SITE = "/sites/towns"
ONE, TWO = "/region-1/town-1/", "/region-1/town-2/"
QUERY = "<img src=x onerror=alert(1)>"


def test_an_unknown_day_is_a_gap_and_position_one_is_at_the_top():
    days = [date(2031, 1, n) for n in range(1, 6)]
    points = [Point(days[0], 4, 9, 1, is_least=True), Point(days[1], 0, 0), Point(days[2])]
    points += [Point(day, 2, 9, 20, is_share=True) for day in days[3:]]
    drawn = chart(points, ("clicks", "position"), [Mark(days[1], "move", "")])
    clicks, position = drawn.panels
    assert (clicks.measured, clicks.shared) == ("M10,0 30,100h0", "M70,50 90,50h0")
    assert (position.measured, position.shared) == ("M10,0h0", "M70,100 90,100h0")
    assert (drawn.unknown, drawn.capped, drawn.marks[0][0]) == ([(40, 20)], [(0, 20)], 30)


@pytest.fixture
def searched(project, driver):
    """Town 1 has moved and is falling, and a rule keeps town 2 out of search."""
    project.rows = [town(1), town(2)]
    towns(project)["search"] = {"noindex": "search.impressions == 0"}
    publish(project, driver)
    project.rows[0]["name"] = LONG_NAME
    latest = {ONE: (1, 9000, 12), f"/{LONG_NAME}/<b>": (1, 1, 1)}
    give(project, driver, latest, {ONE: (5, 9, 3)}, queries={ONE: [QUERY, LONG_NAME]})
    publish(project, driver)
    with recording(driver.worker()) as recorder:
        found = Inspection(False, "Duplicate", "https://other.example/<b>", None)
        recorder.inspection(project.base_url + TWO, found)
    return driver


@on_sqlite
def test_the_screens_show_the_figures_and_release_a_page(searched, project, serve):
    client, one, two = serve(), searched.page("town/1").id, searched.page("town/2").id
    screen = Html(client.get(f"{SITE}/search").text)
    funnel = [step.text() for step in screen.css(".funnel strong")]
    assert funnel == ["3", "Not known", "0", "1", "1"]
    assert screen.css_first("#falling td a").attributes["href"] == f"{SITE}/pages/{one}"
    assert screen.css_first("#unmatched bdi").text().endswith("gogoch/%3Cb%3E")
    assert client.get(f"{SITE}/search?type=twon").status_code == 400

    page = Html(client.get(f"{SITE}/pages/{one}").text)
    assert page.css_first("#queries bdi").text() == QUERY
    events = [row.text() for row in page.css(".days .event")]
    assert len(events) == 3 and events[-1].startswith(f"Moved from {ONE} to ")

    index = Html(client.get(f"{SITE}/pages/{two}").text).css_first("#search aside").text()
    assert ": Duplicate" in index and "https://other.example/<b>" in index

    action = screen.css_first("#kept_out form").attributes["action"]
    assert action == f"{SITE}/pages/{two}/release" and TWO not in listed(project)
    assert "Released into search by ada" in client.post(action).text
    assert client.post(action).status_code == 400
    publish(project, searched)
    assert TWO in listed(project)


@pytest.mark.slow
@on_sqlite
def test_they_work_on_a_phone_and_by_keyboard(searched, project, serve, browser):
    with recording(searched.worker()) as recorder:
        last = today(searched) - timedelta(60)
        recorder.period(last - timedelta(27), last, [(project.base_url + ONE, 5, 50, 12)])
    tab = browser.new_page(base_url=str(serve().base_url))
    for path in ("search", *(f"pages/{searched.page(f'town/{n}').id}" for n in (1, 2))):
        tab.goto(f"{SITE}/{path}")
        tab.evaluate("for (const box of document.querySelectorAll('main details')) box.open = true")
        for width in (375, 1280):
            tab.set_viewport_size({"width": width, "height": 800})
            assert faults(tab, dark=width == 1280) == [], (path, width)
