"""The snapshot and the declared redirects that each destination was last written by.

A plan replaces both at once, and a pause may come before they go out. A person's change under
that pause goes by these. They are kept among the snapshots, under names that are no digests.
"""

from collections.abc import Iterable

import orjson
import sqlalchemy as sa

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.schema import snapshots
from seo_pipeline.ledger.db.sites import LIVE_SNAPSHOT
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import redirects
from seo_pipeline.ledger.outputs.redirects import Redirect

_REDIRECTS = "live-redirects:"


def save_snapshot(tx: Transaction, written: Snapshot) -> None:
    _save(tx, LIVE_SNAPSHOT, written.digest.encode())


def snapshot(tx: Transaction) -> Snapshot:
    """Return the planned one if none is known, or if the site or a type was renamed since."""
    planned, digest = tx.site.snapshot, _load(tx, LIVE_SNAPSHOT).decode()
    if digest == planned.digest or not tx.exists(snapshots, snapshots.c.digest == digest):
        return planned
    live = tx.site.load_snapshot(digest)
    added = planned.config.types.keys() - live.config.types.keys()
    fits = live.config.name == planned.config.name and added.isdisjoint(pages.published_by_type(tx))
    return live if fits else planned


def save_redirects(tx: Transaction, written: Iterable[Redirect]) -> None:
    _save(tx, _REDIRECTS, orjson.dumps(list(map(tuple, written))))


def declared_redirects(tx: Transaction) -> list[Redirect]:
    """Return the planned ones if none are known."""
    if stored := _load(tx, _REDIRECTS):
        return [Redirect(*row) for row in orjson.loads(stored)]
    return list(redirects.every(tx).values())


def _save(tx: Transaction, prefix: str, data: bytes) -> None:
    tx.upsert(snapshots, ["digest", "data"], [(f"{prefix}{tx.site.target_id}", data)])


def _load(tx: Transaction, prefix: str) -> bytes:
    named = snapshots.c.digest == f"{prefix}{tx.site.target_id}"
    return bytes(tx.scalar(sa.select(snapshots.c.data).where(named)) or b"")
