"""The command `pages list`."""

import sys

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import exit_on_errors, plain, plural, say, stream_json
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import page_list
from seo_pipeline.operations.page_list import SitePages
from seo_pipeline.operations.page_search import Question
from seo_pipeline.operations.readable_urls import readable_url

app = options.App(help="The sites' pages.", no_args_is_help=True)


@app.command("list")
def list_pages(
    shared: options.Shared,
    page_type: str = Option("", "--type", metavar="T", help="Only this page type."),
    locale: options.Locale = None,
    search: str = Option("", metavar="TEXT", help="Words of a title, a key or a URL."),
    status: str = Option("", metavar="S", help="Only pages with this status."),
    finding: str = Option(
        "", metavar="CHECK", help="Only pages in which this check found anything."
    ),
    csv: bool = Option(False, "--csv", help="Print CSV that is safe to open in a spreadsheet."),
) -> None:
    """List each page with its URL, title, status and lastmod."""
    if csv and shared.json:
        raise InputError("give --json or --csv, not both")
    with shared.open() as workspace:
        code = workspace.find_locale(locale) or ""
        asked = Question(search.strip(), page_type, status, finding, locale=code)
        sites = page_list.of_sites(workspace, asked)
        if csv:
            has_locales = any(site.config.locales for site in workspace.sites)
            sys.stdout.buffer.writelines(page_list.as_csv(sites, with_locale=has_locales))
        elif shared.json:
            stream_json("pages", sites)
        else:
            _show(sites)
        sys.stdout.flush()
        errors = [] if shared.site else workspace.load_errors()
    exit_on_errors(errors, as_json=False, failed=False)


def _show(sites: SitePages) -> None:
    for name, pages in sites:
        total = live = 0
        for page in pages:
            total, live = total + 1, live + page["live"]
            since = page["lastmod"][:10] if page["lastmod"] else "not live"
            url = readable_url(page["url"] or "-")
            cells = page["page"], page["status"], since, url, page["title"] or ""
            # Rich would take minutes over a million lines.
            print(plain("  ".join(cells)).replace("\n", " "))
        say(f"{name}: {plural(total, 'page')}, {live:,} live", "bold")
