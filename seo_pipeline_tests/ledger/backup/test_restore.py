"""A backup holds the whole ledger and restores on either database, or else harms nothing."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.backup import archive
from seo_pipeline.ledger.db import identity
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.released.story import seen_by_people
from seo_pipeline_tests.released.test_releases import as_far_as, each_release, unpack
from seo_pipeline_tests.support import crawl, ledgers, steps
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.ledgers import ledger_file, lose, pause, publish, raw, rows_of
from seo_pipeline_tests.support.model_server import Fault, ModelServer
from seo_pipeline_tests.support.shown import Shown

both_ways = pytest.mark.parametrize(
    "old, new", [("sqlite", "postgresql"), ("postgresql", "sqlite")]
)
KILLED_AT_THE_LAST_STEP = """
import os, signal
from seo_pipeline.cli import main
from seo_pipeline.ledger.db import identity
identity.become_new_copy = lambda tx: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "towns.backup"


def back_up(project, file):
    done = command(project, "ledger", "backup", file)
    assert done.code == 0, done.err


def restore(project, file, *options):
    return command(project, "ledger", "restore", file, *options)


def identity_of(project):
    with raw(project) as ledger, ledger.read() as tx:
        return identity.of_ledger(tx)


def lastmods(project):
    listed = command(project, "pages", "list", "--json").site["pages"]
    return {page["page"]: page["lastmod"] for page in listed if page["live"]}


@pytest.mark.slow
@both_ways
def test_every_row_arrives_and_new_ones_follow(project, point_at, file, old, new):
    point_at(old)
    steps.town(project, 1)["name"] = "東京 100% 'x' \\"
    project.save()
    publish(project)
    ledgers.execute(project, "CREATE TABLE seo_keywords (word text)")
    before, was = rows_of(project), identity_of(project)
    back_up(project, file)
    point_at(new)
    done = restore(project, file, "--json")
    assert json.loads(done.out)["sites"] == {"towns": {"pages": 15}}

    after, now = rows_of(project), identity_of(project)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"seo_identity", "seo_sites", "seo_versions"}
    assert (now.id, now.copy == was.copy) == (was.id, False)
    assert "seo_keywords" not in ledgers.table_names(project)
    project.rows.append({**project.rows[1], "id": "13", "name": "Newtown", "region": "New"})
    project.save()
    with closing(Driver(project.directory)) as driver:
        with driver.read() as tx:
            assert tx.site.restored
        driver.run()
        assert driver.statuses() == {"succeeded": 17}


@pytest.mark.slow
@both_ways
def test_a_backup_taken_during_a_run_is_finished_on_the_other_database(
    project, point_at, file, old, new
):
    point_at(old)
    reached, release = threading.Event(), threading.Event()

    def stall_at_the_last_town(prompt, _):
        if "Town 12" in prompt and not release.is_set():
            reached.set()
            return Fault(hang=release)

    with ModelServer() as server:
        server.script = stall_at_the_last_town
        project.config["models"] = {
            "writer": {"provider": "openai", "model": "small", "base_url": server.url}
        }
        project.write("intro.txt", "Introduce {{ row.name }}.")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        section = {"model": "writer", "prompt": "intro.txt", "max_tokens": 100}
        later = project.rows[6:]
        del project.rows[6:]
        steps.configure_towns(project, sections={"intro": section})
        publish(project)
        dated = lastmods(project)
        project.rows += later
        project.save()
        run = project.start("run")
        assert reached.wait(60)
        while len(rows_of(project)["seo_sections"]) < 11:
            assert run.poll() is None
        back_up(project, file)
        assert rows_of(project)["seo_leases"]
        project.close()
        release.set()
        server.calls.clear()

        point_at(new)
        assert restore(project, file).code == 0
        assert not rows_of(project)["seo_leases"]
        finished = command(project, "run", "--json")
        assert (finished.code, finished.site["jobs"]) == (0, {"succeeded": 15})
        assert ["Town 12" in call.prompt for call in server.calls] == [True]
    towns = {page: at for page, at in dated.items() if page.startswith("town/")}
    assert len(towns) == 6 and towns.items() <= lastmods(project).items()
    assert crawl.problems(project.public, project.base_url) == []


def test_what_is_written_during_a_backup_is_left_out_whole(project, driver, file):
    driver.plan()
    before = rows_of(project)["seo_jobs"]
    with steps.interrupting(archive, "write_table", after=driver.work):
        back_up(project, file)
    assert driver.statuses() == {"succeeded": 15}
    assert restore(project, file, "--replace").code == 0
    after = rows_of(project)
    assert (after["seo_jobs"], after["seo_revisions"]) == (before, {})


@pytest.mark.slow
@each_release
@both_ways
def test_an_older_schema_is_backed_up_as_it_is_and_migrated_by_the_restore(
    project, point_at, file, release, old, new
):
    def version_of(project):
        with raw(project) as ledger, ledger.read() as tx:
            return migrations.version(tx.connection)

    stored = unpack(release, project, point_at(old))
    as_stored = version_of(project)
    back_up(project, file)
    assert version_of(project) == as_stored
    point_at(new)
    assert restore(project, file).code == 0
    assert as_far_as(stored, seen_by_people(project)) == stored


def test_a_damaged_cut_foreign_or_newer_file_changes_nothing(project, file, tmp_path):
    publish(project)
    back_up(project, file)
    whole, before = file.read_bytes(), rows_of(project)
    places = (0, 40, len(whole) // 2, len(whole) - 1)
    spoilt = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    spoilt += [*(whole[:at] for at in places), whole + b"\n", ledger_file(project).read_bytes()]
    for data in spoilt:
        file.write_bytes(data)
        refused = restore(project, file, "--replace")
        assert refused.code == 2 and str(file) in refused.err
    with archive.create(file, archive.Header("9999", 0, [])):
        pass
    assert "upgrade" in restore(project, file, "--replace").err
    assert [restore(project, path).code for path in (tmp_path, tmp_path / "none")] == [2, 2]
    assert rows_of(project) == before


def test_a_used_ledger_is_replaced_only_when_asked_and_at_rest(project, driver, file):
    driver.run()
    back_up(project, file)
    pause(project)
    ledgers.execute(project, "CREATE TABLE seo_keywords (word text)")
    before = rows_of(project)
    refused = restore(project, file)
    assert refused.code == 2 and "--replace" in refused.err
    assert rows_of(project) == before

    steps.take_lease(driver)
    refused = restore(project, file, "--replace")
    assert refused.code == 2 and "at work" in refused.err

    ledgers.execute(project, "UPDATE seo_leases SET expires_at = 0")
    done = restore(project, file, "--replace")
    assert done.code == 0 and "`pause` again" in done.err
    assert "seo_keywords" in ledgers.table_names(project)


@pytest.mark.slow
def test_a_run_that_stopped_before_any_plan_leaves_the_ledger_empty(project, database_url, file):
    publish(project)
    back_up(project, file)
    kept, dated = file.read_bytes(), lastmods(project)
    lose(project)
    assert command(project, "run").code == 3
    assert command(project, "ledger", "backup", file).code == 2
    assert file.read_bytes() == kept
    assert restore(project, file).code == 0
    assert command(project, "run").code == 0
    assert lastmods(project) == dated


@pytest.mark.parametrize("damage", ["garbage", "a page"])
def test_a_damaged_file_is_replaced_when_asked_and_kept_aside(project, file, damage):
    publish(project)
    back_up(project, file)
    before = lastmods(project)
    if damage == "garbage":
        ledger_file(project).write_bytes(b"garbage" * 1000)
    else:
        ledgers.spoil_table(ledger_file(project), "seo_revisions")
    damaged, kept = ledger_file(project).read_bytes(), file.read_bytes()
    assert command(project, "ledger", "backup", file).code == 1
    assert sorted(file.parent.iterdir()) == [project.directory, file] and file.read_bytes() == kept
    refused = restore(project, file)
    assert refused.code == 2 and "--replace" in refused.err

    assert restore(project, file, "--replace").code == 0
    (aside,) = ledger_file(project).parent.glob("ledger.db.*[0-9]")
    assert aside.read_bytes() == damaged
    assert lastmods(project) == before


@pytest.mark.slow
def test_a_restore_that_is_killed_changes_nothing(project, database_url, file):
    publish(project)
    back_up(project, file)
    pause(project)
    before = rows_of(project)
    words = ["ledger", "restore", file, "--replace", "--project", project.directory]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_LAST_STEP, *words])
    assert killed.returncode == -signal.SIGKILL
    assert rows_of(project) == before
    assert restore(project, file, "--replace").code == 0


def test_a_backup_replaces_only_a_backup_and_is_never_public(project, file):
    publish(project)
    back_up(project, file)
    back_up(project, file)
    (link := file.with_name("link")).symlink_to(ledger_file(project))
    before = crawl.snapshot(project.directory)
    state = ledger_file(project).parent
    for path in (
        *(ledger_file(project), state / "ledger.db-wal", state / "ledger.json", link),
        *(project.directory / "towns.csv", project.directory, project.public / "backup"),
        file.parent / "no folder" / "backup",
    ):
        assert command(project, "ledger", "backup", path).code == 2, path
    assert crawl.snapshot(project.directory) == before
    project.write("site.yaml", "name: [")
    back_up(project, file)


@pytest.mark.slow
def test_dagster_is_told_again_whether_it_is_ahead_or_new(project, point_at, file):
    def shown():
        loaded = load_project(project.directory)
        with open_instance(loaded) as instance:
            seen = Shown(instance, definitions_of(loaded))
            return set(seen.green("published")), seen.not_fresh()

    assert command(project, "run", "--until", "draft").code == 0
    back_up(project, file)
    assert command(project, "run").code == 0
    green, stale = shown()
    assert green and not stale

    assert restore(project, file, "--replace").code == 0
    assert command(project, "run", "--until", "draft").code == 0
    assert shown()[1], "Dagster vouches for work that the ledger has yet to do"
    assert command(project, "run").code == 0
    assert shown() == (green, stale)

    back_up(project, file)
    point_at("postgresql")
    assert restore(project, file).code == 0
    assert command(project, "run").code == 0
    assert shown() == (green, stale)


def test_a_pause_does_not_make_a_lost_ledger_worth_a_backup(project, file):
    publish(project)
    back_up(project, file)
    kept = file.read_bytes()
    lose(project)
    assert ledgers.pause(project).code == 0
    assert (command(project, "ledger", "backup", file).code, file.read_bytes()) == (2, kept)


def test_a_backup_goes_into_no_folder_that_any_environment_publishes(project):
    staging = {"base_url": "https://staging.example", "destination": {"path": "stage"}}
    project.config |= {"static": "static", "environments": {"staging": staging}}
    for folder in ("static", "stage"):
        project.write(f"{folder}/a.txt", "a")
    project.save()
    publish(project)
    for folder, words in (("static", ()), ("stage", ()), ("public", ("--env", "staging"))):
        result = command(project, "ledger", "backup", project.directory / folder / "b", *words)
        assert (result.code, "would be public" in result.err) == (2, True)
