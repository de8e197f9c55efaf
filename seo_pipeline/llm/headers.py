"""What response headers say about the quota and about when to call again."""

import math
import re
from collections.abc import Mapping

from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.retry_after import parse_date, seconds_to_wait
from seo_pipeline.llm.protocol import Quota

# Asking again too soon costs one refused call; believing a wrong header could cost hours.
LONGEST_RETRY_AFTER = 300.0
# A reset is when the whole allowance is back, and the limits that are paced are for a minute.
LONGEST_RESET = 60.0

_UNITS = {"ms": 0.001, "h": 3600.0, "m": 60.0, "s": 1.0}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|h|m|s)")
_DURATION = re.compile(f"(?:{_DURATION_PART.pattern})+")
_EARLIEST_UNIX_TIME = 1e9


def quota_of(headers: Mapping[str, str]) -> Quota:
    return Quota(*(_positive(_stated(headers, "limit", kind)) for kind in ("requests", "tokens")))


def retry_after_of(headers: Mapping[str, str]) -> float | None:
    # Dates are compared with the server's clock, where it differs from ours by more than rounding.
    now = SYSTEM_CLOCK.time()
    sent = parse_date(headers.get("date", ""))
    if sent is not None and abs(now - sent) > 2:
        now = sent
    if milliseconds := _positive(headers.get("retry-after-ms", "")):
        return min(milliseconds / 1000, LONGEST_RETRY_AFTER)
    if seconds := _wait(headers.get("retry-after", ""), now):
        return min(seconds, LONGEST_RETRY_AFTER)
    kinds = "requests", "tokens", "input-tokens", "output-tokens"
    resets = {kind: wait for kind in kinds if (wait := _wait(_stated(headers, "reset", kind), now))}
    if not resets:
        return None
    spent = [wait for kind, wait in resets.items() if _stated(headers, "remaining", kind) == "0"]
    return min(max(spent) if spent else min(resets.values()), LONGEST_RESET)


def _stated(headers: Mapping[str, str], fact: str, kind: str) -> str:
    openai, anthropic = f"x-ratelimit-{fact}-{kind}", f"anthropic-ratelimit-{kind}-{fact}"
    return headers.get(openai) or headers.get(anthropic, "")


def _positive(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 < number < math.inf else None


def _wait(text: str, now: float) -> float | None:
    """Besides what `Retry-After` allows, providers send durations like `6m0s` and Unix times."""
    if _DURATION.fullmatch(text):
        parts = _DURATION_PART.findall(text)
        return sum(float(count) * _UNITS[unit] for count, unit in parts) or None
    seconds = seconds_to_wait(text, now, math.inf) or 0
    if seconds >= _EARLIEST_UNIX_TIME and _positive(text):
        seconds -= now
    return seconds if 0 < seconds < math.inf else None
