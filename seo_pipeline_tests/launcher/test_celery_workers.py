"""The real daemon, Celery workers, Redis and PostgreSQL, together."""

import signal
import threading
from collections import Counter
from contextlib import closing

import psutil
import pytest
import sqlalchemy as sa
from dagster import DagsterEventType

from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.support.cluster import Cluster, is_alive
from seo_pipeline_tests.support.model_server import ModelServer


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
        (started,) = [
            event.dagster_event.pid for event in instance.all_logs(lost, DagsterEventType.RUN_START)
        ]
        coordinator = psutil.Process(started)
        killed.signal(signal.SIGKILL)
        cluster.wait("its step to die with it", lambda: not killed.processes())
        unanswered = Counter(call.prompt for call in model.calls[1:])
        model.turns.release(100)
        cluster.worker()
        cluster.wait("every page", lambda: driver.statuses() == {"succeeded": 15})
        (failure,) = instance.all_logs(lost, DagsterEventType.RUN_FAILURE)
        assert "heartbeat has lapsed" in failure.message
        cluster.wait("the lost run's process to end", lambda: not is_alive(coordinator))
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
