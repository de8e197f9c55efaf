"""What CLDR says of a language. Babel is imported only when one of these is asked."""

from functools import cache
from typing import TYPE_CHECKING

from seo_pipeline.config.language_codes import primary

if TYPE_CHECKING:
    from babel import Locale

_USUAL = "en"
"""A site that names no language has this one, and need not load Babel to lay out a page."""
_RIGHT_TO_LEFT = frozenset({"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Syrc", "Thaa"})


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
def script_of(language: str) -> str:
    """Return the script that a tag names, or else its usual one: `Hant` for `zh-TW`."""
    code, *others = language.lower().split("-")
    if others and len(others[0]) == len("Latn") and others[0].isalpha():
        return others[0].title()
    if code == _USUAL:
        return "Latn"
    from babel.core import get_global

    likely = get_global("likely_subtags")
    known = likely.get(f"{code}_{others[0].upper()}") if others else None
    return str(known or likely.get(code, "und_Latn")).split("_")[1]


def fallbacks(language: str) -> list[str]:
    """List the tags whose words suit a language, in lower case and nearest first.

    `de-AT` can use those of `de`, but `zh-TW` only those of `zh-Hant`, as `zh` is another script.
    """
    code, script = primary(language), script_of(language)
    shared = [code] if script == script_of(code) else []
    return list(dict.fromkeys([language.lower(), f"{code}-{script.lower()}", *shared]))


def direction(language: str) -> str:
    """The script decides, so a tag such as `ar-Latn`, which CLDR has no locale for, is right."""
    return "rtl" if script_of(language) in _RIGHT_TO_LEFT else "ltr"
