"""The command `search import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import exit_on_errors, report_sites, say
from seo_pipeline.domain.wording import plural

if TYPE_CHECKING:
    from seo_pipeline.operations.signals.search_import import ImportReport

_FILE = "The zip, the workbook or `Pages.csv`."
_ENDING = "Its last day, if it gives no dates."
_SHOWN_URLS = 10


def import_(
    shared: options.Deciding,
    file: Annotated[Path, Argument(metavar="FILE", help=_FILE)],
    ending: Annotated[str | None, Option(metavar="DATE", help=_ENDING)] = None,
) -> None:
    """Read an export from Search Console's Performance page.

    It takes the zip, the folder that it unpacks to, the workbook, or the table of pages alone, in
    any language. It needs no `search` key, goes to each site whose URLs it has, lists the URLs that
    match no page, and changes no page.

    Its days are those of its own table of dates, or else the 28 up to `--ending`, or else the 28
    that end two days before the download. To correct them, import it again with `--ending`.

    Each page's totals are spread evenly over those days. Days that the API or the bulk export gave
    keep their own figures, and pages that it leaves out stay unknown. Queries are not read. Of a
    comparison, only the first period is. A filtered export is stored as if it were the whole.
    """
    from seo_pipeline.operations.signals.search_import import import_export

    with shared.open() as workspace:
        sites = import_export(workspace, file, ending, shared.person)
        errors = shared.load_errors(workspace.project)
    report_sites(sites, shared.json, _show, errors=errors)
    exit_on_errors(errors, shared.json, failed=False)


def _show(name: str, site: "ImportReport") -> None:
    say(
        f"{name}: figures of {plural(site.pages, 'page')}, {site.first_day} to {site.last_day}",
        "bold",
    )
    say(f"  {plural(site.clicks, 'click')} and {plural(site.impressions, 'impression')}")
    if site.days_from == "assumed":
        say("  it gives no dates, so these 28 days are assumed; --ending DATE moves them", "yellow")
    if site.filters:
        say("  its filters: " + "; ".join(map(": ".join, site.filters.items())))
    for note in site.notes:
        say(f"  {note}", "yellow")
    if site.outside_urls:
        say(f"  {plural(site.outside_urls, 'URL')} outside this site, counted in no total")
    if site.unmatched:
        say(f"  no page matches {plural(site.unmatched_urls, 'URL')}, which may need a redirect:")
    for own in site.unmatched[:_SHOWN_URLS]:
        say("    {url}  clicks {clicks:,}, impressions {impressions:,}".format_map(own))
    if (more := site.unmatched_urls - _SHOWN_URLS) > 0:
        say(f"    and {more:,} more; --json lists them")
