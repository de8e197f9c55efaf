"""A three-way merge of an editor's text with a change to what it was made from."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq
from typing import NamedTuple

_TOKEN = re.compile(r"<[^<>\n]*>|\w+|\W")
_LONG, _TOO_LONG = 2000, 50_000
"""Matching is quadratic at worst. It is rougher for so many tokens, and then is not tried."""


class _Change(NamedTuple):
    start: int
    end: int
    """These are the tokens of the base that it replaces."""
    new_start: int
    new_end: int

    def meets(self, other: "_Change") -> bool:
        """Words added at the very edge of a passage belong to it."""
        return self.start <= other.end and other.start <= self.end


def merged(base: str, edited: str, changed: str) -> str | None:
    """Return `edited` with the change from `base` to `changed`, or None if the two collide."""
    old, own, new = (_TOKEN.findall(text.rstrip()) for text in (base, edited, changed))
    if own == new:
        return edited
    own_changes = list(_changes(old, own, by_word=True))
    pieces = [(change, own) for change in own_changes]
    # A rewritten passage is one change, so that no stray word of the editor's ends up inside it.
    for change in _changes(old, new, by_word=False):
        if not (met := list(filter(change.meets, own_changes))):
            pieces.append((change, new))
            continue
        start, end = min(change.start, met[0].start), max(change.end, met[-1].end)
        ours = _with(old, [(one, own) for one in met], start, end)
        theirs = _with(old, [(change, new)], start, end)
        if "".join(ours.split()) != "".join(theirs.split()):  # else both have made one change
            return None
    return _with(old, sorted(pieces), 0, len(old)) + edited[len(edited.rstrip()) :]


def _with(old: list[str], pieces: Sequence[tuple[_Change, list[str]]], start: int, end: int) -> str:
    """Return a stretch of the base with changes made in it, each from its own text."""
    result: list[str] = []
    for change, tokens in pieces:
        result += old[start : change.start] + tokens[change.new_start : change.new_end]
        start = change.end
    return "".join(result + old[start:end])


def _changes(old: list[str], new: list[str], *, by_word: bool) -> Iterator[_Change]:
    before, after = _lines(old), _lines(new)
    old_at, new_at = (list(accumulate(map(len, lines), initial=0)) for lines in (before, after))
    for tag, *ends in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        start, new_start = old_at[ends[0]], new_at[ends[2]]
        was, now = old[start : old_at[ends[1]]], new[new_start : new_at[ends[3]]]
        if by_word and len(now) <= _TOO_LONG:
            steps = SequenceMatcher(None, was, now, autojunk=len(now) > _LONG).get_opcodes()
            spans = [(a, b, c, d) for step, a, b, c, d in steps if step != "equal"]
        else:
            head = _shared(was, now)
            tail = _shared(was[head:][::-1], now[head:][::-1])
            spans = [(head, len(was) - tail, head, len(now) - tail)]
        for a, b, c, d in spans:
            yield _Change(start + a, start + b, new_start + c, new_start + d)


def _lines(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    ends = [place + 1 for place, token in enumerate(tokens) if token == "\n"]
    return [tuple(tokens[a:b]) for a, b in zip([0, *ends], [*ends, len(tokens)], strict=True)]


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
