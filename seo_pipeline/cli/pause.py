"""The commands `pause` and `resume`."""

from typing import Annotated

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.last_plan import open_despite_errors
from seo_pipeline.cli.output import Exit, complain, report, report_sites, say
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import pauses


def pause(
    shared: options.Deciding,
    reason: Annotated[str, Option(metavar="TEXT", help="Why; `status` shows it.")],
    only: str | None = Option(None, metavar="deploy", help="Pause deploys alone."),
    drain: bool = Option(False, "--drain", help="Also wait for work in hand."),
    timeout: str = Option("60s", metavar="DURATION", help="How long to wait."),
) -> None:
    """Stop new work, and return once nothing public can change."""
    if only not in (None, "deploy"):
        raise InputError(f"--only takes `deploy`, not {only!r}")
    seconds = options.duration("--timeout", timeout)
    with open_despite_errors(shared, to_pause=True) as workspace:
        document = pauses.pause(
            workspace,
            shared.person,
            reason,
            whole_project=shared.site is None,
            only_deploy=bool(only),
            drain=drain,
            timeout=seconds,
        )
    report(document, shared.json, _show_pause)
    if any(paused["in_flight"] for paused in document["sites"].values()):
        raise typer.Exit(Exit.FAILURES)


def _show_pause(document: pauses.PauseReport) -> None:
    if not document["sites"]:
        say("The project is paused.", "bold")
    for name, site in document["sites"].items():
        say(f"{name}: {site['mode'].replace('_', ' ')}", "bold")
        for work in site["in_flight"]:
            complain(f"{name} is paused, but this is still in flight: {work}")
    for note in document["notes"]:
        say(f"Note: {note}.", "yellow")


def resume(
    shared: options.Deciding,
    reason: str = Option("", metavar="TEXT", help="Why; it is recorded."),
    ramp: str = Option("5m", metavar="DURATION", help="Time to full speed; 0s for at once."),
    canary: int = Option(0, min=0, metavar="N", help="Publish N pages first; go on if none fails."),
    hold_deploys: bool = Option(
        False, "--hold-deploys", help="Hold deploys until `seo-pipeline deploy`."
    ),
) -> None:
    """Check that it is safe, then restart in layers."""
    seconds = options.duration("--ramp", ramp)
    with shared.open(create=True) as workspace:
        sites = pauses.resume(
            workspace,
            shared.person,
            reason,
            whole_project=shared.site is None,
            ramp=seconds,
            canary=canary,
            hold_deploys=hold_deploys,
        )["sites"]
    report_sites(sites, shared.json, _show_resume)
    if any(resumed["problems"] for resumed in sites.values()):
        raise typer.Exit(Exit.FAILURES)


def _show_resume(name: str, site: pauses.ResumedSite) -> None:
    say(f"{name}: {site['mode']}, was {site['was']}".replace("_paused", " paused"), "bold")
    for problem in site["problems"]:
        complain(f"{name} was not resumed: {problem}")
    if "canary" in site:
        say(f"  {site['canary']}", "yellow")
    if site["interrupted"]:
        say(f"  {site['interrupted_total']:,} interrupted jobs have kept their places:")
    for job in site["interrupted"][:10]:
        say(f"    {job['page']} {job['reason']}")
