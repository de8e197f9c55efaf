"""Changes to a site's running counts, collected until their transaction commits."""

from collections import Counter


class MetricBuffer:
    def __init__(self) -> None:
        self.counters: dict[str, float] = {}
        self.tallies: Counter[tuple[int, str, str]] = Counter()
        """Jobs are counted here by partition, stage and status."""
        self.arrivals: Counter[tuple[str, int]] = Counter()
        """Eligible jobs are counted here by stage and by the second in which they became so."""

    def add(self, name: str, amount: float = 1) -> None:
        if amount:
            self.counters[name] = self.counters.get(name, 0) + amount
