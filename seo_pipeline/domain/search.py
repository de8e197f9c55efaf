"""What search engines have done with a page. None always means not known, and never zero."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from enum import StrEnum, auto
from typing import Any, NamedTuple

DAY = 86400
WINDOW = 28
"""Figures are of this many days, and are compared with as many before them."""
STALE_AFTER = 14
"""Figures that ended more than this many days ago fire no rule."""
MOST_QUERIES = 20
_LONGEST_QUERY = 200

TrafficRow = tuple[str, float, float, float]
"""This is a whole URL, and its clicks, impressions and average position."""


class Origin(StrEnum):
    """Where a day's figures came from."""

    CONSOLE = auto()
    SOURCE = auto()
    IMPORT = auto()


class Query(NamedTuple):
    text: str
    clicks: float
    impressions: float
    position: float


class Figures(NamedTuple):
    """One page's figures, over all its URLs."""

    clicks: int | None = None
    impressions: int | None = None
    position: float | None = None
    clicks_before: int | None = None
    impressions_before: int | None = None
    position_before: float | None = None
    indexed: bool | None = None
    last_crawled: float | None = None
    queries: Sequence[Query] | None = None
    days_live: int | None = None

    @property
    def variables(self) -> dict[str, Any]:
        """This is what rules see as `search`."""
        crawled = self.last_crawled and datetime.fromtimestamp(int(self.last_crawled), UTC)
        queries = None if self.queries is None else [query.text for query in self.queries]
        return self._asdict() | {"last_crawled": crawled, "queries": queries}

    @property
    def as_json(self) -> dict[str, Any]:
        shown = self.variables
        return shown | {"last_crawled": shown["last_crawled"] and shown["last_crawled"].isoformat()}


def day_of(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()


def plain_query(text: str) -> str:
    """A query is a stranger's text. On one short line, it cannot pass for a prompt's own words."""
    shown = "".join(sign if sign.isprintable() or sign in "\u200c\u200d" else " " for sign in text)
    return " ".join(shown.split())[:_LONGEST_QUERY]
