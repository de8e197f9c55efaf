"""The errors that every layer may raise or meet, and phrases for their messages."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from seo_pipeline.domain.plain_text import plain

# One wrong letter in four is a slip. One in three makes another word, as `now` is to `row`.
_NEAR = 0.75
_MOST_NAMED = 5
_GAPS = re.compile(r"[\s_-]+")


class InputError(Exception):
    """The usage, configuration, template or source is bad. Nothing changed; commands exit 2."""

    def __init__(self, cause: str, file: Path | str | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause = cause
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        # A cause may quote a header, and Dagster prints errors as they are.
        return plain(f"{place}: {self.cause}" if place else self.cause)


class NeedsDecision(InputError):
    """Nothing was changed, and a person must choose the way on. Commands exit 3."""

    mark = ""
    """This names what was found, so that `confirm` accepts only that."""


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


class StorageFault(LedgerUnavailable):
    """A database is damaged, full or barred to us. Unlike an outage, it is not waited out."""


class LedgerDamaged(StorageFault):
    """Only a restore mends this."""


class UnfitReply(ValueError):
    """A model's reply is whole, but is not what was asked for."""


def listed(items: Sequence[str], separator: str = ", ", most: int = _MOST_NAMED) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(items[:most]) + more


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def suggest(word: str, known: Iterable[str]) -> str:
    """Name the one of `known` that `word` may be a slip for, or else list them all."""
    choices = {choice.lower(): choice for choice in known}
    if not choices:
        return "there is none"
    word = word.lower()
    near = difflib.get_close_matches(word, choices, n=1, cutoff=_NEAR)
    near = near or [choice for choice in choices if _is_slip(word, choice)]
    if near:
        return f"did you mean {choices[min(near, key=len)]!r}?"
    return f"choose from {', '.join(choices.values())}"


def suggest_column(word: str, known: Collection[str]) -> str:
    """As `suggest`, but `website_link` beside `website` may be a column that a setting adds."""
    *start, last = _GAPS.split(word.casefold())
    if last == "link" and any(_GAPS.split(column.casefold()) == start for column in known):
        remedy = "for the addresses of a workbook's links, set the source's `links: true`"
        return f"{remedy}; otherwise {suggest(word, known)}"
    return suggest(word, known)


def _is_slip(word: str, choice: str) -> bool:
    """Tell whether two letters are swapped, or one name is the other cut short."""
    swaps = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
    short, long = sorted((word, choice), key=len)
    is_part = short in re.split(r"[\W_]", long) or (len(short) > 3 and long.startswith(short))
    return choice in swaps or (is_part and len(short) > 1)


class Superseded(Exception):
    """A person decided on what a screen showed, and something else has taken its place."""
