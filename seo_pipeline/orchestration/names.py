"""What a site's assets, jobs and partitions are called in Dagster."""

import re

import dagster as dg

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.jobs import PLAN, Stage

STAGE_TAG = "stage"
SITE_TAG = "seo_pipeline/site"
STARTED_BY_TAG = "seo_pipeline/started_by"
TASK_TAG = "seo_pipeline/task"
CONTROL_TAG = "seo_pipeline/control"
HEARTBEAT_TAG = "seo_pipeline/heartbeat"
FILES_TAG = "seo_pipeline/files"
UPSTREAM_TAG = "seo_pipeline/upstream"
BAD_INPUT_TAG = "seo_pipeline/bad_input"
POLL_TAG = "seo_pipeline/poll"
FOUND_NOTHING_TAG = "seo_pipeline/found_nothing"
# The UI hides tags with this prefix.
FIRST_EVENT_TAG = ".dagster/seo_pipeline_first_event"
CAPS_TAG = ".dagster/seo_pipeline_caps"
CONSOLE_TAG = ".dagster/seo_pipeline_console"
BACKFILL_TAG = "dagster/backfill"
PARTITION_TAG = "dagster/partition"
PRIORITY_TAG = "dagster/priority"
QUEUE_TAG = "dagster-celery/queue"
RANGE_START_TAG = "dagster/asset_partition_range_start"
RANGE_END_TAG = "dagster/asset_partition_range_end"

PAGE_PRIORITY = 1_000_000
"""The furthest from zero that a page's priority counts in ordering runs."""
UPKEEP_PRIORITY = 20 * PAGE_PRIORITY
CONTROL_PRIORITY = 30 * PAGE_PRIORITY

_ASSETS: dict[str, str] = {
    PLAN: "plan",
    Stage.DRAFT: "draft",
    Stage.VALIDATE: "validated",
    Stage.PUBLISH: "published",
    Stage.SITEMAP: "sitemap",
    Stage.DEPLOY: "deploy",
}


def identifier(site: str, name: str) -> str:
    """Name a job, sensor or schedule. Dagster allows no hyphen there."""
    return f"{site}_{name}".replace("-", "_")


def asset_key(site: str, stage: str) -> dg.AssetKey:
    return dg.AssetKey([site, _ASSETS[stage]])


def audit_key(site: str) -> dg.AssetKey:
    return dg.AssetKey([site, "audit"])


def search_key(site: str) -> dg.AssetKey:
    return dg.AssetKey([site, "search"])


def refresh_key(site: str) -> dg.AssetKey:
    return dg.AssetKey([site, "refresh"])


def source_key(site: str, source: Source) -> dg.AssetKey:
    return dg.AssetKey([site, "sources", re.sub(r"\W+", "_", source.label, flags=re.ASCII)])


def group(site: str) -> str:
    return identifier(site, "site")


def partitions_name(site: str) -> str:
    return identifier(site, "pages")


def partitions(site: str) -> dg.DynamicPartitionsDefinition:
    return dg.DynamicPartitionsDefinition(name=partitions_name(site))


def queue(stage: Stage) -> str:
    """Name the Celery queue of a stage's steps."""
    return f"seo_pipeline.{stage}"


def range_tags(keys: list[str]) -> dict[str, str]:
    return {RANGE_START_TAG: keys[0], RANGE_END_TAG: keys[-1]}
