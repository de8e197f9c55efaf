"""Whether the words of one text are still in another that a person has made from it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from itertools import pairwise

from seo_pipeline.content.checks.words import UNSPACED, shown_html, text_of

_Run = tuple[str, ...]
# A number is a word even where a unit or a particle follows it without a space.
_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED}]|(?:(?![{UNSPACED}])[^\W\d_])+")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_TAG = re.compile(r"<[^<>]*>")
_SENTENCE_END = re.compile(r"(?<=[.!?؟۔।॥\n])\s+|(?<=[。！？])")
_SHORTEST_TELLING = 3
"""A shorter word, such as "10", is on many a page for other reasons."""


class KeptWords:
    def __init__(self, fragments: Iterable[str]) -> None:
        """`fragments` are HTML. An attribute or a script of JSON-LD may hold words too."""
        self._runs: set[_Run] = set()
        for html in fragments:
            for text in (text_of(shown_html(html)), unescape(_TAG.sub("", html)), unescape(html)):
                words = list(map(_key, _WORD.findall(text)))
                self._runs.update(zip(words, strict=True), pairwise(words))

    def has(self, phrase: str, source: str) -> bool:
        """Tell whether a phrase of the Markdown `source` is kept, or half of a long one."""
        text = _LINK_TARGET.sub(lambda target: " " * len(target[0]), source)
        found = list(_WORD.finditer(text))
        words = [_key(word[0]) for word in found]
        places = [match.span() for match in re.finditer(re.escape(phrase), source)]
        for start, end in places:  # a phrase may start or end within a word
            own = [n for n, word in enumerate(found) if word.start() < end and word.end() > start]
            if own and self._has_words(words, own[0], own[-1] + 1):
                return True
        return not places and self._has_most(list(map(_key, _WORD.findall(phrase))))

    def of(self, source: str) -> str:
        """Return the sentences of `source` that are mostly kept, less the words that are not."""
        return " ".join(self._sentences_of(source))

    def _sentences_of(self, source: str) -> Iterator[str]:
        for sentence in _SENTENCE_END.split(source):
            if self._has_most(list(map(_key, _WORD.findall(_LINK_TARGET.sub("", sentence))))):
                yield _WORD.sub(lambda word: word[0] * ((_key(word[0]),) in self._runs), sentence)

    def _has_words(self, words: Sequence[str], first: int, end: int) -> bool:
        if end - first == 1 and len(words[first]) < _SHORTEST_TELLING and len(words) > 1:
            around = pairwise(words[max(first - 1, 0) : end + 1])
            return not self._runs.isdisjoint(around)
        return self._has_most(words[first:end])

    def _has_most(self, words: Sequence[str]) -> bool:
        runs: list[_Run] = [*pairwise(words)] or [tuple(words)]
        kept = sum(run in self._runs for run in runs)
        return kept == len(runs) or (kept > 1 and 2 * kept >= len(runs))


def _key(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace(",", "").replace(".", "")
