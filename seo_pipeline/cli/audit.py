"""The `audit` command."""

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import complain, exit_on_errors, report_sites, say
from seo_pipeline.operations import audits
from seo_pipeline.operations.status.latest import audit_summary

_SHOWN_OF_EACH_KIND = 10


def audit(
    shared: options.Deciding,
    repair: bool = Option(False, "--repair", help="Queue repairs for the next deploy."),
    sample: int = Option(0, min=0, metavar="N", help="Also fetch N pages from `base_url`."),
    rate: float | None = Option(None, metavar="N", help="Reads a second at the destination."),
) -> None:
    """Compare the ledger, the destination and the sitemaps.

    It takes no lease and writes nothing to the destination, so it works beside a run and while
    paused. It exits 1 while there is a finding that it queued no repair for. The kinds of finding
    are:

    - `missing`, `altered`: a published file or post is gone, or differs.
    - `stray`: a file bears our stamp, and should not be there.
    - `orphan`: a page's hub does not link to it.
    - `broken_link`: a link, image, script or stylesheet within the site leads to nothing.
    - `wrong_canonical`, `stray_noindex`: a page has one that its settings do not give.
    - `hreflang`: an alternate is not there, or does not name the page back.
    - `sitemap`: a shard or the index lists too much or too little.
    - `redirect_chain`: a redirect leads to another.
    - `live`: a sampled page fails, redirects, or has another title than its file.

    A repair writes a path again from its live revision, with no model call, review or new
    `lastmod`. A post that a person edited goes to review, and a stray file is removed only if the
    ledger shows that we wrote it. A fault that a template wrote needs a person.

    `--sample` fetches random live pages, at most 5 a second, and ends early if it is throttled. The
    default `--rate` is 2,000 in a directory, and 100 elsewhere.

    With `--json`, each site has `checked`, `sampled`, `counts` by kind, `queued`, `unresolved`, and
    up to 200 `findings` of each kind.
    """
    with shared.open() as workspace:
        sites = audits.audit(workspace, shared.person, repair=repair, sample=sample, rate=rate)
        errors = shared.load_errors(workspace.project)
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
        say("  `seo-pipeline audit --repair` queues the repairs")
