"""Clicks and impressions by day, as an image for an asset's metadata."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import groupby

import dagster as dg

from seo_pipeline.operations.signals.trends import Point

_WIDTH, _ROW, _LEFT, _TOP, _HEIGHT = 640, 130, 76, 30, 90
_LINES = {"clicks": "#1a63c7", "impressions": "#7a3db8"}


def plot(points: Sequence[Point]) -> dg.MarkdownMetadataValue:
    """Each figure has its own scale from zero. A day that is not known breaks the lines."""
    bottom = len(_LINES) * _ROW + 8
    image = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{bottom + 10}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>'
        + "".join(_panel(points, name, n * _ROW + _TOP) for n, name in enumerate(_LINES))
        + f'<text x="{_LEFT}" y="{bottom}">{points[0].day}</text>'
        f'<text x="{_WIDTH - 12}" y="{bottom}" text-anchor="end">{points[-1].day}</text></svg>'
    )
    address = f"data:image/svg+xml;base64,{b64encode(image.encode()).decode()}"
    return dg.MetadataValue.md(f"![Clicks and impressions by day]({address})")


def _panel(points: Sequence[Point], name: str, top: int) -> str:
    values: list[float | None] = [getattr(point, name) for point in points]
    most, floor = max(1.0, *(value or 0 for value in values)), top + _HEIGHT
    step, path = (_WIDTH - _LEFT - 12) / max(1, len(values) - 1), ""
    for is_known, days in groupby(range(len(values)), lambda n: values[n] is not None):
        if is_known:
            at = ((_LEFT + n * step, floor - _HEIGHT * (values[n] or 0) / most) for n in days)
            path += f"M{' '.join(f'{x:.1f},{y:.1f}' for x, y in at)}h0"  # a lone day is a dot
    return (
        f'<text x="{_LEFT}" y="{top - 10}" font-weight="bold">{name.title()} a day</text>'
        f'<text x="{_LEFT - 8}" y="{top + 4}" text-anchor="end">{most:,.0f}</text>'
        f'<text x="{_LEFT - 8}" y="{floor + 4}" text-anchor="end">0</text>'
        f'<path d="M{_LEFT},{top}V{floor}H{_WIDTH - 12}" fill="none" stroke="#bbb"/>'
        f'<path d="{path}" fill="none" stroke="{_LINES[name]}" stroke-width="2" '
        'stroke-linecap="round" stroke-linejoin="round"/>'
    )
