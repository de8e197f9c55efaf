"""The errors that every layer may raise or meet, and a hint for a misspelt name."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class InputError(Exception):
    """The usage, configuration, template or source is bad. Nothing changed; commands exit 2."""

    def __init__(self, cause: str, file: Path | str | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause = cause
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.cause}" if place else self.cause


class PageError(Exception):
    """One page cannot be made from its row. The other pages go on."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(field, cause)
        self.field = field
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}"


class LedgerUnavailable(Exception):
    """The database cannot be reached or written now. The transaction may or may not be in."""


def suggest(word: str, known: Iterable[str]) -> str:
    """Name the nearest of `known`, and all of them when none is close."""
    choices = {choice.lower(): choice for choice in known}
    if not choices:
        return "there is none"
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"did you mean {choices[close[0]]!r}?"
    (nearest,) = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0)
    return f"the nearest is {choices[nearest]!r}, of {', '.join(choices.values())}"
