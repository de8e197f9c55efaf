"""The processes that `up` starts, on record so that none outlives it for long."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path

import psutil

from seo_pipeline.domain.atomic_files import replace_text
from seo_pipeline.domain.clock import SYSTEM_CLOCK

_GRACE = 20.0
"""Seconds that a process gets to hand back its work before it is killed."""
_NOTICE = 1.5
"""Seconds in which this process notices a Ctrl-C that has already ended one of its children."""


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _identity(process: psutil.Process) -> list[float]:
    """Ids are reused. The start counts from boot, so that setting the clock does not move it."""
    return [process.pid, process.create_time() - psutil.boot_time()]


def _find(pid: int, started: float) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if abs(_identity(process)[1] - started) < 0.005 and _is_alive(process):
            return process
    return None


def _relay(output: BufferedReader, stopping: Callable[[], bool]) -> None:
    with output:
        while chunk := output.read1():
            if b"Traceback" in chunk and not stopping():
                SYSTEM_CLOCK.sleep(_NOTICE)
            with suppress(OSError):  # it must go on reading, or the process would block
                while chunk and not stopping():
                    chunk = chunk[os.write(2, chunk) :]


class ProcessTree:
    """A command's process and all of its descendants, those it has lost included."""

    def __init__(self, members: Sequence[psutil.Process] = ()) -> None:
        self.members = set(members)
        self.head: subprocess.Popen[bytes] | None = None
        self._relay: threading.Thread | None = None

    def start(
        self,
        command: Sequence[str],
        directory: Path,
        env: Mapping[str, str],
        stopping: Callable[[], bool],
    ) -> None:
        """What it prints goes to standard error, but for the tracebacks of being stopped."""
        self.head = subprocess.Popen(
            command,
            cwd=directory,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.members.add(psutil.Process(self.head.pid))
        output = self.head.stdout
        self._relay = threading.Thread(target=_relay, args=(output, stopping), daemon=True)
        self._relay.start()

    def gather(self) -> set[psutil.Process]:
        found: set[psutil.Process] = set()
        for member in sorted(filter(_is_alive, self.members), key=psutil.Process.create_time):
            if member not in found:
                with suppress(psutil.Error):
                    found.update([member, *member.children(recursive=True)])
        self.members = set(filter(_is_alive, found))
        return self.members

    def stop(self) -> None:
        self._signal(signal.SIGTERM)
        deadline = SYSTEM_CLOCK.monotonic() + _GRACE
        while self.gather() and SYSTEM_CLOCK.monotonic() < deadline + _GRACE:
            if SYSTEM_CLOCK.monotonic() > deadline:
                self._signal(signal.SIGKILL)
            SYSTEM_CLOCK.sleep(0.1)
        if self.head:
            self.head.poll()
        if self._relay:  # so that its last words come before ours
            self._relay.join(4 * _NOTICE)

    def _signal(self, number: int) -> None:
        for member in self.gather():
            with suppress(psutil.Error):
                member.send_signal(number)


def record(file: Path, trees: Sequence[ProcessTree]) -> None:
    members = []
    for process in (process for tree in trees for process in tree.gather()):
        with suppress(psutil.Error):
            members.append(_identity(process))
    owner = _identity(psutil.Process())
    replace_text(file, json.dumps({"owner": owner, "members": sorted(members)}))


def orphans(file: Path) -> ProcessTree:
    """Return what a killed `up` left running."""
    try:
        recorded = json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return ProcessTree()
    if _find(*recorded["owner"]):  # the record came along with a copy of a project that is up
        return ProcessTree()
    return ProcessTree([process for known in recorded["members"] if (process := _find(*known))])
