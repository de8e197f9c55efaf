import json
import threading

import pytest

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import DestinationError, Refused
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.control import controls, leases
from seo_pipeline.ledger.history import events
from seo_pipeline.ledger.queue import claims
from seo_pipeline.operations import pauses
from seo_pipeline.operations.pages.explain import explain
from seo_pipeline.operations.status.report import site_status
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.policy import backpressure, canary, gate, retries
from seo_pipeline.policy.gate import Actor, Paused
from seo_pipeline.stages.loop import Handler
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.hooks import edit, publish
from seo_pipeline_tests.support.projects import TOWN_TEMPLATE, TestProject
from seo_pipeline_tests.support.steps import (
    claim,
    configure_towns,
    published_towns,
    take_lease,
    without_regions,
    write,
)


def workspace(driver):
    worker = driver.worker()
    return Workspace(worker.project, driver.ledger, [worker.site])


def pause(driver, **options):
    report = pauses.pause(workspace(driver), "ada", "a test", whole_project=True, **options)
    return report["sites"]["towns"]


def resume(driver, **options):
    options.setdefault("ramp", 0)
    return pauses.resume(workspace(driver), "ada", whole_project=True, **options)["sites"]["towns"]


def status(driver):
    with driver.read() as tx:
        return site_status(tx)


def grow(project, towns):
    project.rows = TestProject(project.directory, towns=towns).rows
    project.save()


def test_nothing_moves_while_paused_and_no_job_suffers(project, driver):
    driver.plan()
    driver.stage(Stage.DRAFT)
    assert pause(driver) == {"mode": "paused", "in_flight": []}
    for stage in (*PAGE_STAGES, Stage.SITEMAP):
        with pytest.raises(Paused, match="paused by ada: a test"):
            driver.stage(stage)
    with pytest.raises(Paused):
        driver.deploy()
    assert not project.public.exists()
    assert driver.statuses() == {"eligible": 15}
    assert status(driver)["control"]["by"] == "ada"

    assert resume(driver)["mode"] == "active"
    driver.run()
    assert crawl.problems(project.public, project.base_url) == []


def test_a_publisher_that_stalls_through_a_pause_lands_nothing(project, driver, monkeypatch):
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    stalled, wake, outcome = threading.Event(), threading.Event(), []
    put = DirectoryDestination.put

    def stalling(self, documents):
        if "town-" in documents[0].path and not wake.is_set():
            stalled.set()
            wake.wait()
        return put(self, documents)

    def publish():
        try:
            driver.stage(Stage.PUBLISH)
        except Paused as error:
            outcome.append(error)

    monkeypatch.setattr(DirectoryDestination, "put", stalling)
    monkeypatch.setattr(pauses, "_ACKNOWLEDGE_WITHIN", 0.2)
    publisher = threading.Thread(target=publish)
    publisher.start()
    assert stalled.wait(60)
    assert pause(driver)["in_flight"] == []
    frozen = crawl.snapshot(project.public)
    wake.set()
    publisher.join()
    assert outcome
    assert crawl.snapshot(project.public) == frozen
    assert (driver.job("town/1").attempts, driver.job("town/1").crashes) == (0, 0)

    assert resume(driver)["interrupted_total"] == 12
    driver.run()
    assert driver.statuses() == {"succeeded": 15}
    assert crawl.problems(project.public, project.base_url) == []


def test_pause_names_an_outside_call_that_it_could_not_wait_out(driver):
    driver.run()
    worker = driver.worker()
    with worker.lease_any([leases.of_site_writer("towns")], 60) as lease:
        with worker.write(lease) as tx:
            leases.describe(tx, lease, "hook 1")
        (call,) = pause(driver, timeout=0.1)["in_flight"]
    assert call.startswith("hook 1")
    assert status(driver)["mode"] == "paused"


def test_pausing_deploys_lets_pages_out_and_never_loosens_a_full_pause(driver):
    driver.plan()
    assert pause(driver, only_deploy=True)["mode"] == "deploys_paused"
    driver.stage(*PAGE_STAGES)
    with pytest.raises(Paused, match="deploys are paused"):
        driver.deploy()
    assert status(driver)["awaiting_deploy"] == 15
    pause(driver)
    assert pause(driver, only_deploy=True)["mode"] == "paused"


def test_a_site_whose_destination_is_unusable_stays_paused(project, driver, monkeypatch):
    driver.run()
    pause(driver)

    def unusable(self):
        raise DestinationError("the disk is full")

    monkeypatch.setattr(DirectoryDestination, "check", unusable)
    report = resume(driver)
    assert (report["mode"], report["problems"]) == ("paused", ["the disk is full"])


def test_speed_ramps_up_after_a_resume(driver):
    driver.plan()
    pause(driver)
    assert resume(driver, ramp=1000)["mode"] == "ramping"
    speeds = []
    for _ in range(3):
        speeds.append(status(driver)["backpressure"]["speed"])
        driver.pass_time(500)
    assert speeds == pytest.approx([0.1, 0.55, 1], abs=0.05)
    assert status(driver)["mode"] == "active"


def test_held_deploys_wait_for_a_person(driver):
    driver.plan()
    pause(driver)
    resume(driver, hold_deploys=True)
    driver.stage(*PAGE_STAGES)
    with pytest.raises(Paused, match="held by ada"):
        driver.deploy()
    with driver.worker().write() as tx:
        controls.release_deploys(tx)
    assert driver.deploy().deploys


@pytest.mark.parametrize("faulty", [False, True])
def test_the_canary_is_the_best_pages_and_decides_for_the_rest(
    project, driver, monkeypatch, faulty
):
    project.config["page_types"]["town"]["priority"] = "row.population"
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    pause(driver)
    resume(driver, canary=2)
    with pytest.raises(Paused, match="canary"):
        driver.deploy()
    order, put = [], DirectoryDestination.put

    def watching(self, documents):
        order.extend(one.path for one in documents if one.path.startswith("/region"))
        if faulty and "town-" in documents[0].path:
            return [Refused("no")] * len(documents)
        return put(self, documents)

    monkeypatch.setattr(DirectoryDestination, "put", watching)
    if faulty:
        with pytest.raises(Paused, match="1 of the canary's 2 pages failed"):
            driver.stage(Stage.PUBLISH)
    else:
        driver.stage(Stage.PUBLISH)
        assert driver.deploy().deploys
    assert order[:2] == ["/region-3/", "/region-3/town-12/"]
    assert status(driver)["published"] == (1 if faulty else 15)


def test_a_systemic_fault_pauses_the_site_until_its_files_change(project, driver, monkeypatch):
    monkeypatch.setattr(Handler, "batch_size", 60)
    grow(project, 300)
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ 1 // 0 }}")
    driver.plan()
    with pytest.raises(Paused, match=r"117 of the last 120 attempts in draft failed"):
        driver.stage(Stage.DRAFT)
    assert driver.statuses()["failed"] == 117

    project.write("templates/town.html", "<h1>{{ row.name }}</h1>")
    driver.run()
    assert driver.statuses() == {"succeeded": 303}


def test_a_backlog_delays_the_stage_before_it_and_waiting_children_do_not(project, driver):
    project.config["queue"] = {"backlog_targets": {"validate": 5, "publish": 5}}
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT)
    with driver.read() as tx:
        assert gate.ask(tx, Actor.PIPELINE, Stage.DRAFT).backlog == "over 5 pages wait to validate"
    driver.stage(Stage.VALIDATE)
    assert driver.statuses() == {"eligible": 3, "pending": 12}
    backpressure = status(driver)["backpressure"]
    assert backpressure["backed_up"] == {}
    assert [one["event"] for one in backpressure["changes"]] == ["backlog_over", "backlog_cleared"]


@pytest.mark.parametrize(
    ("counter", "amount", "cause"),
    [
        ("failures:transient", 20, "transient errors"),
        ("lock_wait_seconds", 600, "ledger's lock"),
        ("ledger_faults", 1, "no connection"),
    ],
)
def test_strain_lowers_the_speed_and_it_recovers(driver, counter, amount, cause):
    driver.plan()
    worker = driver.worker()
    maintain(worker)
    with worker.write() as tx:
        tx.metrics.add(counter, amount)
    driver.pass_time(backpressure.WINDOW)
    maintain(worker)
    slowed = status(driver)["backpressure"]
    assert slowed["speed"] == 0.5
    assert cause in slowed["strain"]
    driver.pass_time(backpressure.WINDOW)
    maintain(worker)
    with driver.read() as tx:
        assert backpressure.speed(tx) == 1
        assert [one.kind for one in events.of_site(tx, backpressure.EVENTS, 9)] == [
            "slowed",
            "sped_up",
        ]


def test_one_site_of_a_paused_project_resumes_alone(tmp_path):
    for name in ("north", "south"):
        site = TestProject(tmp_path / name)
        site.config["name"] = name
        site.save()
    site.directory = tmp_path
    assert command(site, "pause", "--reason", "release day").code == 0
    assert command(site, "resume", "--site", "north", "--ramp", "0s").code == 0
    run = command(site, "run", "--json")
    sites = json.loads(run.out)["sites"]
    assert run.code == 0
    assert (sites["north"]["published"], sites["south"]["published"]) == (15, 0)
    assert "release day" in sites["south"]["stopped"]


def test_no_plan_lifts_a_breaker_that_tripped_over_a_persons_hold(project, driver, monkeypatch):
    monkeypatch.setattr(Handler, "batch_size", 60)
    grow(project, 200)
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ 1 // 0 }}")
    driver.plan()
    resume(driver, hold_deploys=True)
    with pytest.raises(Paused, match="attempts in draft failed"):
        driver.stage(Stage.DRAFT)
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>")
    assert command(project, "run").code == 1
    assert status(driver)["mode"] == "paused"


def test_a_canary_passes_over_pages_that_wait_for_the_daily_limit(project, driver):
    driver.run()
    project.config["publishing"] = {"max_new_pages_per_day": 0}
    project.config["page_types"]["town"]["priority"] = "row.population"
    project.rows.append({**project.rows[0], "id": "99", "name": "New", "population": 9999})
    project.rows[0]["population"] = 1
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    resume(driver, canary=1)
    driver.stage(Stage.PUBLISH)
    assert driver.statuses() == {"succeeded": 15, "pending": 1}


def test_a_canary_with_nothing_to_try_holds_no_deploy_and_takes_the_next_pages(project, driver):
    publish(driver)
    assert "the canary has no page to try" in resume(driver, canary=2)["canary"]
    maintain(driver.worker())
    assert not status(driver)["control"]["deploys_held"]
    assert driver.deploy().deploys

    edit(project, 1, 2, 3)
    driver.plan()
    with pytest.raises(Paused, match="canary of 2"):
        driver.deploy()
    driver.stage(*PAGE_STAGES)
    with driver.read() as tx:
        assert events.of_site(tx, ["canary_passed"], 1)[0].detail == {"pages": 2}


@pytest.mark.parametrize(("flagged", "passed"), [({11, 10, 9}, 3), (set(range(2, 12)), 2)])
def test_canary_pages_that_go_to_review_are_replaced(project, driver, flagged, passed):
    without_regions(project)
    configure_towns(project, priority="row.population")
    driver.plan()
    resume(driver, canary=3)
    driver.stage(Stage.DRAFT)
    doubtful = {driver.page(f"town/{number}").id for number in flagged}
    with driver.read() as tx:
        assert len(doubtful.intersection(canary.active(tx).canary_pages)) == 2
    batch = claim(driver, take_lease(driver), Stage.VALIDATE)
    with write(driver) as tx:
        review = Failure(FailureClass.NEEDS_REVIEW, {"body": "thin"})
        retries.fail(tx, [(job, review) for job in batch if job.page_id in doubtful])
        claims.advance(tx, [job for job in batch if job.page_id not in doubtful], Stage.PUBLISH)
    driver.stage(Stage.PUBLISH)
    with driver.read() as tx:
        assert events.of_site(tx, ["canary_passed"], 1)[0].detail == {"pages": passed}
    assert published_towns(driver) == set(range(1, 13)) - flagged


@pytest.mark.parametrize(
    ("target", "why"), [(None, None), (12, None), (11, "over 11 pages wait for review")]
)
def test_too_many_pages_in_review_delay_drafting(project, driver, target, why):
    project.config["queue"] = {"backlog_targets": {"review": target}}
    configure_towns(project, review="all")
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    with driver.read() as tx:
        assert gate.ask(tx, Actor.PIPELINE, Stage.DRAFT).backlog == why


def test_a_drain_waits_for_jobs_in_hand_and_a_pause_counts_as_no_failure(
    project, driver, monkeypatch
):
    driver.plan()
    lease = take_lease(driver)
    claim(driver, lease, limit=4)
    assert command(project, "pause", "--reason", "a test").code == 0
    impatient = command(project, "pause", "--reason", "a test", "--drain", "--timeout", "0s")
    assert impatient.code == 1
    assert "still in flight: 4 jobs in draft" in impatient.err

    def hand_back(_seconds):
        with write(driver) as tx:
            claims.hand_back(tx, lease, FailureClass.PAUSED, "paused")

    monkeypatch.setattr(SYSTEM_CLOCK, "sleep", hand_back)
    assert command(project, "pause", "--reason", "a test", "--drain").code == 0
    assert driver.statuses() == {"eligible": 15}
    numbers = status(driver)["numbers"]
    assert numbers["failures_by_class"] == numbers["retries_by_class"] == {}


def test_explain_says_which_pages_are_paused_before_deploy(project, driver):
    def why(name):
        page = driver.page(name)
        with driver.read() as tx:
            return explain(tx, page)["reason"]

    driver.run()
    edit(project, 1)
    del project.rows[-1]
    project.save()
    publish(driver)
    assert why("town/1") == "its last change awaits a deploy"
    pause(driver, only_deploy=True)
    assert why("town/1") == "paused before deploy: deploys are paused by ada: a test"
    assert why("town/12") == why("town/1")
    assert why("town/2") == "up to date"
    resume(driver, hold_deploys=True)
    assert why("town/1").startswith("paused before deploy: deploys are held by ada")


def test_the_bottleneck_can_be_a_retry_or_the_daily_limit(project, driver):
    project.config["publishing"] = {"max_new_pages_per_day": 2}
    without_regions(project)
    driver.plan()
    batch = claim(driver, take_lease(driver), limit=9)
    with write(driver) as tx:
        retries.fail(tx, [(job, Failure(FailureClass.TRANSIENT, {})) for job in batch])
    assert (status(driver)["bottleneck"], status(driver)["waiting_for"]) == ("retry", {"retry": 9})
    driver.pass_time(10)
    driver.run()
    assert status(driver)["waiting_for"] == {"daily_limit": 10}
    assert "bottleneck: daily limit" in command(project, "status").out


def test_pages_that_come_out_unchanged_do_not_pass_for_the_canary(project, driver):
    without_regions(project)
    configure_towns(project, priority="row.population")
    driver.run()
    only_small = "{% if row.population < 1004 %}<p>A small place.</p>{% endif %}"
    project.write("templates/town.html", TOWN_TEMPLATE.rstrip() + only_small)
    driver.plan()
    resume(driver, canary=2)
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    with driver.read() as tx:
        chosen = canary.active(tx).canary_pages
    assert set(chosen) == {driver.page(f"town/{number}").id for number in (2, 3)}
