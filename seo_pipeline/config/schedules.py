"""When a site's recurring jobs run."""

import re
from datetime import datetime
from typing import Annotated, Literal

from cronsim import CronSim, CronSimError
from pydantic import BeforeValidator

from seo_pipeline.config.values import Settings, added_later, as_switch

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_RANGES = {
    "minute": "0 to 59",
    "hour": "0 to 23",
    "day": "1 to 31",
    "month": "1 to 12",
    "weekday": "0 to 7",
}
# cronsim also takes extensions such as LW and 5L, which Dagster does not.
_VALUE = r"(\d\d?|[a-z]{3})"
_STANDARD_TERM = re.compile(rf"(?:\*|{_VALUE}(?:-{_VALUE})?)(?:/[1-9]\d?)?", re.ASCII)


def _is_valid(**fields: str) -> bool:
    """Return whether cronsim takes these fields, with `*` for the others."""
    try:
        CronSim(" ".join(fields.get(name, "*") for name in _RANGES), datetime.min)
    except CronSimError:
        return False
    return True


def _cron(given: object) -> object:
    """Check a schedule, since one that Dagster refuses stops all definitions from loading."""
    if as_switch(given) is False:
        return False
    text = str(given).strip().lower()
    fields = _SHORTHANDS.get(text, text).split()
    if len(fields) != len(_RANGES):
        raise ValueError('must be false, or five cron fields such as "0 3 * * *"')
    for name, field in zip(_RANGES, fields, strict=True):
        for term in field.split(","):
            match = _STANDARD_TERM.fullmatch(term)
            if not match or not _is_valid(**{name: ",".join(match.groups("*"))}):
                raise ValueError(f"the {name} must be from {_RANGES[name]}, not {term!r}")
            if not _is_valid(**{name: term}):
                raise ValueError(f"the {name}s {term!r} run backwards")
    # Without the weekday, since Dagster refuses 30 February even beside one that does come.
    if not _is_valid(day=fields[2], month=fields[3]):
        raise ValueError("names a day that never comes")
    return " ".join(fields)


Cron = Annotated[str | Literal[False], BeforeValidator(_cron)]


class Schedules(Settings):
    refresh: Cron = "0 3 * * *"
    """Queues sections older than `refresh_after`."""
    audit: Cron = "0 5 * * *"
    """Audits the destination, and repairs nothing."""
    search: Cron = added_later("0 7 * * *")
    """Syncs search figures."""
