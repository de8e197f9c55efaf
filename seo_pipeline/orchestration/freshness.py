"""Freshness policies for the assets that a schedule or a poll should keep materializing."""

from datetime import datetime, timedelta
from functools import cache
from itertools import islice, pairwise, takewhile

import dagster as dg
from cronsim import CronSim

_GRACE = timedelta(minutes=10)
_DAYS_SAMPLED = 370


def every(seconds: float) -> dg.FreshnessPolicy:
    """Warn once a turn has been missed, and fail after two."""
    interval = timedelta(seconds=seconds)
    return dg.FreshnessPolicy.time_window(2 * interval + _GRACE, 1.25 * interval + _GRACE)


def on_schedule(cron: str | bool) -> dg.FreshnessPolicy | None:
    return every(_longest_gap(cron)) if isinstance(cron, str) else None


@cache
def _longest_gap(cron: str) -> float:
    """A dense schedule's longest rest is between days, so days and times are sampled apart."""
    minute, hour, *days = cron.split()

    start = datetime(2024, 12, 31, 23, 59)
    times = list(takewhile(lambda tick: tick.day == 1, CronSim(f"{minute} {hour} * * *", start)))
    dates = islice(CronSim(" ".join(["0", "0", *days]), start), _DAYS_SAMPLED)
    rest = max(b - a for a, b in pairwise(dates)) - (times[-1] - times[0])
    return max([rest, *(b - a for a, b in pairwise(times))]).total_seconds()
