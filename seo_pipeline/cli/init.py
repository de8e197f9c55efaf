"""The commands `init` and `schema`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from seo_pipeline.cli.output import say, warn
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.first_site.choices import Choices


def _choice(metavar: str, text: str, *names: str) -> Any:
    return Option(None, *names, metavar=metavar, help=text, rich_help_panel="With --from")


def init(
    directory: Annotated[Path, Argument(metavar="DIR", help="The new project's folder.")],
    table: Path | None = Option(None, "--from", metavar="TABLE", help="The table's file."),
    key: list[str] | None = _choice("COLUMNS", "What identifies a page."),
    group_by: list[str] | None = _choice("COLUMNS", "Rows equal in these share a page."),
    title: list[str] | None = _choice("COLUMNS", "What names a page."),
    hub: str | None = _choice("COLUMN", "The category that gives hubs."),
    tags: str | None = _choice("COLUMN", "The list whose items get pages."),
    image: str | None = _choice("COLUMN", "The picture's URL."),
    nearest: list[str] | None = _choice("LAT,LON", "The position, for nearest pages."),
    types: list[str] | None = _choice("COLUMN=TYPE", "A column's type.", "--type"),
    language: str | None = _choice("TAG", "Such as `pt-BR`."),
    sheet: str | None = _choice("NAME", "The workbook's sheet."),
    encoding: str | None = _choice("NAME", "Such as `windows-1250`."),
    source: list[str] | None = _choice("KEY=VALUE", "Any other key of the source."),
) -> None:
    """Write the example project, or a first site for your own table.

    It overwrites nothing. It also writes `site.schema.json`, for editors.

    With `--from`, it copies the table, writes a commented `site.yaml` and templates, and prints
    what it chose and why. The page template shows nearly every column, so remove private ones
    before you deploy. The site has `review: none`, so thin pages are published too.

    The other options overrule its choices. Several columns go between commas. `none` turns off a
    hub, tags, an image, nearest pages or a key of the source, as in `--source stop_at=none`. Left
    to itself, it takes:

    - Key: a code that each row has and no two share. Failing that, the name, or the fewest steady
      columns that tell the rows apart. It warns when it finds no code; add an id column before you
      publish. Rows that differ only in their amounts, and a product's variants, share a page.
    - Title and URL: a column called `name` or the like, with a place, a year or the key where names
      repeat. A `slug` or `handle` column of unique slugs gives the URL.
    - Hubs: a category that is mostly filled and sorts the pages into 2 to 500 groups.
    - Tags: a column of lists whose items repeat.
    - Types: one that every cell fits. Codes such as `00417` stay text.
    - Language: English, or the likeliest language of the titles' script if that is not Latin.
    - Source: the largest sheet or list of records, and the keys that it needs. Subtotals, and the
      drafts in a shop's or blog's export, get no page.
    """
    from seo_pipeline.operations.first_site.scaffold import write_example, write_site_for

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
    """Print the JSON Schema of `site.yaml`, for editors.

    `init` names `site.schema.json` on the first line of `site.yaml`, so an editor with a YAML
    language server completes and explains keys, and marks slips. After an upgrade, renew it with
    `seo-pipeline schema > site.schema.json`.
    """
    from seo_pipeline.operations.first_site.scaffold import schema_text

    typer.echo(schema_text(), nl=False)
