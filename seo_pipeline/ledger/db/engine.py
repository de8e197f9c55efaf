"""Connections to SQLite and PostgreSQL, set up so that the two behave alike."""

import sqlite3
from typing import Any
from weakref import WeakSet

import sqlalchemy as sa

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.ledger.db.statement_cache import StatementCache

_LOCK_WAIT = 30
_LOCK_POLL = 0.002
_STALL_LIMIT = 30
_SHARED = {"compiled_cache": StatementCache()}
# Every query is written for an index, whatever share of jobs was eligible at the last ANALYZE.
_PLANNER = "SET LOCAL jit = off; SET LOCAL enable_seqscan = off; SET LOCAL random_page_cost = 1.1"


class _SqliteConnection(sqlite3.Connection):
    """Its cursors end with their transaction, as PostgreSQL's do.

    An exception can keep a half-read cursor alive. That would hold on to its snapshot or its lock,
    and the writes that clean up after the exception would find the ledger locked.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def cursor(self, *arguments: Any) -> Any:
        self._cursors.add(cursor := super().cursor(*arguments))
        return cursor

    def commit(self) -> None:
        self._close_cursors()
        super().commit()

    def rollback(self) -> None:
        self._close_cursors()
        super().rollback()

    def close(self) -> None:
        self._close_cursors()
        super().close()

    def _close_cursors(self) -> None:
        for cursor in self._cursors:
            cursor.close()
        self._cursors.clear()


def begin(connection: sa.Connection, writing: bool) -> None:
    if connection.dialect.name == "sqlite":
        driver = connection.connection.driver_connection
        assert driver
        if writing:
            _lock_sqlite(driver)
        else:
            driver.execute("BEGIN")
    elif writing:
        # Local settings survive a pooler. A frozen process loses its locks.
        connection.exec_driver_sql(
            f"SET LOCAL lock_timeout = '{_LOCK_WAIT}s'; {_PLANNER}; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{_STALL_LIMIT}s'"
        )
    else:
        isolation = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        connection.exec_driver_sql(f"{isolation}; {_PLANNER}")


def now(connection: sa.Connection) -> float:
    if connection.dialect.name == "sqlite":
        clock = "SELECT (julianday('now') - 2440587.5) * 86400.0"
    else:
        clock = "SELECT extract(epoch FROM clock_timestamp())::float8"
    return float(connection.exec_driver_sql(clock).scalar_one())


def create(url: str, pool_size: int) -> sa.Engine:
    pool: dict[str, Any] = {"pool_size": pool_size, "max_overflow": 0}
    if not url.startswith("sqlite"):
        timeout = {"connect_timeout": 10}
        return sa.create_engine(
            url, pool_pre_ping=True, connect_args=timeout, execution_options=_SHARED, **pool
        )
    if url == "sqlite://":
        pool = {"poolclass": sa.StaticPool}
    arguments = {
        "factory": _SqliteConnection,
        "timeout": _LOCK_WAIT,
        "isolation_level": None,
        "check_same_thread": False,
    }
    engine = sa.create_engine(url, connect_args=arguments, execution_options=_SHARED, **pool)
    sa.event.listen(engine, "connect", _tune_sqlite)
    return engine


def _tune_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Changing the journal ignores the busy timeout, so first runs that meet here must retry.
    _execute_when_free(connection, "PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA cache_size = -65536")
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.execute("PRAGMA wal_autocheckpoint = 10000")


def _lock_sqlite(connection: sqlite3.Connection) -> None:
    """SQLite's own wait naps for up to 100 ms at a time, and the lock would lie idle meanwhile."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        _execute_when_free(connection, "BEGIN IMMEDIATE")
    finally:
        connection.execute(f"PRAGMA busy_timeout = {int(_LOCK_WAIT * 1000)}")


def _execute_when_free(connection: sqlite3.Connection, statement: str) -> None:
    deadline = SYSTEM_CLOCK.monotonic() + _LOCK_WAIT
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or SYSTEM_CLOCK.monotonic() > deadline:
                raise
            SYSTEM_CLOCK.sleep(_LOCK_POLL)
