import json
import threading
import time
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import budgets, controls
from seo_pipeline.ledger.control.controls import Control, Mode
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.plans.estimate import estimate
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.operations.stale_sections import refresh
from seo_pipeline.operations.status.models import model_status
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.plan.planner import preview
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import Fault, ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite

KEY = "sk-test-0123456789abcdef"
DAY = 86400


@pytest.fixture
def server(project, monkeypatch):
    """A model that writes each town's intro from its name alone."""
    monkeypatch.setenv("WRITER_KEY", KEY)
    with ModelServer(key=KEY) as server:
        project.config["models"] = {
            "writer": {
                "provider": "openai",
                "model": "small",
                "base_url": server.url,
                "api_key_env": "WRITER_KEY",
                "price_per_million_tokens": {"input": 1000, "output": 2000},
            }
        }
        project.config["queue"] = {"backoff": {"first": "1ms"}}
        section = {"model": "writer", "prompt": "intro.txt", "max_tokens": 200}
        project.config["page_types"]["town"]["sections"] = {"intro": section}
        project.write("intro.txt", "Introduce {{ row.name }}.")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        project.save()
        yield server


def town(project, number):
    return (project.public / f"region-{(number - 1) % 3 + 1}/town-{number}/index.html").read_text()


def spent(driver):
    with driver.read() as tx:
        return model_status(tx)["writer"]


def bill(driver):
    worker = driver.worker()
    return estimate(driver.ledger, preview(driver.ledger, worker.project, worker.site))["writer"]


def try_again(driver):
    with driver.worker().write() as tx:
        budgets.try_again(tx)


def test_a_section_is_bought_once_until_it_is_asked_for_again(project, driver, server):
    project.config["page_types"]["town"]["refresh_after"] = "30d"
    project.save()
    assert (bill(driver)["calls"], bill(driver)["output_tokens"]) == (12, 2400)
    driver.plan()
    assert bill(driver)["calls"] == 12
    driver.run()
    assert len(server.calls) == spent(driver)["calls"] == 12
    assert spent(driver)["cost"] > 0

    project.write("templates/town.html", "<h1>{{ row.name }}!</h1>{{ sections.intro }}")
    project.rows[0]["population"] = 7
    project.config["models"]["writer"]["limits"] = {"concurrent_requests": 3}
    project.save()
    assert bill(driver)["calls"] == refresh(driver.worker()) == 0
    driver.run()
    assert "Town 1!" in town(project, 1)
    assert len(server.calls) == 12

    server.script = lambda prompt, number: "Written again."
    redo(driver.worker(), Scope.of_pages([driver.page("town/1").id]), Redo.SECTIONS)
    driver.run()
    assert "<p>Written again.</p>" in town(project, 1)
    assert len(server.calls) == 13

    driver.pass_time(31 * DAY)
    assert refresh(driver.worker()) == 12
    assert (driver.job("town/2").kind, driver.job("town/2").lane) == ("refresh", "refresh")
    driver.run()
    assert (len(server.calls), refresh(driver.worker())) == (25, 0)


def test_two_workers_share_the_limits_and_never_buy_the_same_prompt(project, driver, server):
    project.config["models"]["writer"]["limits"] = {"concurrent_requests": 2}
    project.write("intro.txt", "Introduce {{ row.id | int % 5 }}.")
    project.save()
    server.latency = (0.05, 0.1)
    driver.plan()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("seo_pipeline.stages.loop.Handler.batch_size", 3)
        workers = [threading.Thread(target=driver.stage, args=[Stage.DRAFT]) for _ in range(2)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    assert driver.job("town/12").stage == "validate"
    assert len(server.calls) == 5
    assert server.peak_concurrency <= 2


@on_sqlite
def test_one_worker_keeps_to_its_own_bound_on_calls(project, driver, server):
    project.config["models"]["writer"]["limits"] = {"concurrent_requests_per_worker": 2}
    project.save()
    server.latency = (0.05, 0.1)
    driver.plan()
    driver.stage(Stage.DRAFT)
    assert len(server.calls) == 12
    assert server.peak_concurrency <= 2


@on_sqlite
def test_a_reply_is_sanitised(project, driver, server):
    hostile = "# Big\n<script>x()</script> [a](javascript:x()) ![](https://a.example/t.png)"
    server.script = lambda prompt, number: hostile + " [b](https://b.example/)"
    driver.run()
    page = town(project, 1)
    assert "<h2>Big</h2>" in page
    assert '<a rel="nofollow" href="https://b.example/">' in page
    assert not any(bad in page for bad in ("<script>x", 'href="javascript', "<img"))
    assert crawl.problems(project.public, project.base_url) == []


@on_sqlite
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Fault(finish="length"), "cut off"),
        (Fault(finish="content_filter"), "filtered"),
        (" ", "empty"),
    ],
)
def test_a_flawed_reply_is_never_published(project, driver, server, reply, cause):
    server.script = lambda prompt, number: reply if "Town 1." in prompt else None
    driver.run()
    assert driver.statuses() == {"succeeded": 14, "failed": 1}
    assert cause in json.loads(driver.job("town/1").errors)["sections.intro"]
    assert len(server.calls) == spent(driver)["calls"] == 13


@on_sqlite
def test_throttling_costs_no_attempt_and_slows_everyone(project, driver, server):
    project.config["queue"]["max_attempts"] = 1
    project.config["models"]["writer"]["limits"] = {"requests_per_minute": 6000}
    project.save()
    nonsense = {"x-ratelimit-remaining-requests": "-1"}
    server.script = lambda prompt, n: Fault(status=429, headers=nonsense) if n <= 2 else None
    driver.run()
    assert driver.statuses() == {"succeeded": 15}
    assert spent(driver)["throttled"] == len(server.calls) - 12 > 0
    assert spent(driver)["share_of_limit"] < 1


@pytest.mark.slow
@on_sqlite
def test_a_refusal_with_nonsense_headers_is_followed_by_a_wait(project, driver, server):
    project.rows = project.rows[:1]
    project.save()
    nonsense = Fault(status=429, headers={"x-ratelimit-remaining-requests": "-1"})
    server.script = lambda prompt, number: nonsense if number <= 2 else None
    driver.run()
    first, second, third = (call.time for call in server.calls)
    assert second - first > 0.4
    assert third - second > 0.9


@on_sqlite
@pytest.mark.parametrize("fault", ["wrong key", "no key", "no credit"])
def test_an_unusable_model_fails_no_page_and_the_rest_go_on(driver, server, monkeypatch, fault):
    if fault == "wrong key":
        monkeypatch.setenv("WRITER_KEY", KEY + "-wrong")
    elif fault == "no key":
        monkeypatch.delenv("WRITER_KEY")
    else:
        body = {"error": {"code": "insufficient_quota", "message": f"{KEY} has no credit"}}
        server.script = lambda prompt, number: Fault(status=429, body=body)
    driver.run()
    assert driver.statuses() == {"succeeded": 3, "pending": 12}
    assert spent(driver)["stopped"]
    assert driver.job("town/1").attempts == 0
    with driver.read() as tx:
        everything = [tx.rows(sa.select(table)) for table in schema.metadata.tables.values()]
    assert KEY not in repr(everything)
    made = len(server.calls)
    driver.run()
    assert len(server.calls) == made

    monkeypatch.setenv("WRITER_KEY", KEY)
    server.script = lambda prompt, number: None
    try_again(driver)
    driver.run()
    assert driver.statuses() == {"succeeded": 15}
    assert spent(driver)["stopped"] is None


@pytest.mark.slow
def test_the_days_spend_is_never_passed_and_work_goes_on_the_next_day(project, driver, server):
    project.config["models"]["writer"]["max_spend_per_day"] = 0.8
    project.save()
    done = 3
    while done < 15:
        driver.run()
        assert 0 < spent(driver)["spent_today"] <= 0.8
        assert driver.statuses()["succeeded"] > done
        done = driver.statuses()["succeeded"]
        assert done == 15 or "max_spend_per_day" in spent(driver)["stopped"]
        driver.pass_time(DAY)
    assert spent(driver)["cost"] > 0.8
    assert len(server.calls) == 12


def test_a_pause_keeps_the_replies_in_flight_and_sends_no_more(project, driver, server):
    project.config["models"]["writer"]["limits"] = {"concurrent_requests": 2}
    project.save()
    driver.plan()

    def pause_and_answer(prompt, number):
        with driver.worker().write() as tx:
            controls.save(tx, Control("towns", Mode.PAUSED, "ada", tx.now, "a test"))

    server.script = pause_and_answer
    with pytest.raises(Paused):
        driver.stage(Stage.DRAFT)
    assert 1 <= len(server.calls) == spent(driver)["calls"] <= 2
    assert driver.statuses() == {"eligible": 15}

    server.script = lambda prompt, number: None
    with driver.worker().write() as tx:
        controls.lift(tx, "towns")
    driver.run()
    assert len(server.calls) == 12


def test_a_slow_reply_is_kept_after_its_pages_other_section_fails(
    project, driver, server, monkeypatch
):
    monkeypatch.setattr("seo_pipeline.stages.model_calls.handler.PATIENCE_ON_STOP", 0)
    del project.rows[1:]
    sections = project.config["page_types"]["town"]["sections"]
    sections["outro"] = {**sections["intro"], "prompt": "outro.txt"}
    project.write("outro.txt", "Take leave of {{ row.name }}.")
    project.save()
    driver.plan()
    asked = threading.Event()

    def script(prompt, number):
        if prompt.startswith("Introduce"):
            asked.wait(60)
            return Fault(status=400)
        asked.set()
        while driver.job("town/1").status != "failed":
            time.sleep(0.05)
        return "Farewell."

    server.script = script
    driver.stage(Stage.DRAFT)
    assert spent(driver)["calls"] == 1


def test_a_corrected_order_of_rows_moves_no_url_and_buys_nothing_again(project, driver, server):
    region, town_type = project.config["page_types"].values()
    region["sections"] = town_type.pop("sections")
    region.update(order_by="name", url="/{{ row.name | slug }}/")
    project.write("intro.txt", "Introduce {{ rows | join(', ', 'name') }}.")
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>")
    project.write(
        "templates/region.html", "<h1>{{ rows | join(', ', 'id') }}</h1>{{ sections.intro }}"
    )
    project.save()

    def by_code_point(members, *_):
        return sorted(members, key=lambda member: member.cells["name"])

    with (
        patch("seo_pipeline.stages.plan.reading.groups.ordered", by_code_point),
        patch("seo_pipeline.stages.plan.diff.RULES", 0),
    ):
        driver.run()
    assert command(project, "unpublish", "region/Region 3", "--with-children").code == 0
    page = project.public / "town-11" / "index.html"
    assert "<h1>11, 2, 5, 8</h1>" in page.read_text()
    assert bill(driver)["calls"] == 0
    assert driver.run().summary.moved == 0
    assert "<h1>2, 5, 8, 11</h1>" in page.read_text()
    assert len(server.calls) == 3
    assert not (project.public / "town-12").exists()
