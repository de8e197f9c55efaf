"""The one source of time. Tests inject a clock of their own in place of waiting."""

import time


class Clock:
    """The machine's clock."""

    offset = 0.0
    """Seconds by which this runs ahead of real time. The ledger adds it to the database's time."""

    def time(self) -> float:
        """Seconds since the epoch. Times that processes share come from the ledger instead."""
        return time.time() + self.offset

    def monotonic(self) -> float:
        return time.monotonic() + self.offset

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


SYSTEM_CLOCK = Clock()
