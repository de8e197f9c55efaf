"""The commands `pause` and `resume`."""

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.last_plan import open_despite_errors
from seo_pipeline.cli.output import Exit, complain, report, report_sites, say
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import pauses


def pause(
    shared: options.Deciding,
    reason: options.Reason,
    only: str | None = Option(None, metavar="deploy", help="Pause deploys alone."),
    drain: bool = Option(False, "--drain", help="Also wait for work in hand."),
    timeout: str = Option("60s", metavar="DURATION", help="How long to wait."),
) -> None:
    """Stop new work, and return once nothing public can change.

    It covers one site, or without `--site` the whole project, sites added later included. It holds
    in one environment, outlives every process, and works while `site.yaml` is broken.

    Jobs keep their places and their attempts. Drafts and validations in hand go on, and so do
    plans, alerts and search syncs.

    A publisher gets 10 seconds to finish its batch, and is then fenced out. A hook or request in
    flight cannot be fenced: if it outlasts `--timeout`, the command names it and exits 1. The site
    is paused either way.

    With `--only deploy`, pages and sitemaps are still written, so they are public at once wherever
    the destination is served directly. It never loosens a full pause.
    """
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
    reason: options.Reason = "",
    ramp: str = Option("5m", metavar="DURATION", help="Time to full speed."),
    canary: int = Option(
        0, min=0, callback=options.capped, metavar="N", help="Go on only if N pages publish well."
    ),
    hold_deploys: bool = Option(False, "--hold-deploys", help="Hold deploys until `deploy`."),
) -> None:
    """Check that it is safe, then restart work.

    It takes back the jobs of dead workers, settles intents by what the destination holds, and
    checks that the destination takes writes. A site that fails stays paused, and the command
    exits 1. With `--site`, the other sites of a paused project stay paused. Over `--ramp`, speed
    rises from a tenth to full.

    With `--canary`, the best N pages, parents included, are published first, while other pages and
    all deploys wait. If one fails, the site pauses again. One that goes to review is replaced by
    the next best. A canary with no page to try holds no deploy; add `--hold-deploys` for that.
    `seo-pipeline deploy` ends either hold.
    """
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
