"""What Dagster's UI would show of the site `towns`, worked out by Dagster's own code."""

import asyncio

from dagster import AssetKey, AssetRecordsFilter
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

PARTITIONED = ("plan", "draft", "validated", "published", "sitemap")


def values_of(event):
    return {name: entry.value for name, entry in event.metadata.items()}


def lines_of(event):
    """An event's table of pages, by page."""
    table = event.metadata.get("page_table")
    return {record.data["page"]: record.data for record in table.records} if table else {}


class Shown:
    def __init__(self, instance, definitions):
        self.instance, self.graph = instance, definitions.resolve_asset_graph()

    @property
    def partitions(self):
        return self.instance.get_dynamic_partitions("towns_pages")

    def records(self, asset, partition=None):
        """Materializations, oldest first."""
        which = AssetRecordsFilter(
            AssetKey(["towns", *asset.split("/")]), partition and [partition]
        )
        return self.instance.fetch_materializations(which, 999, ascending=True).records

    def latest(self, asset, partition=None):
        return self.records(asset, partition)[-1].asset_materialization

    def said(self, asset, partition=None):
        return values_of(self.latest(asset, partition))

    def lines(self, asset, partition=None):
        return lines_of(self.latest(asset, partition))

    def observations(self, asset):
        found = self.instance.fetch_observations(AssetKey(["towns", asset]), 999, ascending=True)
        return [record.asset_observation for record in found.records]

    def green(self, asset):
        key = AssetKey(["towns", asset])
        definition = self.graph.get(key).partitions_def
        statuses = self.instance.get_status_by_partition(key, self.partitions, definition) or {}
        return {
            key for key, status in statuses.items() if status and status.value == "MATERIALIZED"
        }

    def not_fresh(self):
        """Each asset and partition that is missing or stale, but for the audit."""
        context = LoadingContextForTest(self.instance)
        resolver = CachingStaleStatusResolver(self.instance, self.graph, context)
        wanted = [(asset, key) for asset in PARTITIONED for key in self.partitions]
        statuses = {
            (asset, key): resolver.get_status(AssetKey(["towns", asset]), key).value
            for asset, key in [*wanted, ("deploy", None)]
        }
        return {which: status for which, status in statuses.items() if status != "FRESH"}

    def checks(self):
        """The results that the UI shows."""
        storage, context = self.instance.event_log_storage, LoadingContextForTest(self.instance)
        records = storage.get_latest_asset_check_execution_by_key(list(self.graph.asset_check_keys))

        async def results():
            return {
                f"{key.asset_key.path[1]}/{key.name}": (await record.resolve_status(context)).value
                for key, record in records.items()
                if await record.targets_latest_materialization(context)
            }

        return asyncio.run(results())

    def failed_checks(self):
        """This also asserts that every check but the audit's has a result."""
        results = self.checks()
        assert len(results.keys() - {"audit/no_findings"}) == len(self.graph.asset_check_keys) - 1
        return {name for name, status in results.items() if status != "SUCCEEDED"}
