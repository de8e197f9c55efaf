"""What a locale puts into templates' output, so that a change to it remakes just those pages.

Only the entries that a template names count, unless one of its messages is not quoted text, as in
`_(row.kind)`. Then every entry does.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from jinja2 import nodes

from seo_pipeline.config.locales import Locale
from seo_pipeline.content.locales.message_calls import message_calls, quoted_text
from seo_pipeline.content.locales.translations import Translations

_FORMATTING = frozenset({"number", "date", "currency", "join_list"})
_SORTING = frozenset({"sort", "dictsort", "groupby"})


def locale_facts(
    trees: Iterable[nodes.Node], files: Mapping[str, str], locale: Locale
) -> list[object]:
    """Return JSON values for a fingerprint. It is empty for templates that follow no locale."""
    trees = list(trees)
    filters = frozenset[str]().union(*map(_filters_in, trees))
    facts: list[object] = []
    if filters & _FORMATTING or (filters & _SORTING and not locale.is_default):
        facts.append(["language", locale.language])
    if "slug" in filters and locale.urls.slugs == "local":
        facts.append(["slugs", locale.urls.slugs, locale.language])
    return [*facts, *sorted(_translations_used(trees, files, locale.language), key=repr)]


@lru_cache(maxsize=1024)
def _filters_in(tree: nodes.Node) -> frozenset[str]:
    names: set[str] = set()
    for node in (tree, *tree.find_all(nodes.Filter)):
        if isinstance(node, nodes.Filter):
            names.add(node.name)
            if node.name == "map" and node.args:
                mapped = quoted_text(node.args[0])
                names |= {mapped} if mapped else {*_FORMATTING, *_SORTING, "slug"}
    return frozenset(names)


def _translations_used(
    trees: list[nodes.Node], files: Mapping[str, str], language: str
) -> Iterator[object]:
    for catalog in Translations(files, language).catalogs:
        messages = {call.message for tree in trees for call in message_calls(tree)}
        keys = {message.key for message in messages if message}
        for key, entry in catalog.in_use.items():
            if key in keys or None in messages:
                rule = entry.plural and catalog.rule.header
                yield [catalog.language, *key, entry.plural, rule, *entry.forms]
