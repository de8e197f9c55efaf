"""Commands that plan sites and bring them up to date."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from datetime import timedelta
from importlib import import_module
from typing import Annotated, Any, TypeVar

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, counted, plural, report, say
from seo_pipeline.cli.progress import showing_progress
from seo_pipeline.cli.status import show_hold, show_site
from seo_pipeline.config.project import Site
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher.background import in_background
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import plan_preview, runs
from seo_pipeline.operations.redo import Redo
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline.operations.status import site_status
from seo_pipeline.operations.workspace import Workspace, open_workspace
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages import alerts
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.plan.planner import Planned

T = TypeVar("T")


def _for_each_site(
    workspace: Workspace, asked_for_one: bool, action: Callable[[Site], T]
) -> tuple[dict[str, T], list[str]]:
    """One site's bad input stops no other. If it stops them all, it is raised."""
    results = {}
    errors = [] if asked_for_one else list(workspace.project.broken.values())
    for site in workspace.sites:
        try:
            results[site.config.name] = action(site)
        except InputError as error:
            errors.append(error)
    for problem in errors[0 if results else 1 :]:
        complain(problem)
    if not results:
        raise errors[0]
    return results, [str(error) for error in errors]


def _exit(held: Iterable[object], failed: Iterable[object]) -> typer.Exit:
    return typer.Exit(Exit.HELD if any(held) else Exit.FAILURES if any(failed) else Exit.DONE)


def _changes(summary: dict[str, Any]) -> str:
    return counted({fate: summary[fate] for fate in plans.FATES}) or "no changes"


def plan(
    project: options.Project = None,
    site: options.Site = None,
    limit: Annotated[int, typer.Option(min=0, help="Pages to list of each kind.")] = 20,
    json: options.Json = False,
) -> None:
    """Show the pages that a run would add, change, move and remove. Changes nothing."""
    with open_workspace(project, site) as workspace:
        sites, errors = _for_each_site(
            workspace, bool(site), lambda one: plan_preview.preview(workspace, one, limit)
        )
    report({"sites": sites, "errors": errors}, json, _show_plans)
    raise _exit((one["held_because"] for one in sites.values()), errors)


def _show_plans(document: dict[str, Any]) -> None:
    for name, summary in document["sites"].items():
        say(f"{name}: {_changes(summary)}", "bold")
        for fate, listed in summary["pages"].items():
            for page in listed:
                route = " -> ".join(filter(None, (page.get("from"), page["path"])))
                errors = "; ".join(
                    f"{field}: {why}" for field, why in page.get("errors", {}).items()
                )
                say(f"  {fate:<8} {page['page']}  {route}  {errors}".rstrip())
            if summary[fate] > len(listed):
                say(f"  {fate:<8} and {summary[fate] - len(listed):,} more", "dim")
        for model, bill in summary["models"].items():
            say(
                f"  model {model}: {bill['calls']:,} calls, about {bill['input_tokens']:,} "
                f"tokens in and at most {bill['output_tokens']:,} out, costing up to "
                f"{bill['cost']:.4f}, in about {timedelta(seconds=bill['seconds'])}"
            )
        if summary["already_queued"]:
            say(f"  {plural(summary['already_queued'], 'page')} queued from earlier plans")
        for problem in summary["problems"]:
            say(f"  {problem}", "red")
        for reason in summary["held_because"]:
            say(f"  `run` would hold this plan for `confirm`: {reason}", "yellow")


def confirm(
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Release the plan that the change guard is holding, and only that one."""
    with open_workspace(project, site) as workspace:
        sites = plan_preview.confirm(workspace, options.person(by))
    report({"sites": sites}, json, _show_confirmed)
    raise _exit((one["held_because"] for one in sites.values()), ())


def _show_confirmed(document: dict[str, Any]) -> None:
    if not document["sites"]:
        say("No plan is held. `seo-pipeline run` makes one, and says if it is held.")
    for name, summary in document["sites"].items():
        if summary["released"]:
            say(f"{name}: released {_changes(summary)}. The next run carries it out.")
        else:
            say(f"{name}: nothing released, as its files changed after the plan was held.")
        if summary["held_because"]:
            show_hold(summary)


def run(
    project: options.Project = None,
    site: options.Site = None,
    partition: Annotated[
        list[str] | None, typer.Option(metavar="P", help="Only this partition. May be repeated.")
    ] = None,
    page: Annotated[
        list[str] | None, typer.Option("--page", help="Only this page. May be repeated.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most N pages a site, best first.")
    ] = None,
    until: Annotated[Stage, typer.Option(help="Stop after this stage.")] = Stage.DEPLOY,
    redo: Annotated[Redo | None, typer.Option(help="Do this again for unchanged pages.")] = None,
    json: options.Json = False,
) -> None:
    """Bring the sites up to date and deploy once, as Dagster runs, with no server."""
    if partition and page:
        raise InputError("give --partition or --page, not both")
    with open_workspace(project, site, create=True) as workspace:
        planned, errors = _plan_sites(workspace, bool(site))
        scopes = runs.scopes(workspace, list(planned), partition or [], page or [])
        sites = {}
        for name, scope in scopes.items():
            summary = asdict(planned[name].summary)
            if not json:
                say(f"{name}: planned {_changes(summary)}" + ", held" * planned[name].held)
            outcome = _run_site(workspace, workspace.project.sites[name], scope, limit, until, redo)
            sites[name] = {"plan": summary, **outcome}
    report({"sites": sites, "errors": errors}, json, _show_runs)
    failures = [one["error"] or runs.has_failures(one) for one in sites.values()]
    raise _exit((one["held"] for one in sites.values()), [*errors, *failures])


def _plan_sites(workspace: Workspace, asked_for_one: bool) -> tuple[dict[str, Planned], list[str]]:
    def plan_each() -> tuple[dict[str, Planned], list[str]]:
        with workspace.ledger:
            return _for_each_site(
                workspace, asked_for_one, lambda one: planner.plan(workspace.worker(one))
            )

    def load_dagster() -> None:
        from seo_pipeline.launcher.instance import open_instance

        import_module("seo_pipeline.orchestration.definitions")
        open_instance(workspace.project).dispose()

    if "dagster" in sys.modules:
        return plan_each()
    workspace.ledger.close()  # no connection may cross a fork; it opens new ones as it needs them
    return in_background(plan_each, load_dagster)


def _run_site(
    workspace: Workspace,
    site: Site,
    scope: Scope,
    limit: int | None,
    until: Stage,
    redo: Redo | None,
) -> dict[str, Any]:
    from seo_pipeline.launcher.instance import open_instance
    from seo_pipeline.launcher.local_run import LocalRuns, RunBroke
    from seo_pipeline.orchestration.definitions import definitions_of

    worker = workspace.worker(site)
    scope = runs.prepare(worker, scope, limit, redo)
    outcome: dict[str, Any] = {"error": None, "stopped": None}
    with open_instance(workspace.project) as instance, showing_progress(worker):
        local = LocalRuns(definitions_of(workspace.project), instance, worker)
        try:
            local.bring_up_to_date(scope, until)
        except Paused as pause:
            outcome["stopped"] = str(pause)
        except RunBroke as error:
            outcome["error"] = str(error)
    alerts.deliver(worker)
    prune_if_due(worker)
    with worker.read() as tx:
        return {**site_status(tx), **outcome, "run_ids": local.run_ids}


def _show_runs(document: dict[str, Any]) -> None:
    for name, site in document["sites"].items():
        show_site(name, site)
        if site["stopped"]:
            say(f"  stopped: {site['stopped']}", "yellow")
        if site["error"]:
            complain(site["error"])
