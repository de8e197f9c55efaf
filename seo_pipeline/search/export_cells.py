"""An export's numbers and dates, in any country's spelling. A ValueError completes "'cell' ..."."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date

from seo_pipeline.sources.cells import dates, numbers
from seo_pipeline.sources.cells.digits import in_ascii_digits
from seo_pipeline.sources.cells.native import NativeNumber

_NUMERIC = re.compile(r"%?\s?[-+]?[.,]?[0-9][0-9.,'\u2019\s]*(?:[eE][-+]?[0-9]+)?%?")
_URL = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_DATED = re.compile(r"[0-9]{1,4}[-/. ]{1,2}\w{1,9}[-/., ]{1,2}[0-9]{2}|\w{3,9} [0-9]{1,2}, [0-9]")
_RANGE = re.compile(r" - | ?\u2013 ?")


def _plain(cell: str) -> str:
    return in_ascii_digits(unicodedata.normalize("NFKC", cell)).strip()


def is_url(cell: str) -> bool:
    return _URL.match(cell.strip()) is not None


def is_number(cell: str) -> bool:
    return _NUMERIC.fullmatch(_plain(cell)) is not None


def is_rate(cell: str) -> bool:
    """A spreadsheet may have saved 6.38% as 0.0638."""
    return (
        "%" in (text := _plain(cell))
        or re.fullmatch(r"0?[.,][0-9]+|0|1([.,]0*)?", text) is not None
    )


def is_dated(cell: str) -> bool:
    return _DATED.match(_plain(cell)) is not None


def is_iso_day(cell: str) -> bool:
    return re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", cell) is not None


def count(cell: str) -> int:
    """A count has no fraction, so the mark in 1.234 or 1,234 separates thousands."""
    value = _number(cell, marks_thousands=True)
    if value != int(value):
        raise ValueError("is not a whole number")
    return int(value)


def position(cell: str) -> float:
    """No result is shown in the thousandth place, so the mark in 1,234 starts decimals."""
    return _number(cell, marks_thousands=False)


def _number(cell: str, *, marks_thousands: bool) -> float:
    if isinstance(cell, NativeNumber):
        text, decimal = cell.plain, "."
    else:
        text, decimal = _plain(cell), None
        if numbers.is_ambiguous(text):
            decimal = "." if ("," in text) == marks_thousands else ","
    try:
        value = numbers.parse_number(text, decimal)
    except ValueError:
        raise ValueError("is not a number") from None
    if not 0 <= value < 10**12:
        raise ValueError("is negative or too large")
    return value


def span(cells: Sequence[str]) -> tuple[date, date]:
    """Return the first and last day. A chart by week or month has a range in each cell."""
    texts = [text for cell in cells for text in _RANGE.split(_plain(cell))]
    spans, unread = [], ""
    for day_first in (True, False):
        days = []
        for text in texts:
            try:
                days.append(dates.parse_date(text, day_first))
            except ValueError:
                unread = text
                break
        else:
            spans.append((min(days), max(days)))
    if not spans:
        raise ValueError(f"{unread[:40]!r} is not a whole day such as 2024-01-31")
    # Days follow one another, so the wrong order of day and month spreads them over months.
    return min(spans, key=lambda own: own[1] - own[0])
