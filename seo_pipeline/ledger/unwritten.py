"""Files that could not be written and that no job answers for. Each deploy tries them again."""

from collections.abc import Collection

import sqlalchemy as sa

from seo_pipeline.domain.hashing import digest_of
from seo_pipeline.ledger import marks
from seo_pipeline.ledger.marks import Mark
from seo_pipeline.ledger.objects import SITE
from seo_pipeline.ledger.schema import publications, unwritten
from seo_pipeline.ledger.transaction import Transaction


def _mine(tx: Transaction) -> sa.ColumnElement[bool]:
    return unwritten.c.target_id == tx.site.target_id


def record(tx: Transaction, page_id: int, cause: str) -> None:
    row = (tx.site.target_id, page_id, digest_of([cause]), cause, tx.now)
    tx.upsert(unwritten, unwritten.c.keys(), [row])


def causes(tx: Transaction, limit: int) -> list[str]:
    query = sa.select(unwritten.c.cause).where(_mine(tx)).order_by(unwritten.c.cause)
    return tx.scalars(query.distinct().limit(limit))


def last_tried(tx: Transaction) -> float | None:
    at: float | None = tx.scalar(sa.select(sa.func.max(unwritten.c.at)).where(_mine(tx)))
    return at


def mark_again(tx: Transaction) -> None:
    """Mark whatever these files may belong to, so that completing the site writes them."""
    owners = set(tx.scalars(sa.select(unwritten.c.page_id).where(_mine(tx))))
    if not owners:
        return
    marks.set_stale(tx, owners - {SITE})
    marks.add(tx, Mark.REDIRECTS, owners - {SITE})
    if SITE in owners:
        target = tx.site.target_id
        shards = sa.select(publications.c.shard).where(publications.c.target_id == target)
        marks.add(tx, Mark.SHARD, tx.scalars(shards.distinct()))
        marks.add(tx, Mark.HOME)


def keep_only(tx: Transaction, still: Collection[str]) -> None:
    tx.execute(unwritten.delete().where(_mine(tx), ~tx.among(unwritten.c.cause, still)))
