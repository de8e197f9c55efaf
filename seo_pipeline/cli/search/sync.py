"""The command `search sync`."""

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, exit_on_errors, report_sites, say
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations.signals import search_sync
from seo_pipeline.operations.signals.words import amounts_read


def sync(shared: options.Deciding) -> None:
    """Fetch new figures from the sources under `search`.

    It changes no page, and a source that fails stops no other. A spent quota is no error: the next
    sync goes on from there. It exits 2 for a bad key, property or row, and 1 if a server keeps
    failing.
    """
    with shared.open() as workspace:
        sites = search_sync.sync_sites(workspace, shared.person)
        errors = shared.load_errors(workspace.project)
    report_sites(sites, shared.json, _show_sync, errors=errors)
    if any(site.is_bad_input for site in sites.values()):
        for error in () if shared.json else errors:
            complain(error)
        raise typer.Exit(Exit.BAD_INPUT)
    exit_on_errors(errors, shared.json, any(site.errors for site in sites.values()))


def _show_sync(name: str, site: search_sync.SyncReport) -> None:
    if site.sources:
        period = f"figures from {site.first_day} to {site.last_day}"
        say(f"{name}: {period if site.last_day else 'no clicks or impressions yet'}", "bold")
    for source, own in site.sources.items():
        if (counts := amounts_read(own["counts"])) or not own["error"]:
            say(f"  {source}: {counts or 'nothing new'}")
        for note in own["notes"]:
            say(f"  {source}: {note}")
        if own["resumes_at"]:
            when = f"{own['resumes_at'][:16].replace('T', ' ')} UTC"
            say(f"  {source}: its quota is spent; a sync after {when} goes on from here", "yellow")
    if site.unmatched_urls:
        urls = plural(site.unmatched_urls, "URL")
        say(f"  no page matches {urls} that search shows; see `seo-pipeline search report`")
    for error in site.errors:
        complain(f"{name}: {error}")
