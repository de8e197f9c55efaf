"""When a site's recurring jobs run."""

import calendar
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator

from seo_pipeline.config.values import Settings, as_switch

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("weekday", 0, 7, "sun mon tue wed thu fri sat"),
)
_TERM = re.compile(r"(?:\*|(\w+)(?:-(\w+))?)(?:/([1-9]\d?))?", re.ASCII)
_LEAP_YEAR = 2000


def _values(field: str, name: str, least: int, most: int, words: str) -> set[int]:
    known = {f"{n:0{width}}": n for n in range(least, most + 1) for width in (1, 2)}
    known |= {word: n for n, word in enumerate(words.split(), least)}
    values: set[int] = set()
    for term in field.split(","):
        match = _TERM.fullmatch(term)
        if not match or any(end and end not in known for end in match.group(1, 2)):
            raise ValueError(f"the {name} must be from {least} to {most}, not {term!r}")
        first = known.get(match[1], least)
        last = known.get(match[2], most if match[3] or not match[1] else first)
        if last < first:
            raise ValueError(f"the {name}s {term!r} run backwards")
        values.update(range(first, last + 1, int(match[3] or 1)))
    return values


def _cron(given: object) -> object:
    """Checked here, since one schedule that Dagster refuses stops all definitions from loading."""
    if as_switch(given) is False:
        return False
    text = str(given).strip().lower()
    fields = _SHORTHANDS.get(text, text).split()
    if len(fields) != len(_FIELDS):
        raise ValueError('must be false, or five cron fields such as "0 3 * * *"')
    _, _, days, months, _ = (_values(one, *rule) for one, rule in zip(fields, _FIELDS, strict=True))
    if min(days) > max(calendar.monthrange(_LEAP_YEAR, month)[1] for month in months):
        raise ValueError("names a day that never comes")
    return " ".join(fields)


Cron = Annotated[str | Literal[False], BeforeValidator(_cron)]


class Schedules(Settings):
    refresh: Cron = "0 3 * * *"
    audit: Cron = "0 5 * * *"
