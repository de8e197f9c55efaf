"""A site's jobs that make no asset: plan, refresh and alerts, and the refresh schedule."""

from dataclasses import asdict
from pathlib import Path

from dagster import (
    DefaultScheduleStatus,
    Failure,
    JobDefinition,
    OpExecutionContext,
    RunRequest,
    ScheduleDefinition,
    SkipReason,
)

from seo_pipeline.config.project import Site
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import file_watch, stale_sections
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.heartbeat import open_ledger
from seo_pipeline.orchestration.jobs import one_op_job
from seo_pipeline.orchestration.resources import ProjectResource, register_partitions
from seo_pipeline.stages import alerts
from seo_pipeline.stages.plan import planner

_AWAIT_QUIET = 60.0


def upkeep_jobs(site: str) -> list[JobDefinition]:
    def plan(context: OpExecutionContext, seo_project: ProjectResource) -> None:
        """Read the site's files and queue the pages that changed."""
        run = context.run
        with seo_project.open(site) as workspace:
            worker = workspace.worker(workspace.sites[0], run.run_id)
            try:
                # Writing may have begun again while this run was starting.
                stamp = run.tags.get(names.FILES_TAG)
                if not file_watch.await_quiet(worker.project, worker.site, stamp, _AWAIT_QUIET):
                    raise Failure("the site's files are still being written")
                summary = planner.plan(worker).summary
            except InputError as error:
                context.instance.add_run_tags(run.run_id, {names.BAD_INPUT_TAG: str(error)[:500]})
                raise
            register_partitions(context.instance, worker)
            prune_if_due(worker)
        for reason in summary.held_because:
            context.log.warning(f"The change guard holds this plan for `confirm`: {reason}")
        context.add_output_metadata(asdict(summary))

    def refresh(context: OpExecutionContext, seo_project: ProjectResource) -> None:
        """Queue the pages that are older than their type's `refresh_after`."""
        with seo_project.open(site) as workspace:
            worker = workspace.worker(workspace.sites[0], context.run.run_id)
            context.add_output_metadata({"queued": stale_sections.refresh(worker)})
            prune_if_due(worker)

    def alert(context: OpExecutionContext, seo_project: ProjectResource) -> None:
        """Tell the site's hooks of pauses, held plans and dead letters."""
        with seo_project.open(site) as workspace:
            alerts.deliver(workspace.worker(workspace.sites[0], context.run.run_id))

    return [
        one_op_job(
            names.identifier(site, task),
            action,
            {
                names.SITE_TAG: site,
                names.TASK_TAG: task,
                names.PRIORITY_TAG: str(names.UPKEEP_PRIORITY),
            },
        )
        for task, action in (("plan", plan), ("refresh", refresh), ("alerts", alert))
    ]


def schedules(directory: Path, site: Site) -> list[ScheduleDefinition]:
    name = site.config.name
    if not (cron := site.config.schedules.refresh):
        return []

    def if_stale() -> RunRequest | SkipReason:
        with open_ledger(directory) as ledger:
            if name in ledger.site_names():
                with ledger.read(name) as tx:
                    if stale_sections.any_stale(tx):
                        return RunRequest()
        return SkipReason("No page is older than its type's refresh_after.")

    return [
        ScheduleDefinition(
            names.identifier(name, "refresh_schedule"),
            cron_schedule=cron,
            execution_timezone=site.config.timezone,
            job_name=names.identifier(name, "refresh"),
            execution_fn=lambda _context: if_stale(),
            default_status=DefaultScheduleStatus.RUNNING,
        )
    ]
