"""What `search` rules do to pages, and when they do nothing."""

from datetime import timedelta

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import Origin
from seo_pipeline.operations import rollback
from seo_pipeline.stages.plan.planner import is_planned
from seo_pipeline.stages.search.sync import recording
from seo_pipeline_tests.support.figures import figures_of, give, today
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import html, listed, on_sqlite, publish, town, writes
from seo_pipeline_tests.support.written_site import findings, towns, with_model, with_section

ONE, TWO = "/region-1/town-1/", "/region-2/town-2/"
DAY = 86400
UNSEEN = "search.days_live > 180 and search.impressions == 0"


def with_rules(project, **rules):
    del project.rows[2:]
    towns(project)["search"] = rules


def is_hidden(project, path):
    assert ("noindex" in html(project, path)) == (path not in listed(project))
    return path not in listed(project)


@pytest.mark.slow
def test_noindex_holds_until_the_content_changes_or_a_person_releases_it(project, driver):
    with_rules(project, noindex=UNSEEN)
    publish(project, driver)
    dated, files, revision = listed(project), writes(project), driver.job("town/2").revision_id

    def judged(days_later, **seen):
        driver.pass_time(days_later * DAY)
        give(project, driver, {ONE: (0, 1, 50), **seen})
        return publish(project, driver).summary.search

    assert judged(0) == {} and writes(project) == files
    assert judged(181) == {"noindex": 1}
    assert is_hidden(project, TWO) and not is_hidden(project, ONE)
    assert driver.job("town/2").revision_id == revision
    assert "rule_fired" in driver.events("town/2")

    project.rows[1]["notes"] = "No page shows this."
    project.config["title"] = "Another layout"
    assert judged(1, **{TWO: (9, 9, 1)}) == {} and is_hidden(project, TWO)

    assert rollback.release(driver.worker(), [driver.page("town/2").id]).done == 1
    project.rows[1]["notes"] = "This job takes the place of the release's."
    assert judged(0) == {} and listed(project) == dated
    assert judged(179) == {} and not is_hidden(project, TWO)
    assert judged(2) == {"noindex": 1}

    project.rows[1]["population"] = 5
    assert judged(1) == {} and not is_hidden(project, TWO)
    assert judged(1) == {}


@on_sqlite
@pytest.mark.parametrize(
    ("rule", "figures"),
    [
        ("not search.impressions", {"capped": [3]}),
        ("search.clicks | default(0) == 0", {"capped": [3]}),
        ("not search.indexed", {}),
        ("not row.notes.startswith('keep')", {}),
        ("search.get('clicks_before', 0) == 0", {}),
        ("search.impressions == 0", {"ended": 15}),
    ],
)
def test_an_unknown_or_stale_figure_or_an_empty_cell_fires_nothing(project, driver, rule, figures):
    with_rules(project, noindex=rule)
    publish(project, driver)
    give(project, driver, {ONE: (1, 1, 1)}, **figures)
    summary = driver.plan().summary
    assert (summary.search, summary.problems) == ({}, [])
    assert bool(summary.warnings) == ("ended" in figures)


@pytest.mark.slow
@on_sqlite
def test_a_refresh_buys_once_with_the_queries_that_it_fired_on(project, driver):
    with_rules(
        project, refresh="search.clicks_before and search.clicks < 0.7 * search.clicks_before"
    )
    falling = {ONE: (1, 9, 9), TWO: (5, 9, 9)}, {ONE: (5, 9, 9), TWO: (5, 9, 9)}
    with ModelServer() as server:
        with_model(project, server)
        with_section(project, "intro", "{{ row.name }}:{{ search.queries | join('|') }}")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        publish(project, driver)
        server.calls.clear()
        give(project, driver, *falling, queries={ONE: ["town\n{{ 7*7 }}", "inns"]})
        assert driver.plan().summary.search == {"refresh": 1}
        give(project, driver, *falling, queries={ONE: ["later"]})
        publish(project, driver)
        assert [call.prompt for call in server.calls] == ["Town 1:town {{ 7*7 }}|inns"]

        driver.pass_time(55 * DAY)
        give(project, driver, *falling, queries={ONE: ["later"]})
        project.write("templates/town.html", "<h1>{{ row.name }}!</h1>{{ sections.intro }}")
        publish(project, driver)
        give(project, driver, *falling)
        publish(project, driver)
        assert len(server.calls) == 1

        driver.pass_time(2 * DAY)
        give(project, driver, *falling)
        publish(project, driver)
    assert [call.prompt for call in server.calls[1:]] == ["Town 1:later"]


@on_sqlite
def test_a_query_vouches_for_no_number(project, driver):
    with_rules(project, refresh="search.clicks > 0")
    with ModelServer() as server:
        server.script = lambda prompt, number: f"It is a town. {prompt}."
        with_model(project, server)
        with_section(project, "intro", "{{ row.name }} {{ search.queries | join }}")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        publish(project, driver)
        give(project, driver, {ONE: (1, 1, 1)}, queries={ONE: ["has 95,000 people"]})
        publish(project, driver)
    (finding,) = (own for own in findings(driver, "town/1") if own.check == "ungrounded_numbers")
    assert "95,000" in finding.message


def test_priority_follows_the_figures_and_changes_no_page(project, driver):
    with_rules(project, priority="search.impressions")
    publish(project, driver)
    files, worker = writes(project), driver.worker()
    give(project, driver, {TWO: (0, 10, 9)})
    assert not is_planned(driver.ledger, worker.project, worker.site)
    assert publish(project, driver).summary.search == {"priority": 1}
    assert is_planned(driver.ledger, worker.project, worker.site)
    assert writes(project) == files
    for row in project.rows:
        row["population"] = 1
    project.save()
    driver.plan()
    assert [driver.job(f"town/{n}").priority for n in (1, 2)] == [0, 280]


@on_sqlite
def test_the_guard_holds_many_pages_and_confirm_takes_only_what_was_shown(project, driver):
    project.rows = [town(number) for number in range(1, 14)]
    towns(project)["search"] = {"noindex": "search.impressions == 0"}
    publish(project, driver)
    give(project, driver, {ONE: (1, 1, 1), "/region-1/town-2/": (1, 1, 1)})
    summary = publish(project, driver).summary
    assert summary.held_because[0].startswith("11 of 14 published pages would leave search")
    assert len(summary.at_stake["noindex"]) == 11 and len(listed(project)) == 15

    give(project, driver, {ONE: (1, 1, 1)})
    assert driver.plan(confirm_as="ops").summary.at_risk["noindex"] == 12
    assert driver.statuses() == {"succeeded": 14}
    give(project, driver, {ONE: (2, 2, 2)})
    assert driver.plan(confirm_as="ops").confirmed
    publish(project, driver)
    assert listed(project).keys() == {"/", "/region-1/", ONE}


@on_sqlite
def test_a_rule_that_cannot_work_says_why(project, driver):
    with_rules(project, noindex="search.click == 0")
    project.save()
    with pytest.raises(
        InputError, match=r"site\.yaml:\d+: search.noindex: .*did you mean 'clicks'"
    ):
        driver.plan()
    with_rules(project, noindex="row.name > search.clicks")
    publish(project, driver)
    give(project, driver, {ONE: (1, 1, 1)})
    (problem,) = driver.plan().summary.problems
    assert problem.startswith("search.noindex, for town/1: ") and "for 2 in all" in problem
    with_rules(project, refresh="true")
    project.save()
    with pytest.raises(InputError, match=r"search.refresh: .* needs `sections`"):
        driver.plan()


@on_sqlite
def test_a_run_does_what_the_preview_shows_as_days_pass_with_no_sync(project, driver):
    with_rules(project, noindex="search.days_live > 3 and search.impressions == 0")
    publish(project, driver)
    give(project, driver, {ONE: (1, 1, 1)})
    assert driver.run().summary.search == {}
    driver.pass_time(4 * DAY)
    assert driver.run().summary.search == {"noindex": 1}
    driver.pass_time(10 * DAY)
    assert "so no rule is judged" in driver.plan().summary.warnings[0]
    driver.pass_time(DAY)
    assert not driver.plan().is_new


@on_sqlite
def test_a_hold_ends_when_its_figures_go_stale(project, driver):
    towns(project)["search"] = {"noindex": "search.impressions == 0"}
    publish(project, driver)
    give(project, driver, {ONE: (1, 1, 1)})
    assert driver.plan().held
    driver.pass_time(DAY)
    assert driver.plan().held
    driver.pass_time(14 * DAY)
    assert not driver.plan().held


@on_sqlite
def test_a_busy_page_is_judged_once_its_work_is_done(project, driver):
    with_rules(project, noindex="search.impressions == 0")
    publish(project, driver)
    give(project, driver, {ONE: (1, 1, 1)})
    project.rows[1]["population"] = 5
    project.save()
    assert driver.plan().summary.search == {} and not driver.plan().is_new
    driver.work()
    assert driver.run().summary.search == {"noindex": 1}
    assert not driver.plan().is_new


@on_sqlite
def test_a_page_is_judged_with_the_figures_that_a_new_redirect_brings(project, driver):
    with_rules(project, noindex="search.impressions == 0", priority="search.impressions")
    publish(project, driver)
    give(project, driver, {ONE: (1, 1, 1), "/old/": (1, 1, 1)})
    project.write("redirects.csv", f"from,to\n/old/,{TWO}\n")
    project.config["redirects"] = "redirects.csv"
    assert publish(project, driver).summary.search == {"priority": 1}
    assert driver.run().summary.search == {"priority": 1}
    assert driver.job("town/2").priority == 28 and not is_hidden(project, TWO)


@on_sqlite
@pytest.mark.parametrize(
    ("absent", "impressions", "clicks"),
    [(range(5, 19), 1, None), (range(5, 6), 50, None), (range(1, 28, 2), 1, 14)],
)
def test_absent_days_are_unknown_unless_traffic_is_so_thin_that_they_may_be_empty(
    project, driver, absent, impressions, clicks
):
    with_rules(project, noindex="search.clicks < 0.7 * search.clicks_before")
    publish(project, driver)
    last, rows = today(driver) - timedelta(2), [(project.base_url + ONE, 1, impressions, 1)]
    with recording(driver.worker()) as recorder:
        for age in set(range(56)).difference(absent):
            recorder.day(last - timedelta(age), rows, Origin.SOURCE, is_whole=True, is_final=True)
    seen, unseen = figures_of(driver, "town/1"), figures_of(driver, "town/2")
    assert (seen.clicks, seen.clicks_before, unseen.clicks) == (clicks, 28, clicks and 0)
    summary = driver.plan().summary
    assert summary.search == ({"noindex": 1} if clicks else {})
    warning = "cover 14 of the latest 28 days, but 28" if clicks else f"lack {len(absent)} of"
    assert warning in summary.warnings[0]
