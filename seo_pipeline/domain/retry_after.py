"""The `Retry-After` header, for every service that sends one."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def seconds_to_wait(header: str, now: float, longest: float = 86400.0) -> float | None:
    """Read a number of seconds or a date. Return None unless it asks for a wait."""
    try:
        seconds = float(header)
    except ValueError:
        seconds = (parse_date(header) or now) - now
    return min(seconds, longest) if seconds > 0 else None


def parse_date(text: str) -> float | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
        except (ValueError, OverflowError):
            continue
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
