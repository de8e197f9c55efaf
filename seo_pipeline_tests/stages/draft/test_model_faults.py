"""Providers' faults, from the request to the page's status and the ledger's accounts."""

import json

import pytest

from seo_pipeline.ledger.control import budgets
from seo_pipeline.llm.limiter.budget import Holder
from seo_pipeline.operations.status.models import model_status
from seo_pipeline_tests.support.model_server import Fault, ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite


@pytest.fixture
def server(project):
    with ModelServer() as server:
        writer = {"provider": "openai", "model": "m", "base_url": server.url, "temperature": 0}
        writer |= {"price_per_million_tokens": {"input": 1, "output": 10}}
        project.config["models"] = {"writer": writer | {"limits": {"concurrent_requests": 2}}}
        project.config["queue"] = {"backoff": {"first": "1ms"}}
        project.config["page_types"]["town"]["sections"] = {
            "intro": {"model": "writer", "prompt": "intro.txt"}
        }
        project.write("intro.txt", "Introduce {{ row.name }}.")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        project.save()
        yield server


def status(driver):
    with driver.read() as tx:
        return model_status(tx)["writer"]


@on_sqlite
def test_the_cap_holds_when_thinking_shows_only_in_the_total(project, driver, server):
    project.config["models"]["writer"] |= {"max_spend_per_day": 0.1, "limits": {}}
    project.save()
    server.script = lambda prompt, number: Fault(usage={"total_tokens": 3000})
    driver.run()
    assert len(server.calls) == 3
    assert status(driver)["cost"] == pytest.approx(0.09, rel=0.01)
    assert status(driver)["stopped_for_spend"]


@on_sqlite
@pytest.mark.parametrize(
    ("fault", "setting"),
    [
        (Fault(finish="length", text=""), "max_tokens"),
        (Fault(400, {"error": {"message": "temperature is not supported"}}), "temperature"),
    ],
)
def test_a_wrong_setting_stops_the_model_early_and_fails_no_page(driver, server, fault, setting):
    server.script = lambda prompt, number: fault
    driver.run()
    assert driver.statuses() == {"succeeded": 3, "pending": 12}
    assert setting in status(driver)["stopped"]
    assert len(server.calls) <= 6


@pytest.mark.slow
def test_a_trial_tries_several_pages_and_those_that_are_refused_fail_alone(driver, server):
    server.script = lambda prompt, number: Fault(403)
    driver.run()
    odd = {call.prompt for call in server.calls[:3]}
    server.script = lambda prompt, number: Fault(403) if prompt in odd else None
    with driver.worker().write() as tx:
        budgets.try_again(tx)
    driver.run()
    assert driver.statuses() == {"succeeded": 12, "failed": 3}
    assert not status(driver)["stopped"]


@on_sqlite
@pytest.mark.slow
def test_odd_pages_fail_alone_with_their_causes(driver, server):
    faults = {
        "Introduce Town 1.": Fault(403, {"error": {"message": "Your input was flagged"}}),
        "Introduce Town 2.": Fault(finish="length", text="<think>Hm"),
        "Introduce Town 3.": "a" * 2_100_000,
    }
    server.script = lambda prompt, number: faults.get(prompt)
    driver.run()
    assert driver.statuses() == {"succeeded": 12, "failed": 3}
    for number, cause in enumerate(["flagged", "on thinking", "limit of 2 MB"], 1):
        assert cause in json.loads(driver.job(f"town/{number}").errors)["sections.intro"]
    assert (status(driver)["stopped"], status(driver)["calls"]) == (None, 13)


def test_the_ledger_charges_the_day_for_a_dead_workers_calls(driver, server):
    driver.plan()
    with driver.worker().write() as tx:
        with budgets.locked(tx, ["writer"]) as found:
            found["writer"].open_day(str(tx.site.local_time(tx.now).date()))
            found["writer"].holders["no lease"] = Holder(tx.now, {"a section": 0.25})
        budgets.try_again(tx)
    assert status(driver)["spent_today"] == 0.25
