"""The commands `deploy` and `deploys list`."""

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import complain, exit_on_errors, report_sites, say
from seo_pipeline.operations import deploys
from seo_pipeline.operations.deploys import DeployOutcome, DeployReport
from seo_pipeline.operations.formats import counted

app = App(help="List past deploys.")


def deploy(shared: options.Deciding) -> None:
    """Deploy what is waiting, now.

    It plans nothing. It ends the hold of `resume --hold-deploys` or `--canary`, and tries a failed
    deploy again at once. Under a pause it says so and exits 0.
    """
    with shared.open() as workspace:
        not_run = DeployOutcome(deploys=[], stopped="not run yet", error=None, run_ids=[])
        sites = dict.fromkeys(workspace.site_names, not_run)
        for worker in workspace.workers(shared.person):
            from seo_pipeline.launcher.local_run import LocalRuns, execute

            deploys.end_hold(worker)
            sites[worker.site_name] = deploys.outcome_of(worker, execute(worker, LocalRuns.deploy))
        errors = shared.load_errors(workspace.project)
    report_sites(sites, shared.json, _show_outcome, errors=errors)
    exit_on_errors(errors, shared.json, any(outcome["error"] for outcome in sites.values()))


def _show_outcome(name: str, site: DeployOutcome) -> None:
    for deploy in site["deploys"]:
        say(f"{name}: {_line(deploy)}")
    if site["stopped"]:
        say(f"{name}: stopped: {site['stopped']}", "yellow")
    if site["error"]:
        complain(f"{name}: {site['error']}")
    if not (site["deploys"] or site["stopped"] or site["error"]):
        say(f"{name}: nothing to deploy")


@app.command("list")
def list_deploys(
    shared: options.Shared,
    limit: int = Option(50, min=1, callback=options.capped, metavar="N", help="For each site."),
) -> None:
    """List past deploys, newest first.

    Each is `running`, `paused`, `failed` or `succeeded`, and a failed one gives its cause.
    """
    with shared.open() as workspace:
        past = workspace.read_each(lambda tx: deploys.recent_deploys(tx, limit))
    sites = {name: {"deploys": past.get(name, [])} for name in workspace.site_names}
    report_sites(sites, shared.json, _show_list)


def _show_list(name: str, site: dict[str, list[DeployReport]]) -> None:
    say(f"{name}:" if site["deploys"] else f"{name}: no deploys yet", "bold")
    for deploy in site["deploys"]:
        say(f"  {deploy['started_at'][:19]}  {_line(deploy)}")
        if deploy["error"]:
            say(f"    {deploy['error']}", "red")


def _line(deploy: DeployReport) -> str:
    urls = counted({fate: deploy[fate] for fate in ("added", "changed", "removed")}) or "none"
    return f"deploy {deploy['id']} {deploy['status']}; pages: {deploy['pages']:,}; URLs: {urls}"
