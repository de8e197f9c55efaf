"""The time and memory of a command, as whole processes."""

import os
import platform
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of resident memory, summed over the command and its children."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.megabytes:,.0f} MB"


def measure(command: Sequence[object]) -> Measured:
    os.sync()  # so that it does not pay for what the last command wrote
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        done, sums = threading.Event(), [0]
        watcher = threading.Thread(target=_watch, args=(psutil.Process(child.pid), done, sums))
        watcher.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        done.set()
        watcher.join()
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode(errors='replace')}")
    peak = max(*sums, usage.ru_maxrss * (1 if platform.system() == "Darwin" else 1024))
    return Measured(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6)


def _watch(process: psutil.Process, done: threading.Event, sums: list[int]) -> None:
    while not done.wait(0.5):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            sums.append(sum(one.memory_info().rss for one in family))


def hardware() -> str:
    cpu = platform.processor()
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            cpu = named[1]
    memory = psutil.virtual_memory().total / 2**30
    return f"{os.cpu_count()} cores of {cpu}, {memory:.0f} GiB, Python {platform.python_version()}"
