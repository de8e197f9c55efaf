"""What a page says, and what the checks found in it."""

from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

import orjson

from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.rows import Values

Severity = Literal["note", "review", "fail"]


@dataclass(frozen=True, slots=True)
class Content:
    """The layer of a page that is validated and approved. The layout wraps it later.

    So new links or a new footer make no revision, and move no `lastmod`. Its field names and their
    order are stored JSON, and make the revision's hash.
    """

    title: str
    description: str
    body: str
    """The body is HTML with its `<h1>`. Internal links are paths within the site."""
    structured_data: dict[str, Any] | None = None
    noindex: bool = False
    sections: dict[str, str] | None = None
    """This is the model-written text by part, so that checks can tell it from the rest."""
    fields: dict[str, Any] | None = None
    """These are the values of `destination.fields`, for a destination that stores posts."""
    label: str | None = None
    """This is its name in links and breadcrumbs, if that is not its title."""
    image: dict[str, str] | None = None
    """This has `url` and perhaps `alt`, as the patterns gave them."""
    canonical: str | None = None
    """This is the URL, or the path within the site, of the page that search should show instead."""


class Finding(NamedTuple):
    check: str
    field: str
    severity: Severity
    message: str


class Link(NamedTuple):
    path: str
    title: str
    label: str | None = None
    type: str = ""
    key: str = ""
    row: Values | None = None
    """This is loaded only for a layout that reads it."""

    @property
    def text(self) -> str:
        return self.label or self.title


class Identity(NamedTuple):
    """Which page a layout is wrapping."""

    type: str | None = None
    key: str = ""
    row: Values | None = None
    lastmod: float = 0


UNSAVED = -1
"""This stands for the id of a revision that is only in memory."""
_CONTENT_FIELDS = [field.name for field in fields(Content)]


class Revision(NamedTuple):
    """One immutable version of a page's content, serialized as the ledger keeps it."""

    hash: str
    data: bytes

    @classmethod
    def of(cls, content: Content) -> "Revision":
        # Unset fields are left out, so a new field moves no `lastmod` and voids no approval.
        given = ((name, getattr(content, name)) for name in _CONTENT_FIELDS)
        data = orjson.dumps({name: value for name, value in given if value not in (None, False)})
        return cls(digest(data), data)

    @property
    def content(self) -> Content:
        return Content(**orjson.loads(self.data))
