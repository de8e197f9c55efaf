"""Rows that get no page: totals among the data, and what an export marks as not public."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isclose
from typing import NamedTuple

from seo_pipeline.operations.first_site import shops
from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind
from seo_pipeline.sources.cells.amounts import figure_in
from seo_pipeline.sources.footers import says_total

_OFF = ["false", "no", "0", "-1"]
_ON = {"true", "yes", "1"}
_DRAFT = ["draft", "archived", "private", "pending", "future", "trash", "auto-draft"]
_LIVE = {"publish", "published", "active", "unlisted"}


class Exclusion(NamedTuple):
    column: Column
    cells: list[str]
    """A row is left out if its cell, in lower case, is one of these."""
    reason: str
    product: Column | None = None
    """If only a product's first row says so, this is what its other rows share with it."""

    def rows(self) -> set[int]:
        cells = enumerate(self.column.cells)
        marked = {at for at, cell in cells if cell and cell.lower() in self.cells}
        if not self.product:
            return marked
        products = {self.product.cells[at] for at in marked}
        return {at for at, cell in enumerate(self.product.cells) if cell in products}


def find_exclusions(columns: Sequence[Column]) -> list[Exclusion]:
    return [*_subtotals(columns), *_unpublished(columns)]


def _unpublished(columns: Sequence[Column]) -> Iterator[Exclusion]:
    handle = shops.handle_of(columns)
    for column in columns:
        cells = {cell.lower() for cell in column.counts}
        # An order may be pending too, so outside a shop some row must be plainly published.
        is_live = handle or cells & {"publish", "published"}
        if column.says(("status",)) and is_live and cells <= {*_LIVE, *_DRAFT}:
            yield Exclusion(column, _DRAFT, "not published", handle)
        elif (
            column.says(words.PUBLISHED) > 1 and (handle or cells & _ON) and cells <= {*_ON, *_OFF}
        ):
            yield Exclusion(column, _OFF, "not published", handle)
        elif shops.is_row_type(column):
            kinds = ("", ", downloadable", ", virtual", ", downloadable, virtual")
            variations = [f"variation{kind}" for kind in kinds]
            yield Exclusion(column, variations, "variations of a product")


def _subtotals(columns: Sequence[Column]) -> Iterator[Exclusion]:
    """Total is also a company and Soma a town, so each such row must add others up."""
    figures = [column for column in columns if column.kind is Kind.NUMBER]
    for column in columns[:3]:
        if labels := list(filter(says_total, column.counts)):
            rows = [at for at, cell in enumerate(column.cells) if cell in labels]
            if any(_are_sums(rows, col, mark) for col in figures for mark in ".,"):
                yield Exclusion(column, list(map(str.lower, labels)), "totals")


def _are_sums(rows: list[int], column: Column, decimal: str) -> bool:
    values = [figure_in(cell or "", decimal) or 0 for cell in column.cells]
    edges = [-1, *rows, len(values)]
    runs = [sum(values[start + 1 : end]) for start, end in pairwise(edges)]
    # A total adds up the rows since the last one, those until the next, or all of them.
    return all(
        values[row] and any(isclose(values[row], total, rel_tol=0.001) for total in sums)
        for at, row in enumerate(rows)
        for sums in [(runs[at], runs[at + 1], sum(runs))]
    )
