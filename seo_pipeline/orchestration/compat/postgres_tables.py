"""Making Dagster's PostgreSQL tables in one transaction.

Dagster commits them one by one, and takes its main table as proof of the rest. A first run that
was killed in between would leave storage that never works. It has no public way to do this.
"""

import io
from contextlib import redirect_stderr

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log.schema import SqlEventLogStorageMetadata
from dagster._core.storage.runs.schema import RunStorageSqlMetadata
from dagster._core.storage.schedules.schema import ScheduleStorageSqlMetadata
from dagster._core.storage.sql import stamp_alembic_rev
from dagster_postgres import run_storage
from dagster_postgres.utils import pg_alembic_config

_LOCK_ID = 0x5E0_DA657E5
_STORAGES = (SqlEventLogStorageMetadata, RunStorageSqlMetadata, ScheduleStorageSqlMetadata)


def create(url: str) -> None:
    """Does nothing to a database that Dagster already uses."""
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        # The project's file lock covers one machine.
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_ID)))
        if {"runs", "event_logs"}.isdisjoint(sa.inspect(connection).get_table_names()):
            for metadata in _STORAGES:
                metadata.create_all(connection)
            stamp_alembic_rev(pg_alembic_config(run_storage.__file__), connection)


def mark_migrated(instance: dg.DagsterInstance) -> None:
    """Do what Dagster does after making its own tables. This is safe to repeat."""
    with redirect_stderr(io.StringIO()):  # it draws progress bars, even over no rows
        instance.run_storage.migrate()
        if instance.schedule_storage:
            instance.schedule_storage.migrate()
        instance.reindex()
