"""What a site's assets, jobs and partitions are called in Dagster."""

import dagster as dg

from seo_pipeline.domain.jobs import Stage

STAGE_TAG = "stage"
SITE_TAG = "seo_pipeline/site"
STARTED_BY_TAG = "seo_pipeline/started_by"
TASK_TAG = "seo_pipeline/task"
CONTROL_TAG = "seo_pipeline/control"
HEARTBEAT_TAG = "seo_pipeline/heartbeat"
FILES_TAG = "seo_pipeline/files"
UPSTREAM_TAG = "seo_pipeline/upstream"
BAD_INPUT_TAG = "seo_pipeline/bad_input"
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

_ASSETS = {
    Stage.DRAFT: "draft",
    Stage.VALIDATE: "validated",
    Stage.PUBLISH: "published",
    Stage.SITEMAP: "sitemap",
    Stage.DEPLOY: "deploy",
}


def identifier(site: str, name: str) -> str:
    """Name a job, sensor or schedule. Dagster allows no hyphen there."""
    return f"{site}_{name}".replace("-", "_")


def asset_key(site: str, stage: Stage) -> dg.AssetKey:
    return dg.AssetKey([site, _ASSETS[stage]])


def audit_key(site: str) -> dg.AssetKey:
    return dg.AssetKey([site, "audit"])


def partitions_name(site: str) -> str:
    return identifier(site, "pages")


def partitions(site: str) -> dg.DynamicPartitionsDefinition:
    return dg.DynamicPartitionsDefinition(name=partitions_name(site))


def queue(stage: Stage) -> str:
    """Name the Celery queue of a stage's steps."""
    return f"seo_pipeline.{stage}"


def range_tags(keys: list[str]) -> dict[str, str]:
    return {RANGE_START_TAG: keys[0], RANGE_END_TAG: keys[-1]}
