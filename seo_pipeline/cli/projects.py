"""Commands that make projects."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from seo_pipeline.cli.output import say
from seo_pipeline.operations.scaffolding import write_example


def init(directory: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the example project."""
    write_example(directory)
    say(f"Wrote a project in {directory}. Build it with:")
    say(f"  seo-pipeline run --project {shlex.quote(str(directory))}", "bold")
