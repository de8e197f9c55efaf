"""`up`."""

import signal
from typing import Annotated

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, say
from seo_pipeline.config.project import load_project


def up(
    project: options.Project = None,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="Of the UI.")] = 3000,
) -> None:
    """Start the Dagster UI and its daemon on loopback, with sensors and schedules on."""
    signals: list[int] = []
    # This also undoes the ignored SIGINT that a script hands to what it starts in the background.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _frame: signals.append(received))
    loaded = load_project(project)
    for error in loaded.broken.values():
        complain(error)

    from seo_pipeline.orchestration import serving

    def announce() -> None:
        say(f"Dagster is at http://{serving.HOST}:{port}. Ctrl-C stops it.")

    with serving.sole_stack(loaded):
        serving.require_free(port, "--port")
        commands = {"Dagster": serving.dagster_command(port)}
        try:
            serving.serve(loaded, port, commands, lambda: bool(signals), announce)
        except serving.StartFailed as error:
            complain(error)
            raise typer.Exit(Exit.FAILURES) from None
