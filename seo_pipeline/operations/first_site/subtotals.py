"""Rows of totals above or among the data, where `stop_at` cannot reach them."""

from collections.abc import Sequence
from itertools import pairwise
from math import isclose
from typing import NamedTuple

from seo_pipeline.operations.first_site.columns import Column, Kind
from seo_pipeline.sources.footers import figure_in, says_total


class Subtotals(NamedTuple):
    column: Column
    labels: list[str]


def find_subtotals(columns: Sequence[Column]) -> Subtotals | None:
    """Total is also a company and Soma a town, so each such row must add others up."""
    figures = [column for column in columns if column.kind is Kind.NUMBER]
    for column in columns[:3]:
        if labels := list(filter(says_total, column.counts)):
            rows = [at for at, cell in enumerate(column.cells) if cell in labels]
            if any(_are_sums(rows, own, mark) for own in figures for mark in ".,"):
                return Subtotals(column, labels)
    return None


def _are_sums(rows: list[int], column: Column, decimal: str) -> bool:
    values = [figure_in(cell or "", decimal) or 0 for cell in column.cells]
    edges = [-1, *rows, len(values)]
    runs = [sum(values[start + 1 : end]) for start, end in pairwise(edges)]
    # A total adds up the rows since the last one, those until the next, or all of them.
    return all(
        values[row] and any(isclose(values[row], own, rel_tol=0.001) for own in sums)
        for at, row in enumerate(rows)
        for sums in [(runs[at], runs[at + 1], sum(runs))]
    )
