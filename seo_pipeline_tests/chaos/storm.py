"""Dealing a seeded deck of faults to the crew while the source changes under it."""

import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress

import sqlalchemy as sa

from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.domain.jobs import LEASED, PAGE_STAGES
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.operations.ledgers import back_up
from seo_pipeline.stages.deploy import deployer
from seo_pipeline_tests.chaos.crew import Crew
from seo_pipeline_tests.chaos.guarantees import Inspector
from seo_pipeline_tests.chaos.orders import Orders
from seo_pipeline_tests.chaos.points import POINTS
from seo_pipeline_tests.chaos.source import CHANGES, LEASE, Source
from seo_pipeline_tests.chaos.worker import KILL, STALL, is_planned
from seo_pipeline_tests.support.driver import Driver

ANY_MOMENT, EVERYONE, SERVER = "any moment", "all workers", "database server"

_STALL_POINTS = [
    "plan after reading",
    "draft in hand",
    "before fence",
    "publish after intent",
    "publish before rename",
    "publish before confirm",
    "relink before rename",
    "before sweep",
]
_ORDERS_AT_ONCE = 12
_STALLS_AT_ONCE = 2
_CHANGES_PER_DEPLOY = 3
"""On a slow machine, endless changes would keep the workers from ever deploying."""
_PATIENCE = 240
"""Seconds without a fault striking, or without the work ending, that count as being stuck."""


def kinds_of_fault(postgresql):
    """Each as (fault, place)."""
    return [
        *((KILL, place) for place in (*POINTS, ANY_MOMENT, EVERYONE)),
        *((STALL, place) for place in (*_STALL_POINTS, ANY_MOMENT)),
        *(("duplicate", f"{stage} batch") for stage in PAGE_STAGES),
        ("duplicate", "destination request"),
        ("full", "site disk"),
        ("full", "ledger disk"),
        ("lost reply", "ledger commit"),
        *((f"{mode} restart", SERVER) for mode in ("fast", "immediate") if postgresql),
    ]


class Storm:
    def __init__(self, project, folder, towns, seed, server):
        self._chance = random.Random(seed)
        self._server = server
        self._orders = Orders(folder)
        self._ordered = {}
        self._stalls = {}
        """By process id, when it may go on and the report that holds it."""
        self._changes_after = Counter()
        """By how many deploys had been made."""
        self._changed_at = self._struck_at = time.monotonic()
        self.source = Source(project, towns, random.Random(seed))
        self.inspector = Inspector(project.public, self.source.editions)
        self.driver = Driver(project.directory)
        self.crew = Crew(project.directory, folder, random.Random(seed))
        self.struck = Counter()
        self.backup = folder.with_name("backup")
        self._worker = self.driver.worker()

    def close(self):
        self.crew.kill_all()
        self.driver.close()

    def blow(self, kinds, rounds, seconds_between_changes):
        deck = [kind for _ in range(rounds) for kind in self._chance.sample(kinds, len(kinds))]
        while deck or self._ordered or self._stalls or not all(map(self.source.made.get, CHANGES)):
            self._tick()
            self._deal(deck)
            if time.monotonic() - self._changed_at > seconds_between_changes:
                with suppress(LedgerUnavailable):
                    self._change_source()
            assert time.monotonic() - self._struck_at < _PATIENCE, (self._ordered, self.source.made)

    def die_down(self):
        """Let the crew finish, unaided."""
        deadline = time.monotonic() + _PATIENCE
        while not self._is_finished():
            self._tick()
            assert time.monotonic() < deadline, f"stuck with {self.driver.statuses()}"
        self._inspect()

    def _is_finished(self):
        if not is_planned(self._worker):
            return False
        with self._worker.read() as tx:
            idle = not tx.exists(schema.jobs, schema.IS_UNFINISHED) and not deployer.is_needed(tx)
            return idle and not tx.exists(schema.leases, schema.leases.c.name == "towns:public")

    def _tick(self):
        time.sleep(self._chance.uniform(0.02, 0.1))
        before = self.struck.total()
        for report, pid, place, fault in self._orders.reports():
            if self._ordered.get(place) == fault and pid not in self._stalls:
                del self._ordered[place]
                self._count(fault, place)
                if fault == STALL:
                    self._stall(pid, report)
                else:
                    report.unlink()
        woken = [pid for pid, (until, _) in self._stalls.items() if until < time.monotonic()]
        for pid in woken:
            if report := self._stalls.pop(pid)[1]:
                report.unlink()
            self.crew.stalled.discard(pid)
            self.crew.send(pid, signal.SIGCONT)
        if woken:
            time.sleep(0.05)
        if woken or self.struck.total() > before:
            self._inspect()
        self.crew.replenish()

    def _count(self, fault, place):
        self.struck[fault, place] += 1
        self._struck_at = time.monotonic()

    def _stall(self, pid, report=None):
        self.crew.stalled.add(pid)
        self._stalls[pid] = time.monotonic() + LEASE * self._chance.uniform(1.5, 3), report

    def _deal(self, deck):
        stalls = len(self._stalls) + list(self._ordered.values()).count(STALL)
        for fault, place in deck:
            if place in self._ordered or (fault == STALL and stalls >= _STALLS_AT_ONCE):
                continue
            if place in (ANY_MOMENT, EVERYONE, SERVER):
                if (place == EVERYONE and self._stalls) or not self._strike(fault, place):
                    continue
            elif len(self._ordered) < _ORDERS_AT_ONCE:
                self._ordered[place] = fault
                self._orders.give(place, fault)
            else:
                return
            deck.remove((fault, place))
            return

    def _strike(self, fault, place):
        if place == SERVER:
            self._server.restart(fault.split()[0])
        else:
            with self.crew.frozen():
                # Killing a worker that has taken an order would lose that order's fault.
                if self._orders.in_progress() > sum(
                    bool(held) for _, held in self._stalls.values()
                ):
                    return False
                victim = self._chance.choice(self.crew.running())
                if place == EVERYONE:
                    self.crew.kill_all()
                    self.driver.ledger.close()  # the next to open SQLite must recover its log
                elif fault == KILL:
                    self.crew.send(victim, signal.SIGKILL)
            if fault == STALL:
                self.crew.send(victim, signal.SIGSTOP)
                self._stall(victim)
        self._count(fault, place)
        self._inspect()
        return True

    def _inspect(self):
        with suppress(LedgerUnavailable), ExitStack() as stack:
            if not self.driver.ledger.site_names():
                return
            with self.crew.frozen():
                tx = stack.enter_context(self._worker.read())
                seen = self.inspector.look()
            self.inspector.judge(seen, tx)

    def _change_source(self):
        """Only once the last version is planned, so that the replay has the same plans."""
        if not is_planned(self._worker):
            return
        page, live, job = schema.pages.c, schema.publications.c, schema.jobs.c
        with self._worker.read() as tx:
            deployed = len(deploys.recent(tx))
            if self._changes_after[deployed] == _CHANGES_PER_DEPLOY:
                return
            paths = dict(tx.rows(sa.select(page.key, live.path).where(page.id == live.page_id)))
            in_hand = page.id == job.page_id, schema.IS_UNFINISHED, job.status.in_(sorted(LEASED))
            in_flight = set(tx.scalars(sa.select(page.key).where(*in_hand)))
        if not self.backup.exists() and paths:  # while the workers are at it
            back_up(self._worker.project, self.backup)
        self.source.change(paths, in_flight)
        self._changes_after[deployed] += 1
        self._changed_at = time.monotonic()
