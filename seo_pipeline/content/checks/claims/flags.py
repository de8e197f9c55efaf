"""Finds where a text reads an empty cell as a fact, or turns a yes or a no around."""

from collections.abc import Iterator

from seo_pipeline.content.checks.claims import english
from seo_pipeline.content.checks.claims.doubt import Doubt
from seo_pipeline.content.checks.claims.evidence import Evidence, State
from seo_pipeline.content.checks.claims.sentence import Sentence
from seo_pipeline.content.checks.claims.tokens import root

_CONTRASTS = ("but", "although", "though", "while", "whereas", "however", "yet")
_NEAR, _REACH = 3, 12


def flag_doubts(sentence: Sentence, evidence: Evidence) -> Iterator[Doubt]:
    if not evidence.flags or sentence.is_question or sentence.is_heading:
        return
    if not sentence.keys.isdisjoint(english.HEDGES):
        return
    words = sentence.words
    roots = [root(word.key) for word in words]
    for index, word_root in enumerate(roots):
        for flag in evidence.flags.get(word_root, ()):
            near = range(max(0, index - _NEAR), min(len(words), index + _NEAR + 1))
            found = [at for at in near if roots[at] in flag.roots]
            if len({roots[at] for at in found}) < len(flag.roots) or _is_another(
                sentence, found[0], evidence
            ):
                continue
            if _is_at_odds(sentence, found[0], found[-1], flag.state):
                yield Doubt(words[found[0]].start, words[found[-1]].end, "statement")


def _is_another(sentence: Sentence, index: int, evidence: Evidence) -> bool:
    """Whether it ends the name of another thing: a "SIM card slot" is no memory card slot."""
    before = sentence.words[index - 1]
    is_named = index > 1 and before.text.isupper() and before.key in evidence.words
    return is_named and sentence.words[index].gap == " "


def _is_at_odds(sentence: Sentence, first: int, last: int, state: State) -> bool:
    if state == "yes":
        before = sentence.key(first - 1), sentence.key(first - 2)
        return before[0] in ("no", "without", "lacks") or (
            before[1] == "not" and before[0] in ("have", "offer", "allow", "provide", "include")
        )
    clause = {*_clause(sentence, first, -1), *_clause(sentence, last, 1)}
    is_denied = not clause.isdisjoint(english.NEGATIONS | {"false", "zero", "0"})
    if state == "no":  # as in "gluten-free"
        return not (is_denied or sentence.key(last + 1) == "free")
    return not (is_denied and clause & english.ON_RECORD)


def _clause(sentence: Sentence, index: int, step: int) -> Iterator[str]:
    for at in range(index, index + step * _REACH, step):
        if sentence.key(at) in _CONTRASTS:
            return
        yield sentence.key(at)
