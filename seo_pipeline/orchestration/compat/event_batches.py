"""Many asset events at once. Dagster has a path for this, which only its own events take."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any
from uuid import uuid4

import dagster as dg
from dagster._core.events import ASSET_EVENTS, DagsterEventBatchMetadata
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable

_INSERT = SqlEventLogStorageTable.insert()
_INSERT_FOR_IDS = _INSERT.returning(SqlEventLogStorageTable.c.id, sort_by_parameter_order=True)
_handle_new_event = dg.DagsterInstance.handle_new_event
_LAST_STAMP = "_seo_pipeline_last_stamp"
_KNOWN_STORAGES = ("SqliteEventLogStorage", "PostgresEventLogStorage")


def log_events(
    context: dg.OpExecutionContext | dg.AssetExecutionContext,
    events: Sequence[dg.AssetMaterialization | dg.AssetObservation],
) -> None:
    """Do what `context.log_event` does for each of one asset's events. All are stored on return."""
    op = context.op_execution_context if isinstance(context, dg.AssetExecutionContext) else context
    step, batch_id = op.get_step_execution_context(), str(uuid4())
    for place, event in enumerate(events, 1):
        batch = DagsterEventBatchMetadata(batch_id, is_end=place == len(events))
        if isinstance(event, dg.AssetMaterialization):
            op._events.append(dg.DagsterEvent.asset_materialization(step, event, batch))
        else:
            op._events.append(dg.DagsterEvent.asset_observation(step, event, batch))


def store_event_batch(storage: Any, events: Sequence[dg.EventLogEntry]) -> None:
    """Store together each stretch of like events. Dagster's SQL storages would go one by one."""
    is_known = type(storage).__name__ in _KNOWN_STORAGES
    try:
        for (run_id, kind, key), stretch in groupby(events, _likeness):
            if is_known and key and kind in ASSET_EVENTS:
                _store_alike(storage, run_id, list(_a_millisecond_apart(storage, stretch)))
            else:
                for event in stretch:
                    storage.store_event(event)
    except Exception as error:
        raise _Unstored(error) from None


class _Unstored(BaseException):
    """It takes an error past Dagster, which would print it and store the whole batch again."""


def handle_new_event(*arguments: Any, **options: Any) -> None:
    try:
        return _handle_new_event(*arguments, **options)
    except _Unstored as unstored:
        error = unstored.args[0]
    raise error


def _likeness(event: dg.EventLogEntry) -> tuple[str, Any, dg.AssetKey | None]:
    told = event.dagster_event
    return event.run_id, event.dagster_event_type, told.asset_key if told else None


def _a_millisecond_apart(
    storage: Any, events: Iterable[dg.EventLogEntry]
) -> Iterator[dg.EventLogEntry]:
    """An asset's Events tab lists only one of a run's events for each millisecond."""
    for event in events:
        likeness, last = vars(storage).get(_LAST_STAMP, (None, 0))
        millisecond = int(event.timestamp * 1000)
        if likeness == _likeness(event) and millisecond <= last:
            millisecond = last + 1
            event = event._replace(timestamp=(millisecond + 0.5) / 1000)
        vars(storage)[_LAST_STAMP] = _likeness(event), millisecond
        yield event


def _store_alike(storage: Any, run_id: str, events: list[dg.EventLogEntry]) -> None:
    rows = [storage._event_to_row(event) for event in events]
    if storage.is_run_sharded:
        with storage.run_connection(run_id) as connection:
            connection.execute(_INSERT, rows)
    with storage.index_transaction() as connection:
        ids = connection.scalars(_INSERT_FOR_IDS, rows).all()
        storage._store_asset_event_tags(connection, events, ids)
        storage._store_asset_event(connection, events[-1], ids[-1])  # each would replace the last
