"""Turns what a pattern or an expression gave into a value of a page. Faults are `ValueError`s."""

from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from seo_pipeline.content.links import decoded_path
from seo_pipeline.content.urls import Address, is_web_url, outside_url
from seo_pipeline.domain.pages import cell_text

_PRIORITIES = range(-(2**31), 2**31)


def as_image(texts: Mapping[str, str]) -> dict[str, str] | None:
    image = {key: line for key, text in texts.items() if (line := as_line(text))}
    return image if "url" in image else None


def as_name(value: object) -> str | None:
    """An empty cell, or the `false` that `row.closed and row.other` gives, names nothing."""
    return None if value is None or value is False else cell_text(value).strip() or None


def as_line(text: str) -> str:
    return " ".join(text.split())


def as_priority(value: Any) -> int:
    try:
        number = round(float(value or 0))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{value!r} is not a number") from None
    return min(max(number, _PRIORITIES[0]), _PRIORITIES[-1])


def as_target(base_url: str, value: object) -> str | None:
    if (text := as_name(value)) is None:
        return None
    if not is_web_url(text):
        raise ValueError(f"{text[:80]!r} is neither a URL nor a path that starts with /")
    if text.startswith("/"):
        return decoded_path(text) if "?" not in text else outside_url(base_url + text)
    return ("?" not in text and Address(base_url).path_of(text)) or outside_url(text)


def as_time(timezone: str, value: object) -> float | None:
    if value is None or value == "":
        return None
    if not isinstance(value, date):
        try:
            value = datetime.fromisoformat(str(value).strip())
        except ValueError:
            cause = f"{value!r} is not a date; write 2031-04-30 or 2031-04-30T09:00"
            raise ValueError(cause) from None
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(timezone)).timestamp()
