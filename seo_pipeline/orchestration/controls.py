"""Pause, resume and confirm, as jobs to launch from the Dagster UI."""

import dagster as dg
from pydantic import Field

from seo_pipeline.config.values import parse_duration
from seo_pipeline.operations import pauses
from seo_pipeline.operations.plans import held_plan
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.orchestration.jobs import control_job
from seo_pipeline.orchestration.partitions import register_partitions
from seo_pipeline.orchestration.recorder import Recorder
from seo_pipeline.orchestration.resources import ProjectResource


class Decision(dg.Config):
    site: str | None = Field(None, description="Act on one site. Default: all.")
    by: str = Field("the Dagster UI", description="Who decides.")


class Pause(Decision):
    reason: str = Field(description="Why; `status` and the sensors show it.")
    only_deploy: bool = Field(False, description="Pause deploys alone.")
    drain: bool = Field(False, description="Also wait for the jobs that workers have leased.")


class Resume(Decision):
    reason: str = Field("", description="Why; it is recorded.")
    ramp: str = Field("5m", description="Time to full speed; 0s for at once.")
    canary: int = Field(0, ge=0, description="Publish this many pages first, as a canary.")
    hold_deploys: bool = Field(False, description="Hold deploys until `seo-pipeline deploy`.")


def pause(context: dg.OpExecutionContext, config: Pause, seo_project: ProjectResource) -> None:
    """Stop new work. Succeeds once nothing public can change."""
    with seo_project.open(config.site, despite_errors=True) as workspace:
        report = pauses.pause(
            workspace,
            config.by,
            config.reason,
            whole_project=config.site is None,
            only_deploy=config.only_deploy,
            drain=config.drain,
            run_id=context.run.run_id,
        )
        _update_checks(context, workspace)
    context.add_output_metadata(dict(report))
    if in_flight := [work for site in report["sites"].values() for work in site["in_flight"]]:
        raise dg.Failure(f"paused, but this is still in flight: {'; '.join(in_flight)}")


def resume(context: dg.OpExecutionContext, config: Resume, seo_project: ProjectResource) -> None:
    """Check that it is safe, then restart in layers."""
    try:
        ramp = parse_duration(config.ramp)
    except ValueError as error:
        raise dg.Failure(f"ramp: {error}") from None
    with seo_project.open(config.site) as workspace:
        report = pauses.resume(
            workspace,
            config.by,
            config.reason,
            whole_project=config.site is None,
            ramp=ramp,
            canary=config.canary,
            hold_deploys=config.hold_deploys,
            run_id=context.run.run_id,
        )
        _update_checks(context, workspace)
    context.add_output_metadata(report)
    sites = report["sites"].items()
    problems = [f"{name}: {why}" for name, site in sites for why in site["problems"]]
    if problems:
        raise dg.Failure(f"not resumed: {'; '.join(problems)}")


def confirm(context: dg.OpExecutionContext, config: Decision, seo_project: ProjectResource) -> None:
    """Release the plan that the change guard is holding, and only that one."""
    with seo_project.open(config.site) as workspace:
        sites = held_plan.confirm(workspace, config.by, context.run.run_id)
        for name in sites:
            worker = workspace.worker(workspace.project.sites[name], context.run.run_id)
            register_partitions(context.instance, worker)
            Recorder(context, worker).catch_up()
        _update_checks(context, workspace)
    context.add_output_metadata({"sites": sites})
    if not sites:
        context.log.info("No plan is held.")
    if still_held := [name for name, site in sites.items() if site["held_because"]]:
        changed = ", ".join(still_held)
        raise dg.Failure(f"nothing released: the files of {changed} have changed since")


def _update_checks(context: dg.OpExecutionContext, workspace: Workspace) -> None:
    for worker in workspace.workers():
        Recorder(context, worker).checks()


def control_jobs() -> list[dg.JobDefinition]:
    return [control_job(action.__name__, action) for action in (pause, resume, confirm)]
