"""What each remote source last sent, so that the next request for it can be conditional."""

from collections.abc import Mapping

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import downloads
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.sources.remote import Seen


def load(tx: Transaction) -> dict[str, Seen]:
    return {address: Seen(*seen) for address, *seen in tx.rows(sa.select(downloads))}


def save(tx: Transaction, seen: Mapping[str, Seen]) -> None:
    tx.upsert(downloads, downloads.c.keys(), [(address, *seen[address]) for address in seen])
