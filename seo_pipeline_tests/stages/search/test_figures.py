"""What stored days add up to for each page."""

from datetime import timedelta

import pytest

from seo_pipeline.domain.search import Figures, Origin
from seo_pipeline.ledger.signals import traffic
from seo_pipeline.ledger.signals.urls import Crawl
from seo_pipeline.stages.search.sync import recording
from seo_pipeline_tests.support.figures import figures_of, give, today
from seo_pipeline_tests.support.outcomes import on_sqlite, publish, writes

ONE, TWO = "/region-1/town-1/", "/region-2/town-2/"


def test_a_page_has_one_history_over_all_its_urls(project, driver):
    del project.rows[2:]
    publish(project, driver)
    assert figures_of(driver, "town/1") is None
    for name in ("Middle", "Last"):
        project.rows[0]["name"] = name
        publish(project, driver)
    latest = {"/region-1/middle/": (1, 10, 2), "/region-1/last?utm=x#top": (2, 30, 6)}
    latest["/old/1.php"] = (4, 40, 5)
    files = writes(project)
    for _ in range(2):
        give(project, driver, latest, {ONE: (5, 50, 3)})
        assert figures_of(driver, "town/1") == Figures(84, 1120, 5, 140, 1400, 3, days_live=0)
    assert figures_of(driver, "town/2") == Figures(0, 0, None, 0, 0, days_live=0)
    assert not driver.run().is_new and writes(project) == files

    project.config["page_types"]["town"]["aliases"] = "/old/{{ row.id }}.php"
    publish(project, driver)
    assert figures_of(driver, "town/1").clicks == 7 * 28
    with driver.read() as tx:
        history = traffic.of_page(tx, driver.page("town/1").id)
    assert [day.clicks for day in history] == [5] * 28 + [7] * 28


@pytest.mark.slow
@on_sqlite
def test_figures_go_where_their_url_now_leads_with_no_sync(project, driver):
    del project.rows[3:]
    project.config["page_types"]["town"]["redirect_to"] = "row.notes"
    publish(project, driver)
    give(project, driver, {"/region-3/town-3/": (1, 1, 1)})
    for target, clicks in ((ONE, [28, 0, 0]), (TWO, [0, 28, 0]), ("", [0, 0, 28])):
        project.rows[2]["notes"] = target
        publish(project, driver)
        assert [figures_of(driver, f"town/{n}").clicks for n in (1, 2, 3)] == clicks


@on_sqlite
def test_unknown_is_never_zero(project, driver):
    del project.rows[2:]
    publish(project, driver)
    give(project, driver, {ONE: (1, 2, 3)}, {ONE: (1, 2, 3)}, capped=[5])
    assert figures_of(driver, "town/1")[:5] == (28, 56, 3, 28, 56)
    assert figures_of(driver, "town/2")[:5] == (None, None, None, 0, 0)

    driver.pass_time(90 * 86400)
    last, url = today(driver), project.base_url + TWO
    for clicks in (1000, 100):
        with recording(driver.worker()) as recorder:
            assert recorder.period(last - timedelta(27), last, [(url, clicks, 999, 7.5)]) == 28
    assert figures_of(driver, "town/2") == Figures(100, 999, 7.5, days_live=90)
    assert figures_of(driver, "town/1") == Figures(days_live=90)

    with recording(driver.worker()) as recorder:
        recorder.day(last, [(url, 1, 1, 1)], Origin.CONSOLE, is_whole=True, is_final=True)
        recorder.expect([last - timedelta(28)], Origin.CONSOLE)
        recorder.day(last - timedelta(29), [], Origin.CONSOLE, is_whole=True, is_final=True)
        assert recorder.period(last, last, [(url, 500, 500, 1)]) == 0
    assert figures_of(driver, "town/2")[:4] == (97, 964, 7.49, None)


def test_retention_bounds_the_days_and_a_refused_crawl_is_none(project, driver):
    del project.rows[2:]
    project.config["search"] = {"retention": "56d"}
    publish(project, driver)
    give(project, driver, {ONE: (1, 2, 3)}, {"/gone/": (1, 1, 1)})
    driver.pass_time(30 * 86400)
    give(project, driver, {ONE: (1, 2, 3)})
    with recording(driver.worker()) as recorder:
        base = project.base_url
        recorder.crawls({base + ONE: Crawl(2000, 200), base + TWO: Crawl(3000, 500)})
        recorder.crawls({base + ONE: Crawl(1000, 200)})
    with driver.read() as tx:
        days = list(traffic.days(tx))
        assert tx.connection.exec_driver_sql("SELECT count(*) FROM seo_search_urls").scalar() == 2
    assert (days[-1] - days[0]).days == 55
    assert [figures_of(driver, f"town/{n}").last_crawled for n in (1, 2)] == [2000, None]
