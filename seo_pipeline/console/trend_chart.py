"""The geometry of the charts of search figures by day.

Places are percentages of a panel, so a chart fits any width and its text keeps its size.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import NamedTuple

from seo_pipeline.operations.signals.trends import Mark, Point

_ROUND_STEPS = (1, 2, 3, 4, 5, 6, 8, 10)


class Tick(NamedTuple):
    y: float
    value: float


class Span(NamedTuple):
    x: float
    width: float


@dataclass
class Panel:
    name: str
    ticks: list[Tick]
    """It has none if no day has a value."""
    measured: str
    shared: str
    """These two are SVG paths: of days with their own figures, and of shares of an import."""
    least: float | None
    most: float | None


@dataclass
class Chart:
    points: Sequence[Point]
    panels: list[Panel]
    unknown: list[Span]
    capped: list[Span]
    marks: list[tuple[float, Mark]]
    """Each has its place."""

    @property
    def days(self) -> tuple[date, date]:
        return self.points[0].day, self.points[-1].day


def chart(
    points: Sequence[Point], names: Sequence[str], marks: Sequence[Mark] = ()
) -> Chart | None:
    """Give each of the points' named figures a panel. The points are of consecutive days."""
    if not points:
        return None
    unknown = _spans([point.clicks is None for point in points])
    capped = _spans([point.is_least for point in points])
    placed = [(_x((mark.day - points[0].day).days, points), mark) for mark in marks]
    return Chart(points, [_panel(points, name) for name in names], unknown, capped, placed)


def _spans(days: Sequence[bool]) -> list[Span]:
    width, runs = 100 / len(days), _runs([day or None for day in days])
    return [Span(round(run[0] * width, 2), round(len(run) * width, 2)) for run in runs]


def _x(index: int, points: Sequence[Point]) -> float:
    return round(100 * (index + 0.5) / len(points), 2)


def _runs(kinds: Sequence[bool | None]) -> Iterator[list[int]]:
    """Yield the indexes of each run of one kind, except those of None."""
    runs = groupby(range(len(kinds)), kinds.__getitem__)
    return (list(run) for kind, run in runs if kind is not None)


def _panel(points: Sequence[Point], name: str) -> Panel:
    values = [getattr(point, name) for point in points]
    if not (known := [value for value in values if value is not None]):
        return Panel(name, [], "", "", None, None)
    middle = _round_up(max(known) / 2)
    top, bottom = (1, 2 * middle) if name == "position" else (2 * middle, 0)

    def y(value: float) -> float:
        return round(100 * abs((value - top) / (bottom - top)), 2)

    paths = {False: "", True: ""}
    kinds = [None if n is None else point.is_share for n, point in zip(values, points, strict=True)]
    for run in _runs(kinds):
        # With round ends, `h0` shows a lone day as a dot.
        line = " ".join(f"{_x(n, points):g},{y(values[n]):g}" for n in run)
        paths[points[run[0]].is_share] += f"M{line}h0"
    ticks = [Tick(y(value), value) for value in dict.fromkeys((top, middle, bottom))]
    return Panel(name, ticks, paths[False], paths[True], min(known), max(known))


def _round_up(value: float) -> int:
    size: int = 10 ** math.floor(math.log10(max(value, 1)))
    return next(step * size for step in _ROUND_STEPS if step * size >= value)
