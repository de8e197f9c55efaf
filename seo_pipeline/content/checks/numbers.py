"""Finds numbers in a model's text that the facts it was given do not support."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_NUMBER = re.compile(
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*)"
    r"(?:(?P<scale>\s?(?i:thousand|million|billion|bn)|[kKM])\b"
    r"|(?P<percent>\s?(?:%|per ?cent))|(?P<decade>(?<=0)s\b))?"
)
_GROUP_SPACE = re.compile(r"[ \u00a0\u202f\u2009'’]")
_NOTATIONS = (
    (re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?"), ",", "."),
    (re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"), ".", ","),
)
_NO_CLAIM = re.compile(
    r"^[ \t>#*_]*(?:(?:Step|Tip|Day) )?\d{1,2}[.):](?=[*_]*\s)"  # list numbering
    r"|\]\([^()\s]*\)|https?://\S+|&#\w+;"
    r"|(?<![A-Za-z])[A-Za-z]+\d\w*",  # a name, such as CO2
    re.MULTILINE,
)
_DIGITS = re.compile(r"\d+")
_HOUR = re.compile(r"(?<!\d)(\d\d):\d\d")
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")
_LOOSEST_ROUNDING = 0.05


class _Reading(NamedTuple):
    value: float
    step: float
    """The place of the last digit written."""
    round_to: float
    """The place of the last digit that is not a trailing zero."""


def has_digits(text: str) -> bool:
    return _DIGITS.search(text) is not None


def numbers_in(facts: object) -> set[float]:
    """Every number that these values hold or spell, and the lengths of their lists."""
    return set(_numbers(facts))


def _numbers(facts: object) -> Iterator[float]:
    if isinstance(facts, dict):
        for value in (" ; ".join(map(str, facts)), *facts.values()):
            yield from _numbers(value)
    elif isinstance(facts, list):
        yield len(facts)
        for value in facts:
            yield from _numbers(value)
    elif isinstance(facts, int | float):
        if not isinstance(facts, bool):
            yield abs(facts)
    elif facts is not None and has_digits(text := str(facts)):
        for match in _NUMBER.finditer(text):
            yield from (reading.value for reading in _readings(match))
            if not any(form.fullmatch(match["digits"]) for form, _, _ in _NOTATIONS):
                yield from map(float, _DIGITS.findall(match["digits"]))
        yield from (int(hour) % 12 or 12 for hour in _HOUR.findall(text))


def ungrounded(markdown: str, known: set[float]) -> list[str]:
    """The numbers, as written, that are none of `known` nor a fair rounding of one."""
    claims = _NUMBER.finditer(_NO_CLAIM.sub(" ", markdown))
    return list(dict.fromkeys(claim[0] for claim in claims if not _supported(claim, known)))


def _supported(claim: re.Match[str], known: set[float]) -> bool:
    digits = claim["digits"]
    if claim["decade"]:
        starts = {reading.value for reading in _readings(claim)}
        return any({fact // 10 * 10, fact % 100 // 10 * 10} & starts for fact in known)
    if _YEAR.fullmatch(claim[0]):  # 1990 is not a rounding of 1987
        return any(abs(fact - int(digits)) < 1 for fact in known)
    if any(_rounds(fact, reading) for reading in _readings(claim) for fact in known):
        return True
    # Not one number after all, but a date such as 5.3.2021, or neighbours such as "12 500".
    is_single = any(form.fullmatch(digits) for form, _, _ in _NOTATIONS)
    return not is_single and all(float(part) in known for part in _DIGITS.findall(digits))


def _rounds(fact: float, reading: _Reading) -> bool:
    value, step, round_to = reading
    error = fact - value
    if abs(error) <= step * 0.500001 and (step <= 1 or abs(error) <= 0.2 * fact):
        return True
    # "Over 1,200" cuts digits off, and "about 1,300" rounds to its trailing zeros.
    return -round_to / 2 <= error < round_to * 0.999999 and abs(error) <= _LOOSEST_ROUNDING * fact


def _readings(match: re.Match[str]) -> Iterator[_Reading]:
    """List what a number could mean: 1,200 is 1200 in English and 1.2 in German."""
    digits = _GROUP_SPACE.sub("", match["digits"])
    scales = [_SCALES[match["scale"].strip().lower()]] if match["scale"] else [1.0]
    if match["percent"]:
        scales.append(0.01)
    for form, group, point in _NOTATIONS:
        if form.fullmatch(digits):
            whole, _, fraction = digits.replace(group, "").partition(point)
            with suppress(OverflowError):
                step = 10.0 ** -len(fraction)
                zeros = 0 if fraction else len(whole) - len(whole.rstrip("0"))
                for scale in scales:
                    value = float(f"{whole}.{fraction}") * scale
                    yield _Reading(value, step * scale, step * scale * 10.0**zeros)
