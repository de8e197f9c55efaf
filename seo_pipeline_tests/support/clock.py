"""Clocks that let time pass without waiting for it."""

from seo_pipeline.domain.clock import Clock


class ManualClock(Clock):
    """Runs in real time, and jumps ahead when a test says so."""

    def advance(self, seconds):
        self.offset += seconds


class SkippingClock(ManualClock):
    """Also jumps over each sleep. Only for tests in which nothing else runs meanwhile."""

    def __init__(self):
        self.slept = []

    def sleep(self, seconds):
        self.slept.append(seconds)
        self.advance(seconds)
