"""The snapshot and the declared redirects that each destination was last written by.

A plan replaces both at once, and a pause may come before they go out. A person's change under
that pause goes by these.
"""

from collections.abc import Iterable
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.schema import live_settings, snapshots
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import redirects
from seo_pipeline.ledger.outputs.redirects import Redirect


def save_snapshot(tx: Transaction, written: Snapshot) -> None:
    tx.upsert(live_settings, ["target_id", "snapshot"], [(tx.site.target_id, written.digest)])


def snapshot(tx: Transaction) -> Snapshot:
    """Return the planned one if none is known, or if the site or a type was renamed since."""
    planned, digest = tx.site.snapshot, _load(tx, live_settings.c.snapshot)
    if digest == planned.digest or not tx.exists(snapshots, snapshots.c.digest == digest):
        return planned
    live = tx.site.load_snapshot(digest)
    added = planned.config.types.keys() - live.config.types.keys()
    fits = live.config.name == planned.config.name and added.isdisjoint(pages.published_by_type(tx))
    return live if fits else planned


def save_redirects(tx: Transaction, written: Iterable[Redirect]) -> None:
    rows = orjson.dumps(list(map(tuple, written)))
    tx.upsert(live_settings, ["target_id", "redirects"], [(tx.site.target_id, rows)])


def declared_redirects(tx: Transaction) -> list[Redirect]:
    """Return the planned ones if none are known."""
    if stored := _load(tx, live_settings.c.redirects):
        return [Redirect(*row) for row in orjson.loads(stored)]
    return list(redirects.every(tx).values())


def _load(tx: Transaction, column: sa.Column[Any]) -> Any:
    return tx.scalar(sa.select(column).where(live_settings.c.target_id == tx.site.target_id))
