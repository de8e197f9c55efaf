"""Sorts more than memory holds into groups, through a file that not even a kill leaves behind."""

import pickle
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from io import SEEK_END
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray


class Spill:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[int, array[int]] = defaultdict(lambda: array("q"))

    @property
    def groups(self) -> list[int]:
        return sorted(self._places)

    def add(self, groups: NDArray[np.int64], *columns: NDArray[Any]) -> None:
        """File each row of the columns under its number in `groups`."""
        order = np.argsort(groups, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            if len(rows):
                self._places[int(groups[rows[0]])].append(self._file.seek(0, SEEK_END))
                pickle.dump([column[rows] for column in columns], self._file, protocol=5)

    def read(self, group: int) -> list[NDArray[Any]]:
        parts = []
        for place in self._places[group]:
            self._file.seek(place)
            parts.append(pickle.load(self._file))
        return [np.concatenate(column) for column in zip(*parts, strict=True)]


@contextmanager
def spilling() -> Iterator[Spill]:
    with TemporaryFile() as file:
        yield Spill(file)
