"""What a page says, and what the checks found in it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Severity = Literal["note", "review", "fail"]


@dataclass(frozen=True, slots=True)
class Content:
    """The layer of a page that is validated and approved. The layout wraps it later."""

    title: str
    description: str
    body: str
    """HTML with its `<h1>`. Internal links are paths within the site."""
    structured_data: dict[str, Any] | None = None
    noindex: bool = False
    sections: dict[str, str] | None = None
    """What models wrote for it, as Markdown by name, so that checks can tell it from the rest."""
    fields: dict[str, Any] | None = None
    """`destination.fields`, for a destination that holds posts."""


class Finding(NamedTuple):
    check: str
    field: str
    severity: Severity
    message: str


class Link(NamedTuple):
    path: str
    title: str
