"""A large `run` and its follower: what they leave, under caps, pauses, kills and stalls."""

import os
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing

import psutil
import pytest
import sqlalchemy as sa

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.jobs import LEASED, Stage
from seo_pipeline.launcher import overlap
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.control import controls, leases
from seo_pipeline.ledger.db import schema
from seo_pipeline.orchestration import names
from seo_pipeline.stages import runner
from seo_pipeline.stages.loop import Handler
from seo_pipeline_tests.chaos.forks import wait_for
from seo_pipeline_tests.chaos.orders import Orders
from seo_pipeline_tests.chaos.points import POINTS
from seo_pipeline_tests.chaos.worker import BATCH, KILL, STALL
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import fresh_build, on_sqlite, timeless, writes
from seo_pipeline_tests.support.projects import TestProject

pytestmark = pytest.mark.slow

TOWNS, REGIONS = 100, 3
PAGES = TOWNS + REGIONS
FOLLOWERS_POINTS = [point for point in POINTS if point.startswith("publish") or "fence" in point]


@pytest.fixture
def project(tmp_path):
    project = TestProject(tmp_path / "project", TOWNS, REGIONS)
    yield project
    project.close()


@pytest.fixture
def orders(tmp_path):
    return Orders(tmp_path / "orders")


@pytest.fixture
def run_followed(project, tmp_path, orders, monkeypatch):
    """Run in this process, and call `meanwhile` while the draft step is yet to end."""
    program = [sys.executable, "-m", "seo_pipeline_tests.chaos.follower", tmp_path / "orders"]
    monkeypatch.setattr(overlap, "_COMMAND", program)
    monkeypatch.setattr(overlap, "cores", lambda: 2)
    monkeypatch.setattr(overlap, "FEWEST_JOBS", TOWNS)
    monkeypatch.setattr(Handler, "batch_size", BATCH)
    draft_and_validate = runner.draft_and_validate

    def run(meanwhile, *options):
        left = [meanwhile]

        def then_wait(worker, scope):
            taken = draft_and_validate(worker, scope)
            if left:
                left.pop()(worker)
            return taken

        monkeypatch.setattr(runner, "draft_and_validate", then_wait)
        done = command(project, "run", "--json", *options)
        assert not left and not followers_of(psutil.Process())
        return done

    return run


def followers_of(process):
    children = (child for child in process.children() if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in children if any(".follower" in word for word in child.cmdline())]


def events(worker, kind):
    """Count these events by the id of the process that made them."""
    query = sa.select(schema.events.c.actor).where(schema.events.c.kind == kind)
    with worker.read() as tx:
        return Counter(int(actor.split(":")[1]) for actor in tx.scalars(query))


def assert_whole(project, published=PAGES):
    assert crawl.problems(project.public, project.base_url) == []
    assert timeless(project.public) == fresh_build(project)
    with closing(Driver(project.directory)) as driver:
        assert driver.statuses() == {"succeeded": len(project.rows) + REGIONS}
        assert events(driver.worker(), "published").total() == published


def test_a_follower_keeps_to_the_cap_and_each_step_records_its_stage(
    project, database_url, run_followed
):
    limit = "{key: stage, value: publish, limit: 1}"
    project.write("dagster.yaml", f"run_queue: {{tag_concurrency_limits: [{limit}]}}")
    with closing(Driver(project.directory)) as driver, ExitStack() as only_slot:
        driver.plan()
        only_slot.enter_context(driver.worker().slot(Stage.PUBLISH))

        def meanwhile(worker):
            assert events(worker, "validated").total() == PAGES
            (follower,) = followers_of(psutil.Process())
            wait_for(
                lambda: (
                    follower.net_connections()
                    or any("ledger" in file.path for file in follower.open_files())
                )
            )
            time.sleep(0.3)
            assert not events(worker, "published")
            only_slot.close()
            wait_for(lambda: events(worker, "published").total() == PAGES)

        done = run_followed(meanwhile)
        assert done.code == 0, done.site["error"]
        kinds = "drafted", "validated", "published"
        assert len({pid for kind in kinds for pid in events(driver.worker(), kind)}) == 2
    assert_whole(project)
    with open_instance(load_project(project.directory)) as instance:
        for stage, kind in zip(Stage, kinds, strict=False):
            found = instance.fetch_materializations(names.asset_key("towns", stage), 100).records
            assert {record.run_id for record in found} == {done.site["run_ids"][0]}
            said = (record.asset_materialization.metadata for record in found)
            assert sum(metadata[f"run_{kind}"].value for metadata in said) == PAGES


def test_a_run_does_what_a_killed_or_stalled_follower_left(
    project, database_url, run_followed, orders, full_form, struck
):
    faults = [(KILL, "publish after rename" if database_url else "publish before confirm")]
    if full_form:
        faults = [(KILL, point) for point in FOLLOWERS_POINTS]
        # A process that stalls inside a transaction keeps SQLite's lock from everyone.
        faults += [(STALL, point) for point in FOLLOWERS_POINTS if "inside" not in point]
    for number, (fault, point) in enumerate(faults):
        project.config["queue"] = {"lease": "1h" if fault == KILL else "2s"}
        project.config["page_types"]["region"]["title"] = f"Region {number}: {{{{ row.region }}}}"
        project.config["page_types"]["town"]["title"] = f"Town {number}: {{{{ row.name }}}}"
        project.save()
        orders.give(point, fault)
        done = run_followed(lambda _: wait_for(lambda: list(orders.reports())))
        assert done.code == 0, (fault, point, done.site["error"])
        next(orders.reports())[0].unlink()
        assert_whole(project, published=PAGES * (number + 1))
    struck(len(faults))


@on_sqlite
def test_a_pause_stops_a_follower(project, database_url, run_followed, orders):
    orders.give("publish after confirm", STALL)
    at_the_pause = {}

    def meanwhile(worker):
        ((report, pid, _, _),) = wait_for(lambda: list(orders.reports()))
        wait_for(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED)
        assert project.cli("pause", "--reason", "a look").returncode == 0
        at_the_pause.update(writes(project))
        report.unlink()
        os.kill(pid, signal.SIGCONT)
        wait_for(lambda: not followers_of(psutil.Process()))

    assert "a look" in run_followed(meanwhile).site["stopped"]
    assert writes(project) == at_the_pause
    assert 0 < len(list(project.public.rglob("index.html"))) < PAGES
    assert command(project, "resume", "--ramp", "0s").code == 0
    assert command(project, "run").code == 0
    assert_whole(project)


@on_sqlite
def test_a_run_does_not_wait_for_a_follower_that_a_canary_holds(
    project, database_url, run_followed, monkeypatch
):
    with closing(Driver(project.directory)) as driver:
        driver.plan()
    assert command(project, "pause", "--reason", "a look").code == 0
    assert command(project, "resume", "--ramp", "0s", "--canary", "1").code == 0
    with closing(Driver(project.directory)) as driver, driver.worker().write() as tx:
        control = controls.own(tx)
        control.canary_pages = [pages.by_name(tx, "town/1").id]
        controls.save(tx, control)
    monkeypatch.setattr(overlap, "FEWEST_JOBS", 1)

    def meanwhile(worker):
        (follower,) = followers_of(psutil.Process())

        def has_its_slot():
            with worker.read() as tx:
                return follower.pid in {lease.pid for lease in leases.live(tx).values()}

        wait_for(has_its_slot)

    done = run_followed(meanwhile, "--page", "region/Region 2")
    assert "canary" in done.site["stopped"]
    assert not list(project.public.glob("region-*"))


@pytest.mark.skipif(overlap.cores() < 2, reason="with one core, a run has no follower")
@on_sqlite
def test_a_follower_ends_with_its_run(tmp_path, database_url, full_form, struck):
    endings = [(os.kill, signal.SIGKILL)]
    if full_form:
        endings += [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGTERM)]
    for send, number in endings:
        with closing(TestProject(tmp_path / number.name, overlap.FEWEST_JOBS)) as project:
            run = project.start("run")
            wait_for(lambda run=run: followers_of(psutil.Process(run.pid)))
            if number != signal.SIGKILL:
                wait_for(lambda project=project: any(project.public.glob("region-*")))
            send(run.pid, number)
            _, errors = run.communicate(timeout=120)  # the follower has its pipes too
            assert "Traceback" not in errors
            struck(run.returncode != 0)
            with closing(Driver(project.directory)) as driver, driver.read() as tx:
                holders = tx.scalars(sa.select(schema.leases.c.pid))
                assert set(holders) <= {run.pid}
                if number != signal.SIGKILL:
                    assert not tx.exists(schema.jobs, schema.jobs.c.status.in_(sorted(LEASED)))
