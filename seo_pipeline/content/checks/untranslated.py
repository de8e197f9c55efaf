"""`untranslated`: a translation whose text is still mostly in the default language.

It fires when over half of the page's words, and at least four, are in that language, or when a
model wrote a section in it. Names, numbers and codes count on neither side. These count against it:

- a `localized` cell that fell back or is a copy of the default language's, unless it is a name;
- a template's own text that is outside `_()` and `trans`, or has no translation;
- any other cell, section or variable, and the text of a template that tests `page.locale`, if
  `LanguagePair` finds it to be in the default language.

It reads only the page's own revision and input, so no other locale need be drafted first.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import filterfalse

from jinja2 import nodes

from seo_pipeline.config.checks import Check
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content import payload
from seo_pipeline.content.checks.authorship import Written, remaining_text
from seo_pipeline.content.checks.language_pair import LanguagePair
from seo_pipeline.content.checks.phrases import Phrases
from seo_pipeline.content.checks.template_text import TemplateText
from seo_pipeline.content.checks.words import strings_in, words_of
from seo_pipeline.content.locales.languages import language_name
from seo_pipeline.content.replies import section_of
from seo_pipeline.domain.content import Finding
from seo_pipeline.domain.wording import listed

_FEWEST_WORDS = 4
_LONG_WORD = re.compile(r"[^\x00-@\[-`{-¿’–—]{4,}")
"""A shorter one may be a unit, or the "am" of Frankfurt am Main."""
_MOST_WORDS_OF_A_NAME = 8
_TEMPLATE, _LINKED = "the template", "other pages' cells"

_words = partial(words_of, by_dictionary=True)


class Untranslated:
    def __init__(
        self, check: Check, config: SiteConfig, type_name: str, files: Mapping[str, str]
    ) -> None:
        assert check.severity != "off"
        self._severity, self._language = check.severity, config.language
        self._locale, own = config.locale_of(type_name), config.types[type_name]
        self._localized = frozenset(own.localized)
        self._pair = LanguagePair(config.language, self._locale.language)
        template = TemplateText(config, type_name, files)
        is_original = own.is_in(config.language) and not any(map(_chooses_text, template.trees))
        original = filter(_has_words, template.lacking + template.literals * is_original)
        others = map(_words, template.literals + template.others)
        self._template = Phrases([*map(_words, original), *filter(self._pair.is_first, others)])
        self._units = set(
            _words(" ".join(filterfalse(_has_words, template.literals + template.lacking)))
        )

    def findings(
        self, words: list[bytes], stored: bytes, written: Sequence[Written]
    ) -> list[Finding]:
        found = {_TEMPLATE: self._template.places_in(words)}
        rest = _without(words, found[_TEMPLATE])
        has_signs = self._pair.has_signs_of_first(rest)
        may_have_cells = has_signs or payload.has_unchanged(stored)
        if not may_have_cells and len(found[_TEMPLATE]) < _FEWEST_WORDS:
            return []
        sections = dict(self._sections(written)) if has_signs else {}
        cells, shared = self._cells(stored, has_signs)
        for source, phrases in (sections | cells).items():
            found[source] = Phrases(phrases).places_in(words).difference(*found.values())
        counts = {source: len(places) for source, places in found.items() if places}
        if (untranslated := sum(counts.values())) < _FEWEST_WORDS:
            return []
        # Names, numbers and codes are in no language, so they count on neither side.
        neutral = self._units.union(_words(" ".join(shared)))
        rest = _without(words, set().union(*found.values())) if found.keys() - {_TEMPLATE} else rest
        total = untranslated + len([w for w in rest if not (w in neutral or w[:1].isdigit())])
        has_section = any(counts.get(source, 0) >= _FEWEST_WORDS for source in sections)
        if untranslated * 2 <= total and not has_section:
            return []
        largest_first = sorted(counts, key=counts.__getitem__, reverse=True)
        where = listed([f"{counts[source]} in {source}" for source in largest_first])
        language = language_name(self._language, in_english=True)
        message = f"{untranslated} of its {total} words are still in {language}: {where}"
        return [Finding("untranslated", "body", self._severity, message)]

    def _sections(self, written: Sequence[Written]) -> Iterator[tuple[str, list[list[bytes]]]]:
        """Yield each section that is in the default language, or those of its fields that are."""
        sections: dict[str, list[list[bytes]]] = {}
        for part, text in remaining_text(written).items():
            sections.setdefault(section_of(part), []).append(_words(text))
        for name, parts in sections.items():
            is_whole = self._pair.is_first([word for part in parts for word in part])
            if original := parts if is_whole else list(filter(self._pair.is_first, parts)):
                yield f"the section {name}", original

    def _cells(
        self, stored: bytes, has_signs: bool
    ) -> tuple[dict[str, list[list[bytes]]], list[str]]:
        """Return the cells in the default language by their source, and those in no language."""
        rows, unchanged, linked = payload.cells_of(stored)
        original: dict[str, list[list[bytes]]] = {}
        shared: list[str] = []

        def is_original(text: str) -> bool:
            may_be = has_signs and (" " in text or not text.isascii()) and not _is_name(text)
            return may_be and self._pair.is_first(_words(text))

        for row in rows:
            for column, cell in row.items():
                is_localized, is_same = column in self._localized, column in unchanged
                for text in (cell,) if type(cell) is str else strings_in(cell):
                    if _is_prose(text) if is_same else is_original(text):
                        name = self._locale.column(column) if is_localized else column
                        original.setdefault(f"the cell {name}", []).append(_words(text))
                    elif is_same or not is_localized:
                        shared.append(text)
        for text in strings_in(linked):
            if _is_name(text):
                shared.append(text)
            elif is_original(text):
                original.setdefault(_LINKED, []).append(_words(text))
        return original, shared


def _without(words: list[bytes], places: set[int]) -> list[bytes]:
    return [word for at, word in enumerate(words) if at not in places] if places else words


@lru_cache(maxsize=4096)
def _is_name(text: str) -> bool:
    """Whether it is a URL, or nearly each of its words has a capital."""
    if "/" in text and " " not in text and text.isascii():
        return True
    words = _LONG_WORD.findall(text)
    return not words or sum(word == word.lower() for word in words) * 4 < len(words)


def _is_prose(text: str) -> bool:
    """A long run of words is no name, in capitals or not. A list of names has commas."""
    runs = (len(run.split()) for run in re.split("[,;|]", text))
    return not _is_name(text) or max(runs) > _MOST_WORDS_OF_A_NAME


def _has_words(text: str) -> bool:
    return not all(map(str.isupper, _LONG_WORD.findall(text)))


def _chooses_text(tree: nodes.Node) -> bool:
    """Whether a template does more with the page's language than print it."""
    printed = {id(node) for output in tree.find_all(nodes.Output) for node in output.nodes}
    reads = (node for node in tree.find_all(nodes.Getattr) if id(node) not in printed)
    return any(node.attr in ("locale", "language") for node in reads)
