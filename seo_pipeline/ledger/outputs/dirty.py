"""What has fallen behind the published pages and must be written again before a deploy.

Only the holder of the site's lease clears these, so a mark cannot be lost in between.
"""

from collections.abc import Collection, Iterable
from enum import StrEnum

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import IS_STALE, marks, publications, targets
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import objects


class Mark(StrEnum):
    FAMILY = "family"
    """The children of the named page changed, and with them who is whose neighbour."""
    HOME = "home"
    SHARD = "shard"
    REDIRECTS = "redirects"
    """The named page has old URLs to point at its current one."""
    DOUBTED = "doubted"
    """The named path may not hold what was confirmed there."""
    SITE_FILES = "site_files"


def add(tx: Transaction, kind: Mark, names: Iterable[object] = ("",)) -> None:
    rows = {(tx.site.target_id, kind, str(name)) for name in names}
    tx.upsert(marks, marks.c.keys(), rows)


def names(tx: Transaction, kind: Mark, limit: int | None = None) -> list[str]:
    mine = marks.c.target_id == tx.site.target_id, marks.c.kind == kind
    return tx.scalars(sa.select(marks.c.name).where(*mine).limit(limit))


def clear(tx: Transaction, kind: Mark, done: Iterable[object] = ("",)) -> None:
    mine = marks.c.target_id == tx.site.target_id, marks.c.kind == kind
    tx.execute(marks.delete().where(*mine, tx.among(marks.c.name, map(str, done))))


def set_stale(tx: Transaction, page_ids: Collection[int]) -> None:
    if page_ids:
        mine = publications.c.target_id == tx.site.target_id, ~publications.c.stale
        chosen = tx.among(publications.c.page_id, page_ids)
        tx.execute(publications.update().where(*mine, chosen).values(stale=True))


def look(tx: Transaction) -> str | None:
    found: str | None = tx.scalar(
        sa.select(targets.c.look).where(targets.c.id == tx.site.target_id)
    )
    return found


def restyle(tx: Transaction, new_look: str) -> None:
    """The layout or the site's address changed, so everything is behind."""
    mine = publications.c.target_id == tx.site.target_id
    tx.execute(publications.update().where(mine).values(stale=True))
    add(tx, Mark.SHARD, tx.scalars(sa.select(publications.c.shard).where(mine).distinct()))
    add(tx, Mark.REDIRECTS, [moved.page_id for moved in objects.redirects(tx)])
    add(tx, Mark.HOME)
    add(tx, Mark.SITE_FILES)
    tx.execute(targets.update().where(targets.c.id == tx.site.target_id).values(look=new_look))


def any_left(tx: Transaction) -> bool:
    target = tx.site.target_id
    return tx.exists(marks, marks.c.target_id == target) or tx.exists(
        publications, IS_STALE, publications.c.target_id == target
    )
