"""A project as Dagster definitions."""

import os
import warnings
from pathlib import Path

import dagster as dg

from seo_pipeline.config.project import Project, Site, load_project
from seo_pipeline.orchestration.assets import source_specs, stage_assets
from seo_pipeline.orchestration.audit import audit_asset
from seo_pipeline.orchestration.checks import site_checks
from seo_pipeline.orchestration.controls import control_jobs
from seo_pipeline.orchestration.executors import stage_executor
from seo_pipeline.orchestration.jobs import asset_jobs
from seo_pipeline.orchestration.resources import resources
from seo_pipeline.orchestration.schedules import schedules
from seo_pipeline.orchestration.sensors import site_sensors
from seo_pipeline.orchestration.sensors.reaper import reaper
from seo_pipeline.orchestration.upkeep import upkeep_jobs

# A run for each partition would take days on a large site, so backfills must take ranges.
warnings.filterwarnings("ignore", ".*[bB]ackfill_?[pP]olicy", dg.BetaWarning)
# Dagster passes this parameter to itself.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `Sensor", dg.BetaWarning)


def outline(site: Site) -> object:
    """Return all that a site's definitions depend on. While it is equal, they need no reload."""
    sources = [(spec.key, spec.description, list(spec.deps)) for spec in source_specs(site)]
    return sources, site.config.schedules, site.config.timezone


def build_definitions(project: str | os.PathLike[str] | None = None) -> dg.Definitions:
    """The project in this folder, for `Definitions.merge` to add to a code location.

    The default is the folder in SEO_PIPELINE_PROJECT, or else the current one.
    """
    return _mergeable(load_project(None if project is None else Path(project)), stage_executor())


def definitions_of(
    project: Project, executor: dg.ExecutorDefinition = dg.in_process_executor
) -> dg.Definitions:
    """Return the definitions for a code location that holds nothing else."""
    return dg.Definitions.merge(_mergeable(project, executor), dg.Definitions(executor=executor))


def _mergeable(project: Project, executor: dg.ExecutorDefinition) -> dg.Definitions:
    """Set no default executor, since a code location can have only one. Each job has its own."""
    directory, sites = project.directory, list(project.sites.values())
    jobs = [job for name in project.sites for job in asset_jobs(name, executor) + upkeep_jobs(name)]
    sensors = [sensor for name in project.sites for sensor in site_sensors(directory, name, jobs)]
    return dg.Definitions(
        assets=[
            *(spec for site in sites for spec in source_specs(site)),
            *(stage for site in sites for stage in stage_assets(site)),
            *map(audit_asset, project.sites),
        ],
        asset_checks=[site_checks(name) for name in project.sites],
        jobs=[*jobs, *control_jobs()],
        sensors=[*sensors, reaper(directory)],
        schedules=[schedule for site in sites for schedule in schedules(directory, site)],
        resources=resources(directory),
    )
