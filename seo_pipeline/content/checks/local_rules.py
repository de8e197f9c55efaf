"""Where the rules for languages other than English apply, and how severely."""

from seo_pipeline.config.checks import Check, Note
from seo_pipeline.config.language_codes import primary
from seo_pipeline.config.locales import Locale

_NOTE = Note()


def has_local_rules(locale: Locale) -> bool:
    return not locale.is_default or primary(locale.language) != "en"


def by_local_rule(check: Check, locale: Locale) -> Check:
    """Return the check for a fault that the rules for English let pass.

    In a site's default language it is a note, since such pages went out under earlier releases.
    """
    return _NOTE if locale.is_default else check
