"""Claiming and settling: failure classes, lanes, and the faults that other queues have had."""

import logging
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.jobs import PAGE_STAGES, PAYLOAD_VERSION, Kind, Lane, Stage, Status
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue import claims, jobs
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import retries
from seo_pipeline.stages.maintenance import job_rescuer, maintain
from seo_pipeline_tests.support.steps import (
    PAST_THE_LEASE,
    claim,
    configure_towns,
    published_towns,
    set_column,
    take_lease,
    why,
    without_regions,
    write,
)

ERRORS = {"intro": "the model said no"}


@pytest.fixture(autouse=True)
def _flat(project):
    without_regions(project)


def fail_all(driver, failure):
    """Claim every job and fail it. Returns the seconds until each is due."""
    batch = claim(driver, take_lease(driver))
    with write(driver) as tx:
        retries.fail(tx, [(job, failure) for job in batch])
        due = tx.scalars(sa.select(schema.jobs.c.recheck_at))
        return [moment - tx.now for moment in due if moment]


def change_jobs(driver, *conditions, **values):
    with write(driver) as tx:
        tx.execute(schema.jobs.update().where(*conditions).values(values))


def add_towns(project, total):
    project.rows = [
        {**project.rows[0], "id": str(number), "name": f"Town {number}"}
        for number in range(1, total + 1)
    ]
    project.save()


@pytest.mark.parametrize(
    ("kind", "status", "attempts", "words"),
    [
        ("transient", "pending", 1, "will try draft again at"),
        ("throttled", "pending", 0, "will try draft again at"),
        ("infrastructure", "pending", 0, "will try draft again at"),
        ("terminal", "failed", 1, "failed in draft: intro: the model said no"),
        ("needs_review", "ready_for_review", 0, "waits for review: intro: the model said no"),
        ("paused", "eligible", 0, "queued for draft"),
        ("canceled", "canceled", 0, "stopped before it was drafted"),
    ],
)
def test_each_class_of_failure(driver, caplog, kind, status, attempts, words):
    driver.plan()
    with caplog.at_level(logging.INFO):
        fail_all(driver, Failure(FailureClass(kind), ERRORS))
    job = driver.job("town/1")
    assert (job.status, job.attempts, job.error_class, job.lease) == (status, attempts, kind, None)
    assert words in why(driver, "town/1")
    assert f"job {job.id}: {kind} failure" in caplog.text


def test_backoff_doubles_with_jitter_to_its_cap_and_ends_in_the_dead_letter(driver, project):
    project.config["queue"] = {"max_attempts": 5, "backoff": {"first": "100s", "max": "500s"}}
    project.save()
    driver.plan()
    for longest in (100, 200, 400, 500):
        delays = fail_all(driver, Failure(FailureClass.TRANSIENT, ERRORS))
        assert len(set(delays)) == 12
        assert longest / 2 <= min(delays) <= max(delays) <= longest
        maintain(driver.worker())
        assert driver.statuses() == {"pending": 12}
        driver.pass_time(longest)
        maintain(driver.worker())
    fail_all(driver, Failure(FailureClass.TRANSIENT, ERRORS))
    assert driver.statuses() == {"dead_lettered": 12}
    assert driver.events("town/1") == ["planned", *["retry_scheduled"] * 4, "dead_lettered"]


@pytest.mark.parametrize(
    ("asked", "least", "most"),
    [(900, 899, 901), (None, 1, 2), (0, 1, 2), (-1, 1, 2), (float("nan"), 1, 2), (1e999, 1, 2)],
)
def test_throttling_obeys_a_sensible_retry_after_and_else_backs_off(driver, asked, least, most):
    driver.plan()
    delays = fail_all(driver, Failure(FailureClass.THROTTLED, ERRORS, retry_after=asked))
    assert least <= min(delays) <= max(delays) <= most


def test_a_job_is_settled_once(driver):
    driver.plan()
    claim(driver, take_lease(driver), limit=1)
    with driver.read() as tx:
        copies = [jobs.select(tx, schema.jobs.c.status == "reserved") for _ in range(3)]
    with write(driver) as tx:
        claims.succeed(tx, copies[0])
    with pytest.raises(jobs.IllegalMove), write(driver) as tx:
        retries.fail(tx, [(copies[1][0], Failure(FailureClass.TERMINAL, ERRORS))])
    with pytest.raises(jobs.IllegalMove), write(driver) as tx:
        claims.succeed(tx, copies[2])
    assert driver.statuses() == {"succeeded": 1, "eligible": 11}


def test_the_rescuer_does_not_revive_a_job_that_finished_after_it_looked(driver):
    driver.plan()
    batch = claim(driver, take_lease(driver))
    driver.pass_time(PAST_THE_LEASE)
    with driver.read() as tx:
        assert claims.abandoned(tx)
        seen = jobs.select(tx)
    with write(driver) as tx:
        claims.succeed(tx, batch)
    with write(driver) as tx:
        assert job_rescuer.rescue(tx) == []
    with pytest.raises(jobs.IllegalMove), write(driver) as tx:
        jobs.move(tx, seen, Status.ELIGIBLE, {"crashes": [1] * len(seen)})
    assert driver.statuses() == {"succeeded": 12}


RUNNER = """
import sys
from pathlib import Path
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.steps import claim, take_lease

driver = Driver(Path(sys.argv[1]))
lease = take_lease(driver, 600)
print("ready", flush=True)
for _ in sys.stdin:
    print(*(job.id for job in claim(driver, lease, limit=1)), flush=True)
"""


@pytest.mark.slow
def test_two_processes_never_take_the_same_job(driver, project, request):
    add_towns(project, 40)
    driver.plan()
    command = [sys.executable, "-c", RUNNER, str(project.directory)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    root, taken = request.config.rootpath, []
    with (
        subprocess.Popen(command, cwd=root, **pipes) as one,
        subprocess.Popen(command, cwd=root, **pipes) as other,
    ):
        assert [one.stdout.readline(), other.stdout.readline()] == ["ready\n"] * 2
        for _ in range(20):
            one.stdin.write("go\n")
            other.stdin.write("go\n")
            taken += [int(one.stdout.readline()), int(other.stdout.readline())]
    assert len(set(taken)) == 40
    assert driver.statuses() == {"reserved": 40}


def test_unrunnable_jobs_do_not_fill_a_claim(driver, project):
    configure_towns(project, priority="0 - row.population")
    driver.plan()
    lease = take_lease(driver)
    waiting = claim(driver, lease, limit=4)
    with write(driver) as tx:
        retries.fail(tx, [(job, Failure(FailureClass.THROTTLED, {}, 900)) for job in waiting])
    change_jobs(driver, schema.jobs.c.priority >= -1008, payload_version=PAYLOAD_VERSION + 1)
    scope = Scope.of_pages(driver.page(f"town/{n}").id for n in [*range(1, 9), 12])
    assert [job.priority for job in claim(driver, lease, limit=1, scope=scope)] == [-1012]


@contextmanager
def counting_work(tx, costs):
    """SQLite's virtual machine steps, or the rows that PostgreSQL reads from jobs."""
    if tx.postgresql:
        read = sa.text(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
            " WHERE relname = 'seo_jobs'"
        )
        before = tx.scalar(read)
        yield
        costs.append(tx.scalar(read) - before)
    else:
        steps, connection = [], tx.connection.connection.driver_connection
        connection.set_progress_handler(lambda: steps.append(1), 1)
        yield
        connection.set_progress_handler(None, 1)
        costs.append(len(steps))


def test_the_work_of_a_claim_does_not_grow_with_finished_jobs(driver):
    driver.plan()
    lease, costs = take_lease(driver), []

    def claim_and_look():
        with write(driver) as tx, counting_work(tx, costs):
            assert len(claims.claim(tx, lease, Stage.DRAFT, Scope(), 2)) == 2
            assert claims.claimable(tx, Stage.DRAFT, Scope())
            assert not claims.expected_soon(tx, Stage.VALIDATE, Scope())
            assert not claims.abandoned(tx)

    claim_and_look()
    with write(driver) as tx:
        old = dict(tx.first(sa.select(schema.jobs))._mapping, status="succeeded", unfinished=False)
        rows = [tuple({**old, "id": -n, "generation": -n}.values()) for n in range(1, 20_000)]
        tx.insert(schema.jobs, list(old), rows)
        if tx.postgresql:
            tx.connection.exec_driver_sql("ANALYZE seo_jobs")  # as autovacuum would
    claim_and_look()
    assert 0 < costs[1] < 2 * costs[0]


def fill_lanes(driver, project, sizes):
    add_towns(project, sum(sizes.values()))
    driver.plan()
    with driver.read() as tx:
        ids = sorted(tx.scalars(sa.select(schema.jobs.c.id)))
    for rank, (lane, size) in enumerate(sizes.items()):
        change_jobs(driver, schema.jobs.c.id.in_(ids[:size]), lane=lane, priority=-rank)
        del ids[:size]


def test_lanes_share_a_batch_whatever_their_priorities_and_lend_what_they_cannot_use(
    driver, project
):
    fill_lanes(driver, project, {"new": 200, "refresh": 100, "correction": 10})
    lease = take_lease(driver)
    for expected in [{"new": 30, "refresh": 10, "correction": 10}, {"new": 36, "refresh": 12}]:
        batch = claim(driver, lease, limit=sum(expected.values()))
        assert Counter(job.lane for job in batch) == expected


def test_no_lane_starves_when_jobs_are_claimed_one_at_a_time(driver, project):
    project.config["queue"] = {"lanes": {"new": 1, "refresh": 1, "correction": 1}}
    fill_lanes(driver, project, dict.fromkeys(Lane, 60))
    lease = take_lease(driver)
    with write(driver) as tx:
        taken = [claims.claim(tx, lease, Stage.DRAFT, Scope(), 1)[0].lane for _ in range(60)]
    assert set(taken) == set(Lane)


def make_newer(driver, name):
    newer = schema.jobs.c.id == driver.job(name).id
    change_jobs(driver, newer, payload_version=PAYLOAD_VERSION + 1)


def test_a_newer_payload_is_left_alone_and_the_worker_says_so(driver, caplog):
    driver.plan()
    make_newer(driver, "town/1")
    before = driver.job("town/1")
    driver.run()
    assert driver.job("town/1") == before
    assert published_towns(driver) == set(range(2, 13))
    assert "newer seo-pipeline" in caplog.text
    assert "newer seo-pipeline" in why(driver, "town/1")


def test_a_newer_payload_stays_newer_in_the_job_that_follows(driver):
    driver.plan()
    make_newer(driver, "town/1")
    page = driver.page("town/1")
    with write(driver) as tx:
        job = jobs.latest(tx, [page.id])[page.id]
        jobs.enqueue(tx, [jobs.follow(job, Kind.GENERATE, Stage.DRAFT, Lane.NEW)], "requeued")
    assert driver.stage(Stage.DRAFT) == 11


def test_a_newer_payload_is_not_claimed_as_part_of_a_group(driver, project):
    set_column(project, "launch", {1: "spring", 2: "spring"})
    configure_towns(project, publish_with="launch")
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    make_newer(driver, "town/1")
    driver.stage(Stage.PUBLISH)
    assert published_towns(driver) == set(range(3, 13))


def test_a_newer_schema_is_left_alone_even_by_a_worker_that_is_running(driver):
    driver.plan()
    with driver.ledger.write() as tx:
        tx.execute(schema.VERSION_TABLE.update().values(version_num="9999"))
    with pytest.raises(InputError, match=r"schema \(9999\) is newer"):
        driver.stage(*PAGE_STAGES)
    with driver.ledger.read() as tx:
        assert {job.status for job in jobs.select(tx)} == {Status.ELIGIBLE}
