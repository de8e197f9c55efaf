"""One process's handle on one site: its transactions, its leases and its patience."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from typing import TypeVar

from seo_pipeline.config.caps import stage_caps
from seo_pipeline.config.project import Project, Site
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import budgets, leases, pressure
from seo_pipeline.ledger.control.leases import Lease, LeaseKeeper
from seo_pipeline.ledger.db.database import Ledger, LedgerUnavailable
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue import backlog, claims, eligibility
from seo_pipeline.policy import canary
from seo_pipeline.stages.pacing import scaled

log = logging.getLogger(__name__)

T = TypeVar("T")

POLL = 0.1
OUTAGE_LIMIT = 120.0
"""Seconds for which a worker waits for the ledger to come back."""


class Worker:
    def __init__(
        self,
        ledger: Ledger,
        project: Project,
        site: Site,
        run_id: str | None = None,
        by: str | None = None,
    ) -> None:
        self.ledger = ledger
        self.project = project
        self.site = site
        self.site_name = site.config.name
        self.run_id = run_id
        self.by = by
        """The person on whose behalf this acts, if any."""
        self.urgent = False
        self.spent: dict[int, Counter[str]] = defaultdict(Counter)
        """Model calls, tokens and cost, by partition."""
        self.keeper = LeaseKeeper(ledger)
        self._outage_began: float | None = None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.ledger.read(self.site_name) as tx:
            tx.urgent = self.urgent
            yield tx

    @contextmanager
    def write(self, lease: Lease | None = None, actor: str | None = None) -> Iterator[Transaction]:
        """A write to the site, fenced by `lease` if one is given."""
        actor = self.by or actor or (lease.token if lease else None)
        with self.ledger.write(self.site_name, actor, self.run_id) as tx:
            tx.urgent = self.urgent
            if lease:
                leases.verify(tx, lease)
            tx.count("ledger_faults", self._outage_began is not None)
            yield tx
        self._outage_began = None

    @contextmanager
    def lease_any(
        self, names: list[str], term: float, waiting: Callable[[], None] = lambda: None
    ) -> Iterator[Lease]:
        """Wait for any one of these leases, and keep it renewed."""
        while not (lease := self.keeper.take(names, term, self.run_id)):
            waiting()
            time.sleep(POLL)
        try:
            yield lease
        finally:
            with suppress(LedgerUnavailable):
                self.retry_on_outage(lambda: self.keeper.release(lease))

    def slot(self, stage: Stage, waiting: Callable[[], None]) -> AbstractContextManager[Lease]:
        """One of the stage's slots, which all runs and sites of the project share."""

        def allowed() -> list[str]:
            if self.urgent:
                return [f"{self.site_name}:urgent"]
            with self.read() as tx:
                count = scaled(self.caps[stage], pressure.speed(tx))
            return [f"slot:{stage}:{number}" for number in range(count)]

        def look_again() -> None:  # a ramp may end while this waits
            waiting()
            names[:] = allowed()

        names = allowed()
        return self.lease_any(names, self.lease_term(), look_again)

    @cached_property
    def caps(self) -> dict[str, int]:
        return stage_caps(self.project.directory)

    def lease_term(self) -> float:
        with self.read() as tx:
            return tx.config.queue.lease

    def retry_on_outage(self, action: Callable[[], T]) -> T:
        """Repeat an action that is safe to repeat, through a short outage of the ledger."""
        while True:
            try:
                return action()
            except LedgerUnavailable as error:
                if self._outage_began is None:
                    self._outage_began = time.monotonic()
                    log.warning("%s; waiting for it", error)
                elif time.monotonic() - self._outage_began > OUTAGE_LIMIT:
                    raise
                time.sleep(5 * POLL)

    def tidy(self, *, admit: bool = True) -> None:
        """Rescue abandoned jobs, free those whose wait is over, and adjust the site's speed."""
        with self.read() as tx:
            abandoned, due = claims.abandoned(tx), eligibility.any_due(tx)
            rationed = admit and tx.config.publishing.max_new_pages_per_day is not None
            pressed, has_canary = pressure.is_due(tx), canary.active(tx)
            model_is_back = tx.config.models and budgets.to_wake(tx)
        if model_is_back:
            with self.write() as tx:
                budgets.wake(tx)
            due = True
        if abandoned:
            with self.write() as tx:
                claims.rescue(tx)
        if rationed:
            with self.write() as tx:
                backlog.admit(tx)
        while due or rationed:
            with self.write() as tx:
                due, rationed = eligibility.promote(tx), False
        if pressed or has_canary:
            with self.write() as tx:
                canary.judge(tx)
                pressure.assess(tx)
