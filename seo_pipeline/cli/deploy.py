"""`deploy` and `deploys list`."""

from typing import Annotated, Any

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, counted, report, say
from seo_pipeline.config.project import Site
from seo_pipeline.operations import deploys
from seo_pipeline.operations.workspace import Workspace, open_workspace
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.deploy.deployer import waits_for

app = typer.Typer(help="Past deploys.", no_args_is_help=True)


def deploy(
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Deploy what is waiting now, held deploys included."""
    with open_workspace(project, site) as workspace:
        sites = {one.config.name: _outcome(stopped="not run yet") for one in workspace.sites}
        for one in workspace.planned_sites():
            sites[one.config.name] = _deploy_site(workspace, one, options.person(by))
        errors = [] if site else [str(error) for error in workspace.project.broken.values()]
    report({"sites": sites, "errors": errors}, json, _show_outcomes)
    if errors or any(one["error"] for one in sites.values()):
        raise typer.Exit(Exit.FAILURES)


def _outcome(**known: Any) -> dict[str, Any]:
    return {"deploys": [], "stopped": None, "error": None, "run_ids": [], **known}


def _deploy_site(workspace: Workspace, site: Site, by: str) -> dict[str, Any]:
    from seo_pipeline.launcher.instance import open_instance
    from seo_pipeline.launcher.local_run import LocalRuns, RunBroke
    from seo_pipeline.orchestration.definitions import definitions_of

    worker = workspace.worker(site, by=by)
    deploys.end_hold(worker)
    with open_instance(workspace.project) as instance:
        runs = LocalRuns(definitions_of(workspace.project), instance, worker)
        outcome = _outcome(run_ids=runs.run_ids)
        try:
            runs.deploy()
        except Paused as pause:
            outcome["stopped"] = str(pause)
        except RunBroke as error:
            outcome["error"] = str(error)
    with worker.read() as tx:
        outcome["stopped"] = outcome["stopped"] or waits_for(tx)
    return {**outcome, "deploys": deploys.carried_out_by(worker, runs.run_ids)}


def _show_outcomes(document: dict[str, Any]) -> None:
    for name, site in document["sites"].items():
        for one in site["deploys"]:
            say(f"{name}: {_line(one)}")
        if site["stopped"]:
            say(f"{name}: stopped: {site['stopped']}", "yellow")
        if site["error"]:
            complain(f"{name}: {site['error']}")
        if not (site["deploys"] or site["stopped"] or site["error"]):
            say(f"{name}: nothing to deploy")
    for error in document["errors"]:
        complain(error)


@app.command("list")
def list_deploys(
    project: options.Project = None,
    site: options.Site = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Deploys to list a site.")] = 50,
    json: options.Json = False,
) -> None:
    """List past deploys, newest first."""
    with open_workspace(project, site) as workspace:
        report(deploys.list_deploys(workspace, limit), json, _show_lists)


def _show_lists(document: dict[str, Any]) -> None:
    for name, site in document["sites"].items():
        say(f"{name}:" if site["deploys"] else f"{name}: no deploys yet", "bold")
        for one in site["deploys"]:
            say(f"  {one['started_at'][:19]}  {_line(one)}")
            if one["error"]:
                say(f"    {one['error']}", "red")


def _line(deploy: dict[str, Any]) -> str:
    urls = counted({fate: deploy[fate] for fate in ("added", "changed", "removed")}) or "none"
    return f"deploy {deploy['id']} {deploy['status']}; pages: {deploy['pages']:,}; URLs: {urls}"
