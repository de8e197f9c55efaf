"""Finds numbers in a model's text that the facts it was given do not support."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from seo_pipeline.content.checks.words import UNSPACED

_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_FIGURE = r"\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*"
_NUMBER = re.compile(
    rf"(?P<digits>{_FIGURE})"
    r"(?:(?P<scale>\s?(?i:thousand|million|billion|bn)|[kKM])\b"
    r"|(?P<percent>\s?(?:%|per ?cent))|(?P<decade>(?<=0)s\b))?"
)
_GROUP_SPACE = re.compile(r"[ \u00a0\u202f\u2009'’]")
_NOTATIONS = (
    (re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?"), ",", "."),
    (re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"), ".", ","),
)
_NO_CLAIM = (
    r"(?m)^[ \t>#*_]*(?:(?:Step|Tip|Day) )?\d{1,2}[.):](?=[*_]*\s)"  # list numbering
    r"|\]\([^()\s]*\)|https?://[^\s%(ends)s]+|&#\w+;"
    r"|(?<![A-Za-z])[A-Za-z]+\d[^\W%(ends)s]*"  # a name, such as CO2
)
_UNSPACED_ENDS = f"。、，」）{UNSPACED}"
"""In text without spaces these end a URL or a name, which would take the whole sentence."""
# Unlike "mil" or "lac", these words after a figure can only be its scale.
_CERTAIN_SCALE = (
    r"\s?(?:[十百千]?[多余餘]?(?:万(?!博)|[萬億亿억])|(?:พัน|หมื่น|แสน)?ล้าน|लाख|مليون|ملايين|مليار"
    r"|(?i:mill?i(?:ard|on|oen)(?:en?|e[rs]|s|i)?|mill(?:ón|ones)|milh(?:ão|ões)|mio|mrd|млн|млрд)\b)"
)
_DIGITS = re.compile(r"\d+")
_HOUR = re.compile(r"(?<!\d)(\d\d):\d\d")
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")
_LOOSEST_ROUNDING = 0.05

# What follows only adds ways for a number to be supported, so it cannot flag anything.
_SCALE_WORDS = {
    1e12: r"trill?[iy][oó]n\w*|trilh\w+|triliun|tn|трлн|триллион\w*|兆|조",
    1e9: r"bill?i?[oó]n\w*|bilh\w+|biljoen|mill?[ijy]{1,2}[aá]r(?:d\w*|t\w*)?|mrd|mld|mds?|bn|bi?"
    r"|tỷ|млрд|м[иі]л[ль]?[ия]а?рд\w*|مليار|מיליארד|अरब",
    1e8: r"亿|億|억",
    1e7: r"crores?|cr|करो(?:ड\u093c|\u095c)",
    1e6: r"mill?[ijy]?[oó]{1,2}[ena]\w*|milh\w+|millió|mio|mill|ml?n|mi?|juta|triệu|млн"
    r"|м[иі]л[ль]?[ий]он\w*|εκατομμ\w+|مليون|ملايين|מיליון|ล้าน",
    1e5: r"lakhs?|lacs?|लाख|แสน",
    1e4: r"万|萬|만|หมื่น",
    1e3: r"thousand|tausend|tsd|mille|mila?|duizend|tus[ei]nd?|tuhat\w*|tys(?:i\w+)?|tis(?:íc\w*)?"
    r"|ezer|mii|bin|ribu|nghìn|ngàn|k|т[ыи]с(?:яч\w*)?|χιλιάδ\w+|ह(?:ज\u093c?|\u095b)ार|ألف|آلاف"
    r"|אלף|พัน|千|천",
    1e2: r"hundred|百|백",
    1e1: r"十",
    1e-1: r"割",
    1e-2: r"pro[cz]ent\w*|por ?c[ei]+nto|pour ?cent|per ?cento|процент\w*|パーセント|퍼센트"
    r"|(?:بال|في ال)م[اـ]?ئة|प्रतिशत|फ़?ीसदी|เปอร์เซ็นต์",
}
_LONG_SCALE = ("bill", "bilj", "bili", "biló")
"""A billion is 10^12 in most of Europe."""
_ALSO_UNITS = ("m", "mi", "b", "k", "cr", "bin")
_CLOCK = re.compile(
    r"(?<![\d:.])(?:(1[0-2]|0?[1-9])(?:[:.]([0-5]\d)){0,2} ?(?i:([ap])\.?m)\b"
    r"|([01]?\d|2[0-4])(?::([0-5]\d|0)(?!\d)|h([0-5]\d)?\b|[時时시点](?![間间간])"
    r"|(?:\.(\d\d))?(?: Uhr| ?น\.| ?นาฬิกา)))"
)
_PERCENT_FIRST = rf"(?:百分之|ร้อยละ ?|(?<!\d)%)({_FIGURE})"
_DECADE = r"(?<!\d)(\d?\d?\d0)(?:年代|년대|er)|(?:années|años|anni|anos|jaren) (\d?\d?\d0)(?!\d)"
_ERAS = {
    "明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911,
    "พ.ศ.": -543, "ปี": -543,
}  # fmt: skip
"""A year of each era plus this is the Gregorian year."""
_THAI_YEAR = r"(?:าคม|ายน|พันธ์|\.[คพย]\.) ?(\d{4})(?!\d)"
"""After a month, known here by its ending, the era goes unsaid: 5 มีนาคม 2567."""
_OTHER_SIGNS = re.compile(r"[^\D0-9]|[，．：％٫٬٪،]")
_CERTAIN_SIGNS = re.compile(r"[^\D0-9]|[％٫٬٪]|(?<=[０-９])[，．]")
"""The others may also part two numbers."""
_SIGNS = dict(zip("，．：％٫٬٪،", ",.:%.,%,", strict=True))
_MOST_TERMS = 8

_Span = tuple[int, int]
_Notation = tuple[re.Pattern[str], str, str]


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
        for written in {text, plain := _plain(text)}:
            for match in _NUMBER.finditer(written):
                yield from (reading.value for reading in _readings(match))
                if not any(form.fullmatch(match["digits"]) for form, _, _ in _NOTATIONS):
                    yield from map(float, _DIGITS.findall(match["digits"]))
        yield from (int(hour) % 12 or 12 for hour in _HOUR.findall(text))
        for _, hour, minute in _times(plain):
            yield from (hour, hour % 12 or 12, *([minute] if minute else []))
        for _, reading in _scaled(plain, unless=_ALSO_UNITS):
            yield reading.value


def ungrounded(markdown: str, known: set[float], *, as_local: bool = False) -> list[str]:
    """The numbers, as written, that are none of `known` nor a fair rounding of one.

    `as_local` reads the likes of 4万2000 and "3 Millionen" only whole, not piece by piece.
    """
    text = re.sub(_NO_CLAIM % {"ends": _UNSPACED_ENDS * as_local}, " ", markdown)
    read = _plain(text, _CERTAIN_SIGNS) if as_local else text
    claims = [claim for claim in _NUMBER.finditer(read) if not _supported(claim, known)]
    scaled = list(_with_certain_scale(read)) if as_local else []
    supported = list(_supported_spans(text, known)) if claims or scaled else []
    wrong = [(a, b) for a, b in scaled if not any(c <= a and b <= d for c, d in supported)]
    settled = {at for span in (*supported, *wrong) for at in range(*span)}
    wrong += [c.span() for c in claims if not {c.start(), c.end("digits") - 1} <= settled]
    return list(dict.fromkeys(text[start:end] for start, end in sorted(wrong)))


def _with_certain_scale(text: str) -> Iterator[_Span]:
    figure = f"(?>{_FIGURE})"
    smaller = rf"(?<=[万萬億亿])(?:{figure}[千百十]?){{1,3}}"  # the 2000 of 4万2000
    number = rf"(?P<scaled>{figure}(?:{_CERTAIN_SCALE}(?:{smaller})?){{1,2}})|{figure}"
    return (match.span() for match in re.finditer(number, text) if match["scaled"])


def _supported_spans(text: str, known: set[float]) -> Iterator[_Span]:
    """Where a number is supported once it is read with its scale, its script or its clock."""
    if (plain := _plain(text)) != text:
        yield from (claim.span() for claim in _NUMBER.finditer(plain) if _supported(claim, known))
    for span, reading in _scaled(plain):
        if any(_rounds(fact, reading) for fact in known):
            yield span
    for span, hour, minute in _times(plain):
        if (hour in known or (hour == 0 and 24 in known)) and (minute == 0 or minute in known):
            yield span
    for match in re.finditer(_PERCENT_FIRST, plain):
        shares = filter(None, (_reading(match[1], notation, 0.01) for notation in _NOTATIONS))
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


def _plain(text: str, signs: re.Pattern[str] = _OTHER_SIGNS) -> str:
    """The text with ASCII digits and separators. Its offsets stay the same."""
    if text.isascii():
        return text
    return signs.sub(lambda m: _SIGNS.get(m[0]) or str(unicodedata.decimal(m[0])), text)


def _times(text: str) -> Iterator[tuple[_Span, int, int]]:
    """Each time of day, with its hour of 24 and its minute."""
    for match in _CLOCK.finditer(text):
        hour_of_12, minute, half, hour, *minutes = match.groups()
        if half:
            hour = int(hour_of_12) % 12 + (12 if half in "pP" else 0)
        yield match.span(), int(hour), int(next(filter(None, [minute, *minutes]), 0))


@cache
def _scale_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Compiled on first use, since a site without models never needs them."""
    words = "|".join(f"({words})" for words in _SCALE_WORDS.values())
    scale = rf"[\s多余餘]?(?i:{words})(?![a-zà-ɏа-я])"
    return re.compile(scale), re.compile(rf"{scale}|\s?({_FIGURE})")


def _scaled(text: str, unless: tuple[str, ...] = ()) -> Iterator[tuple[_Span, _Reading]]:
    """Read "1,2 Millionen", "2 mil millones" or "1億2000万", as far as each of its terms."""
    scale, term = _scale_patterns()
    scales = list(_SCALE_WORDS)
    for first in re.finditer(_FIGURE, text):
        if not scale.match(text, first.end()):
            continue
        terms: list[str | float] = [first[0]]
        end, is_long = first.end(), False
        while len(terms) < _MOST_TERMS and (match := term.match(text, end)):
            word, end = match[0].strip().lower(), match.end()
            is_figure = word[0].isdigit()
            if word in unless or (is_figure and isinstance(terms[-1], str)):
                break
            terms.append(word if is_figure else scales[(match.lastindex or 1) - 1])
            is_long = is_long or word.startswith(_LONG_SCALE)
            readings = set(_sums(terms))
            if is_long:
                readings.update(_sums([1e12 if part == 1e9 else part for part in terms]))
            for reading in readings:
                yield (first.start(), end), reading


def _sums(terms: list[str | float]) -> Iterator[_Reading]:
    """A scale multiplies all that stands before it, back to a larger scale."""
    for notation in _NOTATIONS:
        parts: list[tuple[float, float]] = []
        step = round_to = 1.0
        for term in terms:
            if isinstance(term, str):
                if not (reading := _reading(term, notation)):
                    break
                value, step, round_to = reading
                parts.append((value, 0))
            else:
                smaller = sum(value for value, scale in parts if scale < term)
                parts = [*(part for part in parts if part[1] >= term), (smaller * term, term)]
                step, round_to = step * term, round_to * term
        else:
            yield _Reading(sum(value for value, _ in parts), step, round_to)


def _supported(claim: re.Match[str], known: set[float]) -> bool:
    digits = claim["digits"]
    if claim["decade"]:
        return _has_decade(known, {reading.value for reading in _readings(claim)})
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
    scales = [_SCALES[match["scale"].strip().lower()]] if match["scale"] else [1.0]
    if match["percent"]:
        scales.append(0.01)
    for notation in _NOTATIONS:
        for scale in scales:
            if reading := _reading(match["digits"], notation, scale):
                yield reading


def _reading(figure: str, notation: _Notation, scale: float = 1.0) -> _Reading | None:
    form, group, point = notation
    if form.fullmatch(digits := _GROUP_SPACE.sub("", figure)):
        whole, _, fraction = digits.replace(group, "").partition(point)
        with suppress(OverflowError):
            step = 10.0 ** -len(fraction) * scale
            zeros = 0 if fraction else len(whole) - len(whole.rstrip("0"))
            return _Reading(float(f"{whole}.{fraction}") * scale, step, step * 10.0**zeros)
    return None
