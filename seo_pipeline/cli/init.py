"""The commands `init` and `schema`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from seo_pipeline.cli.output import say, warn
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.first_site.choices import Choices
from seo_pipeline.operations.first_site.scaffold import schema_text, write_example, write_site_for


def _choice(metavar: str, text: str, *names: str) -> Any:
    return Option(None, *names, metavar=metavar, help=text, rich_help_panel="With --from")


def init(
    directory: Annotated[Path, Argument(metavar="DIR")],
    table: Path | None = Option(
        None, "--from", metavar="TABLE", help="Write a first site for this table."
    ),
    key: list[str] | None = _choice("COLUMNS", "What identifies a row, and so its page."),
    group_by: list[str] | None = _choice("COLUMNS", "Rows that agree in these share a page."),
    title: list[str] | None = _choice("COLUMNS", "What names a page."),
    hub: str | None = _choice("COLUMN", "The category that gives hubs, or none."),
    tags: str | None = _choice("COLUMN", "The list whose items get a page each, or none."),
    image: str | None = _choice("COLUMN", "The URL of a page's picture, or none."),
    nearest: list[str] | None = _choice("LAT,LON", "The position for nearest pages, or none."),
    types: list[str] | None = _choice("COLUMN=TYPE", "A column's type. Repeat it.", "--type"),
    language: str | None = _choice("TAG", "The site's language, such as cs or pt-BR."),
    sheet: str | None = _choice("NAME", "The workbook's sheet."),
    encoding: str | None = _choice("NAME", "The file's encoding, such as windows-1250."),
    source: list[str] | None = _choice("KEY=VALUE", "Any other key of the source. Repeat it."),
) -> None:
    """Write the example project, or a first site for your own table."""
    settings = {"sheet": sheet, "encoding": encoding}
    choices = Choices(
        key=key or (),
        group_by=group_by or (),
        title=title or (),
        hub=hub,
        tags=tags,
        image=image,
        nearest=nearest or (),
        types=dict(_pair(text, "--type", text.rpartition("=")) for text in types or ()),
        source=dict(_pair(text, "--source", text.partition("=")) for text in source or ())
        | {name: value for name, value in settings.items() if value},
        language=language,
    )
    if table is not None:
        site = write_site_for(table, directory, choices)
        for note in site.notes:
            say(note)
        for warning in site.warnings:
            warn(warning)
    elif choices == Choices():
        write_example(directory)
    else:
        raise InputError("these options choose among a table's columns, so they need --from")
    say(f"Wrote a project in {directory}. Build it with:")
    say(f"  seo-pipeline run --project {shlex.quote(str(directory))}", "bold")


def _pair(text: str, option: str, parts: tuple[str, str, str]) -> tuple[str, str]:
    if not all(parts):
        raise InputError(f"{option}: {text!r} needs a name, then = and a value")
    return parts[0], parts[2]


def schema() -> None:
    """Print the JSON Schema of site.yaml, for editors."""
    typer.echo(schema_text(), nl=False)
