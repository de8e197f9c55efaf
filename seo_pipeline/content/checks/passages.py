"""Splits a page's text into words and shingles, with its template's long passages split only once.

Pages then share those very objects, which also makes them several times quicker to compare.
"""

from collections.abc import Iterable
from typing import NamedTuple

from seo_pipeline.content.checks.words import MAX_SHINGLES, shingles_of, words_of

_FEWEST_WORDS = 20


class Split(NamedTuple):
    words: list[bytes]
    shingles: list[bytes]


class Passages:
    def __init__(self, literals: Iterable[str], *, by_dictionary: bool) -> None:
        """`literals` are the texts that the template may write, in its order."""
        self._by_dictionary = by_dictionary
        self._passages: list[tuple[str, Split]] = []
        for literal in literals:
            # From a space to a space, so that no word of a page reaches into it.
            passage = literal[literal.find(" ") : literal.rfind(" ") + 1] if " " in literal else ""
            if len(words := self._words(passage)) >= _FEWEST_WORDS:
                self._passages.append((passage, Split(words, shingles_of(words))))

    def split(self, text: str) -> Split:
        """Return what `words_of` and `shingles_of` would."""
        words: list[bytes] = []
        shingles: list[bytes] = []
        start = 0
        for passage, known in self._passages:
            if (at := text.find(passage, start)) >= 0:
                before = self._words(text[start:at])
                shingles += _runs(words[-2:] + before + known.words[:2])
                shingles += known.shingles
                words += before
                words += known.words
                start = at + len(passage)
        rest = self._words(text[start:])
        if not words:
            return Split(rest, shingles_of(rest))
        shingles += _runs(words[-2:] + rest)
        del shingles[MAX_SHINGLES:]
        return Split(words + rest, shingles)

    def _words(self, text: str) -> list[bytes]:
        return words_of(text, by_dictionary=self._by_dictionary)


def _runs(words: list[bytes]) -> list[bytes]:
    return shingles_of(words) if len(words) >= 3 else []
