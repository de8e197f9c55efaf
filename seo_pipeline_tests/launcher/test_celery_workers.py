"""The real daemon, Celery workers, Redis and PostgreSQL, together."""

import signal
import threading
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from dagster import DagsterEventType, RunsFilter

from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.support.cluster import Cluster
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.stack import Stack


@pytest.fixture
def model(project):
    """It writes a part of each town's page, one at a time, and each only when it is let."""
    with ModelServer() as server:
        server.turns = threading.Semaphore(0)
        server.script = lambda prompt, number: server.turns.acquire() and None
        writer = {"provider": "openai", "model": "small", "base_url": server.url}
        project.config["models"] = {"writer": {**writer, "limits": {"concurrent_requests": 1}}}
        project.config["queue"] = {"backoff": {"first": "10ms"}}
        town = project.config["page_types"]["town"]
        town["sections"] = {"intro": {"model": "writer", "prompt": "intro.txt", "max_tokens": 100}}
        project.write("intro.txt", "Introduce {{ row.name }}.")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        project.save()
        yield server
        server.turns.release(100)


def everything_stored(cluster):
    tables = sa.MetaData()
    with cluster.driver.ledger.read() as tx:
        tables.reflect(tx.connection)
        rows = [tx.rows(sa.select(table)) for table in tables.tables.values()]
    files = [path for path in cluster.directory.parent.rglob("*") if path.is_file()]
    return repr([[tuple(row) for row in one] for one in rows] + [f.read_bytes() for f in files])


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.slow
def test_work_outlives_a_stopped_worker_and_a_killed_one(project, database_url, redis, model):
    with closing(Cluster(project.directory)) as cluster:
        instance, driver = cluster.instance, cluster.driver
        driver.plan()
        cluster.start("serve", "daemon")
        stopped = cluster.worker("draft")
        cluster.wait("the first call", lambda: model.calls)

        stopped.signal(signal.SIGTERM)
        killed = cluster.worker("draft")
        cluster.wait("the signal to arrive", lambda: "shutdown" in stopped.log.read_text())
        model.turns.release()
        cluster.wait("the worker to stop", lambda: stopped.process.poll() is not None)
        assert stopped.process.returncode == 0
        assert "handed_back" in driver.events("town/12")
        assert (driver.job("town/12").attempts, driver.job("town/12").crashes) == (0, 0)

        def run_in_a_call():
            with driver.read() as tx:
                slots = [row for name, row in leases.live(tx).items() if "slot:draft" in name]
            calling = slots and driver.job("town/12").status == "running" and model.in_flight
            return calling and slots[0].run_id

        lost = cluster.wait("the next worker's call", run_in_a_call)
        killed.signal(signal.SIGKILL)
        cluster.wait("its step to die with it", lambda: not killed.processes())
        unanswered = Counter(call.prompt for call in model.calls[1:])
        model.turns.release(100)
        cluster.worker()
        cluster.wait("every page", lambda: driver.statuses() == {"succeeded": 15})
        cluster.wait("the run to end", lambda: instance.get_run_by_id(lost).is_finished)
        assert [
            run.run_id for run in instance.get_runs() if not run.is_success and run.is_finished
        ] == []
        notes = [event.message for event in instance.all_logs(lost, DagsterEventType.ENGINE_EVENT)]
        assert any("is gone, so the step goes to another" in note for note in notes)
        assert "<strong>" in (project.public / "region-3/town-12/index.html").read_text()

        # The reply that the stopping worker waited for is not bought again.
        once_each = Counter(f"Introduce {row['name']}." for row in project.rows)
        assert Counter(call.prompt for call in model.calls) == once_each + unanswered
        with driver.read() as tx:
            published = sa.select(schema.events.c.page_id).where(
                schema.events.c.kind == "published"
            )
            assert len(tx.scalars(published)) == 15
        stored = everything_stored(cluster)
        assert "Executing steps towns__published in celery worker" in stored
        assert redis.password not in stored


OWN_CHECK = "def always(page, options):\n    return None\n"


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_workers_without_the_folder_carry_a_backfill_through_a_pause_and_a_stop(
    tmp_path, database_url, redis, monkeypatch
):
    monkeypatch.setenv("SEO_PIPELINE_MAX_CONNECTIONS", "97")  # as a stock server allows
    towns, cities = (TestProject(tmp_path / "project" / name) for name in ("towns", "cities"))
    cities.config["name"] = "cities"
    towns.config["automation"] = "manual"
    towns.config["page_types"]["town"]["checks"] = {"house": {"use": "house_rules:always"}}
    towns.write("house_rules.py", OWN_CHECK)
    towns.save()
    cities.save()
    project = SimpleNamespace(directory=tmp_path / "project")
    (installed := tmp_path / "installed").mkdir()
    assets = [["towns", name] for name in ("draft", "validated", "published")]

    with (
        closing(Cluster(project.directory, "cities")) as cluster,
        closing(Stack(project, "towns")) as stack,
    ):
        stack.start()
        first = cluster.folderless_worker(PYTHONPATH=str(installed))
        cluster.worker("publish", "sitemap", "deploy")
        keys = stack.wait("a plan", lambda: stack.instance.get_dynamic_partitions("towns_pages"))
        run = stack.finish(stack.launch("towns_pages", {}, partition=keys[0]))
        (failure,) = stack.instance.all_logs(run.run_id, DagsterEventType.STEP_FAILURE)
        cause = failure.dagster_event.step_failure_data.error.message
        assert "cannot import house_rules:always" in cause and "install the check there" in cause
        assert stack.driver.statuses() == {"eligible": 15}
        (installed / "house_rules.py").write_text(OWN_CHECK)

        assert command(project, "pause", "--site", "towns", "--reason", "audit").code == 0
        backfill = stack.backfill(keys, {}, assets=assets)

        def gave_way():
            runs = stack.instance.get_runs(RunsFilter.for_backfill(backfill))
            return any(
                stack.instance.all_logs(r.run_id, DagsterEventType.STEP_UP_FOR_RETRY) for r in runs
            )

        stack.wait("the backfill to give way", gave_way)
        cities.rows[0]["population"] = 777
        cities.save()
        page = cities.public / "region-1/town-1/index.html"
        stack.wait("the other site", lambda: page.exists() and "777" in page.read_text())

        first.signal(signal.SIGTERM)
        cluster.folderless_worker(PYTHONPATH=str(installed))
        cluster.folderless_worker(PYTHONPATH=str(installed))
        assert command(project, "resume", "--site", "towns", "--ramp", "0s").code == 0
        assert stack.finish_backfill(backfill) == "COMPLETED_SUCCESS"
        assert stack.driver.statuses() == {"succeeded": 15}
        assert "works from the database alone" in first.log.read_text()
        assert [list(folder.iterdir()) for folder in tmp_path.glob("*-machine")] == [[]] * 3
