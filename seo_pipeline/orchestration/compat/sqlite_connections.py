"""Engines and connections for Dagster's SQLite storage, which would make both for each query."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sa

_MOST_IDLE = 6
_SHARED_FILES = ("index.db", "runs.db", "schedules.db")
_DEFAULT_TIMEOUT = 5.0


class _IdleConnections:
    """Idle connections, at most one to each file, for as long as anyone asks to keep them."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.keepers = 0
        self.idle: dict[str, _Connection] = {}

    def close_beyond(self, most: int) -> None:
        while len(self.idle) > most:
            sqlite3.Connection.close(self.idle.pop(next(iter(self.idle))))


# A fork starts a pool of its own. It must neither use its parent's connections nor close them.
_pools = [_IdleConnections()]
os.register_at_fork(after_in_child=lambda: _pools.append(_IdleConnections()))


class _Connection(sqlite3.Connection):
    path: str

    def commit(self) -> None:
        has_written = self.in_transaction
        super().commit()
        if has_written:
            # The UI follows a run by watching this file, which SQLite itself changes on closing.
            with suppress(OSError):
                os.utime(self.path)

    def close(self) -> None:
        pool = _pools[-1]
        with pool.lock:
            if not pool.keepers or self.path in pool.idle or self.in_transaction:
                return super().close()
            pool.idle[self.path] = self
            pool.close_beyond(_MOST_IDLE)


@contextmanager
def keeping_connections() -> Iterator[None]:
    """Reuse connections. Each new one reads the schema, and each last one copies the log back."""
    pool = _pools[-1]
    with pool.lock:
        pool.keepers += 1
    try:
        yield
    finally:
        with pool.lock:
            pool.keepers -= 1
            if not pool.keepers and pool is _pools[-1]:
                pool.close_beyond(0)


def create_engine(
    url: str, poolclass: Any, connect_args: dict[str, Any] | None = None
) -> sa.Engine:
    """Stand in for SQLAlchemy's. An engine that is kept compiles each statement once."""
    return _engine(url, poolclass, (connect_args or {}).get("timeout", _DEFAULT_TIMEOUT))


@lru_cache(maxsize=16)
def _engine(url: str, poolclass: Any, timeout: float) -> sa.Engine:
    connect = partial(_connect, str(sa.make_url(url).database), timeout)
    engine = sa.create_engine(url, poolclass=poolclass, creator=connect)
    engine.dispose = lambda close=True: None  # type: ignore[method-assign]  # it holds nothing
    return engine


def _connect(path: str, timeout: float) -> _Connection:
    pool = _pools[-1]
    with pool.lock:
        if idle := pool.idle.pop(path, None):
            return idle
    made = sqlite3.connect(path, timeout, check_same_thread=False, factory=_Connection)
    made.path = path
    if os.path.basename(path) not in _SHARED_FILES:
        # A power cut may then cost a run's log its last lines. Assets' events are in the index too.
        made.execute("PRAGMA synchronous = NORMAL")
    return made
