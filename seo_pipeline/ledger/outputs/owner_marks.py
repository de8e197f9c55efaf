"""The marks that this ledger has left at a site's destinations, or has accepted there."""

import secrets

from seo_pipeline.ledger.db.schema import owner_marks
from seo_pipeline.ledger.db.transaction import Transaction

_KEPT = 10_000
"""About this many marks are kept. A destination that is put back further seems another ledger's."""


def new(tx: Transaction) -> str:
    """Make a mark, which must be committed before it is written to the destination."""
    accept(tx, mark := secrets.token_hex(12))
    return mark


def accept(tx: Transaction, mark: str) -> None:
    tx.insert(owner_marks, ["site_id", "mark"], [(tx.site.id, mark)])


def is_known(tx: Transaction, mark: str) -> bool:
    return tx.exists(owner_marks, tx.in_site(owner_marks), owner_marks.c.mark == mark)


def confirm(tx: Transaction, mark: str) -> None:
    written = owner_marks.update().where(tx.in_site(owner_marks), owner_marks.c.mark == mark)
    newest = tx.scalar(written.values(target_id=tx.site.target_id).returning(owner_marks.c.id))
    tx.execute(
        owner_marks.delete().where(tx.at_target(owner_marks), owner_marks.c.id < newest - _KEPT)
    )


def any_confirmed(tx: Transaction) -> bool:
    return tx.exists(owner_marks, tx.at_target(owner_marks))
