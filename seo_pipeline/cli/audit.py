"""The `audit` command."""

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import complain, exit_on_errors, report_sites, say
from seo_pipeline.operations import audits
from seo_pipeline.operations.status.latest import audit_summary

_SHOWN_OF_EACH_KIND = 10


def audit(
    shared: options.Deciding,
    repair: bool = Option(
        False, "--repair", help="Queue the fixes, for the next deploy to carry out."
    ),
    sample: int = Option(0, min=0, metavar="N", help="Also fetch this many pages from base_url."),
    rate: float | None = Option(
        None, metavar="N", help="Reads a second. Default: 2,000 in a directory, else 100."
    ),
) -> None:
    """Compare the ledger, the destination and the sitemaps."""
    with shared.open() as workspace:
        sites = audits.audit(workspace, shared.person, repair=repair, sample=sample, rate=rate)
        errors = [] if shared.site else workspace.load_errors()
    report_sites(sites, shared.json, _show, errors=errors)
    failed = any(result.error or result.unresolved for result in sites.values())
    exit_on_errors(errors, shared.json, failed)


def _show(name: str, site: audits.AuditReport) -> None:
    if site.error:
        return complain(f"{name}: {site.error}")
    say(f"{name}: {audit_summary(site.summary) if site.planned else 'not run yet'}", "bold")
    for kind, total in site.counts.items():
        shown = [found for found in site.findings if found["kind"] == kind][:_SHOWN_OF_EACH_KIND]
        for found in shown:
            line = f"  {kind.replace('_', ' ')}: {found['path']}: {found['message']}"
            say(*((line, "yellow") if found["repairable"] else (f"{line} (needs a person)", "red")))
        if total > len(shown):
            say(f"  and {total - len(shown):,} more")
    if site.queued:
        say("  the next `seo-pipeline deploy` or `run` carries out the repairs")
    elif any(found["repairable"] for found in site.findings):
        say("  `seo-pipeline audit --repair` queues the fixes")
