"""A project as Dagster definitions. Building them reads `site.yaml`, and writes nothing."""

import os
import warnings
from pathlib import Path

import dagster as dg

from seo_pipeline.config.project import Project, Site, load_project
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.orchestration.assets import stage_assets
from seo_pipeline.orchestration.audit import audit_asset
from seo_pipeline.orchestration.checks import site_checks
from seo_pipeline.orchestration.controls import control_jobs
from seo_pipeline.orchestration.executors import stage_executor
from seo_pipeline.orchestration.explain import explain_job
from seo_pipeline.orchestration.jobs import asset_jobs
from seo_pipeline.orchestration.resources import resources
from seo_pipeline.orchestration.schedules import refresh_specs, schedules
from seo_pipeline.orchestration.search import search_assets, upstream_of
from seo_pipeline.orchestration.sensors import site_sensors
from seo_pipeline.orchestration.sensors.reaper import reaper
from seo_pipeline.orchestration.source_assets import source_specs
from seo_pipeline.orchestration.upkeep import upkeep_jobs

# A run for each partition would take days on a large site, so backfills must take ranges.
warnings.filterwarnings("ignore", ".*[bB]ackfill_?[pP]olicy", dg.BetaWarning)
# Dagster passes this parameter to itself.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `Sensor", dg.BetaWarning)


def outline(site: Site) -> object:
    """Return all that a site's definitions depend on. While it is equal, they need no reload."""
    specs = [*source_specs(site.config), *refresh_specs(site.config)]
    described = [(s.key, s.description, list(s.deps), s.freshness_policy) for s in specs]
    search = site.config.search.has_sources, upstream_of(site.config)
    return described, search, site.config.schedules, site.config.timezone


def build_definitions(project: str | os.PathLike[str] | None = None) -> dg.Definitions:
    """The project in this folder, for `Definitions.merge` to add to a code location.

    The default is the folder in SEO_PIPELINE_PROJECT, or else the current one.
    """
    loaded = load_project(None if project is None else Path(project))
    return _mergeable(loaded, stage_executor(loaded.directory))


def definitions_of(
    project: Project, executor: dg.ExecutorDefinition = dg.in_process_executor
) -> dg.Definitions:
    """Return the definitions for a code location that holds nothing else."""
    return dg.Definitions.merge(_mergeable(project, executor), dg.Definitions(executor=executor))


def _mergeable(project: Project, executor: dg.ExecutorDefinition) -> dg.Definitions:
    """Set no default executor, since a code location can have only one. Each job has its own."""
    directory, sites = project.directory, [site.config for site in project.sites.values()]
    jobs = [job for site in sites for job in asset_jobs(site, executor) + upkeep_jobs(site)]
    sensors = [sensor for name in project.sites for sensor in site_sensors(directory, name, jobs)]
    return dg.Definitions(
        assets=[asset for site in sites for asset in _assets(site)],
        asset_checks=[checks for name in project.sites for checks in site_checks(name)],
        jobs=[*jobs, *control_jobs(), explain_job()],
        sensors=[*sensors, reaper(directory)],
        schedules=[schedule for site in sites for schedule in schedules(directory, site)],
        resources=resources(directory),
    )


def _assets(site: SiteConfig) -> list[dg.AssetSpec | dg.AssetsDefinition]:
    return [
        *source_specs(site),
        *stage_assets(site),
        *refresh_specs(site),
        audit_asset(site),
        *search_assets(site),
    ]
