"""The texts that a type's template may write on any of its pages, as a reader sees them."""

from collections.abc import Iterable, Mapping
from itertools import filterfalse, islice

from jinja2 import nodes

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks.phrases import Phrases
from seo_pipeline.content.checks.words import shown_html, strings_in, text_of, words_of
from seo_pipeline.content.locales.message_calls import message_calls
from seo_pipeline.content.locales.message_text import PLACEHOLDER
from seo_pipeline.content.locales.translations import Translations
from seo_pipeline.content.templates.syntax import parse, reachable_templates

_GAP = "\0"


class TemplateText:
    def __init__(self, config: SiteConfig, type_name: str, files: Mapping[str, str]) -> None:
        locale = config.locale_of(type_name)
        sources = reachable_templates(files, [config.types[type_name].template]).values()
        self.trees = list(map(parse, sources))
        self.literals: list[str] = []
        self.lacking: list[str] = []
        """These are messages in the default language that this one has no translation of."""
        self.others = list(strings_in(list(locale.vars.values())))
        """These are `vars`, translations, and the strings in expressions."""
        own, default = Translations(files, locale.language), Translations(files, config.language)
        spelled: set[str | None] = set()
        for message in {call.message for tree in self.trees for call in message_calls(tree)}:
            if message:
                spelled.update(message)
                forms = [form for _, entry in own.entries(message) for form in entry.forms]
                self.others += _of_messages(forms)
                if not own.has(message):
                    shown = self.others if default.has(message) else self.lacking
                    shown += _of_messages([message.text, message.plural or ""])
        for tree in self.trees:
            # Joined first, since a tag may open in one piece and close in another.
            data = tree.find_all(nodes.TemplateData)
            self.literals += _pieces(_GAP.join(node.data for node in data))
            values = (node.value for node in tree.find_all(nodes.Const))
            self.others += (
                text for text in values if isinstance(text, str) and text not in spelled
            )


class Boilerplate:
    """Tells the words that a template writes on every page from those that are a page's own."""

    def __init__(
        self,
        config: SiteConfig,
        type_name: str,
        files: Mapping[str, str],
        *,
        by_dictionary: bool = False,
    ) -> None:
        template = TemplateText(config, type_name, files)
        texts = *template.literals, *template.lacking, *template.others
        phrases = [words_of(text, by_dictionary=by_dictionary) for text in texts]
        self._vocabulary = {word for phrase in phrases for word in phrase}
        self._phrases = Phrases(phrases)

    def own_words(self, words: list[bytes], enough: int) -> int:
        """How many are the page's own. The count is exact only when it is under `enough`."""
        unknown = len(list(islice(filterfalse(self._vocabulary.__contains__, words), enough)))
        return unknown if unknown >= enough else len(words) - len(self._phrases.places_in(words))


def _of_messages(texts: Iterable[str]) -> list[str]:
    return [piece for text in texts for piece in _pieces(PLACEHOLDER.sub(_GAP, text))]


def _pieces(html: str) -> list[str]:
    return text_of(shown_html(html).replace("<", f"{_GAP}<")).split(_GAP)
