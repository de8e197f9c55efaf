"""The four worker processes: starting, killing, stopping and replacing them."""

import signal
from contextlib import contextmanager

from seo_pipeline_tests.chaos import worker
from seo_pipeline_tests.chaos.forks import wait_for

SIZE = 4


class Crew:
    def __init__(self, forks, directory, folder, chance):
        self._forks = forks
        self._arguments = directory, folder
        self._log = folder / "workers.log"
        self._chance = chance
        self._processes = {}
        self.stalled = set()

    def running(self):
        return [pid for pid in self._processes if pid not in self.stalled]

    def replenish(self):
        for pid in [pid for pid, process in self._processes.items() if process.has_ended()]:
            self.bury(pid)
        while len(self._processes) < SIZE:
            process = self._forks.start(worker.main, *self._arguments, self._chance.getrandbits(32))
            self._processes[process.pid] = process

    def bury(self, pid):
        """Wait for its end, which nothing but `kill -9` may have brought about."""
        if process := self._processes.pop(pid, None):
            code = process.join()
            assert code == -signal.SIGKILL, f"{self._log.read_text()[-4000:]}{pid} ended: {code}"
            self.stalled.discard(pid)

    def send(self, pid, number):
        if pid in self._processes:
            self._processes[pid].send(number)

    def kill_all(self):
        for pid in self._processes:
            self.send(pid, signal.SIGKILL)
        for pid in list(self._processes):
            self.bury(pid)

    @contextmanager
    def frozen(self):
        """Hold everyone still, so that the site and the ledger are seen at one instant."""
        running = [self._processes[pid] for pid in self.running()]
        for process in running:
            process.send(signal.SIGSTOP)
        try:
            wait_for(lambda: all(process.is_still() for process in self._processes.values()))
            yield
        finally:
            for process in running:
                process.send(signal.SIGCONT)
