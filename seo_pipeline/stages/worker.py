"""A worker is one process's access to one site: its transactions, leases and clock."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from seo_pipeline.config.caps import stage_caps
from seo_pipeline.config.project import Project, Site
from seo_pipeline.domain.errors import LedgerUnavailable, StorageFault
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.lease_keeper import LeaseKeeper
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor, Paused

log = logging.getLogger(__name__)

T = TypeVar("T")
Until = Callable[[], bool]

POLL = 0.1
OUTAGE_LIMIT = 120.0
"""A worker waits this many seconds for the ledger to come back."""


@dataclass(eq=False, repr=False)
class Worker:
    ledger: Ledger
    project: Project
    site: Site
    run_id: str | None = None
    by: str | None = None
    """This names the person on whose behalf the worker acts, if any."""
    actor: Actor = Actor.PIPELINE

    def __post_init__(self) -> None:
        self.clock = self.ledger.clock
        self.site_name = self.site.config.name
        self.spent: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        """This counts model calls, tokens and cost for each stage and partition."""
        self.keeper = LeaseKeeper(self.ledger)
        self._outage_began: float | None = None

    def acting_as(self, actor: Actor) -> "Worker":
        return replace(self, actor=actor)

    def read(self, target_id: int | None = None) -> AbstractContextManager[Transaction]:
        return self.ledger.read(self.site_name, target_id)

    @contextmanager
    def write(
        self, lease: Lease | None = None, by: str | None = None, target_id: int | None = None
    ) -> Iterator[Transaction]:
        """Open a write to the site, which fails if `lease` is given and has been lost."""
        by = self.by or by or (lease.token if lease else None)
        with self.ledger.write(self.site_name, by, self.run_id, target_id) as tx:
            if lease:
                leases.verify(tx, lease)
            tx.metrics.add("ledger_faults", self._outage_began is not None)
            yield tx
        self._outage_began = None

    @contextmanager
    def lease_any(
        self, names: list[str], term: float, waiting: Callable[[], None] = lambda: None
    ) -> Iterator[Lease]:
        """Wait for any one of these leases, and keep it renewed."""
        while not (lease := self.keeper.take(names, term, self.run_id)):
            waiting()
            self.clock.sleep(POLL)
        try:
            yield lease
        finally:
            with suppress(LedgerUnavailable):
                self.retry_on_outage(lambda: self.keeper.release(lease))

    def slot(self, stage: Stage, until: Until | None = None) -> AbstractContextManager[Lease]:
        """Wait for one of the stage's slots, which all runs and sites share.

        Raises `Paused`, also once `until` is true.
        """
        names: list[str] = []

        def ask_gate() -> None:  # again while this waits, as a ramp may end or a pause begin
            if until and until():
                raise Paused("it is no longer needed")
            with self.read() as tx:
                decision = gate.require(tx, self.actor, stage)
            if decision.slot_share is None:
                names[:] = [f"{self.site_name}:urgent"]
            else:
                names[:] = leases.of_slots(stage, decision.slots(self.caps[stage]))

        ask_gate()
        return self.lease_any(names, self.lease_term(), ask_gate)

    @cached_property
    def caps(self) -> dict[str, int]:
        return stage_caps(self.project.directory)

    def lease_term(self) -> float:
        with self.read() as tx:
            return tx.site.config.queue.lease

    def retry_on_outage(self, action: Callable[[], T]) -> T:
        """Repeat an action that is safe to repeat, through a short outage of the ledger."""
        while True:
            try:
                return action()
            except StorageFault:
                raise
            except LedgerUnavailable as error:
                if self._outage_began is None:
                    self._outage_began = self.clock.monotonic()
                    log.warning("%s; waiting for it", error)
                elif self.clock.monotonic() - self._outage_began > OUTAGE_LIMIT:
                    raise
                self.clock.sleep(5 * POLL)
