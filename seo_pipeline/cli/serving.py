"""`up`."""

import signal
import sys
from typing import Annotated

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, say
from seo_pipeline.config.project import load_project
from seo_pipeline.domain.errors import InputError

_CONSOLE_PORT = 3001


def up(
    project: options.Project = None,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="Of the UI.")] = 3000,
    console_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, metavar="N", help="Default: 3001, or else a free one."),
    ] = None,
) -> None:
    """Start Dagster, with its sensors and schedules on, and the console, all on loopback."""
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
        if console_port == port:
            raise InputError("--port and --console-port must differ")
        if console_port:
            serving.require_free(console_port, "--console-port")
        console = [sys.executable, "-m", "seo_pipeline", "console"]
        console += ["--port", str(console_port or serving.spare_port(_CONSOLE_PORT, besides=port))]
        console += ["--dagster-url", f"http://{serving.HOST}:{port}"]
        commands = {"Dagster": serving.dagster_command(port), "The console": console}
        try:
            serving.serve(loaded, port, commands, lambda: bool(signals), announce)
        except serving.StartFailed as error:
            complain(error)
            raise typer.Exit(Exit.FAILURES) from None
