"""What tells one ledger from another."""

from typing import NamedTuple
from uuid import uuid4

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import identity, metadata
from seo_pipeline.ledger.db.transaction import Transaction

# What a run leaves behind when it stops before its first plan is written.
_BOOKKEEPING = {
    f"seo_{name}"
    for name in (
        *("identity", "sites", "targets", "plans", "snapshots", "downloads"),
        *("leases", "counters", "events", "alerts", "budgets", "pressure"),
    )
}


class LedgerIdentity(NamedTuple):
    id: str
    """Destinations know the ledger by this, which a backup carries."""
    copy: str
    """A project knows its ledger by this, which is new after a restore."""


def of_ledger(tx: Transaction) -> LedgerIdentity:
    """The empty ledger that stands in for a missing one has an empty identity."""
    return LedgerIdentity(*(tx.first(sa.select(identity)) or ("", "")))


def copy_of(tx: Transaction) -> str:
    """Return the `copy` of a ledger at any revision. It is empty until the ledger has one."""
    return of_ledger(tx).copy if sa.inspect(tx.connection).has_table(identity.name) else ""


def become_new_copy(tx: Transaction) -> None:
    tx.execute(identity.update().values(copy=uuid4().hex))


def is_blank(tx: Transaction) -> bool:
    """Tell whether a database, at any revision or none, has nothing that anyone would miss."""
    present = metadata.tables.keys() & sa.inspect(tx.connection).get_table_names()
    return not any(tx.exists(metadata.tables[name]) for name in present - _BOOKKEEPING)
