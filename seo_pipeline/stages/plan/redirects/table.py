"""Reads the table of redirects."""

from collections.abc import Sequence
from typing import NamedTuple

from seo_pipeline.content.site_urls import SiteUrls
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest
from seo_pipeline.sources import Table

COLUMNS = ("from", "to")


class Line(NamedTuple):
    number: int
    path: str
    to: str


class RedirectTable(NamedTuple):
    name: str = ""
    lines: Sequence[Line] = ()
    is_trial: bool = False


def read_lines(table: Table, site_urls: SiteUrls) -> list[Line]:
    """Raises `InputError` for the first bad line."""
    for column in COLUMNS:
        if column not in table.columns:
            cause = f"redirects need the columns `from` and `to`; {suggest(column, table.columns)}"
            raise InputError(cause, table.name, 1)
    lines = []
    for row in table.rows({}):
        try:
            for column, cause in row.problems.items():
                raise ValueError(f"{column}: {cause}" if column else cause)
            if empty := [column for column in COLUMNS if row.values[column] is None]:
                raise ValueError(f"`{empty[0]}` is empty")
            path = site_urls.path_of(str(row.values["from"]))
        except ValueError as error:
            raise InputError(str(error), table.name, row.number) from None
        lines.append(Line(row.number, path, str(row.values["to"])))
    return lines
