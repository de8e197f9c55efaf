"""What the audit trail costs: its share of a first build, and that build beside another install's.

python -m benchmarks.audit_trail [--airports 73623] [--rounds 3] [--peer PYTHON]
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout, suppress
from functools import wraps
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks.measurement import Measured, hardware, measure
from benchmarks.sites import AIRPORTS, Ours
from seo_pipeline import cli
from seo_pipeline.ledger.catalog import versions
from seo_pipeline.orchestration.recorder import Recorder

_RECORDING = [
    *((Recorder, name) for name in ("__init__", "step", "catch_up")),
    *((versions, name) for name in ("save_buffered", "planned", "published")),
]


def share_of_a_build(site: Ours) -> tuple[float, float]:
    """Return the seconds spent on versions, records and Dagster's storing of them, and in all."""
    spent, depth = 0.0, 0

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            nonlocal spent, depth
            began, depth = time.perf_counter(), depth + 1
            try:
                return function(*arguments, **options)
            finally:
                depth -= 1
                spent += 0 if depth else time.perf_counter() - began

        return call

    with ExitStack() as stack:
        for owner, name in _RECORDING:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        began = time.perf_counter()
        with redirect_stdout(sys.stderr), suppress(SystemExit):
            cli.app(["run", "--project", str(site.directory)])
        return spent, time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airports", type=int, default=AIRPORTS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", help="The Python of another release, such as 0.1.0.")
    options = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        spent, whole = share_of_a_build(Ours(Path(scratch, "timed"), options.airports))
        print(f"Recording: {spent:.2f} s of {whole:.1f} s, adding {spent / (whole - spent):.1%}")
        if not options.peer:
            return
        results: dict[str, list[Measured]] = defaultdict(list)
        sides = [("this", sys.executable), ("peer", options.peer)]
        for number in range(options.rounds):
            for name, python in sides if number % 2 else sides[::-1]:
                site = Ours(Path(scratch, f"{name}-{number}"), options.airports)
                # -P keeps this checkout off the peer's path.
                run = [python, "-P", "-m", "seo_pipeline", "run", "--project", site.directory]
                results[name].append(measure(run))
                print(f"{name}: {results[name][-1]}", flush=True)
    ours, theirs = (median(one.seconds for one in results[name]) for name, _ in sides)
    print(f"First build: {ours:.1f} s against {theirs:.1f} s, {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
