"""Finds English statements that bring in more new matter than a paraphrase of the facts would."""

from collections.abc import Iterator

from seo_pipeline.content.checks.claims import english
from seo_pipeline.content.checks.claims.amounts import NUMBER_WORDS, ORDINALS
from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.sentence import Doubt, Sentence
from seo_pipeline.content.checks.claims.tokens import root

THRESHOLD = 2.5
"""The weight of new words at which a sentence is doubted. benchmarks/claim_quality.py tests it."""
_PRAISE, _NEW, _STANDING, _LOADED = 0.5, 1.0, 1.5, 3.0
# After "known for" or "home to" comes a claim, whatever its words.
_CUES = {("known", "for"), ("noted", "for"), ("recognized", "for"), ("recognised", "for")}
_CUES |= {("home", "to"), ("named", "after"), ("known", "as"), ("hub", "for")}
_CUE, _CUE_REACH = 2.0, 5
_PER_FACT, _MOST_ALLOWED = 0.5, 3.0
_INVITING = 1.5
"""How much more an invitation may weigh, since it speaks of the reader too."""
_BEFORE_FIRST = ("the", "world", "its")
_LONGEST_BRIDGE = 3


def statement_doubts(
    sentence: Sentence, evidence: Evidence, threshold: float, taken: list[Doubt]
) -> Iterator[Doubt]:
    """`taken` is what other rules have doubted in this sentence."""
    words = sentence.words
    marked_already = {at for doubt in taken for at in range(doubt.start, doubt.end)}
    free = (index for index, word in enumerate(words) if word.start not in marked_already)
    weights = {index: weight for index in free if (weight := _weight(sentence, index, evidence))}
    is_invitation = sentence.key(0) in english.INVITATIONS or sentence.key(0) == "whether"
    is_light = is_invitation and _total(sentence, evidence, weights) < threshold + _INVITING
    if sentence.is_question or sentence.is_heading or is_light:
        weights = {index: weight for index, weight in weights.items() if weight == _LOADED}
    if not weights or _total(sentence, evidence, weights) < threshold:
        return
    marked = list(weights)
    first = marked[0]
    for index, following in zip(marked, [*marked[1:], None], strict=True):
        if following is None or not _is_bridge(sentence, index, following):
            yield Doubt(words[first].start, words[index].end, "statement")
            first = following or first


def _weight(sentence: Sentence, index: int, evidence: Evidence) -> float:
    word = sentence.words[index]
    key = word.key
    if key in english.GRAMMAR or len(key) < 3 or not key.isalpha() or key in evidence.words:
        return 0
    if word.is_capitalised and not (sentence.opens(index) or index in sentence.titled):
        return 0  # a name
    if root(key) in evidence.implied or key in NUMBER_WORDS or key in english.NOT_NAMES:
        return 0
    if key in ORDINALS and sentence.key(index + 1) == "century":
        return 0
    if key in english.LOADED:
        return 0 if sentence.is_question else _LOADED
    if key == "first" and sentence.key(index - 1) in _BEFORE_FIRST:
        return _CUE
    if english.is_plain(key) or index in sentence.titled:
        return 0
    if key in english.STANDING:
        return _STANDING
    return _PRAISE if key in english.PRAISE else _NEW


def _allowance(sentence: Sentence, evidence: Evidence) -> float:
    """A sentence that restates many facts needs more words of its own to join them."""
    keys = (word.key for word in sentence.words if word.key not in english.GRAMMAR)
    facts = sum(key.isdigit() or root(key) in evidence.implied for key in keys)
    return min(_MOST_ALLOWED, _PER_FACT * facts)


def _total(sentence: Sentence, evidence: Evidence, weights: dict[int, float]) -> float:
    total = sum({root(sentence.key(index)): weight for index, weight in weights.items()}.values())
    if _has_cue(sentence, weights):
        return total + _CUE
    if max(weights.values(), default=0) <= _NEW:
        return total - _allowance(sentence, evidence)
    return total


def _has_cue(sentence: Sentence, weights: dict[int, float]) -> bool:
    return any(
        (sentence.key(before), sentence.key(before + 1)) in _CUES
        for index, weight in weights.items()
        if weight >= _NEW
        for before in range(index - _CUE_REACH, index - 1)
    )


def _is_bridge(sentence: Sentence, left: int, right: int) -> bool:
    """Whether two new words are of one phrase, with only small words between them."""
    between = sentence.words[left + 1 : right]
    is_small = (english.is_plain(word.key) and not word.is_capitalised for word in between)
    return len(between) <= _LONGEST_BRIDGE and all(is_small)
