"""The words that a layout has of its own."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.locales.languages import fallbacks
from seo_pipeline.content.locales.message_text import as_characters
from seo_pipeline.content.locales.translations import Message, Translations

_TRANSLATIONS = Path(__file__).parents[1] / "locales" / "labels.toml"
_OTHER_CODES = {"no": "nb", "iw": "he", "in": "id"}
_LABELS = {
    "skip": "Skip to content",
    "breadcrumbs": "Breadcrumbs",
    "children": "Explore",
    "related": "Related",
    "referrers": "Pages that link here",
    "pager": "Pages of this list",
    "page": "Page",
    "previous": "Previous",
    "next": "Next",
    "moved": "This page has moved",
    "languages": "Languages",
    "home_description": "",
    "not_found": "Page not found",
    "not_found_text": "There is no page at this address.",
}


def labels_of(config: SiteConfig, locale: Locale, files: Mapping[str, str]) -> dict[str, str]:
    """Return the layout's own words, which `vars.labels` and catalogs may reword or translate.

    Each source below overrides those before it. The built-in translations are model-written.
    """
    translations = Translations(files, locale.language)
    translated = {
        name: as_characters(text)
        for name, message in label_messages(config).items()
        if (text := translations.of(message))
    }
    return (
        _LABELS
        | _builtin(locale.language)
        | _shared(config, locale)
        | translated
        | _own(config, locale)
    )


def label_messages(config: SiteConfig) -> dict[str, Message]:
    """Return the default language's wording, by which a catalog translates each label."""
    wording = _LABELS | _builtin(config.language) | _given(config.vars)
    return {name: Message(text) for name, text in wording.items() if text}


def labels_to_translate(config: SiteConfig, locale: Locale) -> list[Message]:
    """List those that need a catalog: the reworded ones, or all in a language that we lack."""
    fitting = _builtin(locale.language).keys() - _given(config.vars).keys()
    fitting |= _shared(config, locale).keys() | _own(config, locale).keys()
    return [message for name, message in label_messages(config).items() if name not in fitting]


def _own(config: SiteConfig, locale: Locale) -> dict[str, str]:
    """A locale's `vars` have the default language's merged in, so its settings are asked."""
    return _given(config.vars if locale.is_default else config.locales[locale.language].vars)


def _shared(config: SiteConfig, locale: Locale) -> dict[str, str]:
    """The site's wording also suits its own language in another country."""
    is_same = not set(fallbacks(locale.language)).isdisjoint(fallbacks(config.language))
    return _given(config.vars) if is_same else {}


def _given(variables: Mapping[str, Any]) -> dict[str, str]:
    given = variables.get("labels")
    if not isinstance(given, dict):
        return {}
    return {name: str(given[name]) for name in _LABELS if given.get(name)}


def _builtin(language: str) -> dict[str, str]:
    codes = [_OTHER_CODES.get(code, code) for code in fallbacks(language)]
    if "en" in codes:
        return _LABELS
    return next((_translations()[code] for code in codes if code in _translations()), {})


@cache
def _translations() -> dict[str, dict[str, str]]:
    import tomllib  # an English site never waits for it

    return tomllib.loads(_TRANSLATIONS.read_text("utf-8"))
