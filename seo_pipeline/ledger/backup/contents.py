"""What a ledger holds, in the few figures that let a person recognize it."""

import sqlalchemy as sa

from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.db.schema import controls, pages, sites
from seo_pipeline.ledger.db.transaction import Transaction


def pages_by_site(tx: Transaction) -> dict[str, int]:
    """Count each planned site's pages, under `NAME@ENV` in an environment. Any revision will do."""
    wanted = sa.select(sa.func.count()).where(pages.c.site_id == sites.c.id, ~pages.c.removed)
    query = sa.select(sites.c.name, wanted.scalar_subquery()).where(sites.c.snapshot.is_not(None))
    return dict(tx.rows(query.order_by(sites.c.name)))


def pauses(tx: Transaction) -> set[tuple[str, str]]:
    """Return the scope and mode of each pause, in every environment."""
    paused = controls.c.mode.in_([Mode.PAUSED, Mode.DEPLOYS_PAUSED])
    return set(map(tuple, tx.rows(sa.select(controls.c.scope, controls.c.mode).where(paused))))
