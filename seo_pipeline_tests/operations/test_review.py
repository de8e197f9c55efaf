import json

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.history import events
from seo_pipeline.operations import review
from seo_pipeline_tests.support.commands import command as invoke
from seo_pipeline_tests.support.edits import save_edit
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite

QUIET = dict.fromkeys(["thin_content", "near_duplicate"], "off")


def set_policy(project, policy):
    project.config["page_types"]["town"].update(review=policy, checks=QUIET)
    project.save()


def ada(driver):
    worker = driver.worker()
    worker.by = "ada"
    return worker


def shown(driver, name="town/1"):
    page = driver.page(name)
    with driver.read() as tx:
        return review.show(tx, page, driver.worker())


def as_seen(driver, name="town/1"):
    page = shown(driver, name)
    return {page["page_id"]: page["revision"]}


def town_1(project):
    file = project.public / "region-1/town-1/index.html"
    return file.read_text() if file.exists() else ""


def change(project, driver, **cells):
    project.rows[0].update(cells)
    project.save()
    driver.run()


@on_sqlite
def test_an_approval_belongs_to_one_revision_and_the_last_good_one_stays_live(project, driver):
    set_policy(project, "all")
    driver.run()
    assert driver.statuses() == {"succeeded": 3, "ready_for_review": 12}
    first = as_seen(driver)
    assert review.approve(ada(driver), first).done == 1
    driver.run()
    assert "1001 people" in town_1(project)

    change(project, driver, population=2)
    second = as_seen(driver)
    assert any(line.startswith("+") and "to 2 people" in line for line in shown(driver)["diff"])
    change(project, driver, population=3)
    assert review.approve(ada(driver), second).skipped == {review.SUPERSEDED: 1}
    driver.run()
    assert "1001 people" in town_1(project)
    with driver.read() as tx:
        (approval,) = [e for e in events.of_page(tx, *first) if e.kind == "approved"]
    assert (approval.actor, approval.revision_id) == ("ada", *first.values())


def test_a_decision_outlives_a_change_that_the_page_does_not_show(project, driver):
    set_policy(project, "all")
    driver.run()
    review.approve(ada(driver), as_seen(driver))
    review.reject(ada(driver), as_seen(driver, "town/2"), "wrong number")
    project.rows[1]["notes"] = "unseen"
    change(project, driver, notes="unseen")
    assert town_1(project)
    assert "rejected by ada: wrong number" in shown(driver, "town/2")["reason"]

    project.rows[1]["population"] = 5
    change(project, driver)
    assert shown(driver, "town/2")["status"] == "ready_for_review"


@on_sqlite
@pytest.mark.slow
def test_an_edit_survives_until_its_facts_change_and_then_returns_to_review(project, driver):
    set_policy(project, "flagged")
    driver.run()
    fields = {"title": "The first town", "body": "<h1>Town 1</h1><p>About a thousand.</p>"}
    save_edit(ada(driver), driver.page("town/1").id, None, fields)
    driver.run()
    assert "About a thousand" in town_1(project)

    project.write("templates/town.html", "<h1>{{ row.name }}</h1><p>Now {{ row.population }}.</p>")
    change(project, driver)
    change(project, driver, notes="unseen")
    assert driver.statuses() == {"succeeded": 15}
    assert "About a thousand" in town_1(project)

    change(project, driver, population=9000)
    waiting = shown(driver)
    assert "outdated_edit" in [finding["check"] for finding in waiting["findings"]]
    assert "About a thousand" in town_1(project)
    review.approve(ada(driver), as_seen(driver))
    driver.run()
    assert "Now 9000." in town_1(project)
    assert "<title>The first town" in town_1(project)


@on_sqlite
def test_an_edit_is_validated_like_any_draft(project, driver):
    driver.run()
    page_id = driver.page("town/1").id
    with pytest.raises(InputError, match="did you mean 'title'"):
        save_edit(ada(driver), page_id, None, {"titel": "x"})
    save_edit(ada(driver), page_id, None, {"body": "<p>No heading.</p>"})
    driver.run()
    assert driver.job("town/1").status == "failed"
    assert "1001 people" in town_1(project)


def test_a_sample_is_about_its_share_and_is_the_same_on_every_run(project, driver):
    project.rows = [{**project.rows[0], "id": n, "name": f"Town {n}"} for n in range(200)]
    set_policy(project, {"sample": 0.2})
    samples = []
    for population in (1, 2):
        for row in project.rows:
            row["population"] = population
        project.save()
        driver.plan()
        driver.stage(Stage.DRAFT, Stage.VALIDATE)
        with driver.read() as tx:
            samples.append(set(review.flagged_by(tx, "sample")))
            assert reviews.causes(tx) == {"sample": len(samples[-1])}
    assert samples[0] == samples[1]
    assert 25 <= len(samples[0]) <= 55


@on_sqlite
def test_regenerating_sends_the_note_once_and_editing_a_section_buys_nothing(project, driver):
    with ModelServer() as server:
        model = {"provider": "openai", "model": "small", "base_url": server.url}
        project.config["models"] = {"writer": model}
        sections = {"intro": {"model": "writer", "prompt": "intro.txt"}}
        project.config["page_types"]["town"]["sections"] = sections
        project.write("intro.txt", "Introduce {{ row.name }}.")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        server.script = lambda prompt, number: "Warm words." if "warmer" in prompt else "Cold."
        change(project, driver)
        review.regenerate(ada(driver), as_seen(driver), "warmer, please")
        driver.run()
        project.write("templates/town.html", "<h1>{{ row.name }}.</h1>{{ sections.intro }}")
        driver.run()
        assert "Warm words." in town_1(project)
        save_edit(ada(driver), driver.page("town/1").id, None, {"sections.intro": "*Mine.*"})
        driver.run()
        assert "<em>Mine.</em>" in town_1(project)
        assert len(server.calls) == 13


@on_sqlite
def test_the_review_commands(project, driver):
    set_policy(project, "all")
    driver.run()

    def command(*arguments):
        return invoke(project, "review", *arguments)

    listed = json.loads(command("list", "--json").out)["sites"]["towns"]
    assert (listed["total"], listed["causes"]) == (12, {"review_all": 12})
    seen = json.loads(command("show", "town/1", "--json").out)["revision"]
    assert command("edit", "town/1", "--title", "Edited", "--by", "ada").code == 0
    driver.run()
    assert command("approve", "town/1", "--revision", seen).code == 2
    assert command("reject", "town/2", "--reason", "no").code == 0
    assert command("regenerate", "town/3").code == 0
    assert "10 approved" in command("approve", "--check", "review_all").out
    driver.run()
    assert "<title>Edited" in town_1(project)
    assert driver.statuses() == {"succeeded": 13, "canceled": 1, "ready_for_review": 1}


def edit_the_body(driver):
    body = "<h1>Town 1</h1><p>About a thousand.</p>"
    save_edit(ada(driver), driver.page("town/1").id, None, {"body": body})


@on_sqlite
def test_an_edit_whose_facts_change_before_it_is_applied_waits(project, driver):
    set_policy(project, "flagged")
    driver.run()
    edit_the_body(driver)
    change(project, driver, population=9000)
    assert shown(driver)["status"] == "ready_for_review"
    assert "1001 people" in town_1(project)


@on_sqlite
def test_an_edit_comes_back_with_its_facts(project, driver):
    set_policy(project, "flagged")
    driver.run()
    edit_the_body(driver)
    driver.run()
    change(project, driver, population=9000)
    review.reject(ada(driver), as_seen(driver), "bad data")
    change(project, driver, population=1001)
    assert driver.statuses() == {"succeeded": 15}
    assert "About a thousand" in town_1(project)


@on_sqlite
def test_a_page_whose_draft_failed_takes_a_decision_on_the_revision_shown(project, driver):
    driver.run()
    project.write("templates/town.html", "<h1>{{ 1 // (row.population - 1001) }}</h1>")
    driver.run()
    assert review.regenerate(ada(driver), as_seen(driver)).done == 1


@on_sqlite
def test_a_canceled_job_that_is_retried_meets_the_policy_of_the_day(project, driver):
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    invoke(project, "jobs", "cancel", "town/1")
    set_policy(project, "all")
    driver.run()
    invoke(project, "jobs", "retry", "town/1")
    driver.run()
    assert (shown(driver)["status"], town_1(project)) == ("ready_for_review", "")
