"""Finds English numbers in words that the facts do not hold, and numbers in the wrong unit."""

import re
from collections.abc import Iterator
from functools import cached_property

from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.sentence import Doubt, Sentence
from seo_pipeline.content.checks.claims.tokens import Word, keys_in, word_set, words_in
from seo_pipeline.content.checks.numbers import ungrounded

_UNITS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_RANKS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_CARDINALS = {word: value for value, word in enumerate(_UNITS.split(), 1)}
_CARDINALS |= {word: tens * 10 for tens, word in enumerate(_TENS.split(), 2)}
ORDINALS = {word: value for value, word in enumerate(_RANKS.split(), 1)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_VAGUE = {f"{word}s": scale for word, scale in _SCALES.items()}
NUMBER_WORDS = frozenset({*_CARDINALS, *_SCALES, *_VAGUE})
_MEASURES = (
    ("ft foot feet", "m metre metres meter meters"),
    ("km kilometre kilometres kilometer kilometers", "mi mile miles"),
    ("kg kilogram kilograms kilos", "lb lbs pound pounds"),
    ("usd dollar dollars", "eur euro euros"),
)
_OTHER_UNIT = {
    word: (frozenset(own.split()), frozenset(other.split()))
    for pair in _MEASURES
    for own, other in (pair, pair[::-1])
    for word in own.split()
}
_SIGNS = {"$": "usd", "€": "eur", "£": "pound"}
_CURRENCIES = {
    "$": word_set("usd dollar dollars cad aud nzd sgd hkd twd mxn ars clp cop brl peso pesos"),
    "€": word_set("eur euro euros"),
    "£": word_set("gbp pound pounds sterling"),
}
# "Pound" and "cop" may be no money, so they excuse a sign but accuse none.
_SURELY_MONEY = word_set("usd dollar dollars eur euro euros gbp chf jpy inr sek dkk pln")
_SUM = r"((?>\d+(?:[.,]\d+)*))"
_PRICE = re.compile(rf"([$€£]) ?{_SUM}|(?<![\d.,]){_SUM} ?([$€£])(?! ?\d)")
_OPENS_LIST = ("including", "namely", "are")
_LONGEST_NUMBER, _LONGEST_LIST = 12, 60


class Amounts:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def doubts(self, sentence: Sentence) -> Iterator[Doubt]:
        words = sentence.words
        for first, last, value in _spelled(words):
            if not self._is_supported(sentence, first, last, value):
                yield Doubt(words[first].start, words[last].end, "number")
        for index, word in enumerate(words):
            if word.key in _VAGUE and not self._has_about(word.key):
                yield Doubt(word.start, word.end, "number")
            elif word.key in _OTHER_UNIT and sentence.key(index - 1).isdigit():
                yield from self._in_wrong_unit(sentence, index)
        yield from self._in_wrong_currency(sentence)

    def _is_supported(self, sentence: Sentence, first: int, last: int, value: int) -> bool:
        if value == 1 or sentence.key(last + 1) == "century":
            return True
        if sentence.key(first - 1).isdigit() and sentence.key(first) in _SCALES:
            return True  # "3 million" is the numbers check's to judge
        if value in self._known or not ungrounded(f"{value:,}", self._evidence.numbers):
            return True
        return _is_counted_out(sentence.words[last + 1 : last + _LONGEST_LIST], value)

    def _has_about(self, vague: str) -> bool:
        least = _VAGUE[vague]
        numbers = self._evidence.numbers
        return vague in self._evidence.words or any(least <= n < least * 1000 for n in numbers)

    def _in_wrong_unit(self, sentence: Sentence, index: int) -> Iterator[Doubt]:
        words = sentence.words
        own, other = _OTHER_UNIT[words[index].key]
        if own.isdisjoint(self._units) and not other.isdisjoint(self._units):
            first = index - 1
            while sentence.key(first - 1).isdigit() and words[first].gap in (",", "."):
                first -= 1
            digits = sentence.text[words[first].start : words[index - 1].end]
            if not ungrounded(digits, self._evidence.numbers):
                yield Doubt(words[first].start, words[index].end, "number")

    def _in_wrong_currency(self, sentence: Sentence) -> Iterator[Doubt]:
        for price in _PRICE.finditer(sentence.text, sentence.start, sentence.end):
            sign, digits = price[1] or price[4], price[2] or price[3]
            is_other = _CURRENCIES[sign].isdisjoint(self._units) and self._units & _SURELY_MONEY
            if is_other and not ungrounded(digits, self._evidence.numbers):
                yield Doubt(*price.span(), "number")

    @cached_property
    def _units(self) -> set[str]:
        signs = (name for sign, name in _SIGNS.items() if sign in self._evidence.text)
        return self._evidence.words.union(signs)

    @cached_property
    def _known(self) -> set[float]:
        evidence, text = self._evidence, self._evidence.text
        known = evidence.counts | {_CARDINALS[w] for w in _CARDINALS.keys() & evidence.words}
        if not NUMBER_WORDS.isdisjoint(keys_in(text)):
            known.update(value for _, _, value in _spelled(words_in(text, 0, len(text))))
        return known


def _spelled(words: list[Word]) -> Iterator[tuple[int, int, int]]:
    """The first and last index, and the value, of each number such as "two hundred and five"."""
    after = 0
    for first, word in enumerate(words):
        if first < after or not (word.key in _CARDINALS or word.key in _SCALES):
            continue
        total, group, last = 0, 0, first
        for index, part in enumerate(words[first : first + _LONGEST_NUMBER], first):
            if index > first and not part.is_joined:
                break
            if part.key in _SCALES:
                group = (group or 1) * _SCALES[part.key]
                if _SCALES[part.key] >= 1000:
                    total, group = total + group, 0
            elif (value := _CARDINALS.get(part.key)) and group % (10 if value < 10 else 100) == 0:
                group += value
            elif part.key == "and" and words[index - 1].key in _SCALES:
                continue
            else:
                break
            last = index
        after = last + 1
        yield first, last, total + group


def _is_counted_out(rest: list[Word], count: int) -> bool:
    """Whether the text goes on to list that many, as in "two colours: red and blue"."""
    for index, word in enumerate(rest[:5]):
        if not word.is_joined or word.key in _OPENS_LIST:
            items = 1
            for item in rest[index + 1 :]:
                if item.key in ("and", "or"):
                    return items + 1 == count
                items += "," in item.gap
            break
    return False
