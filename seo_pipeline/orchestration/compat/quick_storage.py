"""The patches that make Dagster's storage quick. Of what it stores, only times may differ."""

import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import dagster as dg
import sqlalchemy as sa
from alembic.script import ScriptDirectory
from dagster._core.storage.event_log.sql_event_log import SqlEventLogStorage
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.event_log.sqlite.sqlite_event_log import SqliteEventLogStorage
from dagster._core.storage.runs.sql_run_storage import SqlRunStorage
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules.sqlite import sqlite_schedule_storage

from seo_pipeline.orchestration.compat import event_batches, sqlite_connections, sqlite_schema

_EVENTS_AT_ONCE = 200
_PATCHES: list[tuple[object, str, object]] = [
    (sqlite_event_log, "create_engine", sqlite_connections.create_engine),
    (sqlite_run_storage, "create_engine", sqlite_connections.create_engine),
    (sqlite_schedule_storage, "create_engine", sqlite_connections.create_engine),
    (sqlite_run_storage, "check_alembic_revision", sqlite_schema.check_revision),
    (sqlite_schedule_storage, "check_alembic_revision", sqlite_schema.check_revision),
    (SqliteEventLogStorage, "_initdb", sqlite_schema.init_event_log),
    (ScriptDirectory, "from_config", staticmethod(sqlite_schema.scripts)),
    (SqlEventLogStorage, "store_event_batch", event_batches.store_event_batch),
    (dg.DagsterInstance, "handle_new_event", event_batches.handle_new_event),
]
_SCHEMA_QUESTIONS = [
    (SqliteEventLogStorage, "has_table"),
    (SqlEventLogStorage, "has_asset_key_col"),
    (SqlEventLogStorage, "_has_asset_key_col_on_connection"),
    (SqlEventLogStorage, "has_secondary_index"),
    (SqlRunStorage, "has_built_index"),
    (SqlRunStorage, "has_run_stats_index_cols"),
    (SqlRunStorage, "has_backfill_id_column"),
]


@cache
def speed_up_storage() -> None:
    os.environ.setdefault("DAGSTER_EVENT_BATCH_SIZE", str(_EVENTS_AT_ONCE))
    for owner, name, patch in _PATCHES:
        setattr(owner, name, patch)
    for owner, name in _SCHEMA_QUESTIONS:
        setattr(owner, name, _remembering_yes(getattr(owner, name)))


def _remembering_yes(ask: Callable[..., bool]) -> Callable[..., bool]:
    """Dagster asks before most queries whether a migration has been made. None is ever undone."""

    @wraps(ask)
    def remembering(storage: Any, *arguments: Any, **named: Any) -> bool:
        known = vars(storage).setdefault("_seo_pipeline_known", set())
        about = (a for a in (*arguments, *named.values()) if not isinstance(a, sa.Connection))
        question = (ask, *about)
        if question not in known and ask(storage, *arguments, **named):
            known.add(question)
        return question in known

    return remembering
