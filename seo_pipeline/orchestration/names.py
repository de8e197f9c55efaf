"""What a site's assets, jobs and partitions are called in Dagster."""

from dagster import AssetKey, DynamicPartitionsDefinition

from seo_pipeline.domain.jobs import Stage

STAGE_TAG = "stage"
SITE_TAG = "seo_pipeline/site"
STARTED_BY_TAG = "seo_pipeline/started_by"
RANGE_START_TAG = "dagster/asset_partition_range_start"
RANGE_END_TAG = "dagster/asset_partition_range_end"

_ASSETS = {
    Stage.DRAFT: "draft",
    Stage.VALIDATE: "validated",
    Stage.PUBLISH: "published",
    Stage.SITEMAP: "sitemap",
    Stage.DEPLOY: "deploy",
}


def identifier(site: str, name: str) -> str:
    """For jobs, sensors and schedules, whose names cannot hold a hyphen."""
    return f"{site}_{name}".replace("-", "_")


def asset_key(site: str, stage: Stage) -> AssetKey:
    return AssetKey([site, _ASSETS[stage]])


def partitions_name(site: str) -> str:
    return identifier(site, "pages")


def partitions(site: str) -> DynamicPartitionsDefinition:
    return DynamicPartitionsDefinition(name=partitions_name(site))


def range_tags(keys: list[str]) -> dict[str, str]:
    return {RANGE_START_TAG: keys[0], RANGE_END_TAG: keys[-1]}
