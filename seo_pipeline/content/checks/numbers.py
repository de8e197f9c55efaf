"""`ungrounded_numbers`: numbers in a model's text that neither the input nor the prompt supports.

A fact supports any spelling of itself, and a fair rounding: 7218 supports "7,200", "over 7,000" and
"7.2k", but not "7,300". It also supports its other forms: 0.35 as 35%, 21:00 as 9 PM, and 1987 as
the 1980s or 昭和62年. A year is never rounded.

List numbering, URLs, names such as CO2, and numbers in words are passed over. Signs and units are
ignored, so a true number in the wrong role passes, while a sum or a converted unit is flagged.
"""

import re
from collections.abc import Iterator

from seo_pipeline.content.checks.numerals import (
    ALSO_UNITS,
    CERTAIN_SIGNS,
    FIGURE,
    NOTATIONS,
    NUMBER,
    Reading,
    Span,
    in_ascii,
    is_one_number,
    reading_of,
    readings_of,
    scaled_in,
    times_in,
    with_certain_scale,
)
from seo_pipeline.content.checks.words import UNSPACED

_NO_CLAIM = (
    r"(?m)^[ \t>#*_]*(?:(?:Step|Tip|Day) )?\d{1,2}[.):](?=[*_]*\s)"  # list numbering
    r"|\]\([^()\s]*\)|https?://[^\s%(ends)s]+|&#\w+;"
    r"|(?<![A-Za-z])[A-Za-z]+\d[^\W%(ends)s]*"  # a name, such as CO2
)
_UNSPACED_ENDS = f"。、，」）{UNSPACED}"
"""In text without spaces these end a URL or a name, which would take the whole sentence."""
_DIGITS = re.compile(r"\d+")
_HOUR = re.compile(r"(?<!\d)(\d\d):\d\d")
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")
_LOOSEST_ROUNDING = 0.05
_PERCENT_FIRST = rf"(?:百分之|ร้อยละ ?|(?<!\d)%)({FIGURE})"
_DECADE = r"(?<!\d)(\d?\d?\d0)(?:年代|년대|er)|(?:années|años|anni|anos|jaren) (\d?\d?\d0)(?!\d)"
_ERAS = {
    "明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911,
    "พ.ศ.": -543, "ปี": -543,
}  # fmt: skip
"""A year of each era plus this is the Gregorian year."""
_THAI_YEAR = r"(?:าคม|ายน|พันธ์|\.[คพย]\.) ?(\d{4})(?!\d)"
"""After a month, known here by its ending, the era goes unsaid: 5 มีนาคม 2567."""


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
        for written in {text, plain := in_ascii(text)}:
            for match in NUMBER.finditer(written):
                yield from (reading.value for reading in readings_of(match))
                if not is_one_number(match["digits"]):
                    yield from map(float, _DIGITS.findall(match["digits"]))
        yield from (int(hour) % 12 or 12 for hour in _HOUR.findall(text))
        for _, hour, minute in times_in(plain):
            yield from (hour, hour % 12 or 12, *([minute] if minute else []))
        for _, reading in scaled_in(plain, unless=ALSO_UNITS):
            yield reading.value


def ungrounded(markdown: str, known: set[float], *, as_local: bool = False) -> list[str]:
    """The numbers, as written, that are none of `known` nor a fair rounding of one.

    `as_local` reads the likes of 4万2000 and "3 Millionen" only whole, not piece by piece.
    """
    text = re.sub(_NO_CLAIM % {"ends": _UNSPACED_ENDS * as_local}, " ", markdown)
    read = in_ascii(text, CERTAIN_SIGNS) if as_local else text
    claims = [claim for claim in NUMBER.finditer(read) if not _supported(claim, known)]
    scaled = list(with_certain_scale(read)) if as_local else []
    supported = list(_supported_spans(text, known)) if claims or scaled else []
    wrong = [(a, b) for a, b in scaled if not any(c <= a and b <= d for c, d in supported)]
    settled = {at for span in (*supported, *wrong) for at in range(*span)}
    wrong += [c.span() for c in claims if not {c.start(), c.end("digits") - 1} <= settled]
    return list(dict.fromkeys(text[start:end] for start, end in sorted(wrong)))


def _supported_spans(text: str, known: set[float]) -> Iterator[Span]:
    """Where a number is supported once it is read with its scale, its script or its clock."""
    if (plain := in_ascii(text)) != text:
        yield from (claim.span() for claim in NUMBER.finditer(plain) if _supported(claim, known))
    for span, reading in scaled_in(plain):
        if any(_rounds(fact, reading) for fact in known):
            yield span
    for span, hour, minute in times_in(plain):
        if (hour in known or (hour == 0 and 24 in known)) and (minute == 0 or minute in known):
            yield span
    for match in re.finditer(_PERCENT_FIRST, plain):
        shares = filter(None, (reading_of(match[1], notation, 0.01) for notation in NOTATIONS))
        if any(_rounds(fact, share) for share in shares for fact in known):
            yield match.span()
    for match in re.finditer(_DECADE, plain):
        if _has_decade(known, {int(match[1] or match[2])}):
            yield match.span()
    for match in re.finditer(rf"({'|'.join(map(re.escape, _ERAS))}) ?(\d{{1,4}})(?!\d)", plain):
        if int(match[2]) + _ERAS[match[1]] in known:
            yield match.span()
    for match in re.finditer(_THAI_YEAR, plain):
        if int(match[1]) + _ERAS["พ.ศ."] in known:
            yield match.span()


def _has_decade(known: set[float], starts: set[float]) -> bool:
    return any({fact // 10 * 10, fact % 100 // 10 * 10} & starts for fact in known)


def _supported(claim: re.Match[str], known: set[float]) -> bool:
    digits = claim["digits"]
    if claim["decade"]:
        return _has_decade(known, {reading.value for reading in readings_of(claim)})
    if _YEAR.fullmatch(claim[0]):  # 1990 is not a rounding of 1987
        return any(abs(fact - int(digits)) < 1 for fact in known)
    if any(_rounds(fact, reading) for reading in readings_of(claim) for fact in known):
        return True
    parts = map(float, _DIGITS.findall(digits))
    return not is_one_number(digits) and known.issuperset(parts)


def _rounds(fact: float, reading: Reading) -> bool:
    value, step, round_to = reading
    error = fact - value
    if abs(error) <= step * 0.500001 and (step <= 1 or abs(error) <= 0.2 * fact):
        return True
    # "Over 1,200" cuts digits off, and "about 1,300" rounds to its trailing zeros.
    return -round_to / 2 <= error < round_to * 0.999999 and abs(error) <= _LOOSEST_ROUNDING * fact
