"""The commands `init` and `schema`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from seo_pipeline.cli.output import say
from seo_pipeline.operations.scaffold import schema_text, write_example, write_site_for


def init(
    directory: Annotated[Path, Argument(metavar="DIR")],
    table: Path | None = Option(
        None, "--from", metavar="TABLE", help="Write a first site for this table."
    ),
) -> None:
    """Write the example project, or a first site for your own table."""
    if table is None:
        write_example(directory)
    else:
        for note in write_site_for(table, directory):
            say(note)
    say(f"Wrote a project in {directory}. Build it with:")
    say(f"  seo-pipeline run --project {shlex.quote(str(directory))}", "bold")


def schema() -> None:
    """Print the JSON Schema of site.yaml, for editors."""
    typer.echo(schema_text(), nl=False)
