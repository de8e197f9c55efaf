"""Finds the names of people, places and things that the facts do not hold."""

import re
from collections.abc import Iterator
from functools import cached_property

from seo_pipeline.content.checks.claims import english, places
from seo_pipeline.content.checks.claims.cells import name_keys
from seo_pipeline.content.checks.claims.dates import abbreviated, calendar_words
from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.sentence import Doubt, Sentence
from seo_pipeline.content.checks.claims.tokens import Word, folded, root, word_set

_PARTICLES = word_set("of de del della di da do dos du des d la le van von der den al bin")
_PEOPLE = re.compile(r"(?<=...)(?:ians?|eans?|ans?|ese|ish|ic|i|n)$")
_NO_NAME_ENDING = re.compile(r"(?:ly|ing|ed|s|tion|ment|ity|ness|[ae]nce|age|ure)$")
_CAPITAL = re.compile(r"\b[A-Z]")
_BEFORE_PLACE = word_set("in near from to of at")
_STARTS_A_NAME = word_set("""
    lake loch mount river cape fort saint king queen prince princess emperor pope sir lord president
""")
_POLITE_PRONOUNS = word_set("usted ustedes lei voi vous anda kami")
_ROMAN_ORDINAL = re.compile(r"[IVX]+(?:e|er|ère|[èe]me|è|[ºªᵉ])s?")
_SHARED_START, _SHORTEST_ABBREVIATION = 4, 3
_LONGEST_ACRONYM = 6


class Names:
    def __init__(self, evidence: Evidence, language: str) -> None:
        self._evidence, self._language = evidence, language

    def doubts(self, sentence: Sentence) -> Iterator[Doubt]:
        words = sentence.words
        for run in _runs(sentence):
            is_new = self._is_new if self._language == "en" else self._is_new_abroad
            if is_new(sentence, run):
                yield Doubt(words[run[0]].start, words[run[-1]].end, "name")
        if self._language == "en":
            for index in sorted(sentence.titled):
                if self._is_place_in_title(sentence, index):
                    yield Doubt(words[index].start, words[index].end, "name")
                elif self._is_two_word_name(sentence, index):
                    yield Doubt(words[index].start, words[index + 1].end, "name")

    def _is_new(self, sentence: Sentence, run: list[int]) -> bool:
        unknown = [index for index in run if not self._knows(sentence.words[index])]
        unknown = [index for index in unknown if not self._is_in_another_form(sentence, index)]
        telling = [index for index in unknown if not english.is_plain(sentence.key(index))]
        if not telling:
            # "The Open Day" is a name, but "Ely City" and "the Town" only name a known thing.
            return len(run) > 1 and unknown == run and not sentence.opens(run[0])
        if telling == run[:1] and sentence.opens(run[0]):
            return len(run) == 1 and _is_subject(sentence, run[0])
        return True

    def _is_in_another_form(self, sentence: Sentence, index: int) -> bool:
        """Whether it is a date's "Nov.", or spells a column out: "Vitamin C" for `vit_c_mg`."""
        if abbreviated(sentence, index):
            return True
        key = sentence.key(index)
        # A start alone is too little, or `lat` would support Latvia.
        beside = sentence.words[max(0, index - 1) : index + 2]
        near = {word.key for word in beside if word.is_capitalised}
        return any(
            key.startswith(short) and not near.isdisjoint(others)
            for short, others in self._column_words.get(key[:_SHORTEST_ABBREVIATION], ())
        )

    @cached_property
    def _column_words(self) -> dict[str, list[tuple[str, set[str]]]]:
        """Each word of a column's name with the others, under its first letters."""
        found: dict[str, list[tuple[str, set[str]]]] = {}
        for keys in map(name_keys, {cell.name for cell in self._evidence.cells}):
            for key in keys:
                found.setdefault(key[:_SHORTEST_ABBREVIATION], []).append((key, {*keys} - {key}))
        return found

    def _is_new_abroad(self, sentence: Sentence, run: list[int]) -> bool:
        # "Aéroport de Honiara" translates a part of a name, so one known word is enough.
        named = [sentence.words[index] for index in run if not sentence.opens(index)]
        named = [word for word in named if not _ROMAN_ORDINAL.fullmatch(word.text)]
        if not any(len(word.key) > 3 and not word.text.isupper() for word in named):
            return False
        words = (sentence.words[index] for index in run)
        return not any(
            self._knows(word) or word.key[:_SHARED_START] in self._starts
            for word in words
            if word.is_capitalised and len(word.key) > 2
        )

    def _is_place_in_title(self, sentence: Sentence, index: int) -> bool:
        word = sentence.words[index]
        if not word.is_capitalised or english.is_common(word.key) or self._in_facts(word):
            return False
        is_placed = sentence.key(index - 1) in _BEFORE_PLACE or word.gap[:1] in (",", ":")
        return is_placed and word.key in places.well_known() and not self._knows(word)

    def _is_two_word_name(self, sentence: Sentence, index: int) -> bool:
        """Whether it is the name in "Found by Marie Curie" or "Gateway to Lake Geneva"."""
        has_cue = sentence.key(index - 1) == "by" or sentence.key(index) in _STARTS_A_NAME
        if not has_cue or len(pair := sentence.words[index : index + 2]) < 2:
            return False
        is_known = (english.is_common(word.key) or self._knows(word) for word in pair)
        return pair[1].is_joined and not any(is_known)

    def _in_facts(self, word: Word) -> bool:
        return word.key in self._evidence.words or root(word.key) in self._evidence.implied

    def _knows(self, word: Word) -> bool:
        key = word.key
        if self._in_facts(word) or len(key) == 1 or key in english.NOT_NAMES:
            return True
        if not word.is_capitalised or key in _POLITE_PRONOUNS or key in self._other_names:
            return True
        if {key, key.removesuffix("s")} & calendar_words(self._language).keys():
            return True  # the rule for dates judges these
        if word.text.isupper():
            return len(key) <= _LONGEST_ACRONYM and key in self._initials
        # "Italian" is supported by Italy, and Lithuania by "Lithuanian".
        return not self._bases.isdisjoint(_bases(key))

    @cached_property
    def _other_names(self) -> set[str]:
        return places.other_names(self._evidence, self._language)

    @cached_property
    def _bases(self) -> set[str]:
        return {base for key in self._evidence.words | self._other_names for base in _bases(key)}

    @cached_property
    def _starts(self) -> set[str]:
        return {key[:_SHARED_START] for key in self._evidence.words | self._other_names}

    @cached_property
    def _initials(self) -> set[str]:
        lines = ("".join(_CAPITAL.findall(line)) for line in self._evidence.text.splitlines())
        return {
            initials[start : start + length]
            for initials in map(folded, lines)
            for start in range(len(initials) - 1)
            for length in range(2, _LONGEST_ACRONYM + 1)
        }


def _bases(key: str) -> tuple[str, ...]:
    place = _PEOPLE.sub("", key)
    forms = (key.removesuffix("n"), key.rstrip("aeiouy"), place, place.rstrip("aeiouy"))
    return (key, *(form for form in forms if len(form) >= _SHARED_START))


def _runs(sentence: Sentence) -> Iterator[list[int]]:
    """The indexes of each row of capitalised words, with the "of" or "van" inside it."""
    run: list[int] = []
    for index, word in enumerate(sentence.words):
        is_initial = index > 0 and len(sentence.key(index - 1)) == 1 and word.gap.strip() == "."
        follows = (word.is_joined and len(word.gap) < 3) or is_initial
        is_part = word.is_capitalised and index not in sentence.titled
        if is_part and sentence.opens(index) and not (is_initial and run):
            is_part = not english.is_common(word.key)
        if run and follows and (is_part or word.text in _PARTICLES):
            run.append(index)
            continue
        yield from _closed(sentence, run)
        run = [index] if is_part else []
    yield from _closed(sentence, run)


def _closed(sentence: Sentence, run: list[int]) -> Iterator[list[int]]:
    while run and not sentence.words[run[-1]].is_capitalised:
        run.pop()
    if run:
        yield run


def _is_subject(sentence: Sentence, index: int) -> bool:
    """Whether a first word is a name, as in "Napoleon stayed here"."""
    word, verb = sentence.words[index], sentence.key(index + 1)
    if word.key in places.well_known():
        return True
    is_past = verb.endswith("ed") or verb in ("was", "once", "wrote", "built", "spent", "grew")
    is_clause = is_past and sentence.words[index + 1].gap == " " and len(sentence.words) > index + 2
    return is_clause and not _NO_NAME_ENDING.search(word.key)
