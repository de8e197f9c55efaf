"""Work on the second core: in a forked process, while this one gets ready for what follows."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

log = logging.getLogger(__name__)

T = TypeVar("T")

_action: Callable[[], Any]


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_background(action: Callable[[], T], meanwhile: Callable[[], None]) -> T:
    """Return the result of `action`, which must open its own connections.

    `meanwhile` is only a head start, and is left out where there is no core to spare.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if not can_fork or cores() == 1:
        return action()
    # A closure cannot be pickled, but a forked initializer inherits it.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("fork"), _set_up_child, (action,)
    ) as pool:
        future = pool.submit(_run_action)
        children = multiprocessing.active_children()
        try:
            meanwhile()
            return cast(T, future.result())
        except BrokenExecutor:
            pass
        finally:
            for child in () if future.done() else children:
                child.terminate()
    code = children[0].exitcode if children else None
    log.warning("a helper process ended with code %s; doing its work again", code)
    return action()


def _set_up_child(action: Callable[[], Any]) -> None:
    global _action
    _action = action
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes it on, once, as SIGTERM
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _run_action() -> Any:
    with suppress(KeyboardInterrupt):
        return _action()
    os._exit(1)  # a parent that did not ask for this does the work itself


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)
