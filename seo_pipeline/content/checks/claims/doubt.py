"""What the claims check reports."""

from typing import NamedTuple


class Doubt(NamedTuple):
    """The words `text[start:end]` have no support in the facts."""

    start: int
    end: int
    kind: str
    """One of "name", "date", "number" and "statement"."""
