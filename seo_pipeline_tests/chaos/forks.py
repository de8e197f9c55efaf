"""Processes that are cheap to kill: forks of one that has already done their kind of work.

It has imported the product and compiled its SQL, which would be most of the cost of a kill. The
test's own process would not do, since it has threads and open connections.
"""

import gc
import multiprocessing
import os
import signal
import threading
import time
import traceback
from contextlib import suppress

import psutil

from seo_pipeline.domain.garbage import collect_rarely

PATIENCE = 300
"""Seconds without progress that count as being stuck, even on a busy machine."""


def wait_for(look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class Forks:
    """Each function is called with the environment that the test has at that moment."""

    def __init__(self):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._parent = context.Process(target=_serve, args=(theirs,))
        self._parent.start()
        theirs.close()
        self._warmed = set()

    def warm_up(self, kind, prepare):
        """Once for each kind of work, have the parent make the call that `prepare` returns."""
        if kind not in self._warmed:
            self._ask(_warm_up, dict(os.environ), *prepare())
            self._warmed.add(kind)

    def start(self, function, *arguments):
        return Fork(self._ask(_start, dict(os.environ), function, *arguments), self._ask)

    def run(self, function, *arguments):
        """Return the exit code."""
        return self.start(function, *arguments).join()

    def kill_all(self):
        self._ask(_kill_all)

    def close(self):
        self._pipe.close()
        self._parent.join()

    def _ask(self, *request):
        self._pipe.send(request)
        result, failure = self._pipe.recv()
        assert not failure, failure
        return result


class Fork:
    def __init__(self, pid, ask):
        self.pid, self._ask = pid, ask
        self._process = psutil.Process(pid)  # it signals no later process that has the same id

    def send(self, number):
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)

    def has_ended(self):
        return self._status() == psutil.STATUS_ZOMBIE

    def is_still(self):
        return self._status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)

    def join(self):
        wait_for(self.has_ended)
        return self._ask(_exit_code, self.pid)

    def _status(self):
        try:
            return self._process.status()
        except psutil.NoSuchProcess:
            return psutil.STATUS_ZOMBIE


def die():
    os.kill(os.getpid(), signal.SIGKILL)


# What follows runs in the parent.

_children = {}


def _serve(pipe):
    collect_rarely()  # as commands do
    try:
        with suppress(EOFError):
            while True:
                function, *arguments = pipe.recv()
                pipe.send(_answer(function, arguments))
    finally:
        _kill_all()


def _answer(function, arguments):
    try:
        return function(*arguments), None
    except Exception:
        return None, traceback.format_exc()


def _call(environment, function, *arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def _warm_up(*call):
    _call(*call)
    wait_for(lambda: threading.active_count() == 1)  # a fork would inherit their locks
    gc.collect()
    gc.freeze()


def _start(*call):
    # As a daemon it plans in its own process, where the faults are.
    child = multiprocessing.get_context("fork").Process(target=_call, args=call, daemon=True)
    child.start()
    _children[child.pid] = child
    return child.pid


def _exit_code(pid):
    child = _children.pop(pid)
    child.join()
    return child.exitcode


def _kill_all():
    for pid, child in list(_children.items()):
        child.kill()
        _exit_code(pid)
