"""A process that publishes for `run`, until its standard input ends.

That is when the run dismisses it, or dies. Either way, it first finishes the batch in hand.
"""

import gc
import pickle
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import InputError, LedgerUnavailable
from seo_pipeline.domain.garbage import collect_rarely
from seo_pipeline.domain.plain_text import log_to_terminal
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.runner import publish_until


class Order(NamedTuple):
    """What to publish. The run pickles it to the follower's standard input."""

    directory: Path
    site: str
    run_id: str | None
    scope: Scope


def _is_dismissed() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0])


def _interrupt_once(*_: object) -> None:
    """A second SIGTERM must not cut short the handing back of its batch."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    collect_rarely()
    try:
        order = Order(*pickle.load(sys.stdin.buffer))
    except (EOFError, pickle.UnpicklingError):  # the run died before it had said
        return
    log_to_terminal()
    # The run's own step meets each of these again, and reports it.
    with suppress(KeyboardInterrupt, Paused, InputError, DestinationError, LedgerUnavailable):
        signal.signal(signal.SIGTERM, _interrupt_once)
        with open_workspace(order.directory, order.site) as workspace:
            worker = workspace.worker(workspace.sites[0], order.run_id)
            publish_until(worker, order.scope, _is_dismissed)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # the run is waiting, so it spares a last walk of every object


if __name__ == "__main__":
    main()
