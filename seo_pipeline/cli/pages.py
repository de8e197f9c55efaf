"""The command `pages list`."""

import sys

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import exit_on_errors, say, stream_json
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations.pages import page_list
from seo_pipeline.operations.pages.page_list import SitePages
from seo_pipeline.operations.pages.page_search import Question
from seo_pipeline.operations.pages.readable_urls import readable_url
from seo_pipeline.operations.signals.words import figure

_STATUS = options.with_choices("Only pages with this status.", [*Status, "removed"])

app = App(help="List the sites' pages.")


@app.command("list")
def list_pages(
    shared: options.Shared,
    page_type: options.PageType = "",
    locale: options.Locale = None,
    search: str = Option("", metavar="TEXT", help="Words of a title, a key or a URL."),
    status: str = Option("", metavar="STATUS", help=_STATUS),
    finding: str = Option("", metavar="CHECK", help="Only pages with this check's findings."),
    csv: bool = Option(False, "--csv", help="Print CSV for a spreadsheet."),
) -> None:
    """List each page's URL, title, status, `lastmod` and search figures.

    It lists every page that is wanted or still live. A search, or `--status removed`, also gives
    pages that were removed. In a search, each word must start a word of the title, the key or a
    path; case, accents and punctuation are ignored. A page's name or URL finds that page.

    With `--json` or `--csv`, each page has:

    - `page`: its name, as `type/key`.
    - `url`, `title`: as they are live, or else as they would go out, or null. The URL is
      percent-encoded.
    - `status`: its latest job's, which may be `failed` while an older revision is live.
    - `lastmod`: when its content last changed, or null if it is not published.
    - `live`: whether it is published and deployed, and the last audit did not find it missing.
    - `search`: its figures, each null if not known.
    - `locale`, and in JSON `type`, on a site with locales.

    The CSV adds `site`, gives `live` as `yes` or `no`, and is UTF-8 with a byte order mark. An
    apostrophe goes before each cell that a spreadsheet would take for a formula, a number or a
    date, so programs should read `--json`.
    """
    if csv and shared.json:
        raise InputError("give --json or --csv, not both")
    with shared.open() as workspace:
        code = workspace.find_locale(locale) or ""
        asked = Question(search.strip(), page_type, status, finding, locale=code)
        sites = page_list.of_sites(workspace, asked)
        with_figures = page_list.sites_with_figures(workspace)
        if csv:
            has_locales = any(site.config.locales for site in workspace.sites)
            lines = page_list.as_csv(
                sites, with_locale=has_locales, with_figures=bool(with_figures)
            )
            sys.stdout.buffer.writelines(lines)
        elif shared.json:
            stream_json("pages", sites)
        else:
            _show(sites, with_figures)
        sys.stdout.flush()
        errors = shared.load_errors(workspace.project)
    exit_on_errors(errors, as_json=False, failed=False)


def _show(sites: SitePages, with_figures: list[str]) -> None:
    for name, pages in sites:
        total = live = 0
        for page in pages:
            total, live = total + 1, live + page["live"]
            since = page["lastmod"][:10] if page["lastmod"] else "not live"
            url = readable_url(page["url"] or "-")
            cells = [page["page"], page["status"], since, url, page["title"] or ""]
            if name in with_figures:
                cells += (f"{n} {figure(page['search'][n])}" for n in ("clicks", "impressions"))
            # Rich would take minutes over a million lines.
            print(plain("  ".join(cells)))
        say(f"{name}: {plural(total, 'page')}, {live:,} live", "bold")
