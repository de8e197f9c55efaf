"""`seo-pipeline up` on a test project, and the Dagster UI's API in front of it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx2
import psutil

from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.services import free_port

PATIENCE = 240
REPOSITORY = {"repositoryLocationName": "seo_pipeline", "repositoryName": "__repository__"}


class Stack:
    def __init__(self, project, site=None):
        self.project = project
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = project.directory.parent / "up.log"
        self.instance = open_instance(load_project(project.directory))
        self.driver = Driver(project.directory, site)
        self.console_port = free_port()
        self.process = None
        self._seen = set()

    def start(self, program=(sys.executable, "-m", "seo_pipeline")):
        options = ["--project", str(self.project.directory), "--port", str(self.port)]
        options += ["--console-port", str(self.console_port)]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*program, "up", *options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.wait("the UI's address", lambda: self.url in self.log.read_text())

    def processes(self):
        """Every process that has been seen in this stack and is still alive."""
        alive = set()
        with suppress(psutil.Error):
            if self.process.poll() is None:
                self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        for one in self._seen:
            with suppress(psutil.Error):
                if one.is_running() and one.status() != psutil.STATUS_ZOMBIE:
                    alive.add(one)
        return alive

    def kill(self):
        """As `kill -9` of the whole stack."""
        members = self.processes()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        for one in members:
            with suppress(psutil.Error):
                one.kill()
        self.process.wait()

    def close(self):
        if self.process:
            self.kill()
        self.driver.close()
        self.instance.dispose()

    def wait(self, what, condition, every=0.5):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            if time.monotonic() > deadline or self.process.poll() is not None:
                runs = [(run.job_name, run.status.value) for run in self.runs()]
                raise AssertionError(f"gave up on {what}: {runs}\n{self.log.read_text()[-4000:]}")
            time.sleep(every)
        return found

    def runs(self, job=None):
        return [run for run in self.instance.get_runs() if job in (None, run.job_name)]

    def is_idle(self):
        return all(run.is_finished for run in self.runs())

    def graphql(self, query, **variables):
        request = {"query": query, "variables": variables}
        reply = httpx2.post(f"{self.url}/graphql", json=request, timeout=PATIENCE, trust_env=False)
        assert "errors" not in reply.json(), reply.text
        return next(iter(reply.json()["data"].values()))

    def last_tick(self, sensor):
        """Why it started nothing, or an empty text."""
        found = self.graphql(
            """query($s: SensorSelector!) { sensorOrError(sensorSelector: $s) { ... on Sensor {
                sensorState { ticks(limit: 1, statuses: [SKIPPED, SUCCESS]) { skipReason } }
            } } }""",
            s={**REPOSITORY, "sensorName": sensor},
        )
        return "".join(tick["skipReason"] or "" for tick in found["sensorState"]["ticks"])

    def launch(self, job, config, assets=None, partition=None):
        """As the Launchpad does, or with `assets` as Materialize does. Returns the run's id."""
        selection = {"assetSelection": [{"path": path} for path in assets]} if assets else {}
        tags = [{"key": "dagster/partition", "value": partition}] if partition else []
        launched = self.graphql(
            """mutation($p: ExecutionParams!) { launchRun(executionParams: $p) { __typename
                ... on LaunchRunSuccess { run { runId } } ... on Error { message } } }""",
            p={
                "selector": {**REPOSITORY, "jobName": job, **selection},
                "runConfigData": config,
                "executionMetadata": {"tags": tags},
            },
        )
        assert "run" in launched, launched
        return launched["run"]["runId"]

    def finish(self, run_id):
        self.wait(f"run {run_id}", lambda: self.instance.get_run_by_id(run_id).is_finished)
        return self.instance.get_run_by_id(run_id)

    def backfill(self, partitions, config, job=None, assets=None):
        if job:
            name = f"{job}_partition_set"
            target = {"selector": {"partitionSetName": name, "repositorySelector": REPOSITORY}}
        else:
            target = {"assetSelection": [{"path": path} for path in assets]}
        launched = self.graphql(
            """mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) {
                __typename ... on LaunchBackfillSuccess { backfillId }
                ... on Error { message } } }""",
            p={**target, "partitionNames": partitions, "runConfigData": config},
        )
        assert "backfillId" in launched, launched
        return launched["backfillId"]

    def finish_backfill(self, backfill_id):
        def outcome():
            status = self.instance.get_backfill(backfill_id).status.value
            return status != "REQUESTED" and status

        return self.wait(f"backfill {backfill_id}", outcome)
