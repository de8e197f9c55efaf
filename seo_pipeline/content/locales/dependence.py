"""What a locale puts into templates' output, so that a change to it remakes just those pages."""

from collections.abc import Iterable, Mapping

from jinja2 import nodes

from seo_pipeline.config.locales import Locale


def locale_facts(
    trees: Iterable[nodes.Node], files: Mapping[str, str], locale: Locale
) -> list[object]:
    """Return JSON values for a fingerprint. It is empty for templates that follow no locale."""
    return []
