"""Reads the numbers in a text, in any script and notation, with their scale words and clocks.

No language is assumed, so a figure has several readings: 1.200 is 1.2 or 1200.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
FIGURE = r"\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*"
NUMBER = re.compile(
    rf"(?P<digits>{FIGURE})"
    r"(?:(?P<scale>\s?(?i:thousand|million|billion|bn)|[kKM])\b"
    r"|(?P<percent>\s?(?:%|per ?cent))|(?P<decade>(?<=0)s\b))?"
)
_GROUP_SPACE = re.compile(r"[ \u00a0\u202f\u2009'’]")
NOTATIONS = (
    (re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?"), ",", "."),
    (re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"), ".", ","),
)
is_one_number = re.compile("|".join(form.pattern for form, _, _ in NOTATIONS)).fullmatch
"""A figure may instead be a date such as 5.3.2021, or neighbours such as "12 500"."""
# Unlike "mil" or "lac", these words after a figure can only be its scale.
_CERTAIN_SCALE = (
    r"\s?(?:[十百千]?[多余餘]?(?:万(?!博)|[萬億亿억])|(?:พัน|หมื่น|แสน)?ล้าน|लाख|مليون|ملايين|مليار"
    r"|(?i:mill?i(?:ard|on|oen)(?:en?|e[rs]|s|i)?|mill(?:ón|ones)|milh(?:ão|ões)|mio|mrd|млн|млрд)\b)"
)
# These only add ways for a number to be supported, so they cannot flag anything.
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
ALSO_UNITS = ("m", "mi", "b", "k", "cr", "bin")
_CLOCK = re.compile(
    r"(?<![\d:.])(?:(1[0-2]|0?[1-9])(?:[:.]([0-5]\d)){0,2} ?(?i:([ap])\.?m)\b"
    r"|([01]?\d|2[0-4])(?::([0-5]\d|0)(?!\d)|h([0-5]\d)?\b|[時时시点](?![間间간])"
    r"|(?:\.(\d\d))?(?: Uhr| ?น\.| ?นาฬิกา)))"
)
_OTHER_SIGNS = re.compile(r"[^\D0-9]|[，．：％٫٬٪،]")
CERTAIN_SIGNS = re.compile(r"[^\D0-9]|[％٫٬٪]|(?<=[０-９])[，．]")
"""The others may also part two numbers."""
_SIGNS = dict(zip("，．：％٫٬٪،", ",.:%.,%,", strict=True))
_MOST_TERMS = 8

Span = tuple[int, int]
_Notation = tuple[re.Pattern[str], str, str]


class Reading(NamedTuple):
    value: float
    step: float
    """The place of the last digit written."""
    round_to: float
    """The place of the last digit that is not a trailing zero."""


def with_certain_scale(text: str) -> Iterator[Span]:
    figure = f"(?>{FIGURE})"
    smaller = rf"(?<=[万萬億亿])(?:{figure}[千百十]?){{1,3}}"  # the 2000 of 4万2000
    number = rf"(?P<scaled>{figure}(?:{_CERTAIN_SCALE}(?:{smaller})?){{1,2}})|{figure}"
    return (match.span() for match in re.finditer(number, text) if match["scaled"])


def in_ascii(text: str, signs: re.Pattern[str] = _OTHER_SIGNS) -> str:
    """The text with ASCII digits and separators. Its offsets stay the same."""
    if text.isascii():
        return text
    return signs.sub(lambda m: _SIGNS.get(m[0]) or str(unicodedata.decimal(m[0])), text)


def times_in(text: str) -> Iterator[tuple[Span, int, int]]:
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
    return re.compile(scale), re.compile(rf"{scale}|\s?({FIGURE})")


def scaled_in(text: str, unless: tuple[str, ...] = ()) -> Iterator[tuple[Span, Reading]]:
    """Read "1,2 Millionen", "2 mil millones" or "1億2000万", as far as each of its terms."""
    scale, term = _scale_patterns()
    scales = list(_SCALE_WORDS)
    for first in re.finditer(FIGURE, text):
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


def _sums(terms: list[str | float]) -> Iterator[Reading]:
    """A scale multiplies all that stands before it, back to a larger scale."""
    for notation in NOTATIONS:
        parts: list[tuple[float, float]] = []
        step = round_to = 1.0
        for term in terms:
            if isinstance(term, str):
                if not (reading := reading_of(term, notation)):
                    break
                value, step, round_to = reading
                parts.append((value, 0))
            else:
                smaller = sum(value for value, scale in parts if scale < term)
                parts = [*(part for part in parts if part[1] >= term), (smaller * term, term)]
                step, round_to = step * term, round_to * term
        else:
            yield Reading(sum(value for value, _ in parts), step, round_to)


def readings_of(match: re.Match[str]) -> Iterator[Reading]:
    """List what a number could mean: 1,200 is 1200 in English and 1.2 in German."""
    scales = [_SCALES[match["scale"].strip().lower()]] if match["scale"] else [1.0]
    if match["percent"]:
        scales.append(0.01)
    for notation in NOTATIONS:
        for scale in scales:
            if reading := reading_of(match["digits"], notation, scale):
                yield reading


def reading_of(figure: str, notation: _Notation, scale: float = 1.0) -> Reading | None:
    form, group, point = notation
    if form.fullmatch(digits := _GROUP_SPACE.sub("", figure)):
        whole, _, fraction = digits.replace(group, "").partition(point)
        with suppress(OverflowError):
            step = 10.0 ** -len(fraction) * scale
            zeros = 0 if fraction else len(whole) - len(whole.rstrip("0"))
            return Reading(float(f"{whole}.{fraction}") * scale, step, step * 10.0**zeros)
    return None
