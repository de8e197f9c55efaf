"""Live progress of a run, read from the ledger's tallies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from seo_pipeline.cli.output import err
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.operations.formats import counted
from seo_pipeline.operations.progress import runnable_by_stage
from seo_pipeline.operations.workspace import Worker

_TERMINAL_INTERVAL = 0.25
_LOG_INTERVAL = 10


def _yet_to_pass(worker: Worker) -> dict[str, int]:
    """Count, for each stage, the runnable pages at it or before it."""
    with worker.read() as tx:
        waiting = runnable_by_stage(tx)
    return dict(zip(waiting, accumulate(waiting.values()), strict=True))


@contextmanager
def show_progress(worker: Worker) -> Iterator[None]:
    """Show bars on a terminal, and elsewhere a line now and then."""
    totals = _yet_to_pass(worker)
    bars = Progress(
        *("  {task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()),
        console=err,
        transient=True,
        disable=not (err.is_terminal and any(totals.values())),
    )
    tasks = {stage: bars.add_task(stage, total=total) for stage, total in totals.items()}
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_TERMINAL_INTERVAL if err.is_terminal else _LOG_INTERVAL):
            with suppress(LedgerUnavailable):
                left = _yet_to_pass(worker)
                for stage, task in tasks.items():
                    bars.update(task, completed=max(0, totals[stage] - left[stage]))
                if not err.is_terminal:
                    to_go = counted({f"to {stage}": n for stage, n in left.items()})
                    err.print(f"{worker.site_name}: {to_go or 'linking and deploying'}")

    watcher = threading.Thread(target=watch, daemon=True)
    with bars:
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
