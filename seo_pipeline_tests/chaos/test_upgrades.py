"""Projects that release 0.1.0 stored, killed while they are migrated and in their first run.

A moment is just after a statement that writes, just after a commit, or just after a
file is put in place. The full form kills at every moment of the migration, a few on each fresh
copy of a project, and at a sample of the run's. The ledger must be wholly old or wholly new after
each kill, and then equal a fault-free upgrade: row for row once it is migrated, and after the run
in its site, its dates, people's decisions and paid text.
"""

import os
import random
import re
import shutil
import signal
import sys
import threading
from collections import Counter
from contextlib import closing, contextmanager
from itertools import count

import pytest
import sqlalchemy as sa

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import schema, text_index
from seo_pipeline_tests.chaos import points
from seo_pipeline_tests.chaos.forks import die, wait_for
from seo_pipeline_tests.released import store_paused
from seo_pipeline_tests.released.story import CUT_SHORT
from seo_pipeline_tests.released.test_releases import unpack, use_model
from seo_pipeline_tests.support import crawl, ledgers
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import listed, timeless

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

DATABASE = "SEO_PIPELINE_DATABASE_URL"
CUT_OFF, PAUSED = (store_paused.FOLDER.with_name(name) for name in ("0.1.0", "paused-0.1.0"))
RELEASES = [CUT_OFF, PAUSED] if os.environ.get("CHAOS_FULL") else [CUT_OFF]
KILLS_PER_COPY = 4
_WRITES = re.compile(r"\s*(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP)", re.IGNORECASE)
_UNAVAILABLE = 3


def migrate(project):
    Ledger.open(load_project(project.directory)).close()


def run(project):
    with closing(Driver(project.directory)) as driver:
        driver.pass_time(3600)  # past the leases of the process that stored it
        driver.run()


def at_each_moment(action, project, reach):
    """Do the action, and call `reach` with each moment's number. The patches stay."""
    moments, has_written = count(1), False

    def passed(result=None):
        reach(next(moments))
        return result

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def after_statement(connection, cursor, statement, *_):
        nonlocal has_written
        if _WRITES.match(statement) and threading.current_thread() is threading.main_thread():
            has_written = True
            passed()

    def commit(original, dialect, connection):
        nonlocal has_written
        original(dialect, connection)
        if has_written and threading.current_thread() is threading.main_thread():
            has_written = False
            passed()

    do_commit = sa.engine.default.DefaultDialect.do_commit
    sa.engine.default.DefaultDialect.do_commit = lambda *given: commit(do_commit, *given)
    for target in ("destinations.directory:_store", "ledger.note:write"):
        points.around(target, lambda original, *given: passed(original(*given)))
    action(project)


def count_moments(action, project, report):
    at_each_moment(action, project, lambda moment: report.write_text(str(moment)))


def die_at(action, project, moment):
    at_each_moment(action, project, lambda reached: reached == moment and die())


def stall_at(project, moment):
    def stall(reached):
        if reached == moment:
            os.kill(os.getpid(), signal.SIGSTOP)

    try:
        at_each_moment(migrate, project, stall)
    except LedgerUnavailable:
        sys.exit(_UNAVAILABLE)


def migrate_second(project, report):
    def announce(original, *given):
        report.touch()
        return original(*given)

    points.around("ledger.database:Ledger.schema_lock", announce)
    migrate(project)


def whole_ledger(project):
    """Return every table's columns, indexes and rows. Each copy of a ledger has its own id."""
    with ledgers.raw(project) as ledger, ledger.read() as tx:
        inspector = sa.inspect(tx.connection)
        found = {"indexes": sorted(tx.scalars(sa.text(_INDEXES[tx.postgresql])))}
        for name in (name for name in inspector.get_table_names() if not text_index.owns(name)):
            columns = "id" if name == schema.identity.name else "*"
            rows = tx.connection.exec_driver_sql(f"SELECT {columns} FROM {name}")
            found[name] = list(rows.keys()), Counter(tuple(map(_plain, row)) for row in rows)
        return found


_INDEXES = {
    False: "SELECT name || coalesce(sql, '') FROM sqlite_master",
    True: "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
}


def _plain(cell):
    return bytes(cell) if isinstance(cell, memoryview) else cell


def outcome(project):
    """Return what must not depend on faults. One page was cut short, so its date is the run's."""
    job, event = schema.jobs.c, schema.events.c
    queries = [
        *map(sa.select, (schema.verdicts, schema.edits, schema.sections, schema.page_sections)),
        sa.select(schema.pages.c["id", "path", "pinned", "removed"]),
        sa.select(schema.publications.c["page_id", "path", "content_hash"]),
        sa.select(job.page_id, job.generation, job.status),
        sa.select(event.page_id).where(event.kind == "published"),
    ]
    with ledgers.raw(project) as ledger, ledger.read() as tx:
        rows = [Counter(map(tuple, tx.rows(query))) for query in queries]
    return timeless(project.public), listed(project) | {CUT_SHORT: None}, rows


class Copies:
    """Gives a stored project afresh, as often as it is asked."""

    def __init__(self, release, project, server, database_url, model):
        unpack(release, project, database_url)
        use_model(project, model)
        self._project, self._server, self._url = project, server, database_url
        self._is_paused = release == PAUSED
        self._folder = shutil.copytree(project.directory, project.directory.with_name("stored"))

    @contextmanager
    def fresh(self):
        shutil.rmtree(self._project.directory)
        shutil.copytree(self._folder, self._project.directory)
        if self._server:
            os.environ[DATABASE] = self._server.create_database(copy_of=self._url)
        yield
        if self._server:
            self._server.drop_database(os.environ[DATABASE])

    def resume(self):
        if self._is_paused:
            self._project.write("templates/shop.html", store_paused.SHOP_TEMPLATE)
            assert command(self._project, "resume", "--ramp", "0s").code == 0


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_killed_upgrade_ends_as_a_fault_free_one(
    project, release, server, database_url, forks, tmp_path, full_form, seed, struck
):
    chance, report = random.Random(f"{seed} {bool(server)}"), tmp_path / "report"

    def moments_of(action):
        assert forks.run(count_moments, action, project, report) == 0
        return range(1, int(report.read_text()) + 1)

    def kill(action, moment):
        print(f"seed {seed}: killing {action.__name__} at {moment}")
        code = forks.run(die_at, action, project, moment)
        assert code in (0, -signal.SIGKILL)
        struck(code != 0)
        return code

    def stalled(moment):
        print(f"seed {seed}: stalling the migration at {moment}")
        process = forks.start(stall_at, project, moment)
        wait_for(process.is_still)
        assert not process.has_ended()
        return process

    def kill_again_and_again(moments):
        for moment in moments:
            assert kill(migrate, moment)
            assert whole_ledger(project) == (old if moment in uncommitted else new)

    def kill_one_of_two(moments):
        first = stalled(*moments)
        report.unlink(missing_ok=True)
        second = forks.start(migrate_second, project, report)
        wait_for(report.exists)
        first.send(signal.SIGKILL)
        assert (first.join(), second.join()) == (-signal.SIGKILL, 0)
        struck()
        assert whole_ledger(project) == new

    def restart_the_server(moments):
        process = stalled(*moments)
        server.restart(chance.choice(["fast", "immediate"]))
        process.send(signal.SIGCONT)
        assert process.join() == _UNAVAILABLE
        struck()
        assert whole_ledger(project) == old

    with ModelServer() as model:
        copies = Copies(release, project, server, database_url, model)
        with copies.fresh():
            forks.warm_up(("upgrades", bool(server)), lambda: (_rehearse, project, release))
        with copies.fresh():
            old, urls = whole_ledger(project), listed(project)
            migrating = moments_of(migrate)
            new = whole_ledger(project)
            copies.resume()
            running = moments_of(run)
            expected = outcome(project)
            assert crawl.problems(project.public, project.base_url) == []
            assert expected[1] == urls | {CUT_SHORT: None}

        uncommitted = migrating[:-2]  # the last two follow the commit and the project's note
        if full_form:
            shuffled = chance.sample(uncommitted, len(uncommitted))
            series = [*chunks(shuffled, KILLS_PER_COPY), *([n] for n in migrating[-2:])]
        else:
            series = [[*chance.sample(uncommitted, 2), migrating[-2]]]
        trials = [(kill_again_and_again, moments) for moments in series]
        for fault in (kill_one_of_two, restart_the_server) if server else (kill_one_of_two,):
            trials += [(fault, [n]) for n in chance.sample(uncommitted, 5 if full_form else 1)]

        for fault, moments in trials:
            with copies.fresh():
                fault(moments)
                assert forks.run(migrate, project) == 0
                assert whole_ledger(project) == new
                copies.resume()
                # A run has less to do after a kill, so a moment may come too late to strike.
                kill(run, chance.choice(running))
                kill(run, chance.choice(running[: len(running) // 4]))
                assert forks.run(run, project) == 0
                assert outcome(project) == expected
        assert model.calls == []


def _rehearse(project, release):
    migrate(project)
    if release != PAUSED:
        run(project)
