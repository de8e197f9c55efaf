"""The `Ledger`, which opens the database and hands out transactions.

Every write to a site first locks the site's row. So PostgreSQL behaves as SQLite does under
`BEGIN IMMEDIATE`: one site's writes are serial, none can deadlock, and what a transaction has
read stays true until it commits. Transactions are batches and never span a render or a request.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Self

import sqlalchemy as sa
from filelock import FileLock

from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.project import Project, database_url
from seo_pipeline.domain.clock import SYSTEM_CLOCK, Clock
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.catalog import versions
from seo_pipeline.ledger.control import alerts
from seo_pipeline.ledger.db import counters, engine, postgresql, schema, scopes
from seo_pipeline.ledger.db.sites import SiteLoader
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events

POOL_SIZE = 3
"""A process may use this many connections for its work. Its heartbeat has one more."""
_FILE = "ledger.db"


def url_of(project: Project) -> str:
    file = project.state_directory / _FILE
    return database_url() or sa.URL.create("sqlite", database=str(file)).render_as_string()


def _may_exist(project: Project) -> bool:
    return bool(database_url()) or (project.state_directory / _FILE).exists()


class Ledger:
    def __init__(self, url: str, pool_size: int = POOL_SIZE, clock: Clock = SYSTEM_CLOCK) -> None:
        self.url = url
        self.engine = engine.create(url, pool_size)
        self.clock = clock
        self._sites = SiteLoader()
        self.environment = chosen_environment()
        """Its transactions see this environment's sites. None stands for production."""

    @classmethod
    def open(cls, project: Project, *, create: bool = True, clock: Clock = SYSTEM_CLOCK) -> Self:
        """Open and migrate the project's ledger. Without `create`, a missing one reads as empty."""
        if not (create or _may_exist(project)):
            return cls._empty()
        ledger = cls(url_of(project), clock=clock)
        if not create and ledger._version(project) is None:
            ledger.close()
            return cls._empty()
        ledger.migrate(project)
        return ledger

    def migrate(self, project: Project) -> None:
        """Make the project's ledger, or bring it up to date."""
        if self._version(project) != schema.HEAD:
            project.state_directory.mkdir(exist_ok=True)
            with FileLock(project.state_directory / "project.lock"), self.write() as tx:
                migrations.upgrade(tx.connection)

    def _version(self, project: Project) -> str | None:
        if not _may_exist(project):
            return None
        with self.read() as tx:
            return migrations.version(tx.connection)

    @classmethod
    def _empty(cls) -> Self:
        ledger = cls("sqlite://")
        with ledger.write() as tx:
            migrations.create_at_head(tx.connection)
        return ledger

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def read(
        self, site: str | None = None, target_id: int | None = None
    ) -> AbstractContextManager[Transaction]:
        """Open a consistent view that blocks nobody. `target_id` picks another destination."""
        return self._transaction(site, target_id, writing=False)

    @contextmanager
    def write(
        self,
        site: str | None = None,
        by: str | None = None,
        run_id: str | None = None,
        target_id: int | None = None,
    ) -> Iterator[Transaction]:
        """Lock the site, and commit the changes together with their events, alerts and counts."""
        started = self.clock.monotonic()
        with self._transaction(site, target_id, writing=True) as tx:
            tx.by, tx.run_id = by, run_id
            locked = self.clock.monotonic()
            yield tx
            if site:
                tx.metrics.add("writes")
                tx.metrics.add("lock_wait_seconds", locked - started)
                tx.metrics.add("write_seconds", self.clock.monotonic() - locked)
                versions.save_buffered(tx)
                events.save_buffered(tx)
                alerts.queue_for_buffered_events(tx)
                counters.save_buffered(tx)

    def refresh_statistics(self) -> None:
        if self.engine.dialect.name == "postgresql":
            with self.write() as tx:
                postgresql.analyze_outgrown_tables(tx)

    def site_names(self, *, planned: bool = True) -> list[str]:
        """List the sites that have a plan, or without `planned` all that ever began one."""
        sites = schema.sites
        conditions = [sites.c.snapshot.is_not(None)] if planned else []
        with self.read() as tx:
            stored = tx.scalars(sa.select(sites.c.name).where(*conditions))
            return list(filter(None, map(tx.unscoped, stored)))

    def register(self, site: str) -> None:
        with self.read() as tx:
            if tx.exists(schema.sites, schema.sites.c.name == tx.scoped(site)):
                return
        with self.write() as tx:
            tx.insert(schema.sites, ["name"], [(tx.scoped(site),)], "ON CONFLICT DO NOTHING")

    @contextmanager
    def _transaction(
        self, site: str | None, target_id: int | None, *, writing: bool
    ) -> Iterator[Transaction]:
        try:
            with self.engine.begin() as connection:
                engine.begin(connection, writing)
                stored = site and scopes.stored_name(site, self.environment)
                state = self._sites.load(connection, stored, lock=writing) if stored else None
                now = engine.now(connection) + self.clock.offset
                tx = Transaction(connection, now, self.environment)
                if state:
                    tx.site = replace(state, target_id=target_id) if target_id else state
                yield tx
        except Exception as error:
            if engine.is_outage(error):
                cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
                raise LedgerUnavailable(f"the ledger is unavailable: {cause}") from error
            raise
