"""Tells the words that a template writes on every page from those that are a page's own."""

from collections.abc import Mapping
from itertools import filterfalse, islice

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.checks.phrases import Phrases
from seo_pipeline.content.checks.template_text import TemplateText
from seo_pipeline.content.checks.words import words_of


class Boilerplate:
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
