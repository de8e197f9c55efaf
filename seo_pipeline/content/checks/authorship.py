"""Which of a model's words are still on a page that a person may have edited.

An edited section is checked as the model wrote it, and a finding stands for as long as the words
at fault are in the editor's text. So an editor's own words are never doubted, and a small change
launders nothing.
"""

import re
from collections.abc import Collection, Iterable
from html import unescape
from itertools import pairwise
from typing import NamedTuple

from seo_pipeline.content.checks.words import shown_html, text_of, words_of
from seo_pipeline.content.replies import Parts, parts_in, section_of
from seo_pipeline.content.templates.section_reads import SectionReads
from seo_pipeline.domain.edits import Edit

_Run = tuple[bytes, ...]
_SENTENCE_END = re.compile(r"(?<=[.!?\n])\s+|(?<=[。！？])")


class Written(NamedTuple):
    """One section as a model wrote it."""

    parts: Parts
    intact: Collection[str]
    """The page has these parts word for word."""
    kept: Collection[_Run] = ()
    """These are the words, and the pairs of words, in the editors' text."""

    @property
    def section(self) -> str:
        return section_of(next(iter(self.parts)))

    def remains(self, part: str, phrase: str) -> bool:
        """Tell whether the page still has these words of a part, or at least half their pairs."""
        if part in self.intact:
            return True
        runs = _runs_of(phrase)
        return 2 * sum(run in self.kept for run in runs) >= len(runs)


def written_sections(parts: Parts, edit: Edit | None, reads: SectionReads) -> list[Written]:
    """`parts` are a revision's, and `edit` is the one that it was drafted with."""
    shown = [parts_in(section, parts) for section in dict.fromkeys(map(section_of, parts))]
    if not (edit and edit.fields):
        return [Written(own, set(own)) for own in shown]
    hidden = {p for p in parts if (places := reads.places_of(p)) and places <= edit.fields.keys()}
    intact = {(part, text) for part, text in parts.items() if part not in hidden}
    others = (own for own in shown if not any(own.items() <= s.items() for s in edit.sources))
    kept = _runs_in(edit.fields.values())
    return [
        Written(own, {part for part, _ in own.items() & intact}, kept)
        for own in (*edit.sources, *others)
    ]


def remaining_text(sections: Iterable[Written]) -> Parts:
    """Return each part, or those of its sentences that an editor has kept every word of."""
    found = {}
    for written in sections:
        for part, text in written.parts.items():
            if part not in written.intact:
                sentences = _SENTENCE_END.split(text)
                text = " ".join(s for s in sentences if all(r in written.kept for r in _runs_of(s)))
            if text and (part in written.intact or part not in found):
                found[part] = text
    return found


def _runs_of(phrase: str) -> list[_Run]:
    words = words_of(phrase)
    return [*pairwise(words)] or [tuple(words)]


def _runs_in(texts: Iterable[str]) -> set[_Run]:
    # Also with the markup, since an attribute or a script of JSON-LD may hold a model's words.
    forms = (form for text in texts for form in (text_of(shown_html(text)), unescape(text)))
    runs: set[_Run] = set()
    for words in map(words_of, forms):
        runs.update(zip(words, strict=True), pairwise(words))
    return runs
