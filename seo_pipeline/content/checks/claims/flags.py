"""Finds where a text reads an empty cell as a fact, or turns a yes or a no around."""

from collections.abc import Iterator

from seo_pipeline.content.checks.claims import english
from seo_pipeline.content.checks.claims.evidence import Evidence, Flag
from seo_pipeline.content.checks.claims.sentence import Doubt, Sentence
from seo_pipeline.content.checks.claims.tokens import root, word_set

_CONTRASTS = ("but", "although", "though", "while", "whereas", "however", "yet")
_NOT = word_set("not never cannot can't don't doesn't isn't aren't won't")
_HAVING = word_set("have offer allow provide include")
_GIVING = _HAVING | word_set("serve accept permit feature support")
_GIVEN = word_set("available offered allowed provided served accepted permitted supported")
_JOINS = ("and", "so")
_STARTS_CLAUSE = word_set("""
    is are was were has does do can it there they you we offers provides serves allows includes
    features isn't aren't doesn't don't cannot
""")
_NEAR, _REACH = 3, 12


def flag_doubts(sentence: Sentence, evidence: Evidence) -> Iterator[Doubt]:
    if not evidence.flags or sentence.is_question or sentence.is_heading:
        return
    if not sentence.keys.isdisjoint(english.HEDGES):
        return
    words = sentence.words
    roots = [root(word.key) for word in words]
    for index, word in enumerate(words[1:]):  # "Wi-Fi" for `wifi`
        if (
            word.gap in ("-", "‑")
            and (whole := root(words[index].key + word.key)) in evidence.flags
        ):
            roots[index : index + 2] = whole, whole
    for index, word_root in enumerate(roots):
        for flag in evidence.flags.get(word_root, ()):
            near = range(max(0, index - _NEAR), min(len(words), index + _NEAR + 1))
            found = [at for at in near if roots[at] in flag.roots]
            is_partial = len({roots[at] for at in found}) < len(flag.roots)
            if is_partial or _is_another(sentence, found[0], evidence):
                continue
            if _is_at_odds(sentence, found[0], found[-1], flag):
                yield Doubt(words[found[0]].start, words[found[-1]].end, "statement")


def _is_another(sentence: Sentence, index: int, evidence: Evidence) -> bool:
    """Whether it ends the name of another thing: a "SIM card slot" is no memory card slot."""
    before = sentence.words[index - 1]
    is_named = index > 1 and before.text.isupper() and before.key in evidence.words
    return is_named and sentence.words[index].gap == " "


def _is_at_odds(sentence: Sentence, first: int, last: int, flag: Flag) -> bool:
    if flag.state == "yes":
        return _is_denied_before(sentence, first, last) or _is_denied_after(sentence, last, flag)
    clause = {*_clause(sentence, first, -1), *_clause(sentence, last, 1)}
    is_denied = not clause.isdisjoint(english.NEGATIONS | {"false", "zero", "0"})
    if flag.state == "no":  # as in "gluten-free"
        return not (is_denied or sentence.key(last + 1) == "free")
    return not (is_denied and clause & english.ON_RECORD)


def _is_denied_before(sentence: Sentence, first: int, last: int) -> bool:
    at = first - 2 if sentence.key(first - 1) in ("a", "an", "any") else first - 1
    verb = sentence.key(at)
    if sentence.key(first - 1) in ("no", "without", "lacks"):
        return True
    if sentence.key(at - 1) not in _NOT:
        return False
    is_outright = verb in _HAVING and at == first - 1
    return is_outright or (verb in _GIVING and _is_unqualified(sentence, last))


def _is_denied_after(sentence: Sentence, last: int, flag: Flag) -> bool:
    at = last + 2 if sentence.key(last + 1) in ("is", "are") else last + 1
    if sentence.key(at) == "unavailable":
        return _is_unqualified(sentence, at)
    # A breakfast that is "not included" may still be there, unless the column says "included".
    is_denied = sentence.key(at) in _NOT and sentence.key(at + 1) in _GIVEN | flag.keys
    return is_denied and _is_unqualified(sentence, at + 1)


def _is_unqualified(sentence: Sentence, last: int) -> bool:
    """Whether the clause ends here. "Not served after ten" denies no breakfast."""
    following = sentence.key(last + 1)
    if following in ("", "or", "here", *_JOINS, *_CONTRASTS):
        return True
    return not sentence.words[last + 1].is_joined


def _clause(sentence: Sentence, index: int, step: int) -> Iterator[str]:
    for at in range(index, index + step * _REACH, step):
        if sentence.key(at) in _CONTRASTS:
            return
        if sentence.key(at) in _JOINS and sentence.key(at + 1) in _STARTS_CLAUSE:
            return
        yield sentence.key(at)
