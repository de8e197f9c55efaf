"""Opening Dagster's SQLite databases, of which each run has its own, without its migrations.

Dagster imports them all each time, only to see that there are some.
"""

from contextlib import suppress
from functools import cache
from typing import Any

import sqlalchemy as sa
from alembic.config import Config
from alembic.script import ScriptDirectory
from dagster._core.storage import sql
from dagster._core.storage.event_log.sqlite.sqlite_event_log import (
    INDEX_SHARD_NAME,
    SqliteEventLogStorage,
)
from dagster._core.storage.runs.sqlite import sqlite_run_storage

from seo_pipeline.orchestration.compat.sqlite_connections import create_engine

_SCHEMA = "SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'"
_read_scripts = ScriptDirectory.from_config
_init_database = SqliteEventLogStorage._initdb


def scripts(config: Config) -> ScriptDirectory:
    is_dagsters = config.get_main_option("script_location") == sql.ALEMBIC_SCRIPTS_LOCATION
    return _migrations() if is_dagsters else _read_scripts(config)


@cache
def _migrations() -> ScriptDirectory:
    return _read_scripts(sql.get_alembic_config(sqlite_run_storage.__file__))


def check_revision(config: Config, connection: sa.Connection) -> Any:
    """Answer a caller that asks only whether the database has been made."""
    revision = _revision(connection)
    return (revision, revision) if revision else sql.check_alembic_revision(config, connection)


def init_event_log(storage: Any, engine: sa.Engine, for_index_shard: bool = False) -> None:
    """Give a run's database the index's schema in one transaction. Dagster takes about fifty."""
    # Whatever else is the matter, such as another process making it too, is Dagster's to handle.
    with suppress(sa.exc.DatabaseError), engine.connect() as connection:
        if _revision(connection) or (not for_index_shard and _copy_schema(storage, connection)):
            return
    _init_database(storage, engine, for_index_shard)


def _copy_schema(storage: Any, connection: sa.Connection) -> bool:
    url = storage.conn_string_for_shard(INDEX_SHARD_NAME)
    with create_engine(url, sa.NullPool).connect() as index:
        revision, schema = _revision(index), index.exec_driver_sql(_SCHEMA).scalars().all()
    if revision:
        for statement in ("PRAGMA journal_mode=WAL", "BEGIN IMMEDIATE", *schema):
            connection.exec_driver_sql(statement).close()
        connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (revision,))
        connection.commit()
    return bool(revision)


def _revision(connection: sa.Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
