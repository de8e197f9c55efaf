"""The geometry of the overview's chart of published pages."""

from dataclasses import dataclass

from seo_pipeline.operations.status.report import CHART_DAYS, PublishedOn

WIDTH, HEIGHT, DAYS = 600, 100, CHART_DAYS


@dataclass
class Bar:
    x: float
    width: float
    height: float
    day: PublishedOn


def bars(days: list[PublishedOn]) -> list[Bar]:
    """Each day has a place of the same width, and the last day is at the right."""
    place, most = WIDTH / DAYS, max([1, *(day["published"] for day in days)])
    return [
        Bar(n * place, round(place * 0.8, 1), round(HEIGHT * day["published"] / most, 1), day)
        for n, day in enumerate(days, DAYS - len(days))
    ]
