"""Times, lengths of time, amounts and counts, as reports write them."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def optional_timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else timestamp(seconds)


def span(seconds: float | None) -> str:
    """Write a length of time to the precision that a person reads."""
    if seconds is None:
        return "–"
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"


def money(amount: float) -> str:
    """Write a cost, which has the unit of the models' prices, so that a small one still shows."""
    places = max(2, 1 - math.floor(math.log10(amount))) if amount > 0 else 2
    return f"{amount:,.{places}f}"


def counted(counts: Mapping[str, int]) -> str:
    """Write counts like `3 added, 1 ready for review`, leaving out the zeros."""
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n)
