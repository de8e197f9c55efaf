"""A site's jobs that make no asset: plan, refresh and alerts."""

from dataclasses import asdict

import dagster as dg

from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import file_watch, stale_sections
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.jobs import one_op_job
from seo_pipeline.orchestration.resources import ProjectResource, register_partitions
from seo_pipeline.stages import alerts
from seo_pipeline.stages.plan import planner

_AWAIT_QUIET = 60.0


def upkeep_jobs(site: str) -> list[dg.JobDefinition]:
    def plan(context: dg.OpExecutionContext, seo_project: ProjectResource) -> None:
        """Read the site's files and queue the pages that changed."""
        run = context.run
        with seo_project.open(site) as workspace:
            worker = workspace.worker(workspace.sites[0], run.run_id)
            try:
                # Writing may have begun again while this run was starting.
                stamp = run.tags.get(names.FILES_TAG)
                if not file_watch.await_quiet(worker, stamp, _AWAIT_QUIET):
                    raise dg.Failure("the site's files are still being written")
                summary = planner.plan(worker).summary
            except InputError as error:
                context.instance.add_run_tags(run.run_id, {names.BAD_INPUT_TAG: str(error)[:500]})
                raise
            register_partitions(context.instance, worker)
            prune_if_due(worker)
        for reason in summary.held_because:
            context.log.warning(f"The change guard holds this plan for `confirm`: {reason}")
        context.add_output_metadata(asdict(summary))

    def refresh(context: dg.OpExecutionContext, seo_project: ProjectResource) -> None:
        """Queue the pages that are older than their type's `refresh_after`."""
        with seo_project.open(site) as workspace:
            worker = workspace.worker(workspace.sites[0], context.run.run_id)
            context.add_output_metadata({"queued": stale_sections.refresh(worker)})
            prune_if_due(worker)

    def alert(context: dg.OpExecutionContext, seo_project: ProjectResource) -> None:
        """Tell the site's hooks of pauses, held plans and dead letters."""
        with seo_project.open(site) as workspace:
            alerts.deliver(workspace.worker(workspace.sites[0], context.run.run_id))

    tags = {names.SITE_TAG: site, names.PRIORITY_TAG: str(names.UPKEEP_PRIORITY)}
    return [
        one_op_job(names.identifier(site, task), action, {**tags, names.TASK_TAG: task})
        for task, action in (("plan", plan), ("refresh", refresh), ("alerts", alert))
    ]
