"""`dev` and `render`, which show pages as the files would make them now."""

import sys
from concurrent.futures import ThreadPoolExecutor

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, report, say, show_notices, warn
from seo_pipeline.domain.errors import InputError, PageError
from seo_pipeline.domain.plain_text import plain_lines
from seo_pipeline.operations import live_preview

DEFAULT_PORT = 8000


def dev(
    port: int = Option(DEFAULT_PORT, min=0, max=65535, metavar="N", help="0 takes a free one."),
    project: options.Project = None,
    site: options.Site = None,
) -> None:
    """Serve the site from its files as they are now, and reload it on a save. Publishes nothing."""
    from seo_pipeline.console import dev_server, http_server

    preview = live_preview.open_preview(project, site)
    with http_server.listen("127.0.0.1", port) as listener, ThreadPoolExecutor(1) as thread:
        try:
            show_notices(thread.submit(preview.planned).result().summary.notices)
        except InputError as error:  # every page shows it, until it is mended
            complain(error)
        start = preview.address.href("/")
        app = dev_server.build(preview, thread)
        http_server.serve(app, listener, lambda url: say(f"The preview is at {url}{start}"))
        thread.submit(preview.close)


def render(shared: options.Shared, page: options.Page) -> None:
    """Print one page as its files would make it now. Publishes nothing."""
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
