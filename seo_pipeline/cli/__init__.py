"""The command line. It parses and prints; the rules are in `operations`."""

import io
import signal
import sys

import typer

from seo_pipeline.cli import (
    adopt,
    audit,
    deploy,
    explain,
    init,
    jobs,
    ledger,
    locales,
    pages,
    pause,
    plan,
    preview,
    review,
    rollback,
    run,
    search,
    serve,
    status,
    trial,
)
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import EXIT_MEANINGS, Exit, complain, say
from seo_pipeline.config.variables import VARIABLES
from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import InputError, LedgerUnavailable, NeedsDecision
from seo_pipeline.domain.plain_text import log_to_terminal
from seo_pipeline.operations.storage_faults import fault_behind

_HELP = """Turn a table into web pages, and keep them true on a live site.

Options follow the command. A PAGE is `type/key`, `site:type/key`, or a current or former URL or
path. The parts of a key of several columns are percent-encoded and joined with `/`. A one-off page
is `NAME/page`. A translation is `type/key@de`; if a key itself ends in `@de`, write `@DE`.

`--locale` narrows a list, or the pages that another option chooses. It also takes a locale that
has left `site.yaml`. In an environment, a command that a message suggests needs the same `--env`.
"""
_LISTS = {"Exit codes": EXIT_MEANINGS.items(), "Environment variables": VARIABLES.items()}
for heading, items in _LISTS.items():
    _HELP += f"\n{heading}:\n\n" + "".join(f"- `{name}`: {text}\n" for name, text in items)

app = App(
    help=_HELP,
    rich_markup_mode="markdown",
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, secrets among them
)
for command in (
    *(init.init, init.schema, plan.plan, run.run, plan.confirm, deploy.deploy),
    *(preview.dev, preview.render),
    *(serve.up, serve.worker, status.status, explain.explain, serve.console),
    *(pause.pause, pause.resume, rollback.rollback, rollback.unpublish, rollback.release),
    *(audit.audit, adopt.adopt),
):
    app.command()(command)
app.command("try")(trial.try_prompts)
app.add_typer(jobs.app, name="jobs")
app.add_typer(review.app, name="review")
app.add_typer(deploy.app, name="deploys")
app.add_typer(pages.app, name="pages")
app.add_typer(locales.app, name="locales")
app.add_typer(search.app, name="search")
app.add_typer(ledger.app, name="ledger")
app.add_typer(serve.app, name="serve")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"seo-pipeline {version('seo-pipeline')}")
        raise typer.Exit


@app.callback()
def _before_a_command(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log_to_terminal()
    # As an interrupt, SIGTERM lets a worker hand back its batch.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="seo-pipeline")
    except InputError as error:
        complain(error)
        sys.exit(Exit.HELD if isinstance(error, NeedsDecision) else Exit.BAD_INPUT)
    except (LedgerUnavailable, DestinationError) as error:
        complain(error)
        sys.exit(Exit.FAILURES)
    except Exception as error:
        if not (fault := fault_behind(error)):
            raise
        complain(fault)
        sys.exit(Exit.FAILURES)
