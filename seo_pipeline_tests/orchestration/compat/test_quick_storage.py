"""Dagster's storage, as patched, holds what it would hold anyway."""

import sqlite3
import threading
import time
from contextlib import closing
from unittest.mock import patch

import dagster as dg
import pytest
import sqlalchemy as sa

from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.compat import lineage, sqlite_schema
from seo_pipeline.orchestration.compat.event_batches import log_events
from seo_pipeline.orchestration.compat.sqlite_connections import keeping_connections
from seo_pipeline_tests.support.outcomes import on_sqlite

KEYS = list("abcde")


@pytest.fixture
def instance(database_url, project):
    project.save()
    with open_instance(load_project(project.directory)) as instance, keeping_connections():
        yield instance


def stored_by_a_run(instance, name):
    @dg.asset(name=name, partitions_def=dg.StaticPartitionsDefinition(KEYS))
    def asset(context):
        made = [
            dg.AssetMaterialization(name, key, {"n": n}, key, lineage.version_tags(key))
            for n, key in enumerate(KEYS[:4])
        ]
        log_events(context, [*made, dg.AssetObservation(name, partition="e")])
        assert instance.get_materialized_partitions(context.asset_key) == set(KEYS[:4])
        yield lineage.silent_output()

    run_id = dg.materialize([asset], instance=instance, tags=names.range_tags(KEYS)).run_id
    key, storage = dg.AssetKey(name), instance.event_log_storage
    records = instance.fetch_materializations(key, 10, ascending=True).records
    assert lineage.latest_materialization(instance, key) == records[-1]
    told = [entry.dagster_event for entry in instance.all_logs(run_id) if entry.dagster_event]
    keys = {record.storage_id: record.partition_key for record in records}
    assert storage.get_latest_storage_id_by_partition(key, told[0].event_type).keys() == set(KEYS)
    return (
        [(event.event_type, event.partition) for event in told[5:]],
        [(record.partition_key, record.asset_materialization.metadata) for record in records],
        {keys[id_]: tags for id_, tags in tags_by_event(storage, key).items()},
    )


def tags_by_event(storage, key):
    query = sa.text("SELECT event_id, key, value FROM asset_event_tags WHERE asset_key = :key")
    with storage.index_connection() as connection:
        rows = connection.execute(query, {"key": key.to_string()})
        return {event_id: tag for event_id, *tag in rows}


def test_a_batch_stores_what_single_events_would(instance, monkeypatch):
    storage = instance.event_log_storage
    with patch.object(storage, "store_event", wraps=storage.store_event) as singly:
        together = stored_by_a_run(instance, "together")
    assert not any(call.args[0].dagster_event.asset_key for call in singly.mock_calls)
    monkeypatch.setenv("DAGSTER_EVENT_BATCH_SIZE", "0")
    assert together == stored_by_a_run(instance, "singly")
    assert [tag[1] for _, tag in sorted(together[2].items())] == KEYS[:4]


@on_sqlite
def test_the_ui_can_tell_a_runs_events_apart_by_their_milliseconds(instance, monkeypatch):
    monkeypatch.setenv("DAGSTER_EVENT_BATCH_SIZE", "3")
    with (
        patch("time.time", return_value=time.time()),
        patch("time.time_ns", return_value=time.time_ns()),
    ):
        stored_by_a_run(instance, "at_once")
    records = instance.fetch_materializations(dg.AssetKey("at_once"), 10, ascending=True).records
    first, *later = (int(record.timestamp * 1000) for record in records)
    assert later == [first + 1, first + 2, first + 3]


def note(storage, run_id):
    storage.store_event(dg.EventLogEntry(None, 10, "a line", run_id, 1.0))


@on_sqlite
def test_a_runs_database_is_the_one_that_dagster_would_make(instance):
    storage = instance.event_log_storage

    def made(run_id):
        assert not storage.get_logs_for_run(run_id)
        with closing(sqlite3.connect(storage.path_for_shard(run_id))) as database:
            return sorted(database.iterdump()), database.execute("PRAGMA journal_mode").fetchall()

    with patch.object(sqlite_schema, "_init_database", side_effect=AssertionError):
        ours = made("run")
    with patch.object(sqlite_schema, "_copy_schema", return_value=False):
        assert made("dagsters") == ours


@on_sqlite
def test_the_ui_follows_a_run_that_keeps_its_connection(instance):
    storage, seen = instance.event_log_storage, threading.Event()
    note(storage, "run")
    storage.watch("run", storage.get_records_for_run("run").cursor, lambda *_: seen.set())
    note(storage, "run")
    assert seen.wait(30)
