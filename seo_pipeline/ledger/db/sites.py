"""A site's row, which each write locks first, and the snapshot that the row points to."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

import orjson
import sqlalchemy as sa

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.db import schema, scopes

_ROW = sa.select(schema.sites, schema.VERSION).where(schema.sites.c.name == sa.bindparam("name"))
_LOCKED_ROW = _ROW.with_for_update(of=schema.sites)


@dataclass(frozen=True)
class SiteState:
    load_snapshot: Callable[[str], Snapshot]
    id: int
    name: str
    plan_id: int | None
    snapshot_digest: str | None
    target_id: int
    """This is the id of the destination that queries are about."""
    half_planned: bool
    """A plan is being written, or was cut short. No work starts until it is finished."""
    epoch: int
    """This is the number of its last publisher, from `leases.next_epoch`."""
    plan_error: str | None
    """This says why the last attempt to plan could not read the site's input."""
    stranger: str | None
    """The last plan stopped at this: another writer's mark, or a first plan's digest."""
    restored: bool
    """This is true from a restore until the site has read what its destination holds."""

    @property
    def snapshot(self) -> Snapshot:
        assert self.snapshot_digest, f"{self.name} has not been planned"
        return self.load_snapshot(self.snapshot_digest)

    @property
    def config(self) -> SiteConfig:
        return self.snapshot.config

    def update(self, **changes: object) -> sa.Update:
        return schema.sites.update().where(schema.sites.c.id == self.id).values(changes)

    def local_time(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, ZoneInfo(self.config.timezone))


class SiteLoader:
    """A reader of sites' rows. Snapshots never change, so it parses each only once."""

    def __init__(self) -> None:
        self._snapshots: dict[str, Snapshot] = {}

    def load(self, connection: sa.Connection, stored_name: str, *, lock: bool) -> SiteState:
        name, environment = scopes.split(stored_name)
        row = connection.execute(_LOCKED_ROW if lock else _ROW, {"name": stored_name}).first()
        if row is None:
            where = f" in {environment}" if environment else ""
            raise InputError(f"site {name} has not been run{where} yet")
        schema.refuse_newer(row[-1])
        return SiteState(partial(self._snapshot, connection), row.id, name, *row[2:-1])

    def _snapshot(self, connection: sa.Connection, digest: str) -> Snapshot:
        if digest not in self._snapshots:
            query = sa.select(schema.snapshots.c.data).where(schema.snapshots.c.digest == digest)
            data = orjson.loads(connection.execute(query).scalar_one())
            config = SiteConfig.model_validate(data["config"])
            self._snapshots[digest] = Snapshot(digest, config, data["files"], data["static"])
        return self._snapshots[digest]
