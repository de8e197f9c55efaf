"""Why files that belong to no job could not be written, and when they were last tried."""

from collections.abc import Collection

import sqlalchemy as sa

from seo_pipeline.domain.digests import digest_of
from seo_pipeline.ledger.db.schema import unwritten
from seo_pipeline.ledger.db.transaction import Transaction


def record(tx: Transaction, cause: str) -> None:
    row = (tx.site.target_id, digest_of([cause]), cause, tx.now)
    tx.upsert(unwritten, unwritten.c.keys(), [row])


def causes(tx: Transaction, limit: int) -> list[str]:
    query = sa.select(unwritten.c.cause).where(tx.at_target(unwritten)).order_by(unwritten.c.cause)
    return tx.scalars(query.distinct().limit(limit))


def last_tried(tx: Transaction) -> float | None:
    last = sa.select(sa.func.max(unwritten.c.at)).where(tx.at_target(unwritten))
    at: float | None = tx.scalar(last)
    return at


def keep_only(tx: Transaction, current: Collection[str]) -> None:
    past = ~tx.among(unwritten.c.cause, current)
    tx.execute(unwritten.delete().where(tx.at_target(unwritten), past))
