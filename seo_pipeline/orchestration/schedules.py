"""A site's schedules. Each skips its turn while it would have nothing to do."""

from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import PLAN
from seo_pipeline.operations import stale_sections
from seo_pipeline.orchestration import freshness, names
from seo_pipeline.orchestration.audit import NOT_RUN
from seo_pipeline.orchestration.heartbeat import open_ledger
from seo_pipeline.orchestration.search import NOTHING_TO_SYNC
from seo_pipeline.orchestration.site_runs import SiteRuns


def refresh_specs(config: SiteConfig) -> Iterator[dg.AssetSpec]:
    """Only a site whose pages can go stale has this asset."""
    if any(
        page_type.sections and page_type.refresh_after is not None
        for page_type in config.page_types.values()
    ):
        yield dg.AssetSpec(
            names.refresh_key(config.name),
            deps=[names.asset_key(config.name, PLAN)],
            description="The last look for pages that are older than their type's `refresh_after`.",
            group_name=names.group(config.name),
            freshness_policy=freshness.on_schedule(config.schedules.refresh),
        )


def refreshed(config: SiteConfig, queued: int) -> Iterator[dg.AssetMaterialization]:
    for spec in refresh_specs(config):
        yield dg.AssetMaterialization(
            spec.key, f"Stale pages queued: {queued:,}.", {"queued": queued}
        )


def schedules(directory: Path, config: SiteConfig) -> Iterator[dg.ScheduleDefinition]:
    def refresh(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Queues the pages that are older than their type's `refresh_after`, if there are any."""
        with open_ledger(directory) as ledger:
            if config.name in ledger.site_names():
                with ledger.read(config.name) as tx:
                    if stale_sections.any_stale(tx):
                        return dg.RunRequest()
                for event in refreshed(config, 0):
                    context.instance.report_runless_asset_event(event)
        return dg.SkipReason("No page is older than its type's refresh_after.")

    def audit(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Compares the destination and the sitemaps with the ledger."""
        with open_ledger(directory) as ledger:
            return dg.RunRequest() if config.name in ledger.site_names() else dg.SkipReason(NOT_RUN)

    def search(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Fetches what is new from the site's sources of search figures."""
        with open_ledger(directory) as ledger:
            if config.name not in ledger.site_names():
                return dg.SkipReason(NOTHING_TO_SYNC)
        if SiteRuns(context.instance, config.name, 0).has("search"):
            return dg.SkipReason("The last sync has not ended.")
        return dg.RunRequest()

    tasks = {"refresh": refresh, "audit": audit}
    if config.search.has_sources:
        tasks["search"] = search
    for task, evaluate in tasks.items():
        if cron := getattr(config.schedules, task):
            yield dg.ScheduleDefinition(
                names.identifier(config.name, f"{task}_schedule"),
                description=evaluate.__doc__,
                cron_schedule=cron,
                execution_timezone=config.timezone,
                job_name=names.identifier(config.name, task),
                execution_fn=evaluate,
                default_status=dg.DefaultScheduleStatus.RUNNING,
            )
