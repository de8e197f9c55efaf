"""Batches that are validated as they are drafted, and probes that are made outside the lock."""

import pytest

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages import carry
from seo_pipeline.stages.runner import draft_and_validate, publish_until
from seo_pipeline.stages.validate import validator
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite


def before_first_call(monkeypatch, owner, name, action):
    original = getattr(owner, name)

    def patched(*arguments):
        monkeypatch.setattr(owner, name, original)
        return action(lambda: original(*arguments))

    monkeypatch.setattr(owner, name, patched)


@on_sqlite
def test_a_carried_page_has_its_whole_history_and_every_check(project, driver):
    project.config["page_types"]["town"]["checks"] = {"duplicate_title": "fail"}
    project.write(
        "templates/town.html", "<h1>{{ row.name }}</h1>{{ 1 // (row.population - 1003) }}"
    )
    project.rows[1]["name"] = project.rows[0]["name"]
    project.save()
    driver.plan()
    draft_and_validate(driver.worker(), Scope())
    assert driver.events("town/1") == ["planned", "drafted", "validated"]
    assert driver.events("town/2") == ["planned", "drafted", "failed"]
    assert driver.events("town/3") == ["planned", "failed"]
    assert driver.stage(Stage.DRAFT, Stage.VALIDATE) == 0


@on_sqlite
def test_a_pause_during_a_draft_leaves_the_batch_unchecked(project, driver, monkeypatch):
    def pause_first(finish):
        assert command(project, "pause", "--reason", "a look").code == 0
        finish()

    before_first_call(monkeypatch, carry.CarryingDrafter, "finish", pause_first)
    driver.plan()
    with pytest.raises(Paused):
        draft_and_validate(driver.worker(), Scope())
    job = driver.job("town/1")
    assert (job.stage, job.status) == ("validate", "eligible")


def test_a_twin_that_joins_after_the_probe_is_met(project, driver, monkeypatch):
    project.config["page_types"]["town"]["checks"] = {"duplicate_title": "fail"}
    project.rows[1]["name"] = project.rows[0]["name"]
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT)
    first, second = (Scope.of_pages([driver.page(f"town/{n}").id]) for n in (1, 2))

    def let_a_rival_in(probe):
        made = probe()
        driver.stage(Stage.VALIDATE, scope=second)
        return made

    monkeypatch.setattr(validator, "LARGE_BATCH", 1)
    before_first_call(monkeypatch, validator, "Probe", let_a_rival_in)
    driver.stage(Stage.VALIDATE, scope=first)
    assert [driver.events(f"town/{n}")[-1] for n in (1, 2)] == ["failed", "validated"]


@on_sqlite
def test_a_dismissed_follower_waits_no_longer_for_a_slot(project, driver):
    limit = "{key: stage, value: publish, limit: 1}"
    project.write("dagster.yaml", f"run_queue: {{tag_concurrency_limits: [{limit}]}}")
    driver.plan()
    answers = iter([False, False, True])
    with driver.worker().slot(Stage.PUBLISH), pytest.raises(Paused):
        publish_until(driver.worker(), Scope(), answers.__next__)
