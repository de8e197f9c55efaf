"""The one source of time. Tests inject a clock of their own in place of waiting.

A ledger hands its clock to workers and destinations. Code that waits on other processes, or reads
a date in a header, uses `SYSTEM_CLOCK`.
"""

import time


class Clock:
    offset = 0.0
    """It runs this many seconds ahead of real time. The ledger adds them to its own time."""

    def time(self) -> float:
        """Return seconds since the epoch. Times that processes share come from the ledger."""
        return time.time() + self.offset

    def monotonic(self) -> float:
        return time.monotonic() + self.offset

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


SYSTEM_CLOCK = Clock()
