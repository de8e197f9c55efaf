"""What goes to the reading process, and what comes back."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import merge
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

Cell = tuple[int, int]
"""A row's number, from 1, and a column's place, from 0."""


def cell_name(cell: Cell) -> str:
    letters, at = "", cell[1]
    while at >= 0:
        letters, at = chr(65 + at % 26) + letters, at // 26 - 1
    return f"{letters}{cell[0]}"


class UnreadableWorkbook(Exception):
    """Its message is the cause. This package cannot import `InputError`."""


class Allowance(NamedTuple):
    """The limits on reading one workbook, which grow with its file's size."""

    unpacked: int
    characters: int
    rows: int
    cells: int
    memory: int
    seconds: int

    def check_text(self, characters: int) -> None:
        if characters > self.characters:
            limit = f"the limit of {self.characters:,} characters, for a file of its size"
            raise UnreadableWorkbook(
                f"the workbook's cells hold over {limit}; see which long text is repeated"
            )

    def check_reach(self, sheet: str, end: Cell) -> None:
        if end[0] > self.rows or end[0] * (end[1] + 1) > self.cells:
            limit = f"{self.rows:,} rows" if end[0] > self.rows else f"{self.cells:,} cells"
            cause = f"the sheet {sheet!r} reaches {cell_name(end)}, which is over the limit of"
            raise UnreadableWorkbook(f"{cause} {limit}; clear any stray cell, or save it as CSV")


@dataclass
class Details:
    """What the workbook library drops from a sheet."""

    merges: dict[Cell, Cell] = field(default_factory=dict)
    """The last cell of each merged range, by its first."""
    links: dict[Cell, str] = field(default_factory=dict)
    hidden: set[int] = field(default_factory=set)
    texts: dict[Cell, str] = field(default_factory=dict)
    """What stands in place of the library's value."""
    shown: dict[Cell, str] = field(default_factory=dict)
    """Numbers whose format changes what they say."""
    uncalculated: list[Cell] = field(default_factory=list)
    """Formulas with no saved result, as a script writes them."""
    is_1904: bool = False
    is_known: bool = True
    """False for a kind of workbook of which only the values can be had."""

    def link(self, first: Cell, last: Cell, address: str, end: Cell) -> None:
        """Link a range, as far as the sheet's `end`. A place in the workbook is no address."""
        if (address := address.strip()) and not address.startswith("#"):
            for number in range(first[0], min(last[0], end[0]) + 1):
                for at in range(first[1], min(last[1], end[1]) + 1):
                    self.links[number, at] = address


@dataclass
class Sheet:
    name: str
    details: Details = field(default_factory=Details)
    width: int = 0
    filled: int = 0
    """How many cells hold something."""
    characters: int = 0
    packed: list[bytes] = field(default_factory=list)
    """Its rows, some at a time, so that a sheet that is not chosen costs little."""

    def rows(self) -> Iterator[tuple[int, list[object]]]:
        """The rows that are not empty, each with its number and as wide as the sheet."""
        rows = chain.from_iterable(map(pickle.loads, self.packed))
        # To the library, a row of nothing but errors is empty.
        others = sorted({number for number, _ in self.details.texts})
        blanks = ((number, list[object]([""]) * self.width) for number in others)
        every = merge(rows, blanks, key=itemgetter(0))
        return (next(alike) for _, alike in groupby(every, itemgetter(0)))


class Listed(NamedTuple):
    name: str
    is_visible: bool
