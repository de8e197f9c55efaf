"""What came of reading one source of search figures."""

from dataclasses import dataclass, field


@dataclass
class Outcome:
    counts: dict[str, int] = field(default_factory=dict)
    """This says how much was read, by a plural noun such as `days` or `rows`."""
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    is_bad_input: bool = False
    """The error is in the settings, a key or a file, so trying again will not mend it."""
    resumes_at: float | None = None
    """A quota is spent, and a sync from this time on goes on where this one stopped."""

    def add(self, **amounts: int) -> None:
        for name, amount in amounts.items():
            self.counts[name] = self.counts.get(name, 0) + amount
