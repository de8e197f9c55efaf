"""What CLDR says of a language. Babel is imported only when one of these is asked."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_USUAL = "en"
"""A site that names no language has this one, and need not load Babel to lay out a page."""


@cache
def cldr(language: str) -> "Locale | None":
    """Return Babel's nearest locale: `de` for `de-US`, or None for a language that it lacks."""
    from babel import Locale, UnknownLocaleError

    parts = language.split("-")
    for size in range(len(parts), 0, -1):
        try:
            return Locale.parse("-".join(parts[:size]), sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None


@cache
def language_name(language: str, *, in_english: bool = False) -> str:
    """Name a language in itself, with any country or script: `Deutsch`, `English (Canada)`."""
    if language == _USUAL:
        return "English"
    known, english = cldr(language), cldr("en")
    assert english
    names = english if in_english or known is None else known
    code, *others = language.split("-")
    details = [
        names.scripts.get(own.title()) or names.territories.get(own.upper()) for own in others
    ]
    name = names.languages.get(code.lower()) or english.languages.get(code.lower(), code)
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else str(name)


@cache
def direction(language: str) -> str:
    known = None if language == _USUAL else cldr(language)
    return known.text_direction if known else "ltr"
