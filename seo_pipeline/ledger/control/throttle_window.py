"""A spell in which a destination turns writes away as too many, and takes no page.

A throttled attempt costs its job nothing, so it is the spell that must grow the waits and end.
"""

from dataclasses import dataclass

PATIENCE = 120.0
"""Seconds that a spell may last."""
_FEWEST_ROUNDS = 5


@dataclass
class ThrottleWindow:
    began: float
    last: float
    cause: str = ""
    rounds: int = 0
    """Refusals that each came after the wait for the one before."""
    next_round: float = 0.0

    def refused(self, now: float, cause: str) -> None:
        if now > self.next_round + PATIENCE and not self.fault:  # nobody was trying meanwhile
            self.began, self.rounds = now, 0
        self.rounds += now >= self.next_round
        self.last, self.cause = now, cause

    def waits_until(self, now: float, due: float) -> None:
        if now >= self.next_round:
            self.next_round = due

    @property
    def fault(self) -> str | None:
        """Why it is no use to go on, once it is not."""
        lasted = self.last - self.began
        if self.rounds < _FEWEST_ROUNDS or lasted < PATIENCE:
            return None
        return f"the destination throttled writes for {lasted:.0f} s and took no page: {self.cause}"
