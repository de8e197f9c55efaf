"""The words that a layout has of its own."""

from collections.abc import Mapping

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig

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
    """Return the layout's own words, which `vars.labels` may reword or translate."""
    given = locale.vars.get("labels")
    if not isinstance(given, dict):
        return _LABELS
    return {name: str(given.get(name) or text) for name, text in _LABELS.items()}
