"""A unified diff for the eye: within a changed line, the words that differ are marked."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

_WORD = re.compile(r"\w+|\W")
_MOST_WORDS = 2000
"""Matching is quadratic at worst, so a longer line is shown whole."""
_KINDS = {"+": "added", "-": "removed", "@": "gap"}


class Line(NamedTuple):
    kind: str
    pieces: list[tuple[str, bool]]
    """Its text, each piece with whether it differs."""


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
