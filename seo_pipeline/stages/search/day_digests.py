"""What a source last gave for each day. Writing the same figures again would call for a plan."""

from collections.abc import Iterable
from datetime import date

from seo_pipeline.domain.digests import digest
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import state


class DayDigests:
    def __init__(self, tx: Transaction, name: str, days: Iterable[date]) -> None:
        """Keep only those of `days`: another source or retention may have replaced the others."""
        saved = state.load(tx, name)
        self._name = name
        self._digests: dict[str, str] = {day: saved[day] for day in map(str, days) if day in saved}

    def update(self, day: date, figures: bytes) -> bool:
        """Note a day's figures, and tell whether they are new."""
        former, self._digests[str(day)] = self._digests.get(str(day)), digest(figures)
        return former != self._digests[str(day)]

    def save(self, tx: Transaction) -> None:
        state.save(tx, self._name, self._digests)
