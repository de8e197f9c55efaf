"""`dev` and `render`, which show pages as the files would make them now."""

import sys
from concurrent.futures import ThreadPoolExecutor

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, report, say, show_notices, warn
from seo_pipeline.domain import ports
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.domain.plain_text import plain_lines
from seo_pipeline.operations import live_preview

DEFAULT_PORT = 8000


def dev(
    port: int = Option(DEFAULT_PORT, min=0, max=65535, metavar="N", help="0 takes a free one."),
    project: options.Project = None,
    site: options.Site = None,
) -> None:
    """Preview the site from its files, and reload on a save.

    It serves on 127.0.0.1. In a project of several sites, give `--site`. It publishes nothing,
    calls no model and records nothing. If there is a ledger, it reads live URLs, edits and written
    sections from it; any other section is a placeholder.

    Findings are in a panel on each page, and rows that make no page are listed on the home page.
    Links assume that every page passes its checks and its review, and twins are not looked for. A
    page that was rolled back or rejected is shown as its row would make it. Sitemaps, feeds,
    `robots.txt` and the former URLs of moved pages are not served. A WordPress site is shown in the
    built-in layout.

    A source at a URL or in a database is read again only when `site.yaml` or a table's file
    changes. Restart it after editing a check of your own.
    """
    from seo_pipeline.console import dev_server, http_server

    preview = live_preview.open_preview(project, site)
    with ports.listen(ports.LOOPBACK, port) as listener, ThreadPoolExecutor(1) as thread:
        try:
            show_notices(thread.submit(preview.planned).result().summary.notices)
        except InputError as error:  # every page shows it, until it is mended
            complain(error)
        start = preview.address.href("/")
        app = dev_server.build(preview, thread)
        http_server.serve(app, listener, lambda url: say(f"The preview is at {url}{start}"))
        thread.submit(preview.close)


def render(shared: options.Shared, page: options.Page) -> None:
    """Print one page as its files would make it now.

    Like `dev`, it publishes nothing and calls no model. Findings go to standard error. It exits 1
    if one would fail the page, or if the page cannot be made.

    `--json` gives `page`, `path`, `html` and `findings`.
    """
    try:
        rendered = live_preview.render(shared.project, shared.site, page)
    except PageError as error:
        complain(f"{page}: {error}")
        raise typer.Exit(Exit.FAILURES) from None
    report(rendered, shared.json, _show)
    if any(finding["severity"] == "fail" for finding in rendered["findings"]):
        raise typer.Exit(Exit.FAILURES)


def _show(rendered: live_preview.RenderReport) -> None:
    html = plain_lines(rendered["html"]) if sys.stdout.isatty() else rendered["html"]
    sys.stdout.buffer.write(html.encode())
    sys.stdout.flush()
    for finding in rendered["findings"]:
        text = "{check} ({field}, {severity}): {message}".format_map(finding)
        (complain if finding["severity"] == "fail" else warn)(text)
