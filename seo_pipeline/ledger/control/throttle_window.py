"""The throttle window: a time in which a destination throttles writes and accepts no page.

A throttled attempt costs its job nothing, so the window must lengthen the waits and end them.
"""

from dataclasses import dataclass

_LONGEST_WINDOW = 120.0
"""After this many seconds, throttling counts as a fault."""
_FEWEST_ROUNDS = 5


@dataclass
class ThrottleWindow:
    began: float
    last: float
    cause: str = ""
    rounds: int = 0
    """This counts the refusals that each came after the wait for the one before."""
    next_round: float = 0.0

    def refused(self, now: float, cause: str) -> None:
        if now > self.next_round + _LONGEST_WINDOW and not self.fault:  # nobody tried meanwhile
            self.began, self.rounds = now, 0
        self.rounds += now >= self.next_round
        self.last, self.cause = now, cause

    def waits_until(self, now: float, due: float) -> None:
        if now >= self.next_round:
            self.next_round = due

    @property
    def fault(self) -> str | None:
        """Return the reason to give up, once the throttling has lasted too long."""
        lasted = self.last - self.began
        if self.rounds < _FEWEST_ROUNDS or lasted < _LONGEST_WINDOW:
            return None
        return f"the destination throttled writes for {lasted:.0f} s and took no page: {self.cause}"
