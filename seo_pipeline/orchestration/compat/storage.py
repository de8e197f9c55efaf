"""What Dagster's storage has no public way to do: find the runs in view, and forget one in full."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    SqlEventLogStorageTable,
)

_EVENTS = SqlEventLogStorageTable.c


def runs_in_view(
    instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey], checks: list[dg.AssetCheckKey]
) -> set[str]:
    """Return the runs that hold the latest result of an asset, a partition or a check."""
    storage: Any = instance.event_log_storage
    found = {
        record.run_id for record in storage.get_latest_asset_check_execution_by_key(checks).values()
    }
    for key in keys:
        found |= _runs_of(storage, _latest_of_each_partition(key))
    return found


def runs_compared_with(
    instance: dg.DagsterInstance, upstream: dg.AssetKey, downstream: dg.AssetKey
) -> set[str]:
    """Return the runs of the upstream events from which the latest downstream ones were made.

    Dagster takes an asset for stale if it cannot compare the upstream version with theirs.
    """
    made = _latest_of_each_partition(downstream).add_columns(_EVENTS.partition).subquery()
    same = made.c.partition.is_(None) | (made.c.partition == _EVENTS.partition)
    before = _latest_of_each_partition(upstream).where(same, made.c.id > _EVENTS.id)
    return _runs_of(instance.event_log_storage, before)


def _latest_of_each_partition(key: dg.AssetKey) -> sa.Select[Any]:
    own = (
        _EVENTS.asset_key == key.to_string(),
        _EVENTS.dagster_event_type == "ASSET_MATERIALIZATION",
    )
    return sa.select(sa.func.max(_EVENTS.id).label("id")).where(*own).group_by(_EVENTS.partition)


def _runs_of(storage: Any, event_ids: sa.Select[Any]) -> set[str]:
    query = sa.select(_EVENTS.run_id).where(_EVENTS.id.in_(event_ids.correlate(None)))
    with storage.index_connection() as connection:
        return set(connection.scalars(query.distinct()))


def delete_run(instance: dg.DagsterInstance, run_id: str) -> None:
    """Dagster's own leaves the run's check results, its output, and on SQLite its file."""
    storage: Any = instance.event_log_storage
    # The run goes last, so that it is found again if this is cut short.
    storage.delete_events(run_id)
    with storage.index_connection() as connection:
        table = AssetCheckExecutionsTable
        connection.execute(table.delete().where(table.c.run_id == run_id))
    shutil.rmtree(Path(instance.storage_directory(), run_id), ignore_errors=True)
    if hasattr(storage, "path_for_shard"):
        for suffix in ("", "-wal", "-shm"):
            Path(storage.path_for_shard(run_id) + suffix).unlink(missing_ok=True)
    instance.run_storage.delete_run(run_id)
