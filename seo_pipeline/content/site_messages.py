"""The messages that a site asks its catalogs for, and which of them a locale lacks."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from seo_pipeline.config.locales import Locale
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.locales.message_calls import message_calls
from seo_pipeline.content.locales.po_file import Key
from seo_pipeline.content.locales.translations import Message, Translations
from seo_pipeline.content.renderers.labels import labels_to_translate
from seo_pipeline.content.templates import syntax


class Use(NamedTuple):
    message: Message | None
    """This is None when it is only known at run time."""
    template: str | None = None
    line: int | None = None
    keys: tuple[str | int, ...] = ()
    """Without a template, these lead to the setting in `site.yaml`."""


def uses(config: SiteConfig, files: Mapping[str, str]) -> Iterator[Use]:
    owners = [(config.keys_of(n), syntax.snippets(own)) for n, own in config.declared_types.items()]
    for owner, snippets in [*owners, (("destination",), syntax.field_snippets(config))]:
        for snippet in snippets:
            for call in message_calls(snippet.tree()):
                yield Use(call.message, keys=(*owner, *snippet.keys))
    for name, tree in sorted(syntax.template_trees(files).items()):
        yield from (Use(call.message, name, call.line) for call in message_calls(tree))


def messages_for(
    config: SiteConfig, files: Mapping[str, str], locale: Locale | None
) -> list[Message]:
    """List each entry that a catalog needs. A `locale` adds the labels that it lacks."""
    found: dict[Key, Message] = {}
    labels = labels_to_translate(config, locale) if locale and not locale.is_default else []
    for message in filter(None, [*(use.message for use in uses(config, files)), *labels]):
        # One entry serves a message both with its plural and without.
        if message.key not in found or found[message.key].plural is None:
            found[message.key] = message
    return list(found.values())


def count_missing_messages(snapshot: Snapshot, locale: Locale) -> int:
    """Count the messages with no finished translation. The default language needs none."""
    if locale.is_default:
        return 0
    translations = Translations(snapshot.files, locale.language)
    needed = messages_for(snapshot.config, snapshot.files, locale)
    return sum(not translations.has(message) for message in needed)
