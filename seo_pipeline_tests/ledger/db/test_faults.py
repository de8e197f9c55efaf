"""A fault of storage ends a command at once, with its cause and its remedy."""

import resource
import shutil
import subprocess
import sys

import pytest

from seo_pipeline_tests.support import ledgers, steps
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.ledgers import ledger_file, publish


def assert_explained(result, *parts):
    code, _, err = result
    assert code == 1, err
    assert "Traceback" not in err and "waiting" not in err and len(err.splitlines()) <= 3, err
    for part in parts:
        assert part in err


def with_files_up_to(size, project, *words):
    done = subprocess.run(
        [sys.executable, "-B", "-m", "seo_pipeline", *words, "--project", project.directory],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    return done.returncode, done.stdout, done.stderr


def test_garbage_in_the_ledger(project):
    publish(project)
    ledger_file(project).write_bytes(b"garbage" * 1000)
    for words in ("run", "status", "pause --reason test"):
        assert_explained(command(project, *words.split()), "ledger.db is damaged", "ledger restore")


def test_a_damaged_page_in_the_middle(project):
    publish(project)
    ledgers.spoil_table(ledger_file(project), "seo_inputs")
    steps.town(project, 1)["population"] = 5
    project.save()
    assert_explained(command(project, "run"), "ledger.db is damaged", "ledger restore")


@pytest.mark.slow
@pytest.mark.parametrize("statement", ["DROP TABLE seo_pages", "DELETE FROM seo_schema_version"])
def test_a_missing_table_or_version(project, database_url, statement):
    publish(project)
    ledgers.execute(project, statement)
    assert_explained(command(project, "run"), "is damaged", "ledger restore")


def test_a_ledger_that_lacks_a_table_is_not_backed_up(project, database_url, tmp_path):
    publish(project)
    ledgers.execute(project, "DROP TABLE seo_edits")
    assert_explained(command(project, "ledger", "backup", tmp_path / "backup"), "seo_edits")


def test_a_role_that_cannot_create_tables(project, point_at):
    url = point_at("postgresql")
    ledgers.execute(project, "CREATE ROLE meek LOGIN", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    point_at(meek := url.replace("postgres@", "meek:hunter2@"))
    refused = command(project, "run")
    assert_explained(refused, "permission denied", "GRANT CREATE")
    assert "hunter2" not in refused.err

    point_at(url)
    publish(project)
    ledgers.execute(project, "GRANT ALL ON ALL TABLES IN SCHEMA public TO meek")
    ledgers.execute(project, "GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO meek")
    point_at(meek)
    assert_explained(command(project, "run"), "Dagster's database", "GRANT CREATE")


@pytest.mark.slow
def test_a_full_disk_under_the_ledger_or_a_backup(project, tmp_path):
    assert_explained(with_files_up_to(50_000, project, "run"), "ledger.db", "disk is full")
    publish(project)
    full = with_files_up_to(40_000, project, "ledger", "backup", tmp_path / "backup")
    assert_explained(full, "backup cannot be written", "disk is full")
    assert list(tmp_path.iterdir()) == [project.directory]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["history/runs.db", "history/runs/index.db", "event_logs"])
def test_damage_to_dagsters_database(project, damage):
    assert command(project, "run").code == 0
    home = project.directory / ".seo-pipeline" / "dagster"
    if damage == "event_logs":
        ledgers.spoil_table(home / "history/runs/index.db", damage)
    else:
        (home / damage).write_bytes(b"garbage" * 1000)
    steps.town(project, 1)["population"] = 5
    project.save()
    done = project.cli("run")
    assert_explained((done.returncode, "", done.stderr), "Dagster's database", "delete that folder")
    shutil.rmtree(home)
    assert command(project, "run").code == 0
