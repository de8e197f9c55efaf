"""The queue against a simple model, under seeded histories that include stale workers."""

from collections import Counter
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import CLOSED, LEASED, OPEN, PAGE_STAGES, Kind, Lane, Stage, Status
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import LeaseLost
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue import claims, eligibility, jobs
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import retries
from seo_pipeline.stages.maintenance import job_rescuer
from seo_pipeline_tests.support.steps import assert_tallies_match_a_recount, without_regions

PAGES, MAX_ATTEMPTS = 4, 2
# Time passes in ticks so long that the real time a test takes is nothing beside them.
TICK, TERM = 10_000, 15_000

choices = st.integers(0, 11)
outcomes = st.sampled_from([None, None, FailureClass.TRANSIENT, *FailureClass])


@dataclass
class Expected:
    """A page's latest job."""

    generation: int
    stage: Stage = Stage.DRAFT
    status: Status = Status.ELIGIBLE
    lease: str | None = None
    attempts: int = 0
    crashes: int = 0


@dataclass
class Hand:
    """A worker, which remembers its batch whatever has become of it."""

    lease: leases.Lease
    batch: list = field(default_factory=list)


class Queue(RuleBasedStateMachine):
    def __init__(self, ledger, seen):
        super().__init__()
        self.ledger, self.seen = ledger, seen
        self.hands, self.ticks_unrenewed, self.due = [], {}, set()
        with self.write() as tx:
            tx.execute(schema.leases.delete())
            self.first_id = tx.scalar(sa.select(sa.func.max(schema.jobs.c.id))) + 1
            latest = jobs.latest(tx, tx.scalars(sa.select(schema.pages.c.id)))
            self.model = {page: Expected(job.generation) for page, job in latest.items()}
            self.start_again(tx, sorted(latest))
        self.closed = {}

    def write(self):
        return self.ledger.write("towns")

    def start_again(self, tx, page_ids):
        latest = jobs.latest(tx, page_ids)
        requests = [
            jobs.follow(latest[id], Kind.GENERATE, Stage.DRAFT, Lane.NEW) for id in page_ids
        ]
        jobs.enqueue(tx, requests, "planned")
        for page_id in page_ids:
            self.model[page_id] = Expected(self.model[page_id].generation + 1)
            self.due.discard(page_id)

    def held_by(self, token):
        return {page: job for page, job in self.model.items() if job.lease == token}

    def busy_hands(self):
        return [hand for hand in self.hands if hand.batch]

    @initialize(head_start=st.integers(0, 4), every_failure=st.booleans())
    def begin_in_the_thick_of_it(self, head_start, every_failure):
        if every_failure:  # so that each class is met whatever the seed
            for kind in FailureClass:
                self.claim(0, 0, PAGES)
                self.settle(0, [kind] * PAGES)
                self.the_ledger_agrees_with_the_model()
                with self.write() as tx:
                    self.start_again(tx, sorted(self.model))
        for _ in range(head_start):
            self.claim(0, 0, 2)
            if self.busy_hands():
                self.settle(0, [None] * PAGES)
        self.claim(0, 1, 2)
        self.claim(0, 0, 1)

    def hire(self):
        with self.write() as tx:
            lease = leases.take(tx, f"worker:{len(self.hands)}", TERM)
        self.hands.append(Hand(lease))
        self.ticks_unrenewed[lease.token] = 0

    @rule(who=choices, which=choices, limit=st.integers(1, PAGES))
    def claim(self, who, which, limit):
        idle = [hand for hand in self.hands if not hand.batch]
        if not idle:
            self.hire()
        hand = (idle or self.hands[-1:])[who % max(len(idle), 1)]
        ready = [job.stage for job in self.model.values() if job.status == Status.ELIGIBLE]
        stage = pick(sorted(ready) or PAGE_STAGES, which)
        try:
            with self.write() as tx:
                hand.batch = claims.claim(tx, hand.lease, stage, Scope(), limit)
        except LeaseLost:
            assert hand.lease.token not in self.ticks_unrenewed
            self.seen["stale claim"] += 1
            self.hire()
            return
        assert hand.lease.token in self.ticks_unrenewed, "a stale worker was let in"
        assert bool(hand.batch) == (stage in ready) and len(hand.batch) <= limit
        for job in hand.batch:
            expected = self.model[job.page_id]
            assert (expected.stage, expected.status) == (stage, Status.ELIGIBLE)
            assert expected.crashes < 2 or len(hand.batch) == 1
            expected.status, expected.lease = Status.RESERVED, hand.lease.token

    @precondition(busy_hands)
    @rule(who=choices, results=st.lists(outcomes, min_size=PAGES, max_size=PAGES))
    def settle(self, who, results):
        hand = pick(self.busy_hands(), who)
        mine = self.held_by(hand.lease.token)
        self.settle_lost_jobs_without_asking(hand)
        self.seen["stale settle"] += len(mine) < len(hand.batch)
        with self.write() as tx:
            held = claims.still_leased(tx, hand.lease, hand.batch)
            assert {job.page_id for job in held} == mine.keys()
            for job, result in zip(held, results, strict=False):
                if job.stage == Stage.PUBLISH:
                    claims.start(tx, [job])
                if result:
                    retries.fail(tx, [(job, Failure(result, {"field": "cause"}, TICK / 2))])
                elif job.stage == Stage.PUBLISH:
                    claims.succeed(tx, [job])
                else:
                    claims.advance(tx, [job], after(job.stage))
                self.expect_settled(mine[job.page_id], result)
        hand.batch = []

    def expect_settled(self, job, result):
        job.lease = None
        job.attempts += result in (FailureClass.TRANSIENT, FailureClass.TERMINAL)
        if result is None and job.stage != Stage.PUBLISH:
            job.stage, job.status = after(job.stage), Status.ELIGIBLE
            job.attempts = job.crashes = 0
        elif result == FailureClass.TRANSIENT and job.attempts == MAX_ATTEMPTS:
            job.status = Status.DEAD_LETTERED
        else:
            job.status = {
                None: Status.SUCCEEDED,
                FailureClass.TERMINAL: Status.FAILED,
                FailureClass.NEEDS_REVIEW: Status.READY_FOR_REVIEW,
                FailureClass.PAUSED: Status.ELIGIBLE,
                FailureClass.CANCELED: Status.CANCELED,
            }.get(result, Status.PENDING)
        self.seen[result or job.status] += 1

    def settle_lost_jobs_without_asking(self, hand):
        """The last line of defence, should a handler forget `still_leased`."""
        for job in hand.batch:
            if job.page_id not in self.held_by(hand.lease.token):
                self.seen["unasked settle"] += 1
                with suppress(jobs.IllegalMove), self.write() as tx:
                    claims.succeed(tx, [copy(job)])
                with suppress(jobs.IllegalMove), self.write() as tx:
                    retries.fail(tx, [(copy(job), Failure(FailureClass.TERMINAL, {}))])

    @precondition(busy_hands)
    @rule(who=choices)
    def hand_back(self, who):
        hand = pick(self.busy_hands(), who)
        with self.write() as tx:
            claims.hand_back(tx, hand.lease, FailureClass.INFRASTRUCTURE, "asked to stop")
        for job in self.held_by(hand.lease.token).values():
            job.status, job.lease = Status.ELIGIBLE, None
            self.seen["handed back"] += 1
        hand.batch = []

    @rule(renewing=st.sets(choices, max_size=2), ticks=st.integers(1, 2), then_tidy=st.booleans())
    def time_passes(self, renewing, ticks, then_tidy):
        for _ in range(ticks):
            self.ledger.clock.advance(TICK)
            self.ticks_unrenewed = {token: n + 1 for token, n in self.ticks_unrenewed.items()}
            with self.write() as tx:
                for lease in (pick(self.hands, who).lease for who in renewing):
                    assert leases.renew(tx, lease) == (lease.token in self.ticks_unrenewed)
                    if lease.token in self.ticks_unrenewed:
                        self.ticks_unrenewed[lease.token] = 0
        self.due = {page for page, job in self.model.items() if job.status == Status.PENDING}
        if then_tidy:
            self.tidy()

    @rule()
    def tidy(self):
        with self.write() as tx:
            job_rescuer.rescue(tx)
            eligibility.promote(tx)
        for token in [token for token, n in self.ticks_unrenewed.items() if n * TICK > TERM]:
            del self.ticks_unrenewed[token]
            batch = self.held_by(token)
            for job in batch.values():
                job.lease, job.crashes = None, job.crashes + 1
                blamed = len(batch) == 1 and job.crashes >= MAX_ATTEMPTS
                job.status = Status.DEAD_LETTERED if blamed else Status.ELIGIBLE
                self.seen["rescued"] += 1
        while self.due:
            self.model[self.due.pop()].status = Status.ELIGIBLE

    @rule(which=choices)
    def supersede(self, which):
        page_id = pick(sorted(self.model), which)
        self.seen["superseded in hand"] += self.model[page_id].status in LEASED
        with self.write() as tx:
            self.start_again(tx, [page_id])

    @invariant()
    def the_ledger_agrees_with_the_model(self):
        table = schema.jobs
        with self.ledger.read("towns") as tx:
            rows = tx.rows(sa.select(table).where(table.c.id >= self.first_id).order_by(table.c.id))
            assert_tallies_match_a_recount(tx)
        for page_id, expected in self.model.items():
            *earlier, latest = own = [row for row in rows if row.page_id == page_id]
            assert Expected(*(getattr(latest, name) for name in vars(expected))) == expected
            assert not any(row.status in OPEN or row.unfinished for row in earlier)
            assert [row.generation for row in own] == sorted({row.generation for row in own})
        for row in rows:
            if row.status in CLOSED or row.id in self.closed:
                outcome = row.status, row.finished_at, row.attempts
                assert self.closed.setdefault(row.id, outcome) == outcome, "settled twice"


def pick(options, number):
    return options[number % len(options)]


def after(stage):
    return PAGE_STAGES[PAGE_STAGES.index(stage) + 1]


@pytest.mark.slow
def test_the_queue_keeps_its_guarantees(driver, project):
    del project.rows[PAGES:]
    # Longer than a test takes, and shorter than a tick.
    backoff = {"first": "2h", "max": "2h"}
    project.config["queue"] = {"max_attempts": MAX_ATTEMPTS, "backoff": backoff}
    without_regions(project)
    driver.plan()
    seen = Counter()
    run_state_machine_as_test(
        lambda: Queue(driver.ledger, seen),
        settings=settings(
            derandomize=True,
            database=None,
            deadline=None,
            max_examples=14,
            stateful_step_count=40,
            phases=[Phase.generate],  # shrinking against a real database takes minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
    hard = ["stale claim", "stale settle", "unasked settle", "superseded in hand", "rescued"]
    expected = [*hard, "handed back", Status.SUCCEEDED, *FailureClass]
    assert [one for one in expected if not seen[one]] == [], "the histories were too tame"
