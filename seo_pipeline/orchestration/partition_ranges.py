"""Cutting partitions with work into the ranges that runs take."""

from collections.abc import Mapping, Sequence

IDLE_PARTITIONS_PER_RUN = 8
"""Recording this many idle partitions costs as much as one more run does."""
IDLE_PARTITIONS_PER_LOCAL_RUN = 100
"""The same for `seo-pipeline run`, which can count on Dagster storing its events in batches."""


def partition_ranges(
    ordered: Sequence[str], amounts: Mapping[str, int], gap: int = 0, most: float = float("inf")
) -> list[list[str]]:
    """Ranges of `ordered` that cover the keys in `amounts`, each with about `most` work or less.

    A range may step over `gap` idle partitions, where that is cheaper than another run.
    """
    ranges: list[list[int]] = []
    load = 0
    for place, key in enumerate(ordered):
        if key not in amounts:
            continue
        if ranges and place - ranges[-1][1] <= gap + 1 and load + amounts[key] <= most:
            ranges[-1][1] = place
            load += amounts[key]
        else:
            ranges.append([place, place])
            load = amounts[key]
    return [list(ordered[first : last + 1]) for first, last in ranges]
