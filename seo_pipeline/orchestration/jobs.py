"""A site's jobs. Those of one stage carry its tag, which `dagster.yaml` caps."""

from typing import Any

from dagster import AssetSelection, define_asset_job

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.orchestration import names
from seo_pipeline.stages.running import PARTITIONED_STAGES


def asset_jobs(site: str) -> list[Any]:
    stage_jobs = [
        define_asset_job(
            names.identifier(site, stage),
            AssetSelection.assets(names.asset_key(site, stage)),
            tags={names.SITE_TAG: site, names.STAGE_TAG: stage.value},
        )
        for stage in Stage
    ]
    all_stages = define_asset_job(
        names.identifier(site, "pages"),
        AssetSelection.assets(*(names.asset_key(site, stage) for stage in PARTITIONED_STAGES)),
        description="Takes partitions from draft to sitemap in one run.",
        tags={names.SITE_TAG: site},
    )
    return [*stage_jobs, all_stages]
