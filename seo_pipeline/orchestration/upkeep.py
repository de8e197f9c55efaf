"""A site's jobs of one op, which need no partitions to be chosen.

The docstring of each job's function is its description in Dagster's UI.
"""

from collections.abc import Callable

import dagster as dg

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import PAGE_STAGES, PLAN, Stage
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import progress, stale_sections
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline.orchestration import names, steps
from seo_pipeline.orchestration.jobs import one_op_job
from seo_pipeline.orchestration.recorder import Recorder
from seo_pipeline.orchestration.resources import ProjectResource
from seo_pipeline.orchestration.schedules import refreshed
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages import alerts
from seo_pipeline.stages.runner import run_stage
from seo_pipeline.stages.worker import Worker

Context = dg.OpExecutionContext


def plan(context: Context, worker: Worker) -> None:
    """Reads the site's sources and files, and queues the pages that have changed."""
    _plan(context, worker, Recorder(context, worker))


def poll(context: Context, worker: Worker) -> None:
    """Looks at the sources that are URLs or queries, and plans the site if one has changed."""
    polled = context.run.tags.get(names.POLL_TAG)
    recorder, had_error = Recorder(context, worker), progress.plan_error(worker)
    if not (_plan(context, worker, recorder, polled.split(",") if polled else None) or had_error):
        context.instance.add_run_tags(context.run.run_id, {names.FOUND_NOTHING_TAG: "true"})


def _plan(
    context: Context, worker: Worker, recorder: Recorder, polled: list[str] | None = None
) -> bool:
    """Return whether the input was new."""
    planned = steps.plan(context, worker, recorder, polled)
    if planned.is_new:
        recorder.catch_up()
    said = steps.describe_plan(planned, recorder)
    context.add_output_metadata(said)
    if planned.is_new:
        key = names.asset_key(worker.site_name, PLAN)
        context.log_event(dg.AssetObservation(key, said["summary"], metadata=said))
    recorder.checks()
    return planned.is_new


def build(context: Context, worker: Worker) -> None:
    """Plans the whole site, takes it through every stage and deploys it, all in this one run."""
    plan(context, worker)
    if worker.site_name not in worker.ledger.site_names():
        return
    recorder = Recorder(context, worker)
    try:
        # Publishing a page can free others, or change what those that refer to it say.
        while sum(run_stage(worker, stage, Scope()) for stage in PAGE_STAGES):
            pass
        run_stage(worker, Stage.SITEMAP, Scope())
    except Paused as pause:
        context.log.warning(f"Stopped: {pause}")
    recorder.catch_up()
    if progress.needs_deploy(worker):
        steps.deploy(context, worker, recorder)


def report(context: Context, worker: Worker) -> None:
    """Materializes the partitions that are done, but were changed by a command or a lost run."""
    Recorder(context, worker).catch_up()


def refresh(context: Context, worker: Worker) -> None:
    """Queues the pages that are older than their type's `refresh_after`."""
    queued = stale_sections.refresh(worker)
    context.add_output_metadata({"queued": queued})
    for event in refreshed(worker.site.config, queued):
        context.log_event(event)
    prune_if_due(worker)


def alert(_context: Context, worker: Worker) -> None:
    """Tells the site's hooks of pauses, held plans and dead letters."""
    alerts.deliver(worker)


def upkeep_jobs(config: SiteConfig) -> list[dg.JobDefinition]:
    tasks = {"plan": plan, "build": build, "report": report, "refresh": refresh, "alerts": alert}
    if any(source.poll_interval for source in config.sources.values()):
        tasks["poll"] = poll
    return [_job(config.name, task, action) for task, action in tasks.items()]


def _job(site: str, task: str, action: Callable[[Context, Worker], None]) -> dg.JobDefinition:
    def step(context: dg.OpExecutionContext, seo_project: ProjectResource) -> None:
        with seo_project.worker(site, context.run) as (_, worker):
            action(context, worker)

    step.__doc__ = action.__doc__
    priority = str(names.UPKEEP_PRIORITY)
    tags = {names.SITE_TAG: site, names.TASK_TAG: task, names.PRIORITY_TAG: priority}
    return one_op_job(names.identifier(site, task), step, tags)
