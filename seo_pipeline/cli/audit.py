"""`audit`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, counted, report, say
from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.stages.audit import auditor

_SHOWN_OF_EACH_KIND = 10


def audit(
    project: options.Project = None,
    site: options.Site = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Queue the fixes, for the next deploy to carry out.")
    ] = False,
    sample: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also fetch this many pages from base_url.")
    ] = 0,
    rate: Annotated[
        float | None,
        typer.Option(metavar="N", help="Reads a second. Default: 2,000 in a directory, else 100."),
    ] = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Compare the ledger, the destination and the sitemaps."""
    with open_workspace(project, site) as workspace:
        empty = asdict(auditor.Audit()) | {"planned": False, "error": None}
        sites = {one.config.name: dict(empty) for one in workspace.sites}
        for one in workspace.planned_sites():
            outcome, worker = sites[one.config.name], workspace.worker(one, by=options.person(by))
            outcome["planned"] = True
            try:
                outcome |= asdict(auditor.audit(worker, repair=repair, sample=sample, rate=rate))
            except DestinationError as error:
                outcome["error"] = str(error)
        errors = [] if site else [str(error) for error in workspace.project.broken.values()]
    report({"sites": sites, "errors": errors}, json, _show)
    if errors or any(one["error"] or one["unresolved"] for one in sites.values()):
        raise typer.Exit(Exit.FAILURES)


def summary_line(audit: dict[str, Any]) -> str:
    sampled = f" and {audit['sampled']:,} fetched live" if audit["sampled"] else ""
    queued = f"; repairs queued for {audit['queued']:,}" if audit["queued"] else ""
    found = counted(audit["counts"]) or "no findings"
    return f"{audit['checked']:,} URLs checked{sampled}: {found}{queued}"


def _show(document: dict[str, Any]) -> None:
    for name, site in document["sites"].items():
        if site["error"]:
            complain(f"{name}: {site['error']}")
        else:
            say(f"{name}: {summary_line(site) if site['planned'] else 'not run yet'}", "bold")
            _show_findings(site)
    for error in document["errors"]:
        complain(error)


def _show_findings(site: dict[str, Any]) -> None:
    for kind, total in site["counts"].items():
        shown = [one for one in site["findings"] if one["kind"] == kind][:_SHOWN_OF_EACH_KIND]
        for one in shown:
            line = f"  {kind.replace('_', ' ')}: {one['path']}: {one['message']}"
            say(*((line, "yellow") if one["repairable"] else (f"{line} (needs a person)", "red")))
        if total > len(shown):
            say(f"  and {total - len(shown):,} more")
    if site["queued"]:
        say("  the next `seo-pipeline deploy` or `run` carries out the repairs")
    elif any(one["repairable"] for one in site["findings"]):
        say("  `seo-pipeline audit --repair` queues the fixes")
