"""Finds months, weekdays and centuries that no date in the facts falls in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache, cached_property, lru_cache

import icu

from seo_pipeline.content.checks.claims.amounts import ORDINALS
from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.sentence import Doubt, Sentence
from seo_pipeline.content.checks.claims.tokens import folded
from seo_pipeline.content.checks.numbers import ungrounded

_ISO_DATE = re.compile(r"(?<!\d)(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?!\d)")
_LOCAL_DATE = re.compile(r"(?<!\d)(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)")
_RANGE = re.compile(r"(?i)\b([a-z]{2,9})\.?(?: ?[-–] ?| to | through )([a-z]{2,9})\b")
_MONTHS, _WEEKDAYS = range(1, 13), range(13, 20)
_LAST_DAY = 31
_DAYS_OF = {
    "daily": _WEEKDAYS,
    "weekday": _WEEKDAYS[:5],
    "weekdays": _WEEKDAYS[:5],
    "weekend": _WEEKDAYS[5:],
    "weekends": _WEEKDAYS[5:],
}
_ALSO_WORDS = ("may", "march", "august")
_BEFORE_MONTH = ("in", "of", "from", "until", "since", "every")


@lru_cache(maxsize=32)
def calendar_words(language: str, short: bool = False) -> dict[str, int]:
    """Months as 1 to 12, and Monday to Sunday as 13 to 19."""
    symbols = icu.DateFormatSymbols(icu.Locale(language))
    months = symbols.getShortMonths() if short else symbols.getMonths()
    _, sunday, *days = symbols.getShortWeekdays() if short else symbols.getWeekdays()
    names = [*months[:12], *days, sunday]
    return {folded(name).rstrip("."): place for place, name in enumerate(names, 1)}


def abbreviated(sentence: Sentence, index: int) -> int | None:
    """The place of an English "Nov." or "Mon" that stands in a date, so is no name like Jan."""
    short, word = _short_names(), sentence.words[index]
    if word.key not in short or not word.is_capitalised:
        return None
    for after in sentence.words[index + 1 : index + 2]:
        if after.is_capitalised and after.gap == " " and after.key not in short:
            return None
    near = (sentence.key(index + step) for step in (-1, 1))
    return short[word.key] if any(key.isdecimal() or key in short for key in near) else None


@cache
def _short_names() -> dict[str, int]:
    return calendar_words("en", short=True) | {"sept": 9, "tues": 14, "thur": 16, "thurs": 16}


class Dates:
    def __init__(self, evidence: Evidence, language: str) -> None:
        self._evidence, self._language = evidence, language

    def doubts(self, sentence: Sentence) -> Iterator[Doubt]:
        calendar = calendar_words(self._language)
        for index, word in enumerate(sentence.words):
            place = calendar.get(word.key) or calendar.get(word.key.removesuffix("s"))
            if place and not self._is_date(sentence, index, place):
                continue
            if self._language == "en":
                place = place or abbreviated(sentence, index)
                if place and place in _WEEKDAYS and self._is_closed(sentence):
                    continue
            if place and place not in self._known:
                yield Doubt(word.start, word.end, "date")
            elif place and place in _MONTHS:
                yield from self._mixed_up(sentence, index, place)
            elif word.key == "century" and index and self._is_new_century(sentence.key(index - 1)):
                yield Doubt(sentence.words[index - 1].start, word.end, "date")

    def _is_date(self, sentence: Sentence, index: int, place: int) -> bool:
        near = (sentence.key(index + step) for step in (-1, 1))
        is_by_number = any(map(str.isdigit, near))
        if self._language != "en":  # its name may be a common word too, as in "5 de marzo"
            return place in _MONTHS and (is_by_number or sentence.key(index - 2).isdigit())
        word = sentence.words[index]
        if word.key in _ALSO_WORDS and (sentence.opens(index) or index in sentence.titled):
            return is_by_number or sentence.key(index - 1) in _BEFORE_MONTH
        return word.is_capitalised

    def _is_closed(self, sentence: Sentence) -> bool:
        """Opening hours say which days are closed by leaving them out."""
        is_closed = not sentence.keys.isdisjoint(("closed", "except"))
        return is_closed and not self._known.isdisjoint(_WEEKDAYS)

    def _mixed_up(self, sentence: Sentence, index: int, month: int) -> Iterator[Doubt]:
        """Find a date whose parts are all in the facts, but in no one date."""
        before, after, later = (_small_number(sentence.key(index + step)) for step in (-1, 1, 2))
        if 0 < after <= _LAST_DAY:
            first, last, day, year = index, index + 2, after, later
        elif 0 < before <= _LAST_DAY and sentence.words[index].gap.strip() in ("", "."):
            first, last, day, year = index - 1, index + 1, before, after
        else:
            first, last, day, year = index, index + 1, 0, after
        if month in self._named or not any(year == known[0] for known in self._dates):
            return
        if day and day not in self._evidence.numbers:
            return  # that is the numbers check's to report
        days = {known[2] for known in self._dates if known[:2] == (year, month)}
        if not days or (day and days.isdisjoint((day, 0))):
            yield Doubt(sentence.words[first].start, sentence.words[last].end, "date")

    def _is_new_century(self, ordinal: str) -> bool:
        evidence = self._evidence
        if ordinal.isdecimal() and (len(ordinal) > 2 or ungrounded(ordinal, evidence.numbers)):
            return False  # that is the numbers check's to report
        century = int(ordinal) if ordinal.isdecimal() else ORDINALS.get(ordinal)
        if century is None:
            return False
        if "century" in evidence.words and (
            century in evidence.numbers or ordinal in evidence.words
        ):
            return False
        years = (number for number in evidence.numbers if number >= 100 and number % 1 == 0)
        return not any(0 <= year - (century - 1) * 100 <= 100 for year in years)

    @cached_property
    def _known(self) -> set[int]:
        return self._named.union(*(_places(*parts) for parts in self._dates))

    @cached_property
    def _dates(self) -> set[tuple[int, int, int]]:
        """The year, month and day (or 0) of each way to read the facts' dates in digits."""
        text = self._evidence.text
        dates = {(int(y), int(m), int(d or 0)) for y, m, d in _ISO_DATE.findall(text)}
        for one, other, year in _LOCAL_DATE.findall(text):
            for century in (0,) if len(year) == 4 else (1900, 2000):
                for month, day in ((one, other), (other, one)):
                    dates.add((century + int(year), int(month), int(day)))
        return {parts for parts in dates if parts[0] and parts[1] in _MONTHS}

    @cached_property
    def _named(self) -> set[int]:
        """The months and weekdays that the facts give in any other way."""
        evidence = self._evidence
        names = dict(_short_names())
        for language in ("en", evidence.language, self._language):
            names |= calendar_words(language, short=True) | calendar_words(language)
        known = {place for name, place in names.items() if {name, f"{name}s"} & evidence.words}
        if self._language != "en":  # a month is inflected: "marzec" but "5 marca"
            starts = {word[:3] for word in evidence.words}
            local = calendar_words(self._language)
            known.update(place for name, place in local.items() if name[:3] in starts)
        known.update(day for name in _DAYS_OF.keys() & evidence.words for day in _DAYS_OF[name])
        if "24/7" in evidence.text:
            known.update(_WEEKDAYS)
        names |= {name[:2]: place for name, place in calendar_words("en").items() if place > 12}
        for first, last in _RANGE.findall(evidence.text):
            known.update(_between(names.get(first.lower(), 0), names.get(last.lower(), 0)))
        for name, value, _ in evidence.cells:
            if "month" in name.lower() and value.isdecimal() and len(value) <= 2:
                known.update(_places(0, int(value), 0))
        return known


def _small_number(key: str) -> int:
    return int(key) if key.isdecimal() and len(key) <= 4 else 0


def _places(year: int, month: int, day: int) -> Iterator[int]:
    if month in _MONTHS:
        yield month
        with suppress(ValueError):
            yield _WEEKDAYS[date(year, month, day).weekday()]


def _between(first: int, last: int) -> list[int]:
    for cycle in (_MONTHS, _WEEKDAYS):
        if first in cycle and last in cycle:
            return [*cycle, *cycle][cycle.index(first) :][: (last - first) % len(cycle) + 1]
    return []
