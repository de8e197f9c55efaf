"""Finds where a page's words are those of some known texts."""

from collections.abc import Iterable
from itertools import compress, count, pairwise


class Phrases:
    """A word counts beside a neighbour that it has in a phrase, since any text may say "the"."""

    def __init__(self, phrases: Iterable[list[bytes]]) -> None:
        self._lone_words: set[bytes] = set()
        self._pairs: set[tuple[bytes, bytes]] = set()
        for phrase in phrases:
            self._lone_words.update(phrase if len(phrase) == 1 else ())
            self._pairs.update(pairwise(phrase))

    def places_in(self, words: list[bytes]) -> set[int]:
        places: set[int] = set()
        if self._lone_words:
            places.update(compress(count(), map(self._lone_words.__contains__, words)))
        if self._pairs:
            starts = list(compress(count(), map(self._pairs.__contains__, pairwise(words))))
            places.update(starts, [start + 1 for start in starts])
        return places
