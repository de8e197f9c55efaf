"""Times and early dates, which the workbook library reads by their number and not their format."""

import re
from datetime import datetime, timedelta

BUILT_IN = {
    **dict.fromkeys((14, 15, 16, 17, 22), "yyyy-mm-dd"),
    **dict.fromkeys((18, 20), "h:mm"),
    **dict.fromkeys((19, 21, 45, 47), "h:mm:ss"),
}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|a/p|;.*')
_YEAR_ONE = -693_593
_LONGEST_DAYS = 366
"""A larger number in a time's format is a real date, of which only the time is shown."""


def duration(seconds: float, shows_seconds: bool) -> str:
    minutes, rest = divmod(round(abs(seconds)), 60)
    text = f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}"
    return f"{text}:{rest:02}" if shows_seconds or rest else text


def corrected(serial: float, code: str, is_1904: bool) -> str | None:
    """The text of a number in a date's or a time's format, if the library's is wrong."""
    letters = set(_LITERAL.sub("", code.lower()))
    if letters & set("hs") and not letters & set("yd"):
        is_clock = 0 <= round(serial * 86_400, 3) < 86_400 or serial >= _LONGEST_DAYS
        return None if is_clock else duration(serial * 86_400, "s" in letters)
    if not letters & set("ymd"):
        return None
    if not is_1904 and int(serial) == 60:
        return "1900-02-29"  # Excel shows this day, which never was
    if not _YEAR_ONE <= serial < (1 if is_1904 else 0):
        return None
    start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
    moment = start + timedelta(seconds=round(serial * 86_400))
    return moment.isoformat(" ").removesuffix(" 00:00:00")
