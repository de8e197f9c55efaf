"""Stops loops that run away without printing, which the limit on a page's size never sees."""

from collections.abc import Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import Any

MAX_LOOP_PASSES = 10_000_000

_current: ContextVar["LoopLimit | None"] = ContextVar("loop_limit", default=None)


class LoopLimit:
    """Within `with LoopLimit():`, the loops of all templates share one allowance."""

    __slots__ = ("_passes", "_token")

    def __enter__(self) -> None:
        self._passes = 0
        self._token = _current.set(self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def spend(self, passes: int) -> None:
        self._passes += passes
        if self._passes > MAX_LOOP_PASSES:
            raise ValueError(f"the page's loops are over the limit of {MAX_LOOP_PASSES:,} passes")


def loop_items(items: Any) -> Any:
    """Return what a `for` goes through. An empty cell has no items."""
    if items is None:
        return ()
    if (limit := _current.get()) is None:
        return items
    if isinstance(items, Sized):
        limit.spend(len(items))
        return items
    return _counted(items, limit)


def _counted(items: Iterable[Any], limit: LoopLimit) -> Iterator[Any]:
    for item in items:
        limit.spend(1)
        yield item
