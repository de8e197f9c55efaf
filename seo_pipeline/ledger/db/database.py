"""Opening the ledger, and its transactions.

Every write to a site first locks the site's row. So PostgreSQL behaves as SQLite does under
`BEGIN IMMEDIATE`: one site's writes take turns, none can deadlock, and what a transaction has
read stays true until it commits. Transactions are batches and never span a render or a request.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import sqlalchemy as sa
from filelock import FileLock

from seo_pipeline.config.project import Project, database_url
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.db.transaction import SiteState, Transaction

POOL_SIZE = 3
"""Connections a process may hold for its work. Its heartbeat has one more to itself."""

_LOCK_WAIT = 30
_STALL_LIMIT = 30
# Every query is written for an index, whatever share of jobs was eligible at the last ANALYZE.
_PLANNER = "SET LOCAL jit = off; SET LOCAL enable_seqscan = off; SET LOCAL random_page_cost = 1.1"
_SITE = sa.select(schema.sites, migrations.VERSION).where(
    schema.sites.c.name == sa.bindparam("name")
)
_LOCKED_SITE = _SITE.with_for_update(of=schema.sites)


class LedgerUnavailable(Exception):
    """The database cannot be reached or written now. The transaction may or may not be in."""


class UnknownSite(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"site {name} has not been run yet")


class Ledger:
    def __init__(self, url: str, pool_size: int = POOL_SIZE) -> None:
        self.url = url
        self.engine = _engine(url, pool_size)
        self.clock_offset = 0.0
        """Added to the database's clock, so that tests can let time pass."""
        self._snapshots: dict[str, Snapshot] = {}

    @classmethod
    def open(cls, project: Project, *, create: bool = True) -> Self:
        """The project's ledger, migrated. Without `create`, a missing one reads as empty."""
        file = project.state_directory / "ledger.db"
        server = database_url()
        if not (create or server or file.exists()):
            return cls._empty()
        ledger = cls(server or sa.URL.create("sqlite", database=str(file)).render_as_string())
        if not server:
            project.state_directory.mkdir(exist_ok=True)
        if not server and not file.exists():
            version = None
        else:
            with ledger.read() as tx:
                version = migrations.version(tx.connection)
        if version is None and not create:
            ledger.close()
            return cls._empty()
        if version != migrations.HEAD:
            project.state_directory.mkdir(exist_ok=True)
            with FileLock(project.state_directory / "project.lock"), ledger.write() as tx:
                migrations.upgrade(tx.connection)
        return ledger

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

    @contextmanager
    def read(self, site: str | None = None) -> Iterator[Transaction]:
        """A consistent view, which blocks nobody."""
        with self._transaction(site, writing=False) as tx:
            yield tx

    @contextmanager
    def write(
        self, site: str | None = None, actor: str | None = None, run_id: str | None = None
    ) -> Iterator[Transaction]:
        started = time.monotonic()
        with self._transaction(site, writing=True) as tx:
            locked = time.monotonic()
            tx.actor, tx.run_id = actor, run_id
            yield tx
            if site:
                tx.count("writes")
                tx.count("lock_wait_seconds", locked - started)
                tx.count("write_seconds", time.monotonic() - locked)
                tx.flush()

    def site_names(self, *, planned: bool = True) -> list[str]:
        """The sites that have a plan, or else all for which one was ever begun."""
        sites = schema.sites
        conditions = [sites.c.snapshot.is_not(None)] if planned else []
        with self.read() as tx:
            return tx.scalars(sa.select(sites.c.name).where(*conditions))

    def register(self, site: str) -> None:
        with self.read() as tx:
            if tx.exists(schema.sites, schema.sites.c.name == site):
                return
        with self.write() as tx:
            tx.insert(schema.sites, ["name"], [(site,)], "ON CONFLICT DO NOTHING")

    @contextmanager
    def _transaction(self, site: str | None, *, writing: bool) -> Iterator[Transaction]:
        try:
            with self.engine.begin() as connection:
                _begin(connection, writing)
                state = _site_state(connection, site, writing) if site else None
                tx = Transaction(connection, _now(connection) + self.clock_offset, self._snapshots)
                if state:
                    tx.site = state
                yield tx
        except Exception as error:
            if _is_outage(error):
                cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
                raise LedgerUnavailable(f"the ledger is unavailable: {cause}") from error
            raise


def _is_outage(error: Exception) -> bool:
    # By name, since batched inserts raise the driver's own classes.
    names = {kind.__name__ for kind in type(error).__mro__}
    driver = type(error).__module__.startswith(("sqlalchemy", "psycopg2", "sqlite3"))
    outages = {"OperationalError", "InterfaceError", "TimeoutError"}
    return driver and bool(names & outages or getattr(error, "connection_invalidated", False))


def _begin(connection: sa.Connection, writing: bool) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
    elif writing:
        # Local to the transaction, so they survive a pooler. A frozen process loses its locks.
        connection.exec_driver_sql(
            f"SET LOCAL lock_timeout = '{_LOCK_WAIT}s'; {_PLANNER}; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{_STALL_LIMIT}s'"
        )
    else:
        connection.exec_driver_sql(
            f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLANNER}"
        )


def _site_state(connection: sa.Connection, name: str, lock: bool) -> SiteState:
    row = connection.execute(_LOCKED_SITE if lock else _SITE, {"name": name}).first()
    if row is None:
        raise UnknownSite(name)
    migrations.refuse_newer(row[-1])
    return SiteState(*row[:-1])


def _now(connection: sa.Connection) -> float:
    if connection.dialect.name == "sqlite":
        clock = "SELECT (julianday('now') - 2440587.5) * 86400.0"
    else:
        clock = "SELECT extract(epoch FROM clock_timestamp())::float8"
    return float(connection.exec_driver_sql(clock).scalar_one())


def _engine(url: str, pool_size: int) -> sa.Engine:
    pool: dict[str, Any] = {"pool_size": pool_size, "max_overflow": 0}
    if not url.startswith("sqlite"):
        return sa.create_engine(
            url, pool_pre_ping=True, connect_args={"connect_timeout": 10}, **pool
        )
    if url == "sqlite://":
        pool = {"poolclass": sa.StaticPool}
    arguments = {"timeout": _LOCK_WAIT, "isolation_level": None, "check_same_thread": False}
    engine = sa.create_engine(url, connect_args=arguments, **pool)
    sa.event.listen(engine, "connect", _tune_sqlite)
    return engine


def _tune_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Changing the journal ignores the busy timeout, so first runs that meet here take turns.
    deadline = time.monotonic() + _LOCK_WAIT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA cache_size = -65536")
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.execute("PRAGMA wal_autocheckpoint = 10000")
