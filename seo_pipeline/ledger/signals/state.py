"""Small documents by name: the windows that figures are of, and each source's progress."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.search import STALE_AFTER, WINDOW, Figures, day_of
from seo_pipeline.ledger.db.schema import search_state
from seo_pipeline.ledger.db.transaction import Transaction

_WINDOWS = "windows"


def load(tx: Transaction, name: str) -> dict[str, Any]:
    named = tx.in_site(search_state), search_state.c.name == name
    found: dict[str, Any] = orjson.loads(
        tx.scalar(sa.select(search_state.c.state).where(*named)) or "{}"
    )
    return found


def save(tx: Transaction, name: str, state: dict[str, Any]) -> None:
    tx.upsert(search_state, search_state.c.keys(), [(tx.site.id, name, orjson.dumps(state))])


@dataclass
class Windows:
    """The latest 28 days with data and the 28 before them, as pages' figures were last summed."""

    version: int = 0
    """This is 0 for a site that has never had any, and rises whenever a page's may change."""
    is_behind: bool = False
    """Figures have been stored since."""
    last_day: int | None = None
    days: int = 0
    partial_days: int = 0
    """These of its days say nothing of the pages that they leave out. Lost days count here."""
    days_before: int = 0
    partial_days_before: int = 0
    lost_days: int = 0
    """So many days of the two are absent, though the site must have had impressions on them."""
    has_queries: bool = False
    """A source gave them all, so a page with no stored query had none."""
    summed_at: float | None = None

    @classmethod
    def load(cls, tx: Transaction) -> "Windows":
        return cls(**load(tx, _WINDOWS))

    def save(self, tx: Transaction) -> None:
        save(tx, _WINDOWS, asdict(self))

    @property
    def ending(self) -> date | None:
        return date.fromordinal(self.last_day) if self.last_day else None

    def span(self, *, is_latest: bool) -> range:
        end = (self.last_day or 0) + 1 - (0 if is_latest else WINDOW)
        return range(end - WINDOW, end)

    def is_stale(self, now: float) -> bool:
        return self.ending is not None and (day_of(now) - self.ending).days > STALE_AFTER

    @property
    def of_unseen(self) -> Figures:
        """These are the figures of a page that no source has named."""
        latest = 0 if self.days and not self.partial_days else None
        before = 0 if self.days_before and not self.partial_days_before else None
        return Figures(
            latest, latest, None, before, before, queries=[] if self.has_queries else None
        )


def mark_behind(tx: Transaction) -> None:
    """Commit this with any new figures, so that a sync which is killed is summed by the next."""
    windows = Windows.load(tx)
    windows.is_behind = True
    windows.save(tx)
