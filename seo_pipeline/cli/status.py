"""Commands that report on sites."""

from seo_pipeline.cli import options
from seo_pipeline.cli.audit import summary_line
from seo_pipeline.cli.last_plan import open_despite_errors
from seo_pipeline.cli.output import counted, plural, report_sites, say
from seo_pipeline.operations.metrics import Numbers
from seo_pipeline.operations.phrases import span
from seo_pipeline.operations.plan_preview import PlanReport
from seo_pipeline.operations.status import SiteStatus, UnplannedStatus, project_status


def status(shared: options.Shared) -> None:
    """Show each site's mode, counts and bottleneck, and what needs a person."""
    with open_despite_errors(shared) as workspace:
        report_sites(
            project_status(workspace), shared.json, _show_status, errors=workspace.load_errors()
        )


def _show_status(name: str, site: SiteStatus | UnplannedStatus) -> None:
    if site["planned"] is False:
        say(f"{name}: not run yet", "bold")
    else:
        show_site(name, site)
        _show_numbers(site["numbers"])
    if site["needs_decision"]:
        say(f"  the last plan stopped: {site['needs_decision']}", "red")


def show_site(name: str, site: SiteStatus) -> None:
    mode = site["mode"].replace("_", " ")
    say(f"{name}: {mode}, {plural(site['published'], 'page')} published", "bold")
    _show_brakes(site)
    say(f"  jobs: {counted(site['jobs']) or 'none'}")
    if site["waiting_for"]:
        say(f"  pending, by what they wait for: {counted(site['waiting_for'])}")
    if site["bottleneck"]:
        say(f"  bottleneck: {site['bottleneck'].replace('_', ' ')}")
    if site["awaiting_deploy"]:
        say(f"  awaiting a deploy: {plural(site['awaiting_deploy'], 'page')}")
    if deploy := site["last_deploy"]:
        say(f"  last deploy: {deploy['id']} {deploy['status']}, begun {deploy['started_at']}")
        if deploy["error"]:
            say(f"  {deploy['error']}", "red")
    if audit := site["last_audit"]:
        style = "yellow" if audit["unresolved"] else ""
        say(f"  last audit, {audit['at'][:19]}: {summary_line(audit)}", style)
    for cause in site["files_not_written"]:
        say(f"  could not write {cause}", "red")
    for cause in site["undelivered_alerts"]:
        say(f"  {cause}", "yellow")
    for model, spent in site["models"].items():
        tokens = spent["input_tokens"] + spent["output_tokens"]
        say(
            f"  model {model}: {spent['calls']:,} calls, {spent['throttled']:,} throttled, "
            f"{tokens:,} tokens, cost {spent['cost']:.4f} ({spent['spent_today']:.4f} today)"
        )
        if spent["stopped"]:
            say(f"  model {model} is stopped: {spent['stopped']}", "red")
    if site["half_planned"]:
        say("  a plan is half written, and no work starts until `run` finishes it", "yellow")
    if newer := site["jobs_of_a_newer_version"]:
        say(f"  {newer:,} jobs are of a newer version and were left alone; upgrade", "yellow")
    if site["held"]:
        show_hold(site["held"])
    for problem in site["source_problems"]:
        say(f"  {problem}", "red")
    for warning in site["warnings"]:
        say(f"  warning: {warning}", "yellow")
    for job in site["examples"]:
        say(f"  {job['page']} {job['reason']}", "red" if job["error_class"] else "yellow")


def _show_numbers(numbers: Numbers) -> None:
    times = {
        "oldest eligible job": max(numbers["oldest_eligible_seconds"].values()),
        "mean draft to live": numbers["draft_to_live"]["mean_seconds"],
        "mean deploy lag": numbers["deploy_lag"]["mean_seconds"],
    }
    lines = {
        "times": ", ".join(f"{name} {span(seconds)}" for name, seconds in times.items() if seconds),
        "in review": counted(numbers["in_review_by_check"]),
        "retries": counted(numbers["retries_by_class"]),
        "expired leases": numbers["expired_leases"],
    }
    for name, text in lines.items():
        if text:
            say(f"  {name}: {text}")


def _show_brakes(site: SiteStatus) -> None:
    backpressure = site["backpressure"]
    if control := site["control"]:
        reason = control["reason"] or "resumed"
        say(f"  by {control['by']} at {control['at'][:19]}: {reason}", "yellow")
        if control["canary"]:
            say(f"  {control['canary_note']}", "yellow")
        elif control["deploys_held"]:
            say("  deploys are held until `seo-pipeline deploy`", "yellow")
    if backpressure["speed"] < 1:
        why = backpressure["strain"] or "ramping up"
        say(f"  at {backpressure['speed']:.0%} of full speed: {why}", "yellow")
    for stage, reason in backpressure["backed_up"].items():
        say(f"  {stage} is slowed: {reason}", "yellow")


def show_hold(summary: PlanReport) -> None:
    for reason in summary["held_because"]:
        say(f"  held by the change guard: {reason}", "yellow")
    say("  `seo-pipeline plan` lists the pages, and `seo-pipeline confirm` releases them.")
