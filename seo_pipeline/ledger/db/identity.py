"""What tells one ledger from another."""

from typing import NamedTuple

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import identity
from seo_pipeline.ledger.db.transaction import Transaction


class LedgerIdentity(NamedTuple):
    id: str
    """Destinations know the ledger by this, which a backup carries."""
    copy: str
    """A project knows its ledger by this, which is new after a restore."""


def of_ledger(tx: Transaction) -> LedgerIdentity:
    """The empty ledger that stands in for a missing one has an empty identity."""
    return LedgerIdentity(*(tx.first(sa.select(identity)) or ("", "")))
