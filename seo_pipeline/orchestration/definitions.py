"""A project as Dagster definitions."""

import warnings

from dagster import BetaWarning, Definitions, in_process_executor

from seo_pipeline.config.project import Project
from seo_pipeline.orchestration.assets import source_specs, stage_assets
from seo_pipeline.orchestration.jobs import asset_jobs
from seo_pipeline.orchestration.resources import (
    PROJECT_KEY,
    SELECTION_KEY,
    ProjectResource,
    Selection,
)

# A run for each partition would take days on a large site, so backfills must take ranges.
warnings.filterwarnings("ignore", ".*[bB]ackfill_?[pP]olicy", BetaWarning)


def definitions_of(project: Project) -> Definitions:
    sites = list(project.sites.values())
    return Definitions(
        assets=[
            *(spec for site in sites for spec in source_specs(site)),
            *(stage for site in sites for stage in stage_assets(site)),
        ],
        jobs=[job for site in sites for job in asset_jobs(site.config.name)],
        resources={
            PROJECT_KEY: ProjectResource(directory=str(project.directory)),
            SELECTION_KEY: Selection.configure_at_launch(),
        },
        # A run's steps follow one another, so a process for each would only add start-up time.
        executor=in_process_executor,
    )
