"""Dates as people write them. A ValueError completes "'the cell' ..."."""

import re
from datetime import date, timedelta

from seo_pipeline.sources.cells.digits import in_ascii_digits

_MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES, 1)
    for spelling in (name, name[:3], name[:4])
}
_MIDNIGHT = (
    r"(?:(?:t|,? )(?:0?0:00(?::00(?:\.0+)?)?(?:z| utc|[-+][0-9]{2}(?::?[0-9]{2})?)?"
    r"|12:00(?::00)?\s?am))?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_NAMED = r"(?P<month>[a-z]{3,9})"
_GAP = r"[-/., ]{1,2}"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_CLEAR = [
    re.compile(form + _MIDNIGHT)
    for form in (
        r"(?P<year>[0-9]{4})([-/.])(?P<month>[0-9]{1,2}|[a-z]{3,9})\2(?P<day>[0-9]{1,2})",
        r"(?P<year>(?:19|20)[0-9]{2})(?P<month>[0-9]{2})(?P<day>[0-9]{2})",
        r"(?P<year>[0-9]{4}) ?[年년.] ?(?P<month>[0-9]{1,2}) ?[月월.] ?"
        r"(?P<day>[0-9]{1,2}) ?[日일.]?(?: ?\([月火水木金土日월화수목금토일]\))?",
        f"{_WEEKDAY}{_DAY}(?: of)?{_GAP}{_NAMED}{_GAP}{_YEAR}",
        f"{_WEEKDAY}{_NAMED}{_GAP}{_DAY}{_GAP}{_YEAR}",
    )
]
_YEAR_LAST = re.compile(rf"([0-9]{{1,2}})([-/.]) ?([0-9]{{1,2}})\2 ?{_YEAR}{_MIDNIGHT}")
# A spreadsheet counts days. With fewer digits it may be a year, and with more a year and month.
_SERIAL = re.compile(r"([1-9][0-9]{4})(?:[.,]0+)?")
_SERIAL_ZERO, _LAST_SERIAL = date(1899, 12, 30), 73050
_USUAL_YEARS = range(1700, 2200)


def is_ambiguous(text: str) -> bool:
    """Whether swapping its day and month gives another date."""
    match = _YEAR_LAST.fullmatch(in_ascii_digits(text).lower())
    return match is not None and 12 >= int(match[1]) != int(match[3]) <= 12


def day_first_shown(text: str) -> bool | None:
    """Whether whoever wrote this puts the day first, if it can be told."""
    match = _YEAR_LAST.fullmatch(in_ascii_digits(text).lower())
    if not match or (int(match[1]) > 12) == (int(match[3]) > 12):
        return None
    return int(match[1]) > 12


def parse_date(text: str, day_first: bool | None = None, is_1904: bool = False) -> date:
    plain = in_ascii_digits(text)
    day = _parse(plain, day_first, is_1904)
    if plain != text and day.year not in _USUAL_YEARS:  # Persian 1402, or Thai 2567
        raise ValueError("is likely a date of another calendar; write one like 2024-01-31")
    return day


def _parse(text: str, day_first: bool | None, is_1904: bool) -> date:
    lower = text.lower()
    for form in _CLEAR:
        if match := form.fullmatch(lower):
            month = int(match["month"]) if match["month"].isdigit() else _MONTHS.get(match["month"])
            if month is not None:
                return _date(match["year"], month, int(match["day"]))
    match = _YEAR_LAST.fullmatch(lower)
    if not match:
        if (serial := _SERIAL.fullmatch(text)) and int(serial[1]) <= _LAST_SERIAL:
            return (date(1904, 1, 1) if is_1904 else _SERIAL_ZERO) + timedelta(int(serial[1]))
        if len(text) == 4 and text.isdigit():
            raise ValueError("is a year and not a date; give the column the type integer")
        raise ValueError("is not a date; write one like 2024-01-31, with no time of day")
    shown = day_first_shown(text)
    if day_first is None:
        if len(match["year"]) == 4 and is_ambiguous(text):
            remedy = "set the source's `day_first` to true or false"
            raise ValueError(f"is ambiguous: the day or the month may be first; {remedy}")
        day_first = shown
    elif shown not in (None, day_first):
        raise ValueError(f"is not a date when the source's `day_first` is {str(day_first).lower()}")
    day, month = map(int, match.group(1, 3) if day_first else match.group(3, 1))
    return _date(match["year"], month, day)


def _date(year: str, month: int, day: int) -> date:
    if len(year) < 4:
        raise ValueError("is ambiguous: its year has no century; save years with four digits")
    try:
        return date(int(year), month, day)
    except ValueError as error:
        raise ValueError(f"is not a date: {error}") from None
