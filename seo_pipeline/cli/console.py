"""`seo-pipeline console`."""

from typing import Annotated

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import complain, say
from seo_pipeline.operations.workspace import open_workspace


def console(
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Any but loopback needs SEO_PIPELINE_CONSOLE_TOKEN."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = 3001,
    dagster_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The Dagster UI, for links to runs.")
    ] = None,
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
) -> None:
    """Serve the review console and /metrics, until SIGINT or SIGTERM."""
    from seo_pipeline.console import access, app, http_server

    token = access.token_for(host)
    with (
        http_server.listen(host, port) as listener,
        open_workspace(project, site, create=True) as workspace,
    ):
        for error in workspace.load_errors():
            complain(error)
        site_app = app.build(workspace, options.person(by), dagster_url, token)
        http_server.serve(site_app, listener, lambda url: say(f"The console is at {url}"))
