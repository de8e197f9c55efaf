import json

import pytest
import sqlalchemy as sa

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import Refused
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import Stage, Status
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.history import job_records
from seo_pipeline.ledger.history.job_records import JobFilter
from seo_pipeline.operations import queue
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.pages.explain import explain
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline.policy import retries
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.steps import (
    PAST_THE_LEASE,
    claim,
    configure_towns,
    take_lease,
    without_regions,
    write,
)

DAY = 86400


def refuse_town_1(monkeypatch):
    put = DirectoryDestination.put

    def refusing(self, documents):
        bad = [document.path.endswith("/town-1/") for document in documents]
        good = iter(put(self, [one for one, no in zip(documents, bad, strict=True) if not no]))
        return [Refused("try later", transient=True) if no else next(good) for no in bad]

    monkeypatch.setattr(DirectoryDestination, "put", refusing)


def record(driver, name):
    page = driver.page(name)
    with driver.read() as tx:
        return queue.show_job(tx, job_records.latest_record(tx, page.id))


def dead_letter_town_1(project, driver, monkeypatch):
    project.config["queue"] = {"max_attempts": 3, "backoff": {"first": "1ms"}}
    project.save()
    with monkeypatch.context() as faulty:
        refuse_town_1(faulty)
        driver.run()


def test_a_dead_letter_has_its_full_record_and_a_retry_resumes_it(project, driver, monkeypatch):
    dead_letter_town_1(project, driver, monkeypatch)
    dead = record(driver, "town/1")
    assert (dead["status"], dead["error_class"]) == ("dead_lettered", "transient")
    assert dead["errors"] == {"destination": "/region-1/town-1/: try later"}
    assert [step["detail"]["attempt"] for step in dead["attempt_log"]] == [1, 2, 3]
    assert (dead["last_good_step"], dead["retry_safe"]) == ("validate", True)
    assert dead["source"]["row"] == 2
    assert dead["payload_hash"] and dead["source"]["version"]
    assert dead["lease"].startswith(dead["worker"])

    assert queue.retry(driver.worker(), JobFilter([Status.DEAD_LETTERED])).done == 1
    driver.run()
    assert driver.statuses() == {"succeeded": 15}
    assert record(driver, "town/1")["follows_job"] == dead["job"]
    assert driver.events("town/1").count("drafted") == 1


def test_failures_are_grouped_by_cause(project, driver, monkeypatch):
    project.rows[4]["population"] = project.rows[5]["population"] = "many"
    dead_letter_town_1(project, driver, monkeypatch)
    with driver.read() as tx:
        listed = queue.list_jobs(tx, JobFilter(), limit=2)
        terminal = queue.list_jobs(tx, JobFilter(error_class=FailureClass.TERMINAL), limit=9)
    assert (listed["total"], len(listed["jobs"])) == (3, 2)
    assert listed["failures"]["class"] == {"terminal": 2, "transient": 1}
    assert listed["failures"]["template"] == {"templates/town.html": 3}
    assert listed["failures"]["source"] == {"towns.csv": 3}
    assert listed["failures"]["worker"]["planner"] == 2
    assert {job["page"] for job in terminal["jobs"]} == {"town/5", "town/6"}


def test_no_retry_gets_a_bad_or_incomplete_row_published(project, driver):
    project.config["page_types"]["town"]["require"] = ["population"]
    project.rows[0]["population"], project.rows[1]["population"] = "many", ""
    project.save()
    driver.run()
    assert queue.retry(driver.worker(), JobFilter()).done == 0
    assert queue.cancel(driver.worker(), JobFilter()).done == 2
    retried = queue.retry(driver.worker(), JobFilter())
    assert (retried.done, sum(retried.skipped.values())) == (0, 2)
    driver.run()
    assert driver.statuses() == {"succeeded": 13, "canceled": 2}


def test_a_canceled_job_stays_canceled_until_it_is_retried(project, driver):
    driver.plan()
    driver.stage(Stage.DRAFT)
    one = JobFilter(page_ids=[driver.page("town/1").id])
    assert queue.cancel(driver.worker(), one).done == 1
    driver.run()
    assert not (project.public / "region-1/town-1").exists()
    assert queue.retry(driver.worker(), one).done == 1
    driver.run()
    assert (project.public / "region-1/town-1/index.html").exists()


@pytest.mark.slow
def test_pruning_keeps_the_trail_failures_and_what_a_rollback_needs(project, driver):
    project.rows[1]["population"] = "many"
    for population, days in ((1, 50), (2, 50), (3, 50), (4, 0)):
        project.rows[0]["population"] = population
        project.save()
        driver.run()
        prune_if_due(driver.worker())
        driver.pass_time(days * DAY)

    assert (
        driver.events("town/1")
        == ["published"] * 2 + [*("planned", "drafted", "validated", "published")] * 2
    )
    assert driver.events("town/2") == ["planned"]
    page = driver.page("town/1")
    with driver.read() as tx:
        kept = sa.select(schema.revisions.c.content).where(schema.revisions.c.page_id == page.id)
        bodies = [json.loads(content)["body"] for content in tx.scalars(kept)]
        jobs = tx.rows(sa.select(schema.jobs).where(schema.jobs.c.page_id == page.id))
        assert explain(tx, page)["live"]
    assert sorted(body.split("home to ")[1][0] for body in bodies) == ["2", "3", "4"]
    assert len(jobs) == 2
    project.rows[0]["population"] = 5
    project.save()
    driver.run()
    assert "home to 5" in (project.public / "region-1/town-1/index.html").read_text()


@pytest.mark.slow
def test_the_jobs_commands(project):
    project.write(
        "templates/town.html", "<h1>{{ row.name }}</h1>{{ 1 // (row.population - 1001) }}"
    )
    assert command(project, "run").code == 1
    listed = json.loads(command(project, "jobs", "list", "--status", "failed", "--json").out)
    (job,) = listed["sites"]["towns"]["jobs"]
    assert "templates/town.html" in command(project, "jobs", "show", job["job"]).out
    assert command(project, "jobs", "retry").code == 2
    assert "1 job retried" in command(project, "jobs", "retry", "--error-class", "terminal").out
    assert command(project, "jobs", "cancel", "town/1", "--by", "ada").code == 0
    job_records = json.loads(command(project, "explain", "town/1", "--json").out)["history"]
    assert (job_records[-1]["event"], job_records[-1]["by"]) == ("canceled", "ada")


def test_jobs_are_listed_next_first_and_shown_with_their_leases(project, driver):
    without_regions(project)
    configure_towns(project, priority="row.id | int")
    driver.plan()
    later, sooner, _ = claim(driver, take_lease(driver), limit=3)
    with write(driver) as tx:
        waits = (later, 900), (sooner, 600)
        retries.fail(tx, [(job, Failure(FailureClass.TRANSIENT, {}, wait)) for job, wait in waits])
        now = tx.now
    listed = command(project, "jobs", "list", "--json").site["jobs"]
    assert [job["priority"] for job in listed] == [*range(10, 0, -1), 11, 12]
    short = command(project, "jobs", "list", "--status", "eligible", "--limit", "1").out
    assert short.splitlines()[2].split()[1:5] == ["eligible", "new", "9", "town/9"]

    waiting, held = record(driver, "town/11"), record(driver, "town/10")
    assert (waiting["next_try_at"], waiting["lease_alive"]) == (timestamp(now + 600), None)
    assert (held["next_try_at"], held["lease_alive"]) == (None, True)
    assert timestamp(now) < held["lease_expires_at"] <= timestamp(now + 60)
    driver.pass_time(PAST_THE_LEASE)
    assert record(driver, "town/10")["lease_alive"] is False


def test_refused_jobs_set_the_exit_code(project, driver):
    driver.plan()
    refused = command(project, "jobs", "retry", "town/1")
    assert refused.code == 2
    assert "1 refused: it is eligible" in refused.err
    assert command(project, "jobs", "cancel", "town/1").code == 0
    assert command(project, "jobs", "cancel", "town/1").code == 2
    assert command(project, "jobs", "cancel", "town/1", "town/2").code == 1
    assert command(project, "jobs", "retry", "--status", "failed").code == 0
