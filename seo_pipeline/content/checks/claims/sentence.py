"""A sentence as the rules see it, and the doubts that they raise about its words."""

import re
from itertools import pairwise
from typing import NamedTuple

from seo_pipeline.content.checks.claims import english
from seo_pipeline.content.checks.claims.tokens import Word, words_in

# After one of these, a capital is as likely as at the start of a sentence.
_FRESH_START = re.compile(r"[:|\n•·–—“\"!?.]|\s-\s")
_PART = re.compile(r"[:|•·–—]|\s-\s")
_LONGEST_PARTICLE = 3
_ASKS = re.compile(r"[?？][\W_]{0,4}$")


class Doubt(NamedTuple):
    """The words `text[start:end]` have no support in the facts."""

    start: int
    end: int
    kind: str
    """One of "name", "date", "number" and "statement"."""


class Sentence:
    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.start, self.end = text, start, end
        self.words = words_in(text, start, end)
        self.keys = {word.key for word in self.words}
        self.is_question = bool(_ASKS.search(text, max(start, end - 5), end))
        self.is_heading = text.startswith("#", start)
        self._has_stop = text.endswith(".", start, end) and not self.is_heading
        self.titled = self._titled()
        """The indexes of the words that stand in Title Case or capitals, or in a label."""

    def key(self, index: int) -> str:
        return self.words[index].key if 0 <= index < len(self.words) else ""

    def opens(self, index: int) -> bool:
        """Whether this word would have a capital whatever it was."""
        if index == 0 or (index == 1 and self.words[0].is_number):
            return True
        return bool(_FRESH_START.search(self.words[index].gap))

    def _titled(self) -> set[int]:
        cuts = [i for i, word in enumerate(self.words) if i and _PART.search(word.gap)]
        titled: set[int] = set()
        if self._has_stop and not cuts and any(word.text.islower() for word in self.words):
            return titled  # "Discovered by Marie Curie." is no title
        for first, after in pairwise([0, *cuts, len(self.words)]):
            part = self.words[first:after]
            is_value = first > 0 and self._is_value(part)
            if _is_title(part) and not is_value:
                titled.update(range(first, after))
        return titled

    def _is_value(self, part: list[Word]) -> bool:
        """Whether it is the "Marie Curie" of "Discovered by: Marie Curie"."""
        if self.is_heading or ":" not in part[0].gap or self.words[0].gap.strip() == "":
            return False
        return len(part) > 1 and not any(english.is_common(word.key) for word in part)


def _is_title(words: list[Word]) -> bool:
    small = [word for word in words if word.text.islower() and word.gap not in ("", "-")]
    if words and words[0].text.islower():
        small.append(words[0])
    if any(word.key in ("is", "was", "are", "were", "has", "had") for word in small):
        return False
    return all(len(word.key) <= _LONGEST_PARTICLE or word.key in english.GRAMMAR for word in small)
