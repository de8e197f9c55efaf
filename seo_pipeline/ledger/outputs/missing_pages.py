"""The published pages that the last audit did not find, until each is written again."""

from collections.abc import Collection

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import missing_pages
from seo_pipeline.ledger.db.transaction import Transaction


def replace(tx: Transaction, page_ids: Collection[int]) -> None:
    tx.execute(missing_pages.delete().where(tx.in_site(missing_pages)))
    rows = [(page_id, tx.site.id, tx.now) for page_id in page_ids]
    tx.upsert(missing_pages, missing_pages.c.keys(), rows)


def clear(tx: Transaction, page_ids: Collection[int]) -> None:
    tx.delete(missing_pages.c.page_id, page_ids)


def found_at(tx: Transaction, page_id: int) -> float | None:
    query = sa.select(missing_pages.c.at).where(missing_pages.c.page_id == page_id)
    at: float | None = tx.scalar(query)
    return at
