"""Python's cycle collector, tuned for work that holds many small objects and makes few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLDS = (200_000, 20, 20)


def collect_rarely() -> None:
    """Collect less often. The default walks all of a plan's pages, and Dagster, over and over."""
    gc.set_threshold(*_THRESHOLDS)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    before = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Spare all that exists by the end of this, such as imports, from any collection."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
