"""`up`, with Dagster's real daemon. A stack is slow to start, so each test goes through a lot."""

import json
import os
import re
import signal
import socket
import sys
import threading
import time
from itertools import pairwise

import httpx2
import psutil
import pytest
import sqlalchemy as sa
import yaml
from dagster import DagsterRunStatus

from seo_pipeline.config.bundled import default_dagster_yaml
from seo_pipeline.domain.jobs import LEASED, Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.outputs import deploys, publications
from seo_pipeline.operations import pauses
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.site_runs import stages_of
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.cluster import is_alive
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.projects import TOWN_TEMPLATE, TestProject
from seo_pipeline_tests.support.stack import PATIENCE, Stack

pytestmark = pytest.mark.timeout(1200)

HOOK = """\
import json, re, sys, time
from pathlib import Path

call = json.load(sys.stdin)
while Path("stall").exists():
    Path("stalled").touch()
    time.sleep(0.1)
texts = (file.read_text() for file in Path("public").rglob("sitemap*.xml"))
paths = [path for text in texts for path in re.findall("<loc>https://[^/]+/(.*?)</loc>", text)]
files = [Path("public", path if path.endswith(".xml") else path + "index.html") for path in paths]
call.update(listed=len(files), missing=[str(file) for file in files if not file.is_file()])
with open("calls.jsonl", "a") as calls:
    print(json.dumps(call), file=calls)
"""


@pytest.fixture
def stack_for():
    stacks = []

    def make(project, **deploy):
        project.write("hook.py", HOOK)
        hook = {"kind": "command", "argv": [sys.executable, "hook.py"]}
        project.config["deploy"] = {
            "max_wait": "1s",
            "min_interval": "1s",
            "hooks": [hook],
            **deploy,
        }
        project.config["page_types"]["town"]["partition_by"] = "region"
        project.save()
        stacks.append(Stack(project))
        return stacks[-1]

    yield make
    for stack in stacks:
        stack.close()
        stack.project.close()


def calls(project):
    file = project.directory / "calls.jsonl"
    return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []


def selecting(**config):
    return {"resources": {"seo_selection": {"config": config}}}


def published(stack):
    if not stack.driver.ledger.site_names():
        return 0
    with stack.driver.ledger.read("towns") as tx:
        return publications.count(tx)


@pytest.mark.slow
def test_edits_go_live_unaided_through_faults_and_restarts(project, stack_for, record_property):
    project.config["queue"] = {"lease": "10s"}
    stack = stack_for(project)
    assert command(project, "run").code == 0
    built = stack.runs()
    page = project.public / "region-2/town-5/index.html"

    def edit(population):
        project.rows[4]["population"] = population
        project.save()
        return len(calls(project))

    def await_deploy(earlier):
        def changed():
            return [url for call in calls(project)[earlier:] for url in call["changed"]]

        stack.wait("the deploy", lambda: f"{project.base_url}/region-2/town-5/" in changed())
        assert str(project.rows[4]["population"]) in page.read_text()

    stack.start()
    stack.wait("the console", lambda: f":{stack.console_port}" in stack.log.read_text())
    assert "towns" in httpx2.get(f"http://127.0.0.1:{stack.console_port}/metrics").text
    second = project.cli("up", "--port", stack.port)
    assert (second.returncode, "already running" in second.stderr) == (2, True)
    stack.wait("a quiet tick", lambda: "Nothing has" in stack.last_tick("towns_plan_sensor"))
    project.write("site.yaml", "name: [")
    stack.wait("the report", lambda: "site.yaml" in stack.last_tick("towns_work_sensor"))
    assert stack.runs() == built

    began = time.monotonic()
    await_deploy(edit(777001))
    record_property("seconds_from_edit_to_deploy", round(time.monotonic() - began))
    stack.wait("the runs to end", stack.is_idle)
    unaided = [run.job_name for run in stack.runs() if run not in built]
    assert unaided == ["towns_deploy", "towns_pages", "towns_plan"]

    # Dagster loads again while the site is broken, and so forgets its sensors.
    project.write("site.yaml", "name: [")
    stack.graphql("mutation { reloadWorkspace { __typename } }")
    jobs = "{ repositoriesOrError { ... on RepositoryConnection { nodes { jobs { name } } } } }"
    assert "towns_plan" not in str(stack.graphql(jobs))
    await_deploy(edit(777004))
    stack.wait("the runs to end", stack.is_idle)

    # `up` alone is killed in the middle of a deploy, and leaves all else running.
    stall = project.write("stall", "")
    earlier = edit(777002)
    stack.wait("the hook", (project.directory / "stalled").exists)
    cut_short = stack.runs("towns_deploy")[0]
    if sys.platform == "linux":
        assert_is_a_clean_fork(stack, cut_short)
    orphans = stack.processes()
    stack.process.kill()
    stack.process.wait()
    stack.start()
    assert not orphans & stack.processes()
    assert stack.instance.get_run_by_id(cut_short.run_id).is_finished
    stall.unlink()
    await_deploy(earlier)

    # Ctrl-C reaches the whole group, here in the middle of a deploy.
    stack.wait("the runs to end", stack.is_idle)
    (project.directory / "stalled").unlink()
    project.write("stall", "")
    edit(777003)
    stack.wait("the hook", (project.directory / "stalled").exists)
    assert stack.processes()
    said = stack.log.read_text()
    os.killpg(stack.process.pid, signal.SIGINT)
    assert stack.process.wait(PATIENCE) == 0
    last_words = stack.log.read_text().removeprefix(said)
    assert last_words == "Stopped. The next start carries on the work of 1 run.\n"
    assert not stack.processes()
    with stack.driver.read() as tx:
        assert leases.live(tx) == {}


def assert_is_a_clean_fork(stack, run):
    """Its server shares no thread or file with it, and waits for it through a SIGTERM."""
    notes = " ".join(event.message for event in stack.instance.all_logs(run.run_id))
    server = psutil.Process(int(re.search(r"run \(pid: (\d+)", notes)[1])).parent()
    assert "fork_server" in " ".join(server.cmdline())
    assert (server.num_threads(), server.open_files(), server.net_connections()) == (1, [], [])
    server.terminate()
    psutil.wait_procs([server], timeout=0.5)
    assert is_alive(server)


@pytest.mark.slow
def test_a_busy_port_is_refused(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        done = project.cli("up", "--port", port)
    assert done.returncode == 2
    assert f"cannot listen on 127.0.0.1:{port}" in done.stderr


@pytest.mark.slow
def test_a_large_site_is_deployed_in_batches_through_a_pause_and_a_kill(
    tmp_path, stack_for, postgres, monkeypatch
):
    unpaused = TestProject(tmp_path / "unpaused", towns=3000, regions=6)
    stack_for(unpaused).driver.run()
    monkeypatch.setenv("SEO_PIPELINE_DATABASE_URL", postgres.create_database())
    project = TestProject(tmp_path / "project", towns=3000, regions=6)
    project.config["queue"] = {"lease": "20s"}
    stack = stack_for(project, batch_size=1000, max_wait="15s", min_interval="3s")
    stack.start()

    with open_workspace(project.directory) as workspace:
        stack.wait("the first towns", lambda: published(stack) > 6, every=0.02)
        report = pauses.pause(workspace, "ada", "audit", whole_project=True)
    at_pause, called = crawl.snapshot(project.public), calls(project)
    assert report["sites"]["towns"]["in_flight"] == []
    assert published(stack) < 3006
    stack.wait("the runs to end", stack.is_idle)
    for sensor in ("towns_work_sensor", "towns_deploy_sensor"):
        stack.wait("a skip", lambda name=sensor: stack.last_tick(name) == "paused by ada: audit")
    assert (crawl.snapshot(project.public), calls(project)) == (at_pause, called)
    assert all(run.is_success for run in stack.runs())
    assert {"towns_draft", "towns_validate"} <= {run.job_name for run in stack.runs()}

    with open_workspace(project.directory) as workspace:
        pauses.resume(workspace, "ada", whole_project=True, ramp=0)
    so_far = published(stack)
    stack.wait("more towns", lambda: published(stack) > so_far, every=0.02)
    stack.kill()
    assert not stack.is_idle()
    stack.start()

    def is_deployed():
        with stack.driver.read() as tx:
            done = publications.count(tx) == 3006 and not deploys.waiting(tx).requests
            return done and not deploys.unfinished(tx) and stack.is_idle()

    stack.wait("the last deploy", is_deployed)
    assert without_dates(project.public) == without_dates(unpaused.public)
    assert [call["missing"] for call in calls(project)] == [[]] * len(calls(project))
    assert calls(project)[-1]["listed"] > 3006

    requests = schema.deploy_requests
    with stack.driver.read() as tx:
        made = deploys.recent(tx)[::-1]
        oldest = sa.select(requests.c.deploy_id, sa.func.min(requests.c.at))
        waited_from = dict(tx.rows(oldest.group_by(requests.c.deploy_id)))
    # The pause or the kill may have cut a deploy short, which is then called again.
    assert {call["deploy_id"] for call in calls(project)} == {one.id for one in made}
    assert len(calls(project)) <= len(made) + 1
    early = [
        one
        for one in made
        if one.summary["pages"] < 1000 and one.started_at - waited_from[one.id] < 15
    ]
    assert early == []
    assert all(later.started_at - one.started_at >= 3 for one, later in pairwise(made))


def without_dates(root):
    files = crawl.snapshot(root).items()
    return {name: re.sub(rb"<lastmod>.*?</lastmod>", b"", body) for name, body in files}


class DraftWatcher(threading.Thread):
    """Counts the workers that have draft jobs in hand at once."""

    def __init__(self, ledger):
        super().__init__(daemon=True)
        self.ledger, self.peak, self.done = ledger, 0, threading.Event()

    def run(self):
        jobs = schema.jobs
        holders = sa.select(sa.func.count(jobs.c.lease.distinct()))
        drafting = holders.where(jobs.c.stage == "draft", jobs.c.status.in_(LEASED))
        while not self.done.wait(0.05):
            with self.ledger.read() as tx:
                self.peak = max(self.peak, tx.scalar(drafting))


@pytest.mark.slow
def test_every_route_keeps_to_the_cap_and_the_ui_backfills(
    tmp_path, stack_for, with_sections, browser
):
    project = TestProject(tmp_path / "project", towns=16, regions=8)
    with_sections(project)
    busywork = "{% for _ in range(300) %}{% for _ in range(300) %}{% endfor %}{% endfor %}"
    project.write("templates/town.html", TOWN_TEMPLATE + busywork)
    settings = yaml.safe_load(default_dagster_yaml().read_text())
    limits = settings["concurrency"]["runs"]
    limits["tag_concurrency_limits"][0] = {"key": "stage", "value": "draft", "limit": 1}
    limits["max_concurrent_runs"] = 4
    project.write("dagster.yaml", yaml.safe_dump(settings))
    stack = stack_for(project, min_interval="1h")
    assert command(project, "run", "--json").site["published"] == 24
    stack.start()

    def drafting():
        started = [run for run in stack.runs() if run.status == DagsterRunStatus.STARTED]
        return [run for run in started if Stage.DRAFT in stages_of(run, "towns")]

    watcher = DraftWatcher(stack.driver.ledger)
    watcher.start()
    again, draft = selecting(redo="render"), [["towns", "draft"]]
    # With the one slot taken, every route piles up behind it.
    with stack.driver.worker().lease_any(["slot:draft:0"], 600):
        project.config["schedules"] = {"refresh": "* * * * *"}
        project.config["page_types"]["region"]["refresh_after"] = "1s"
        project.rows[4]["population"] = 777
        project.save()
        backfills = [
            backfill_by_clicking(browser, stack, ["town/Region 6", "town/Region 8"]),
            stack.backfill(["town/Region 1"], again, job="towns_draft"),
            stack.backfill(["town/Region 2"], again, assets=draft),
        ]
        stack.launch("__ASSET_JOB", again, assets=draft, partition="town/Region 3")
        stack.wait("the schedule", lambda: stack.driver.job("region/Region 1").kind == "refresh")
        del project.config["page_types"]["region"]["refresh_after"]
        project.write("site.yaml", yaml.safe_dump(project.config, sort_keys=False))
        run = project.start("run", "--page", "town/4", "--redo", "render", "--until", "draft")

        stack.wait("a full queue", lambda: len(drafting()) == 4)
        dequeued = [one for one in drafting() if names.STARTED_BY_TAG not in one.tags]
        assert sum(one.tags.get("stage") == "draft" for one in dequeued) == 1
        assert stack.finish(stack.launch("seo_resume", {})).is_success
        assert watcher.peak == 0

    run.communicate()
    assert run.returncode == 0
    assert [stack.finish_backfill(one) for one in backfills] == ["COMPLETED_SUCCESS"] * 3
    stack.wait("the work", lambda: stack.driver.statuses() == {"succeeded": 24} and stack.is_idle())
    watcher.done.set()
    watcher.join()
    assert watcher.peak == 1
    assert "777" in (project.public / "region-5/town-5/index.html").read_text()
    assert [stack.driver.job(f"town/{n}").generation for n in range(1, 9)] == [2] * 6 + [1, 2]
    republished = [n for n in range(1, 17) if stack.driver.job(f"town/{n}").kind == "republish"]
    assert republished == [6, 8, 14, 16]


def backfill_by_clicking(browser, stack, keys):
    """Republish these partitions from the asset's page, and return the backfill's id."""
    page = browser.new_page(viewport={"width": 1400, "height": 1200})
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(f"{stack.url}/assets/towns/published")
    page.get_by_role("button", name="Materialize").first.click()
    page.get_by_role("dialog").get_by_text("Config", exact=True).click()
    page.get_by_role("button", name="Add config").click()
    page.locator(".CodeMirror").first.click()
    page.keyboard.press("ControlOrMeta+A")
    config = json.dumps(selecting(redo="publish"))
    # The editor passes its text on only after a moment, and then has it checked.
    with page.expect_response(lambda reply: "redo" in (reply.request.post_data or "")):
        page.keyboard.insert_text(config)
    page.get_by_role("button", name="Save config").click()
    page.get_by_text("Select a partition or create one").click()
    for key in keys:
        page.get_by_role("menuitem", name=key).click()
    page.get_by_text("Partition selection").click()
    page.get_by_role("button", name="Launch backfill").click()
    (backfill,) = stack.wait("the backfill", stack.instance.get_backfills)
    page.close()
    return backfill.backfill_id
