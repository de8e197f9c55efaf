"""Syncing from the Search Console API."""

import logging
from collections import Counter
from datetime import timedelta

import pytest
import sqlalchemy as sa

from seo_pipeline.domain.search import DAY, Origin
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.signals import traffic
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.search import console_client
from seo_pipeline.stages.search.sync import recording, sync
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.figures import figures_of
from seo_pipeline_tests.support.search_console import (
    FORBIDDEN,
    INDEXED,
    QUOTA,
    Reply,
    SearchConsoleServer,
    refusal,
)

pytestmark = pytest.mark.slow
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

ONE, TWO = (f"https://towns.example/region-{n}/town-{n}/" for n in (1, 2))


@pytest.fixture
def server(project, driver):
    """Town 1 has had two clicks a day for ten days. It is noon in California."""
    driver.clock.sleep = driver.clock.advance
    with SearchConsoleServer(clock=driver.clock) as server:
        noon = console_client.start_of(server.today + timedelta(1)) + DAY / 2
        driver.pass_time(noon - driver.clock.time())
        server.configure(project, history="14d", inspect_per_day=0)
        server.fill({ONE: (2, 10, 4.0)}, days=10)
        driver.run()
        yield server


def synced(driver, server):
    server.calls.clear()
    return sync(driver.worker()).sources["console"]


def ages(server):
    """Return how long ago each day was that the last sync asked for."""
    asked = {body["startDate"] for body in server.asked("days")}
    return [age for age in range(500) if str(server.today - timedelta(age)) in asked]


def inspected(server):
    return [body["inspectionUrl"] for body in server.asked("inspect")]


def clicks(driver):
    return [figures_of(driver, f"town/{n}").clicks for n in (1, 2)]


def version(driver):
    with driver.read() as tx:
        return Windows.load(tx).version


def change(project, **settings):
    project.config["search"]["console"].update(settings)
    project.save()


def failing(kind, reply, after=0):
    count = Counter()

    def fault(call):
        count[call.kind] += 1
        return reply if call.kind == kind and count[kind] > after else None

    return fault


def test_history_is_read_once_and_then_only_late_and_rewritten_days(driver, server):
    assert synced(driver, server).counts == {"days": 13, "rows": 10, "queries": 0}
    assert ages(server) == list(range(15))
    assert clicks(driver) == [20, 0]

    server.fill({TWO: (5, 10, 4.0)}, days=2, ended=1)
    synced(driver, server)
    assert ages(server) == list(range(6))
    assert clicks(driver) == [18, 10]


@on_sqlite
@pytest.mark.parametrize(("is_simple", "at_first"), [(False, 20), (True, 21)])
def test_an_unfinished_day_ends_with_its_final_figures(driver, server, is_simple, at_first):
    server.is_simple, day = is_simple, server.today - timedelta(1)
    server.days[day], server.unfinished = {ONE: (1, 1, 1.0)}, {day}
    synced(driver, server)
    with driver.read() as tx:
        assert max(traffic.days(tx)) == day - timedelta(not is_simple)  # no day of zeros
    assert clicks(driver)[0] == at_first

    server.days[day], server.unfinished = {ONE: (7, 9, 1.0)}, set()
    driver.pass_time(20 * DAY)  # longer than `history`
    synced(driver, server)
    assert clicks(driver)[0] == 27


@on_sqlite
def test_a_site_with_no_figures_yet_has_none(driver, server):
    server.days.clear()
    assert synced(driver, server).error is None
    with driver.read() as tx:
        assert not traffic.days(tx)


@on_sqlite
def test_days_past_retention_are_not_read(project, driver, server):
    project.config["search"]["retention"] = "56d"
    change(project, history="90d")
    synced(driver, server)
    assert ages(server) == list(range(56))


@on_sqlite
def test_a_capped_day_says_nothing_of_the_pages_that_it_leaves_out(driver, server, monkeypatch):
    monkeypatch.setattr(console_client, "ROW_CAP", 2)
    server.row_cap = 2
    server.fill({ONE: (2, 10, 4.0), f"{ONE}x/": (2, 9, 1.0), TWO: (1, 1, 9.0)}, days=1, ended=9)
    assert "cut 1 of the days" in synced(driver, server).notes[0]
    assert clicks(driver) == [20, None]


@on_sqlite
def test_rows_that_shift_between_replies_are_not_doubled(driver, server):
    day, server.page_size = server.today - timedelta(9), 2
    server.days[day][f"{ONE}x/"] = 1, 1, 1.0

    def shift(call):
        if call.body.get("startDate") == str(day) and call.body["startRow"]:
            server.days[day][TWO] = 3, 9, 1.0

    server.fault = shift
    synced(driver, server)
    assert clicks(driver) == [20, None]
    synced(driver, server)
    assert clicks(driver) == [20, 3]


@on_sqlite
def test_the_bulk_exports_days_are_kept(driver, server):
    with recording(driver.worker()) as recorder:
        day = server.today - timedelta(3)
        recorder.day(day, [(ONE, 102, 200, 1)], Origin.SOURCE, is_whole=True, is_final=False)
    synced(driver, server)
    assert 3 not in ages(server)
    assert clicks(driver) == [120, 0]


@on_sqlite
def test_the_bulk_exports_queries_are_kept_once_it_spans_the_window(project, driver, server):
    server.queries = {(ONE, "of the API"): (1, 2, 3.0)}
    project.config["search"]["source"] = "bulk.csv"
    project.save()
    for oldest, kept in ((28, "of the API"), (29, "exported")):
        rows = (f"{server.today - timedelta(age)},{ONE},exported,1,2,3\n" for age in (2, oldest))
        project.write("bulk.csv", "date,url,query,clicks,impressions,position\n" + "".join(rows))
        synced(driver, server)
        assert [query.text for query in figures_of(driver, "town/1").queries] == [kept]
        before = version(driver)
        synced(driver, server)
        assert version(driver) == before


@on_sqlite
@pytest.mark.parametrize("limit", ["MOST_QUERY_ROWS", "ROW_CAP"])
def test_the_queries_of_a_page_past_a_limit_are_unknown(driver, server, monkeypatch, limit):
    server.queries = {(ONE, "a"): (2, 2, 3.0), (ONE, "b"): (1, 2, 3.0)}
    assert (len(synced(driver, server).notes), figures_of(driver, "town/2").queries) == (1, [])
    monkeypatch.setattr(console_client, limit, 2)
    assert "queries were cut" in synced(driver, server).notes[0]
    assert len(figures_of(driver, "town/1").queries) == 2
    assert figures_of(driver, "town/2").queries is None


@on_sqlite
def test_a_settled_day_that_is_rewritten_is_seen_within_a_week(driver, server):
    synced(driver, server)
    server.days[server.today - timedelta(10)] = {ONE: (102, 200, 4.0)}
    driver.pass_time(7 * DAY)
    synced(driver, server)
    assert clicks(driver) == [120, 0]
    synced(driver, server)
    assert 17 not in ages(server)


@on_sqlite
def test_each_page_keeps_its_best_queries_of_the_latest_window(driver, server):
    server.queries = {(ONE, f"query {n}"): (0, n + 1, 5.0) for n in range(90)}
    server.page_size = 40
    synced(driver, server)
    found = figures_of(driver, "town/1")
    assert [query.text for query in found.queries] == [f"query {n}" for n in range(89, 69, -1)]
    assert found.impressions == 100
    period = {(body["startDate"], body["endDate"]) for body in server.asked("queries")}
    assert period == {tuple(str(server.today - timedelta(age)) for age in (29, 2))}


@on_sqlite
def test_a_spent_quota_resumes_where_it_stopped(driver, server):
    server.fault = failing("days", QUOTA, after=8)
    outcome = synced(driver, server)
    assert (outcome.error, outcome.counts["days"]) == (None, 3)
    assert outcome.resumes_at == pytest.approx(driver.clock.time() + 900, abs=60)
    assert clicks(driver) == [None, None]

    server.fault = lambda call: None
    assert synced(driver, server).resumes_at is None
    assert ages(server) == list(range(5, 15))
    assert clicks(driver) == [20, 0]


@on_sqlite
def test_an_outage_keeps_what_was_stored(driver, server):
    server.fault = failing("days", Reply(503), after=14)
    outcome = synced(driver, server)
    assert "HTTP 503" in outcome.error and not outcome.is_bad_input
    server.fault = lambda call: None
    synced(driver, server)
    assert ages(server) == [*range(6), *range(8, 15)]
    assert clicks(driver) == [20, 0]


def test_inspections_go_round_the_types_within_the_daily_limit(project, driver, server):
    project.config["page_types"]["town"]["noindex"] = "row.id == '12'"
    change(project, inspect_per_day=4)
    driver.run()
    unheard_of = {"verdict": "NEUTRAL", "coverageState": "Set aside for now"}
    server.inspections = {ONE: unheard_of, TWO: INDEXED | {"pageFetchState": "SERVER_ERROR"}}
    synced(driver, server)
    seen = inspected(server)
    assert Counter("/town-" in url for url in seen) == {True: 2, False: 2}
    assert {body["languageCode"] for body in server.asked("inspect")} == {"en-US"}
    synced(driver, server)
    assert not inspected(server)

    for _ in range(3):
        driver.pass_time(DAY)
        synced(driver, server)
        seen += inspected(server)
    assert len(set(seen[:14])) == 14 and not any("town-12" in url for url in seen)
    assert seen[14:] == seen[:2]
    found = [figures_of(driver, f"town/{n}") for n in (1, 2, 3)]
    assert [own.indexed for own in found] == [False, True, True]
    assert [own.last_crawled for own in found] == [None, None, 1767323045]
    with driver.read() as tx:
        assert "Set aside for now" in tx.scalars(sa.select(schema.search_urls.c.coverage))


@on_sqlite
def test_inspections_resume_after_their_quota_and_pass_a_bad_url(project, driver, server):
    change(project, inspect_per_day=5)
    server.fault = failing("inspect", refusal(429, "rateLimitExceeded"), after=2)
    outcome = synced(driver, server)
    assert outcome.resumes_at == pytest.approx(driver.clock.time() + DAY / 2, abs=3700)
    assert clicks(driver) == [20, 0]

    bad = inspected(server)[-1]
    server.fault = lambda call: Reply(200, {}) if call.body.get("inspectionUrl") == bad else None
    outcome = synced(driver, server)
    assert outcome.error.startswith(f"{bad} was not inspected")
    assert outcome.counts["inspections"] == 2


@on_sqlite
def test_the_sitemap_is_submitted_once_and_only_it_needs_to_write(project, driver, server):
    def scopes():
        return {call.kind: call.scopes[0].rpartition("/")[2] for call in server.calls}

    change(project, submit_sitemap=False)
    synced(driver, server)
    assert set(scopes().values()) == {"webmasters.readonly"}

    change(project, submit_sitemap=True, inspect_per_day=1)
    server.may_submit = False
    outcome = synced(driver, server)
    assert outcome.error is None and "as a Full user" in outcome.notes[0]
    assert (scopes()["submit"], scopes()["inspect"]) == ("webmasters", "webmasters.readonly")

    server.may_submit = True
    assert command(project, "pause", "--reason", "legal").code == 0
    assert (synced(driver, server).error, server.sitemaps) == (None, [])
    assert command(project, "resume").code == 0
    for _ in range(2):
        synced(driver, server)
    assert server.sitemaps == ["https://towns.example/sitemap.xml"]


@on_sqlite
def test_no_secret_reaches_output_logs_or_the_ledger(project, driver, server, caplog):
    def echo(kind, status):
        def fault(call):
            said = str(call.body) if kind == "token" else " ".join(list(server.tokens)[-1:])
            return refusal(status, "invalid", said) if call.kind == kind else None

        return fault

    caplog.set_level(logging.DEBUG)
    server.clock = type(driver.clock)()  # as the command's
    results = []
    for fault in (server.fault, echo("token", 400), echo("days", 400), failing("days", FORBIDDEN)):
        server.fault = fault
        results.append(command(project, "search", "sync"))
    assert [result.code for result in results] == [0, 2, 1, 2]
    assert "(***)" in results[2].err

    files = (path.read_bytes() for path in project.directory.rglob("*") if path.is_file())
    kept = b"".join(files) + f"{results}{caplog.text}".encode()
    signatures = [form["assertion"][-40:] for form in server.asked("token")]
    secrets = [*server.tokens, *signatures, *server.key["private_key"].splitlines()[1:-2]]
    assert not [secret for secret in secrets if secret.encode() in kept]
