"""The `Ledger`, which opens the database and hands out transactions.

Every write to a site first locks the site's row. So PostgreSQL behaves as SQLite does under
`BEGIN IMMEDIATE`: one site's writes are serial, none can deadlock, and what a transaction has
read stays true until it commits. Transactions are batches and never span a render or a request.

So a pause, a daily limit or a search for twins is exact across processes, and claims need no
`SKIP LOCKED`.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import sqlalchemy as sa
from filelock import FileLock

from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.project import Project
from seo_pipeline.config.services import database_url
from seo_pipeline.domain.clock import SYSTEM_CLOCK, Clock
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.ledger import migrations, note
from seo_pipeline.ledger.catalog import versions
from seo_pipeline.ledger.control import alerts
from seo_pipeline.ledger.db import counters, engine, faults, identity, postgresql, schema, scopes
from seo_pipeline.ledger.db.sites import SiteLoader
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events
from seo_pipeline.ledger.note import Note

POOL_SIZE = 3
"""A process may use this many connections for its work. Its heartbeat has one more."""


def file_of(project: Project) -> Path:
    return project.state_directory / "ledger.db"


def url_of(project: Project) -> str:
    return database_url() or sqlite_url(file_of(project))


def sqlite_url(file: Path) -> str:
    return sa.URL.create("sqlite", database=str(file)).render_as_string()


def _is_unused(file: Path) -> bool:
    """Tell whether a SQLite ledger is missing or blank. One that cannot be read is neither."""
    with suppress(LedgerUnavailable), Ledger(sqlite_url(file)) as ledger:
        return ledger.is_blank()
    return False


class Found(NamedTuple):
    """What is at the ledger's address: its schema's revision, and which ledger it is."""

    revision: str | None
    """This is None where there is no ledger yet."""
    note: Note


class Ledger:
    def __init__(self, url: str, pool_size: int = POOL_SIZE, clock: Clock = SYSTEM_CLOCK) -> None:
        self.url = url
        self.engine = engine.create(url, pool_size)
        address = sa.make_url(url)
        self.file = address.database if address.drivername == "sqlite" else None
        """This is None on PostgreSQL."""
        self.clock = clock
        self._sites = SiteLoader()
        self.environment = chosen_environment()
        """Its transactions see this environment's sites. None stands for production."""

    @classmethod
    def open(cls, project: Project, *, create: bool = True, clock: Clock = SYSTEM_CLOCK) -> Self:
        """Open and migrate the project's ledger. Without `create`, a missing one reads as empty."""
        ledger = cls(url_of(project), clock=clock)
        try:
            found = ledger.recognize(project)
            if create:
                ledger.settle_in(project, found)
            elif found.revision:
                ledger._migrate(project, found)
            else:
                ledger.close()
                return cls._empty()
        except BaseException:
            ledger.close()
            raise
        return ledger

    def look(self) -> Found:
        """Find what is at the ledger's address, and make or change nothing."""
        if self.file and not os.path.exists(self.file):
            return Found(None, Note("", note.SQLITE))
        with self.read() as tx:
            place = postgresql.address(tx) if tx.postgresql else note.SQLITE
            return Found(migrations.version(tx.connection), Note(identity.copy_of(tx), place))

    def is_blank(self) -> bool:
        if self.file and not os.path.exists(self.file):
            return True
        with self.read() as tx:
            return identity.is_blank(tx)

    def recognize(self, project: Project) -> Found:
        """Find the ledger, and raise `InputError` if the project has been using another ledger."""
        found = self.look()
        if place := self._used_instead(project, found.note):
            raise note.mismatch(project, place, found.note.place, is_blank=self.is_blank())
        return found

    def _used_instead(self, project: Project, here: Note) -> str | None:
        """Return the place of the project's own ledger, unless this one can be it."""
        noted = note.read(project)
        # Another ledger at the same place was deleted or restored. Its destinations will tell.
        if noted and (noted.place == here.place or (here.copy and noted.copy == here.copy)):
            return None
        file = file_of(project)
        if noted:
            # A command that lacked the variable may have made the file, and put nothing in it.
            is_void = noted.place == note.SQLITE and os.path.exists(file) and _is_unused(file)
            return None if is_void else noted.place
        # Release 0.1.0 kept no note, but left other signs.
        if self.file:
            return "PostgreSQL" if note.ran_on_postgresql(project) else None
        return note.SQLITE if not _is_unused(file) and self.is_blank() else None

    def settle_in(self, project: Project, found: Found) -> None:
        """Make the ledger or bring it up to date, and note it as the project's own."""
        self._migrate(project, found)
        with suppress(OSError):  # a read-only project cannot remember, and works all the same
            note.write(project, (found if found.revision == schema.HEAD else self.look()).note)

    def _migrate(self, project: Project, found: Found) -> None:
        if found.revision != schema.HEAD:
            with self.schema_lock(project), self.write() as tx:
                migrations.upgrade(tx.connection)

    @contextmanager
    def schema_lock(self, project: Project) -> Iterator[None]:
        """Wait out another process's migration of the file, which may outlast SQLite's patience."""
        with ExitStack() as stack:
            if self.file:
                try:
                    project.state_directory.mkdir(exist_ok=True)
                    stack.enter_context(FileLock(project.state_directory / "project.lock"))
                except OSError as error:
                    raise faults.of_disk(error, project.state_directory) or error from None
            yield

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
            faults.raise_explained(error, self.file)
            raise
