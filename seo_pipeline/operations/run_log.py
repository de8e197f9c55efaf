"""Recording how each run ends, whoever started it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from seo_pipeline.domain.errors import InputError, LedgerUnavailable, StorageFault
from seo_pipeline.ledger.history import runs
from seo_pipeline.operations.progress import plan_error
from seo_pipeline.operations.reports import RunOutcome
from seo_pipeline.stages.worker import Worker

Errors = tuple[type[Exception], ...]

_LONGEST_CAUSE = 2000
# The record must not hide why a run failed. A site has no row to write to before its first plan.
_UNRECORDABLE = (InputError, LedgerUnavailable, StorageFault)


def record_end(worker: Worker, error: str | None = None, stopped: str | None = None) -> None:
    cause = error and error[:_LONGEST_CAUSE].encode(errors="replace").decode()
    with suppress(*_UNRECORDABLE), worker.write() as tx:
        runs.end_step(tx, cause, stopped)


def record_outcome(worker: Worker, outcome: RunOutcome) -> None:
    """Record a `run` as a whole, which may have had no step to take."""
    last = replace(worker, run_id=next(reversed(outcome["run_ids"]), None))
    record_end(last, outcome["error"], outcome["stopped"])


@contextmanager
def recording_failure(worker: Worker, gives_way: Errors = ()) -> Iterator[None]:
    """`gives_way` are raised by a step that is to go on later, which is no failure."""
    try:
        yield
    except gives_way as error:
        record_end(worker, stopped=str(error.__cause__ or "it is to go on later"))
        raise
    except Exception as error:
        record_end(worker, str(error) or type(error).__name__)
        raise


@contextmanager
def recording_step(worker: Worker, gives_way: Errors = ()) -> Iterator[None]:
    """A step that is killed or interrupted leaves a beginning with no end, which shows it."""
    with suppress(*_UNRECORDABLE), worker.write() as tx:
        runs.begin_step(tx)
    with recording_failure(worker, gives_way):
        yield
    record_end(worker)


@contextmanager
def recording_poll(worker: Worker) -> Iterator[None]:
    """Polls are many, so one that goes well is recorded only if the last plan had failed."""
    had_failed = plan_error(worker)
    with recording_failure(worker):
        yield
    if had_failed:
        record_end(worker)
