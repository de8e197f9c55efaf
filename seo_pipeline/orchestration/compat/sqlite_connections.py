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


class _Shelf:
    """Idle connections, at most one to each file, for as long as anyone asks to keep them."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.keepers = 0
        self.idle: dict[str, _Connection] = {}

    def close_beyond(self, most: int) -> None:
        while len(self.idle) > most:
            sqlite3.Connection.close(self.idle.pop(next(iter(self.idle))))


# A fork starts a shelf of its own. It must neither use its parent's connections nor close them.
_shelves = [_Shelf()]
os.register_at_fork(after_in_child=lambda: _shelves.append(_Shelf()))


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
        shelf = _shelves[-1]
        with shelf.lock:
            if not shelf.keepers or self.path in shelf.idle or self.in_transaction:
                return super().close()
            shelf.idle[self.path] = self
            shelf.close_beyond(_MOST_IDLE)


@contextmanager
def keeping_connections() -> Iterator[None]:
    """Reuse connections. Each new one reads the schema, and each last one copies the log back."""
    shelf = _shelves[-1]
    with shelf.lock:
        shelf.keepers += 1
    try:
        yield
    finally:
        with shelf.lock:
            shelf.keepers -= 1
            if not shelf.keepers and shelf is _shelves[-1]:
                shelf.close_beyond(0)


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
    shelf = _shelves[-1]
    with shelf.lock:
        if idle := shelf.idle.pop(path, None):
            return idle
    made = sqlite3.connect(path, timeout, check_same_thread=False, factory=_Connection)
    made.path = path
    if os.path.basename(path) not in _SHARED_FILES:
        # A power cut may then cost a run's log its last lines. Assets' events are in the index too.
        made.execute("PRAGMA synchronous = NORMAL")
    return made
