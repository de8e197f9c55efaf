"""Work on the second core: in a forked process, while this one gets ready for what follows."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.database import LedgerUnavailable

log = logging.getLogger(__name__)

T = TypeVar("T")


def aside(action: Callable[[], T], meanwhile: Callable[[], None]) -> T:
    """The result of `action`, which must open its own connections. Its memory goes with it.

    `meanwhile` is only a head start, and is left out where there is no core to spare.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if not can_fork or len(os.sched_getaffinity(0)) == 1:
        return action()
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=_answer, args=(action, ours, theirs))
    child.start()
    theirs.close()
    try:
        meanwhile()
        outcome: T | Exception = ours.recv()
    except EOFError:  # it was killed, or met a fault that is better met here
        child.join()
        if child.exitcode:
            log.warning("a helper process ended with code %s; doing its work again", child.exitcode)
        return action()
    except BaseException:
        child.terminate()
        child.join()
        raise
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _answer(action: Callable[[], object], parents: Connection, own: Connection) -> None:
    parents.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes it on, once
    threading.Thread(target=_die_with_parent, args=(own,), daemon=True).start()
    with suppress(KeyboardInterrupt, Exception):
        try:
            own.send(action())
        except (InputError, LedgerUnavailable) as error:
            own.send(error)
    os._exit(0)  # freeing its objects one by one would only take time


def _die_with_parent(connection: Connection) -> None:
    connection.poll(None)  # the parent never writes, so this is its end
    os._exit(1)
