"""A project's process types, each started by its own command, with its output in a file."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline_tests.support.driver import Driver

PATIENCE = 300


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class Member:
    def __init__(self, args, log, **options):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "seo_pipeline", *map(str, args)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )
        self._seen = {psutil.Process(self.process.pid)}
        self.is_expected_to_end = False

    def processes(self):
        """Every one that has been seen in its tree and is still alive."""
        with suppress(psutil.Error):
            if self.process.poll() is None:
                self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        self._seen = set(filter(is_alive, self._seen))
        return self._seen

    def signal(self, number):
        """Only the process that was started, as `kill` does."""
        self.is_expected_to_end = True
        self.processes()
        self.process.send_signal(number)

    def close(self):
        for one in self.processes():
            with suppress(psutil.Error):
                one.kill()
        self.process.wait()


class Cluster:
    """The environment names its database and its broker."""

    def __init__(self, directory, site=None):
        self.directory = directory
        self.instance = open_instance(load_project(directory))
        self.driver = Driver(directory, site)
        self.members = []

    def start(self, *args):
        log = self.directory.parent / f"{len(self.members)}-{args[0]}.log"
        self.members.append(Member([*args, "--project", self.directory], log))
        return self.members[-1]

    def folderless_worker(self, **variables):
        """A draft and validate worker that is told of no project, in an empty folder."""
        empty = self.directory.parent / f"{len(self.members)}-machine"
        empty.mkdir()
        args = ["worker", "--stage", "draft", "--stage", "validate"]
        self.members.append(
            Member(args, empty.with_suffix(".log"), cwd=empty, env=os.environ | variables)
        )
        return self.members[-1]

    def worker(self, *stages):
        return self.start("worker", *(part for stage in stages for part in ("--stage", stage)))

    def wait(self, what, condition, every=0.25):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            expected = [one for one in self.members if not one.is_expected_to_end]
            if time.monotonic() > deadline or any(m.process.poll() is not None for m in expected):
                runs = [(run.job_name, run.status.value) for run in self.instance.get_runs()]
                logs = "\n".join(one.log.read_text()[-3000:] for one in self.members)
                raise AssertionError(f"gave up on {what}: {runs}\n{logs}")
            time.sleep(every)
        return found

    def close(self):
        for member in self.members:
            member.close()
        self.driver.close()
        self.instance.dispose()
