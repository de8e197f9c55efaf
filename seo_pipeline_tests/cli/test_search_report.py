"""`search report`, and the figures in `pages list`, `plan`, `explain` and `status`."""

import csv
import io
import json
from datetime import timedelta

import pytest

from seo_pipeline.domain.search import Origin
from seo_pipeline.ledger.signals import state
from seo_pipeline.ledger.signals.urls import Crawl, Inspection
from seo_pipeline.operations.signals.words import amounts_read
from seo_pipeline.stages.search.sync import LAST_SYNC, recording
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.figures import give, today
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite, publish, town
from seo_pipeline_tests.support.written_site import towns, with_model, with_section

ONE, TWO, THREE, FOUR = (f"/region-1/town-{n}/" for n in range(1, 5))


def with_towns(project, driver, count):
    project.rows = [town(n) for n in range(1, count + 1)]
    publish(project, driver)


def report(project, *options):
    return command(project, "search", "report", "--json", *options).site


def steps(funnel):
    return [funnel[name] for name in ("live", "crawled", "indexed", "seen", "clicked")]


def names(listed):
    return [page["page"] for page in listed["pages"]]


def test_the_funnel_the_totals_and_each_list(project, driver):
    with_towns(project, driver, 6)
    latest = {ONE: (1, 10, 10), TWO: (1 / 28, 5, 20), THREE: (0, 9, 10.5), "/gone/": (2, 4, 1)}
    before = {ONE: (3, 10, 4), TWO: (3 / 28, 5, 20), FOUR: (1, 1, 1)}
    elsewhere = {".org/\x9b[31m": (100, 100, 1)}
    give(project, driver, latest | elsewhere, before)
    with recording(driver.worker()) as recorder:
        now = recorder.worker.clock.time()
        crawls = {ONE: 200, TWO: 200, THREE: 500, "/typo": 404, "/logo.png": 200}
        recorder.crawls({project.base_url + path: Crawl(now, n) for path, n in crawls.items()})
        for path, indexed in ((ONE, True), (FOUR, False)):
            recorder.inspection(project.base_url + path, Inspection(indexed, None, None, None))

    site = report(project)
    assert (steps(site), site["inspected"], site["incomplete"]) == ([7, 2, 1, 3, 2], 2, 0)
    assert steps(site["by_type"]["region"]) == [1, 0, None, 0, 0]
    assert sum(own["live"] for own in site["by_partition"].values()) == 7
    assert [site["period"][name] for name in ("clicks", "impressions", "days")] == [85, 784, 28]
    assert (site["period_before"]["clicks"], site["is_stale"]) == (115, False)
    assert names(site["falling"]) == ["town/1", "town/4"]
    assert names(site["close_to_page_one"]) == ["town/3", "town/2"]
    assert sorted(names(site["never_seen"])) == ["region/Region 1", "town/5", "town/6"]
    assert [(own["url"], own["clicks"], own["status"]) for own in site["unmatched"]["urls"]] == [
        ("https://towns.example/gone/", 56, None),
        ("https://towns.example/typo", 0, 404),
    ]
    assert [own["clicks"] for own in site["other_hosts"]["urls"]] == [2800]

    narrow = report(project, "--type", "town", "--limit", 1)
    assert (narrow["live"], narrow["period"]["clicks"]) == (6, 29)
    assert (narrow["never_seen"]["total"], names(narrow["never_seen"])) == (2, ["town/5"])
    text = command(project, "search", "report").out
    assert f"84      28  town/1  {project.base_url}{ONE}" in text and "1 of 2" in text
    assert "\\x9b[31m" in text and "\x9b" not in text
    assert "did you mean 'town'" in command(project, "search", "report", "--type", "twon").err


@on_sqlite
def test_what_is_not_known_is_null_and_in_no_list(project, driver):
    assert "search import" in command(project, "search", "report").out
    with_towns(project, driver, 2)
    none = command(project, "search", "report")
    assert none.code == 0 and "search import" in none.out
    assert steps(report(project)) == [3, None, None, None, None]

    with recording(driver.worker()) as recorder:
        last = today(driver)
        recorder.period(last - timedelta(27), last, [(project.base_url + ONE, 5, 50, 12)])
    site = report(project)
    assert (steps(site), site["incomplete"]) == ([3, None, None, 1, 1], 2)
    assert steps(site["by_type"]["region"]) == [1, None, None, None, None]
    assert [site[name]["total"] for name in ("falling", "never_seen")] == [None, None]
    assert site["period_before"] is None
    assert (site["period"]["sources"], site["period"]["clicks"]) == (["import"], 5)
    assert report(project, "--type", "region")["period"]["clicks"] is None


def test_a_page_that_a_capped_day_leaves_out_was_still_seen_on_the_others(project, driver):
    with_towns(project, driver, 3)
    give(project, driver, {ONE: (2, 10, 1), TWO: (1, 5, 4)}, {THREE: (0, 1, 9)})

    def cap(age):
        with recording(driver.worker()) as recorder:
            day, rows = today(driver) - timedelta(age), [(project.base_url + ONE, 2, 10, 1)]
            recorder.day(day, rows, Origin.CONSOLE, is_whole=False, is_final=True)

    cap(40)
    assert names(report(project)["never_seen"]) == ["region/Region 1"]
    cap(5)
    site = report(project, "--type", "town")
    assert (steps(site), site["incomplete"]) == ([3, None, None, 2, 2], 2)
    assert site["clicks"] == site["period"]["clicks"] == 2 * 28 + 27
    assert site["period"]["position"] == round((280 * 1 + 135 * 4) / (280 + 135), 2)
    assert site["period_before"]["impressions"] == 10 + 27
    assert "never seen: not known" in command(project, "search", "report").out


@pytest.mark.slow
def test_a_translation_counts_under_its_declared_type_and_its_locale(tmp_path):
    driver = Driver((project := Atlas(tmp_path / "atlas")).directory)
    driver.run()
    pages = command(project, "pages", "list", "--json", "--type", "city").site["pages"]
    german = [page for page in pages if page["locale"] == "de"]
    give(project, driver, {german[0]["url"].removeprefix(project.base_url): (1, 1, 15)})
    driver.close()
    site = report(project)
    assert (site["by_type"]["city"]["live"], site["by_type"]["city"]["seen"]) == (len(pages), 1)
    assert [code for code, own in site["by_locale"].items() if own["seen"]] == ["de"]
    assert names(site["close_to_page_one"]) == [german[0]["page"]]
    assert report(project, "--type", "city", "--locale", "DE")["live"] == len(german)


@on_sqlite
def test_pages_list_has_the_figures_and_no_query_is_a_formula(project, driver):
    with_towns(project, driver, 2)
    assert "clicks" not in command(project, "pages", "list", "--csv").out
    give(project, driver, {ONE: (1, 10, 2.5)}, queries={ONE: ["=cmd()", "inns"]})
    pages = command(project, "pages", "list", "--json").site["pages"]
    assert [page["search"]["clicks"] for page in pages] == [0, 28, 0]
    assert "clicks 28  impressions 280" in command(project, "pages", "list").out
    rows = list(csv.DictReader(io.StringIO(command(project, "pages", "list", "--csv").out[1:])))
    cells = [rows[1][name] for name in ("clicks", "position", "clicks_before", "queries")]
    assert cells == ["28", "2.5", "", "'=cmd() | inns"]


@on_sqlite
def test_plan_and_explain_say_which_figures_fired_a_rule(project, driver):
    towns(project)["search"] = {"noindex": "search.impressions == 0", "priority": "search.clicks"}
    with_towns(project, driver, 2)
    give(project, driver, {ONE: (1, 10, 2)})
    why = "`search.impressions == 0`, with impressions 0"
    text = command(project, "plan").out
    assert "towns: 1 made noindex, 1 reprioritized by search rules" in text
    assert f"noindex  town/2  {TWO}  by {why}" in text
    assert f"priority town/1  {ONE}  28 by `search.clicks`, with clicks 28" in text
    verdict = command(project, "plan", "--json").site["verdicts"][0]
    assert (verdict["page"], verdict["figures"]["impressions"]) == ("town/2", 0)

    publish(project, driver)
    assert "1 made noindex" in command(project, "status").out
    assert names(report(project)["kept_out"]) == ["town/2"]
    text = command(project, "explain", "town/2").out
    assert why in text and "`seo-pipeline release town/2`" in text
    assert "1 page released" in command(project, "release", "town/2", "--by", "ada").out
    assert "Released into search by ada" in command(project, "explain", "town/2").out
    assert json.loads(command(project, "explain", "town/2", "--json").out)["kept_out"] is None


@on_sqlite
def test_the_estimate_has_the_sections_that_a_refresh_buys(project, driver):
    towns(project)["search"] = {"refresh": "search.clicks > 0"}
    with ModelServer() as server:
        with_model(project, server)
        with_section(project, "intro", "Describe {{ row.name }}.")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        with_towns(project, driver, 2)
        give(project, driver, {ONE: (1, 1, 1)})
        assert command(project, "plan", "--json").site["models"]["writer"]["calls"] == 1
        server.calls.clear()
        publish(project, driver)
    assert len(server.calls) == 1


@on_sqlite
def test_a_failed_sync_and_stale_figures_need_a_person(project, driver):
    project.config["search"] = {"logs": "access.log"}
    with_towns(project, driver, 1)
    give(project, driver, {ONE: (1, 1, 1)}, ended=15)
    with driver.worker().write() as tx:
        failed = {"logs": {"error": "no such file", "resumes_at": None}}
        state.save(tx, LAST_SYNC, {"at": tx.now, "sources": failed})
    status = command(project, "status", "--json")
    failure, stale = (need["what"] for need in status.site["needs"])
    assert status.code == 0 and "search.logs: no such file" in failure and "stale" in stale
    assert report(project)["last_sync"]["errors"] == {"logs": "no such file"}
    del project.config["search"]
    publish(project, driver)
    assert command(project, "status", "--json").site["needs"] == []


def test_one_of_a_thing_is_singular():
    counts = {"files": 1, "queries": 1, "unchanged_days": 1, "days": 0, "rows": 1200}
    assert amounts_read(counts) == "1 file, 1 query, 1 unchanged day, 1,200 rows"
