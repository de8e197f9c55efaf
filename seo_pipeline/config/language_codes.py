"""The codes that search engines take in hreflang, and the right spelling of those they do not."""

import re
from functools import cache
from typing import NamedTuple

_FORM = "a language, with perhaps a script and a country, as in de, pt-BR or zh-Hant"
_WIDESPREAD = ("en", "es", "fr", "pt", "ar", "de")
_PARTS = re.compile(r"([a-z]+)(?:-([a-z]{4}))?(?:-([a-z]{2,3}|[0-9]{3}))?")


class _Standards(NamedTuple):
    languages: frozenset[str]
    scripts: frozenset[str]
    countries: frozenset[str]


@cache
def _standards() -> _Standards:
    """Return ISO 639-1, ISO 15924 and ISO 3166-1. A site in one language never waits for them."""
    import icu
    from babel import Locale

    languages = frozenset(code for code in icu.Locale.getISOLanguages() if len(code) == 2)
    languages |= {"tl"}  # ICU has Tagalog only as `fil`, which search engines do not take
    countries = frozenset(icu.Locale.getISOCountries())
    return _Standards(languages, frozenset(Locale("en").scripts), countries)


def primary(tag: str) -> str:
    """Return a tag's language alone: `pt` for `pt-BR`, and for `PT_br`."""
    return re.split("[-_]", tag.strip().lower())[0]


def is_language(code: str) -> bool:
    return code in _standards().languages


def hreflang_code(code: str) -> str:
    """Return the code in its usual letter case. Raises `ValueError` with what to write instead."""
    right = _meant(code)
    if right and right.lower() == code.lower():
        return right
    raise ValueError(f"search engines do not understand {code!r}; write {right or _FORM}")


def _meant(code: str) -> str | None:
    if not (parts := _PARTS.fullmatch(re.sub(r"[_ ]", "-", code.strip().lower()))):
        return None
    language, script, country = _language(parts[1]), parts[2], parts[3]
    if language is None and not (script or country):
        return _spoken_in(parts[1])
    if script and script.title() not in _standards().scripts:
        return None
    if language and country and not _country(country) and not country.isdecimal():
        return None
    meant = language, script and script.title(), country and _country(country)
    return "-".join(filter(None, meant)) if language else None


def _language(text: str) -> str | None:
    """Read a code, an older or longer one, or a language's name."""
    from babel import Locale
    from babel.core import get_global

    if is_language(text):
        return text
    aliases = get_global("language_aliases")
    named = (code for code, name in Locale("en").languages.items() if name.lower() == text)
    shorter = (code for code, longer in aliases.items() if longer == text)
    found = filter(is_language, [aliases.get(text, ""), *shorter, *named])
    return next(found, None)


def _spoken_in(country: str) -> str | None:
    """A country alone says nothing. One that has its language to itself needs no mention."""
    from babel.core import get_global

    code = country.upper()
    languages = get_global("territory_languages").get(code, {})
    language = max(languages, key=lambda own: languages[own]["population_percent"], default="")
    if not is_language(language):
        return None
    return f"{language}-{code}" if language in _WIDESPREAD else language


def _country(text: str) -> str | None:
    from babel.core import get_global

    code = text.upper()
    meant = [code, *get_global("territory_aliases").get(code, ())[:1]]
    return next((own for own in meant if own in _standards().countries), None)
