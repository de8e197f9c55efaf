"""Python's cycle collector, tuned for work that holds many small objects and makes few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLDS = (200_000, 20, 20)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """By default it walks all of a plan's pages, and all of Dagster, again and again."""
    before = gc.get_threshold()
    gc.set_threshold(*_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
