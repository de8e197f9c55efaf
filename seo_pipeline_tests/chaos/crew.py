"""The four worker processes: starting, killing, stopping and replacing them."""

import multiprocessing
import os
import signal
import time
from contextlib import contextmanager, suppress

import psutil

from seo_pipeline_tests.chaos import worker

SIZE = 4


class Crew:
    def __init__(self, directory, folder, chance):
        # Forks of a server that has imported the product, so a replacement starts at once.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([worker.__name__])
        self._arguments = directory, folder, dict(os.environ)
        self._log = folder / "workers.log"
        self._chance = chance
        self._processes = {}
        self.stalled = set()

    def running(self):
        return [pid for pid in self._processes if pid not in self.stalled]

    def replenish(self):
        for pid, process in list(self._processes.items()):
            if process.exitcode is not None:
                assert process.exitcode == -signal.SIGKILL, self._log.read_text()[-4000:]
                self._processes.pop(pid).close()
                self.stalled.discard(pid)
        while len(self._processes) < SIZE:
            arguments = *self._arguments, self._chance.getrandbits(32)
            process = self._context.Process(target=worker.main, args=arguments, daemon=True)
            process.start()
            self._processes[process.pid] = process

    def send(self, pid, number):
        if pid in self._processes and self._processes[pid].is_alive():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill_all(self):
        for pid in self._processes:
            self.send(pid, signal.SIGKILL)
        for process in self._processes.values():
            process.join()

    @contextmanager
    def frozen(self):
        """Hold everyone still, so that the site and the ledger are seen at one instant."""
        running = self.running()
        for pid in running:
            self.send(pid, signal.SIGSTOP)
        try:
            for pid in running:
                while not _is_still(pid):
                    time.sleep(0.001)
            yield
        finally:
            for pid in running:
                self.send(pid, signal.SIGCONT)


def _is_still(pid):
    try:
        return psutil.Process(pid).status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
