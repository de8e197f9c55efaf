"""Cutting work into batches."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Read a stream a batch at a time, as `itertools.batched` does from Python 3.12."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
