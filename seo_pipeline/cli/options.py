"""Options that many commands share."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from seo_pipeline.config.values import parse_duration
from seo_pipeline.domain.errors import InputError

Project = Annotated[
    Path | None,
    typer.Option(
        "--project",
        metavar="DIR",
        help="The project folder. Default: SEO_PIPELINE_PROJECT, else the current folder.",
    ),
]
Site = Annotated[
    str | None, typer.Option("--site", metavar="NAME", help="Act on one site. Default: all.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]
By = Annotated[
    str | None, typer.Option("--by", metavar="NAME", help="Who decides. Default: your login.")
]
Page = Annotated[str, typer.Argument(metavar="PAGE", help="type/key, site:type/key or a URL.")]
Pages = Annotated[
    list[str] | None, typer.Argument(metavar="[PAGE]...", help="type/key, site:type/key or a URL.")
]


def duration(option: str, text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


def person(by: str | None) -> str:
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
