"""A site's assets from the plan to the deploy.

A run for each page would be far too slow, so a partition is a stable set of pages, and each step
calls its stage once for a range of partitions.
"""

from collections.abc import Callable, Iterator
from typing import Any

import dagster as dg

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import LINEAGE, PLAN, Stage
from seo_pipeline.orchestration import names, steps
from seo_pipeline.orchestration.compat.lineage import silent_output
from seo_pipeline.orchestration.on_worker import THIS_PROCESS
from seo_pipeline.orchestration.recorder import Recorder
from seo_pipeline.orchestration.resources import ProjectResource
from seo_pipeline.orchestration.selection import Selection, prepare
from seo_pipeline.orchestration.source_assets import source_specs
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.runner import PARTITIONED_STAGES

PARTITIONS_PER_BACKFILL_RUN = 50

DESCRIPTIONS = {
    PLAN: "The pages that the sources and templates ask for, and what has changed for each.",
    Stage.DRAFT: "Each page's content, rendered from its row into an immutable revision.",
    Stage.VALIDATE: "Revisions that passed the checks.",
    Stage.PUBLISH: "Pages written to the destination and read back.",
    Stage.SITEMAP: "Sitemap shards that name only confirmed pages.",
    Stage.DEPLOY: "The completed site, released as one batch, with the pages and runs it carries.",
}
HOW_TO_REDO = (
    "A run does the work that is queued. To do more or less, set `redo` (sections, render, "
    "validate or publish), `pages` or `locale` in the config of the resource `seo_selection`."
)

Outputs = Iterator[dg.MaterializeResult[None]]


def stage_assets(config: SiteConfig) -> Iterator[dg.AssetsDefinition]:
    site = config.name
    upstream = [spec.key for spec in source_specs(config)]
    steps_by_stage: dict[str, Callable[..., Outputs]] = {
        PLAN: _plan_step(site),
        **{stage: _stage_step(site, stage) for stage in PARTITIONED_STAGES},
        Stage.DEPLOY: _deploy_step(site),
    }
    for stage, step in steps_by_stage.items():
        yield _asset(site, stage, upstream, step)
        upstream = [names.asset_key(site, stage)]


def _asset(
    site: str, stage: str, upstream: list[dg.AssetKey], step: Callable[..., Outputs]
) -> dg.AssetsDefinition:
    options: dict[str, Any] = {"description": DESCRIPTIONS[stage]}
    if stage in LINEAGE:
        options["partitions_def"] = names.partitions(site)
        options["backfill_policy"] = dg.BackfillPolicy.multi_run(PARTITIONS_PER_BACKFILL_RUN)
    if stage in PARTITIONED_STAGES:
        options["description"] += f"\n\n{HOW_TO_REDO}"
    queue = names.queue(Stage.DEPLOY if stage == PLAN else Stage(stage))  # it needs the folder too
    made: dg.AssetsDefinition = dg.asset(
        key=names.asset_key(site, stage),
        deps=upstream,
        group_name=names.group(site),
        op_tags={names.STAGE_TAG: str(stage), names.QUEUE_TAG: queue},
        **options,
    )(step)
    return made


def _plan_step(site: str) -> Callable[..., Outputs]:
    def step(context: dg.AssetExecutionContext, seo_project: ProjectResource) -> Outputs:
        has_keys = context.has_partition_key or context.has_partition_key_range
        with seo_project.worker(site, context.run) as (_, worker):
            recorder = Recorder(context, worker)
            planned = steps.plan(context, worker, recorder)
            if site in worker.ledger.site_names():
                stopped = "the change guard holds the plan" if planned.held else None
                recorder.step(PLAN, set(context.partition_keys) if has_keys else (), stopped)
        yield silent_output(steps.describe_plan(planned, recorder))

    return step


def _stage_step(site: str, stage: Stage) -> Callable[..., Outputs]:
    def step(
        context: dg.AssetExecutionContext, seo_project: ProjectResource, seo_selection: Selection
    ) -> Outputs:
        with seo_project.worker(site, context.run, stage) as (workspace, worker):
            recorder, stopped = Recorder(context, worker), None
            scope = prepare(context, workspace, worker, seo_selection)
            try:
                steps.outlast_pauses(
                    context, worker, stage, lambda: THIS_PROCESS.run_stage(worker, stage, scope)
                )
            except Paused as pause:
                stopped = str(pause)
            recorder.step(stage, set(context.partition_keys), stopped)
        yield silent_output()

    return step


def _deploy_step(site: str) -> Callable[..., Outputs]:
    def step(context: dg.AssetExecutionContext, seo_project: ProjectResource) -> Outputs:
        with seo_project.worker(site, context.run) as (_, worker):
            steps.deploy(context, worker, Recorder(context, worker))
        yield silent_output()

    return step
