"""A site's schedules. Each skips its turn while it would have nothing to do."""

from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from seo_pipeline.config.project import Site
from seo_pipeline.operations import stale_sections
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.audit import NOT_RUN
from seo_pipeline.orchestration.heartbeat import open_ledger


def schedules(directory: Path, site: Site) -> Iterator[dg.ScheduleDefinition]:
    config = site.config

    def refresh(_context: object) -> dg.RunRequest | dg.SkipReason:
        with open_ledger(directory) as ledger:
            if config.name in ledger.site_names():
                with ledger.read(config.name) as tx:
                    if stale_sections.any_stale(tx):
                        return dg.RunRequest()
        return dg.SkipReason("No page is older than its type's refresh_after.")

    def audit(_context: object) -> dg.RunRequest | dg.SkipReason:
        with open_ledger(directory) as ledger:
            return dg.RunRequest() if config.name in ledger.site_names() else dg.SkipReason(NOT_RUN)

    for task, evaluate in (("refresh", refresh), ("audit", audit)):
        if cron := getattr(config.schedules, task):
            yield dg.ScheduleDefinition(
                names.identifier(config.name, f"{task}_schedule"),
                cron_schedule=cron,
                execution_timezone=config.timezone,
                job_name=names.identifier(config.name, task),
                execution_fn=evaluate,
                default_status=dg.DefaultScheduleStatus.RUNNING,
            )
