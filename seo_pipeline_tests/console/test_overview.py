"""The overview and `status` say the same, and say that all is well only when it is."""

import math
import re
import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.history import events, retention, runs
from seo_pipeline.operations import run_log
from seo_pipeline.operations.status import needs
from seo_pipeline.operations.status.report import status_of
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline.policy import breaker
from seo_pipeline.stages.audit import auditor
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support import hooks
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite, publish
from seo_pipeline_tests.support.written_site import with_model, with_section

SITE = "/sites/towns"
DAY = 86400


def text(node):
    return " ".join(node.text(separator=" ").split())


@pytest.fixture
def look(project, serve):
    """Returns the overview and the kinds of need, having checked them against `status`."""
    client = serve()

    def look():
        screen, printed = Html(client.get(f"{SITE}/").text), command(project, "status")
        found = command(project, "status", "--json").site["needs"]
        assert printed.code == 0
        assert len(screen.css("#needs li")) == len(found)
        for need, row in zip(found, screen.css("#needs li"), strict=True):
            assert need["what"] in printed.out and need["next_step"] in printed.out
            assert need["what"].split()[:4] == row.css_first("div").text().split()[:4]
            for link in row.css("a"):
                assert client.get(link.attributes["href"]).status_code == 200
            for words in re.findall("`seo-pipeline (.*?)`", need["next_step"]):
                assert command(None, *words.split(), "--help").code == 0
        assert ("Nothing needs you" in screen.text()) == (not found)
        assert ("nothing needs a person" in printed.out) == (not found)
        return screen, [need["kind"] for need in found]

    look.client = client
    return look


def kinds(driver):
    return [need["kind"] for need in status_of(driver.worker())["needs"]]


@on_sqlite
def test_missing_pages_need_a_person_until_they_are_back(project, driver, look):
    publish(project, driver)
    assert look()[1] == []
    shutil.rmtree(project.public / "region-1" / "town-1")
    audit(driver.worker())
    screen, found = look()
    assert found == ["audit"] and "1 missing" in text(screen.css_first("#latest"))
    history = f"{SITE}/pages/{driver.page('town/1').id}"
    assert "1 missing" in Html(look.client.get(history).text).css_first(".doubt").text()
    audit(driver.worker(), repair=True)
    assert "carries out the repairs" in text(look()[0].css_first("#needs"))
    driver.deploy()
    assert look()[1] == []
    assert Html(look.client.get(history).text).css_first(".doubt") is None


def test_the_last_audit_and_run_outlast_the_pruning_of_history(project, driver):
    publish(project, driver)
    shutil.rmtree(project.public / "region-1" / "town-1")
    audit(driver.worker())
    for error in (None, None, "out of memory"):
        run_log.record_end(driver.worker(), error)
    for cutoff in (0, math.inf):
        with driver.worker().write() as tx:
            retention.prune_site(tx, cutoff)
            assert len(events.of_site(tx, runs.KINDS, 9)) == 1
        assert kinds(driver) == ["run", "audit"]


@on_sqlite
def test_an_audit_that_could_not_read_is_not_the_clean_one_before(project, driver, monkeypatch):
    publish(project, driver)
    audit(driver.worker())

    def refuse(_context):
        raise DestinationError("access denied")

    monkeypatch.setattr(auditor.files, "compare", refuse)
    assert command(project, "audit").code == 1
    last = status_of(driver.worker())["latest"]["audit"]
    assert (last["result"], last["summary"], kinds(driver)) == (
        "failed",
        "access denied",
        ["audit"],
    )


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize(
    ("name", "damage", "kind"),
    [("towns.csv", None, "input"), ("templates/town.html", "{% if %}", "input"),
     ("site.yaml", "name: towns\npage_types: [", "settings")],
)  # fmt: skip
def test_unreadable_input_needs_a_person_until_it_is_mended(
    project, driver, look, name, damage, kind
):
    publish(project, driver)
    file = project.directory / name
    sound = file.read_text()
    file.write_text(damage) if damage else file.unlink()
    assert command(project, "run").code == 2
    screen, found = look()
    assert found == [kind] and name in text(screen.css_first("#needs"))
    if kind == "input":
        assert "Last run failed" in text(screen.css_first("#latest"))
    file.write_text(sound)
    assert command(project, "run").code == 0
    screen, found = look()
    assert found == [] and "Last run succeeded" in text(screen.css_first("#latest"))


@on_sqlite
@pytest.mark.slow
def test_a_run_that_dagster_started_is_on_record(project, driver):
    publish(project, driver)
    (project.directory / "towns.csv").unlink()
    with open_workspace(project.directory) as opened, open_instance(opened.project) as instance:
        definitions = definitions_of(opened.project)
        plan, _ = (
            definitions.resolve_job_def(job).execute_in_process(
                instance=instance, raise_on_error=False
            )
            for job in ("towns_plan", "towns_alerts")
        )
    last = status_of(driver.worker())["latest"]["run"]
    assert (last["result"], last["run_id"]) == ("failed", plan.run_id)
    assert "towns.csv" in last["summary"]


@on_sqlite
def test_a_first_run_that_failed_needs_a_person(project, database_url, serve):
    (project.directory / "towns.csv").unlink()
    assert command(project, "run").code == 2
    assert "towns.csv" in command(project, "status").out
    assert "towns.csv" in serve().get("/").text


@on_sqlite
def test_a_failed_hook_leaves_its_pages_counted_under_deploy(project, driver, look):
    project.config["queue"] = {"max_attempts": 1}
    hooks.configure(project, hooks.python("raise SystemExit(3)"))
    driver.run()
    screen, found = look()
    assert found == ["deploy"]
    assert screen.css_first(".flow .deploy strong").text() == "15"


@on_sqlite
def test_a_stopped_model_is_named_as_the_cause_beside_its_cap(project, driver, look):
    with ModelServer() as server:
        with_model(project, server, max_spend_per_day=0.01)
        with_section(project, "intro", "Describe {{ row.name }}.")
        project.save()
        driver.run()
    screen, found = look()
    assert found == ["model"]
    assert "A stopped model 12" in text(screen.css_first("#waiting"))
    assert "of 0.010 stopped" in text(screen.css_first("#spend"))


@on_sqlite
def test_the_columns_add_up_with_a_rejected_page(flagged, project, look):
    assert command(project, "review", "reject", "town/1", "--reason", "dull").code == 0
    screen, found = look()
    assert found == ["review"]
    assert "town 0 0 11 0 1 12" in text(screen.css_first("#types"))


@on_sqlite
def test_pages_under_a_rejected_parent_need_a_person(project, driver, look):
    project.config["page_types"]["region"]["review"] = "all"
    project.save()
    driver.run()
    regions = [f"region/Region {n}" for n in (1, 2, 3)]
    assert command(project, "review", "reject", *regions, "--reason", "dull").code == 0
    assert look()[1] == ["stuck"]
    with driver.worker().lease_any([leases.UP], 60):
        assert kinds(driver) == ["stuck"]


@on_sqlite
def test_work_needs_a_person_once_it_has_waited_with_nothing_running(driver):
    driver.plan()
    assert kinds(driver) == []
    driver.pass_time(needs.IDLE_SECONDS + 5)
    assert kinds(driver) == ["idle"]
    for lease in ("run:1:a", leases.UP):
        with driver.worker().lease_any([lease], 60):
            assert kinds(driver) == []
    driver.work()
    assert kinds(driver) == []
    driver.pass_time(DAY)
    assert "overdue for a deploy" in status_of(driver.worker())["needs"][0]["what"]


@on_sqlite
@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("half_plan", lambda tx: tx.execute(tx.site.update(half_planned=True))),
        ("restored", lambda tx: tx.execute(tx.site.update(restored=True))),
        ("breaker", lambda tx: breaker.trip(tx, "most drafts failed", latch=False)),
        ("run", runs.begin_step),
    ],
)
def test_what_a_dead_process_or_a_brake_leaves_needs_a_person(project, driver, look, kind, fault):
    publish(project, driver)
    with driver.worker().write() as tx:
        fault(tx)
    assert look()[1] == [kind]


@on_sqlite
def test_published_pages_are_counted_day_by_day(project, driver):
    publish(project, driver)
    driver.pass_time(2 * DAY)
    del project.rows[:2]
    publish(project, driver)

    def series():
        days = status_of(driver.worker())["published_by_day"]
        return [(day["published"], day["change"]) for day in days]

    assert series() == [(15, 15), (15, 0), (13, -2)]
    driver.pass_time(40 * DAY)
    assert series() == [(13, 0)] * 30
