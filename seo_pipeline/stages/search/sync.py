"""Reads each of a site's sources of search figures, and sums up whatever they gave."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from traceback import extract_tb

from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.domain.errors import InputError, LedgerUnavailable
from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.control.leases import LeaseLost
from seo_pipeline.ledger.signals import state
from seo_pipeline.stages.search.outcome import Outcome
from seo_pipeline.stages.search.recorder import Recorder
from seo_pipeline.stages.search.sums import apply_retention, sum_up
from seo_pipeline.stages.worker import Worker

LAST_SYNC = "last_sync"

Reader = Callable[[Recorder, Outcome], None]


def _lazy_reader(module: str) -> Reader:
    """Return a module's `read`, which is imported only if a site has that source."""
    return lambda *given: import_module(f"{__package__}.{module}").read(*given)


_READERS: dict[str, Reader] = {
    "source": _lazy_reader("bulk"),  # first, so that the API need not be asked for its days
    "console": _lazy_reader("console"),
    "logs": _lazy_reader("logs"),
}
"""Each key of `search` has one. It raises `InputError` or `CallFailed`; what it stored stays."""


@dataclass
class Synced:
    sources: dict[str, Outcome] = field(default_factory=dict)


@contextmanager
def recording(worker: Worker) -> Iterator[Recorder]:
    """Hold the site's search lease, and sum up afterwards. No stage waits for that lease."""
    with worker.lease_any([f"{worker.site_name}:search"], worker.lease_term()) as lease:
        yield (recorder := Recorder(worker, lease))
        sum_up(recorder)
        apply_retention(recorder)
    worker.ledger.refresh_statistics()


def sync(worker: Worker) -> Synced:
    """A source that fails stops no other."""
    result, settings = Synced(), worker.site.config.search
    with recording(worker) as recorder:
        for name, read in _READERS.items():
            if getattr(settings, name):
                result.sources[name] = outcome = Outcome()
                try:
                    read(recorder, outcome)
                except (InputError, CallFailed) as error:
                    outcome.error, outcome.is_bad_input = str(error), isinstance(error, InputError)
                except (LeaseLost, LedgerUnavailable):
                    raise
                except Exception as error:
                    outcome.error = _unexpected(error)
    with worker.write() as tx:
        state.save(tx, LAST_SYNC, {"at": tx.now, **asdict(result)})
        tx.events.add(EventKind.SEARCH_SYNCED, detail=asdict(result))
    return result


def _unexpected(error: Exception) -> str:
    """Its own message is left out, since a driver or a client may have put a secret there."""
    frame = extract_tb(error.__traceback__)[-1]
    place = f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno}"
    return f"it stopped on an unexpected {type(error).__name__}, at {place}"
