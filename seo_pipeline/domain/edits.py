"""A person's changes to a page, which are applied again to each new draft of it."""

from dataclasses import dataclass, field
from typing import Any

TEXT_FIELDS = ("title", "description", "body")
SECTION = "sections."


@dataclass
class Edit:
    """Its field names are stored JSON."""

    page_id: int
    by: str
    fields: dict[str, str]
    """This maps `title`, `description`, `body` or `sections.PART` to its new text."""
    facts: str = ""
    """This is the digest of the page's input when the edit was last applied."""
    basis: dict[str, str] | None = None
    """These are the digests of what the templates gave for each field at that time."""
    outdated: bool = False
    """The page's input has changed, and nobody has reviewed the edit since."""
    before: dict[str, Any] | None = None
    """The fields and basis from before it was outdated are kept in case the old input returns."""
    unedited: dict[str, str] = field(default_factory=dict)
    """These are the model's parts of the sections that are edited, or that an edited body has."""
    sources: list[dict[str, str]] = field(default_factory=list)
    """These are whole sections as models wrote them, from which editors may have kept words."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """These fields gave way to new facts. A person may still want their text."""
