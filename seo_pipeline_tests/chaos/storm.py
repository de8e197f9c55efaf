"""Dealing a seeded deck of faults to the crew while the source changes under it.

A fault counts only when it has struck. After faults, and as a stalled worker wakes, everyone is
frozen and `guarantees` are checked. No stall is ordered at a point inside a transaction, since on
SQLite it would only block the others until it ends. A stall at any moment may still fall there.
"""

import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress

import sqlalchemy as sa

from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.domain.jobs import LEASED, PAGE_STAGES
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db import schema
from seo_pipeline.operations.ledgers import back_up
from seo_pipeline.stages.plan import planner
from seo_pipeline_tests.chaos.crew import Crew
from seo_pipeline_tests.chaos.forks import PATIENCE
from seo_pipeline_tests.chaos.guarantees import Inspector, name_of
from seo_pipeline_tests.chaos.orders import Orders
from seo_pipeline_tests.chaos.points import POINTS
from seo_pipeline_tests.chaos.source import CHANGES, Source
from seo_pipeline_tests.chaos.storm_site import LEASE, PRODUCTION, is_synced, put_tables, workers_of
from seo_pipeline_tests.chaos.worker import KILL, STALL, has_planned_tables, has_work

ANY_MOMENT, EVERYONE, SERVER = "any moment", "all workers", "database server"

_STALL_POINTS = [
    "plan after reading",
    "draft in hand",
    "reply in hand",
    "before fence",
    "publish after intent",
    "publish before rename",
    "publish before confirm",
    "relink before rename",
    "before sweep",
    "sync before a day",
]
_ORDERS_AT_ONCE = 24
_STALLS_AT_ONCE = 2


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
    def __init__(self, forks, directory, folder, seed, server, faults_per_version):
        self._chance = random.Random(seed)
        self._server = server
        self._orders = Orders(folder)
        self._ordered = {}
        self._stalls = {}
        """By process id, when it may go on and the report that holds it."""
        self._faults_per_version, self._changed_after = faults_per_version, 0
        """The source keeps pace with the faults and not the clock, so load changes little."""
        self._struck_at = time.monotonic()
        self.source = Source(random.Random(seed))
        self._directory = directory
        put_tables(directory, self.source.versions[-1])
        self._is_put = True
        """Whether the source's latest version is in the project's tables."""
        self.inspector = Inspector(directory, self.source)
        self.crew = Crew(forks, directory, folder, random.Random(seed))
        self.struck = Counter()
        self.backup = folder.with_name("backup")
        self._opened = ExitStack()
        self._workers = self._opened.enter_context(workers_of(directory))
        self._production = self._workers[PRODUCTION]

    def close(self):
        with self._opened:
            self.crew.kill_all()

    def blow(self, kinds, rounds):
        deck = [kind for _ in range(rounds) for kind in self._chance.sample(kinds, len(kinds))]
        while deck or self._ordered or self._stalls or not all(map(self.source.made.get, CHANGES)):
            self._tick()
            self._deal(deck)
            with suppress(LedgerUnavailable):
                self._change_source()
            assert time.monotonic() - self._struck_at < PATIENCE, (self._ordered, self.source.made)

    def die_down(self):
        """Let the crew finish, unaided."""
        self._await(lambda: self._put_tables() and self._is_planned())
        self.source.settle()
        self._is_put = False
        self._await(self._put_tables)
        self._await(self._is_finished)
        self.crew.kill_all()
        inspections = self.inspector.inspections
        self._inspect()
        assert self.inspector.inspections > inspections
        with self._production.read() as tx:
            self.inspector.judge_the_end(tx)

    def _await(self, is_done):
        deadline = time.monotonic() + PATIENCE
        while not is_done():
            self._tick()
            time.sleep(0.3)
            assert time.monotonic() < deadline, f"stuck with {self._unfinished_jobs()}"

    def _unfinished_jobs(self):
        query = sa.select(schema.jobs.c["site_id", "page_id", "stage", "status", "waits_for"])
        with self._production.read() as tx:
            return tx.rows(query.where(schema.IS_UNFINISHED))

    def _is_idle(self):
        for worker in self._workers.values():
            with worker.read() as tx:
                if planner.is_outdated(tx) or has_work(tx) or leases.of_environment(tx):
                    return False
        return is_synced(self._production)

    def _is_finished(self):
        return self._is_planned() and self._is_idle() and not self._unfinished_jobs()

    def _is_planned(self):
        return all(map(has_planned_tables, self._workers.values()))

    def _tick(self):
        time.sleep(self._chance.uniform(0.05, 0.15))
        before = self.struck.total()
        for report, pid, place, fault in self._orders.reports():
            if self._ordered.get(place) == fault and pid not in self._stalls:
                del self._ordered[place]
                self._count(fault, place)
                if fault == STALL:
                    self._stall(pid, report)
                else:
                    report.unlink()
                    if fault == KILL:
                        self.crew.bury(pid)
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
        """Keep orders open for many places, and strike at most one fault from here."""
        may_strike = self._chance.random() < 0.1
        for fault, place in deck[: 2 * _ORDERS_AT_ONCE]:
            stalls = len(self._stalls) + list(self._ordered.values()).count(STALL)
            if place in self._ordered or (fault == STALL and stalls >= _STALLS_AT_ONCE):
                continue
            if place in (ANY_MOMENT, EVERYONE, SERVER):
                if not may_strike or (place == EVERYONE and self._stalls):
                    continue
                may_strike = False
                if not self._strike(fault, place):
                    continue
            elif len(self._ordered) < _ORDERS_AT_ONCE:
                self._ordered[place] = fault
                self._orders.give(place, fault)
            else:
                continue
            deck.remove((fault, place))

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
                    for worker in self._workers.values():
                        worker.ledger.close()  # the next to open SQLite must recover its log
                elif fault == KILL:
                    self.crew.send(victim, signal.SIGKILL)
                    self.crew.bury(victim)
            if fault == STALL:
                self.crew.send(victim, signal.SIGSTOP)
                self._stall(victim)
        self._count(fault, place)
        self._inspect()
        self.crew.replenish()
        return True

    def _inspect(self):
        with suppress(LedgerUnavailable), ExitStack() as stack:
            with self.crew.frozen():
                planned = {name: w for name, w in self._workers.items() if w.ledger.site_names()}
                views = {name: stack.enter_context(one.read()) for name, one in planned.items()}
                seen = self.inspector.look()
            self.inspector.judge(seen, views)

    def _change_source(self):
        """Only once the last version is planned, so that the replay has the same plans."""
        is_due = self.struck.total() >= self._changed_after + self._faults_per_version
        # Looking costs more than a tick does, so it waits for a lull.
        is_lull = time.monotonic() - self._struck_at > 0.5 and self._chance.random() < 0.3
        if self._is_put and (is_due or is_lull) and self._is_planned():
            if not (is_due or self._is_idle()):
                return
            live, in_flight = zip(*map(_progress, self._workers.values()), strict=True)
            if not self.backup.exists() and all(live):  # while the workers are at it
                back_up(self._production.project, self.backup)
            self.source.change(set.intersection(*live), set.union(*in_flight))
            self._is_put = False
        self._put_tables()

    def _put_tables(self):
        """Only while nobody plans, so that no plan has the tables of two versions."""
        if not self._is_put:
            with self.crew.frozen(), self._production.read() as tx:
                if not tx.exists(schema.leases, schema.leases.c.name.contains(":plan")):
                    put_tables(self._directory, self.source.versions[-1])
                    self._is_put, self._changed_after = True, self.struck.total()
        return self._is_put


def _progress(worker):
    """Return an environment's confirmed pages with their paths, and the keys that are leased."""
    page, live, job = schema.pages.c, schema.publications, schema.jobs.c
    with worker.read() as tx:
        rows = tx.rows(sa.select(live.c["type", "key", "path"]).where(tx.at_target(live)))
        in_hand = page.id == job.page_id, schema.IS_UNFINISHED, job.status.in_(sorted(LEASED))
        keys = tx.scalars(sa.select(page.key).where(page.type.startswith("town"), *in_hand))
    return {(name_of(row), row.path) for row in rows}, set(keys)
