"""A unified diff for the eye: within a changed line, the words that differ are marked."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

_UNSPACED = "\u3005\u3040-\u30ff\u3400-\u9fff"
"""Kana and Han have no spaces, so each character counts as a word."""
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|.", re.DOTALL)
_MOST_WORDS = 2000
"""Matching is quadratic at worst, so a longer line is shown whole."""
_NOT_PROSE = re.compile(
    r"(^(?:title|description): |^(?:fields|canonical|structured data|noindex): .*|<[^>]*>)"
)
_KINDS = {"+": "added", "-": "removed", "@": "gap"}


class Line(NamedTuple):
    kind: str
    pieces: list[tuple[str, bool]]
    """Its text, each piece with whether it differs."""

    def passages(self) -> Iterator[tuple[bool, list[tuple[str, bool]]]]:
        """Part the pieces into prose (True) and markup, which may read in opposite directions."""
        parts = _NOT_PROSE.split("".join(text for text, _ in self.pieces))
        ends = accumulate(len(text) for text, _ in self.pieces)
        placed = [
            (end - len(own[0]), end, *own) for end, own in zip(ends, self.pieces, strict=True)
        ]
        for place, (a, b) in enumerate(pairwise(accumulate(map(len, parts), initial=0))):
            inside = (piece for piece in placed if piece[0] < b and piece[1] > a)
            if a < b:
                own = [(text[max(a - at, 0) : b - at], differs) for at, _, text, differs in inside]
                yield place % 2 == 0, own


def marked(diff: Sequence[str]) -> list[Line]:
    body = diff[3:]  # after the two file names and the first hunk's header
    lines = [Line(_KINDS.get(line[:1], "same"), [(line[1:], False)]) for line in body]
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.kind)]
    for old, new in pairwise(runs):
        if (old[0].kind, new[0].kind) == ("removed", "added"):
            for before, after in zip(old, new, strict=False):
                _mark_words(before, after)
    return lines


def _mark_words(before: Line, after: Line) -> None:
    old, new = (_WORD.findall(line.pieces[0][0]) for line in (before, after))
    if max(len(old), len(new)) <= _MOST_WORDS:
        steps = SequenceMatcher(None, old, new).get_opcodes()
        before.pieces[:] = [("".join(old[a:b]), tag != "equal") for tag, a, b, _, _ in steps]
        after.pieces[:] = [("".join(new[a:b]), tag != "equal") for tag, _, _, a, b in steps]
