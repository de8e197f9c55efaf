"""Materializations that a step logs itself, with all that Dagster's staleness needs.

Dagster's own would mark every partition of a run's range, and give them all one data version.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import dagster as dg
from dagster._core.definitions import data_version as tags
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION


def silent_output(metadata: Mapping[str, Any] | None = None) -> dg.MaterializeResult[None]:
    """Return an output that lets the run's next steps start, and that materializes nothing."""
    silence = {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True}
    return dg.MaterializeResult(metadata={**(metadata or {}), **silence})


def version_tags(version: str) -> dict[str, str]:
    return {tags.DATA_VERSION_TAG: version, tags.DATA_VERSION_IS_USER_PROVIDED_TAG: "true"}


def provenance_tags(instance: dg.DagsterInstance, upstream: dg.AssetKey) -> dict[str, str]:
    """Say that an event is made from a partitioned asset as it is now."""
    latest = latest_materialization(instance, upstream)
    pointer = str(latest.storage_id) if latest else tags.NULL_EVENT_POINTER
    return {
        tags.CODE_VERSION_TAG: "seo-pipeline",
        # Dagster judges each upstream partition by its own events after the pointer.
        tags.get_input_data_version_tag(upstream): pointer,
        tags.get_input_event_pointer_tag(upstream): pointer,
    }


def latest_materialization(
    instance: dg.DagsterInstance, key: dg.AssetKey
) -> dg.EventLogRecord | None:
    return latest_materializations(instance, [key]).get(key)


def latest_materializations(
    instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey]
) -> dict[dg.AssetKey, dg.EventLogRecord | None]:
    entries = (record.asset_entry for record in instance.get_asset_records(list(keys)))
    return {entry.asset_key: entry.last_materialization_record for entry in entries}


def check_target(latest: dg.EventLogRecord | None) -> Target | None:
    """Tie a check's result to a materialization. Dagster shows only those of the latest."""
    if latest is None:
        return None
    return Target(storage_id=latest.storage_id, run_id=latest.run_id, timestamp=latest.timestamp)


def latest_version(instance: dg.DagsterInstance, key: dg.AssetKey) -> str | None:
    latest = latest_materialization(instance, key)
    event = latest.asset_materialization if latest else None
    return (event.tags or {}).get(tags.DATA_VERSION_TAG) if event else None
