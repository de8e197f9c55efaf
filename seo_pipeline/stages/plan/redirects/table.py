"""Reads old URLs as people write them, and the table of redirects."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from seo_pipeline.content import urls
from seo_pipeline.content.links import decoded_path
from seo_pipeline.domain.errors import InputError, suggest
from seo_pipeline.sources import Table

COLUMNS = ("from", "to")

_STARTS_WITH_HOST = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#]*)", re.IGNORECASE)
_WILDCARD = re.compile(r"\*|/:\w")
_ESCAPE = re.compile(r"%[89a-f][0-9a-f]", re.IGNORECASE)
_OWN_RULES = "put such a rule in the host's own file, in the `static` folder"


class Line(NamedTuple):
    number: int
    path: str
    to: str


class RedirectTable(NamedTuple):
    name: str = ""
    lines: Sequence[Line] = ()


class OldUrls:
    """Turns an old URL into a path within the site. Its scheme and `www.` may have been others."""

    def __init__(self, base_url: str) -> None:
        parts = urlsplit(base_url)
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._host = parts.netloc.removeprefix("www.")
        self._address, self._base_url = urls.Address(base_url), base_url

    def path_of(self, text: str) -> str:
        """Raises `ValueError`, with the cause."""
        shown = repr(text[:120])
        if "?" in text or "#" in text:
            raise ValueError(f"{shown} has a query or a fragment, and only paths can be redirected")
        if _WILDCARD.search(text):
            raise ValueError(f"{shown} is a pattern; {_OWN_RULES}")
        if text.lower().removeprefix("www.").partition("/")[0] == self._host:
            text = f"//{text}"
        if host := _STARTS_WITH_HOST.match(text):
            within = self._address.path_of(self._origin + text[host.end() :])
            if within is None or host[1].lower() != self._host:
                raise ValueError(f"{shown} is not under {self._base_url}")
            path = within
        else:
            path = decoded_path(text if text.startswith("/") else f"/{text}")
        if "\ufffd" in path or _ESCAPE.search(path):
            raise ValueError(f"{shown} is not encoded as UTF-8; {_OWN_RULES}")
        if problem := urls.unstorable(path):
            raise ValueError(f"{shown} {problem.partition(';')[0]}")
        return path


def read_lines(table: Table, old_urls: OldUrls) -> list[Line]:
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
            path = old_urls.path_of(str(row.values["from"]))
        except ValueError as error:
            raise InputError(str(error), table.name, row.number) from None
        lines.append(Line(row.number, path, str(row.values["to"])))
    return lines
