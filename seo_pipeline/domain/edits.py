"""A person's changes to a page, which are applied again to each new draft of it."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Edit:
    page_id: int
    by: str
    fields: dict[str, str]
    """New text for `title`, `description`, `body` or `sections.NAME`."""
    facts: str = ""
    """Digest of the page's input when the edit was last applied."""
    basis: dict[str, str] | None = None
    """Digests of what the templates gave for each field then."""
    outdated: bool = False
    """The facts have changed, and nobody has looked since."""
    before: dict[str, Any] | None = None
    """Its fields and basis before it was outdated, in case the facts come back."""
