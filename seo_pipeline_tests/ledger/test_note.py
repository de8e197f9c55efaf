"""A project knows its ledger."""

import shutil
from contextlib import closing

import dagster as dg
import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.config.services import database_url as configured_url
from seo_pipeline.config.variables import DATABASE_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.database import Ledger, file_of, sqlite_url
from seo_pipeline.operations.last_plan import open_without_folder
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.released.test_releases import RELEASES, unpack
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.ledgers import lose, pause, publish, table_names

COMMANDS = [
    "pause --reason test",
    "resume",
    "run",
    "plan",
    "status",
    "deploy",
    "pages list",
    "render town/1",
]


def note_of(project):
    return project.directory / ".seo-pipeline" / "ledger.json"


def test_without_its_variable_no_command_acts_or_makes_a_ledger(project, point_at, tmp_path):
    url = point_at("postgresql")
    point_at(url.replace("postgres@", "postgres:hunter2@"))
    publish(project)
    point_at("sqlite")
    for words in (*COMMANDS, f"ledger backup {tmp_path / 'backup'}"):
        refused = command(project, *words.split())
        assert refused.code == 2, words
        for part in (url, f"{DATABASE_VARIABLE} is not set", "ledger use"):
            assert part in refused.err
        assert "\\n" not in refused.err
    left = {file.name for file in note_of(project).parent.iterdir()}
    assert left == {"ledger.json", "row-indexes"}
    assert "hunter2" not in refused.err + note_of(project).read_text()


def test_a_new_database_is_left_empty_until_it_is_chosen(project, point_at):
    publish(project)
    point_at("postgresql")
    assert "a new, empty one" in pause(project).err
    with pytest.raises(InputError, match="ledger use"):
        open_instance(load_project(project.directory))
    definitions = definitions_of(load_project(project.directory))
    tick = definitions.resolve_sensor_def("towns_plan_sensor").evaluate_tick(
        dg.build_sensor_context(definitions=definitions)
    )
    assert "ledger use" in tick.skip_message
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with pytest.raises(dg.DagsterResourceFunctionError) as failure:
        definitions.resolve_job_def("towns_build").execute_in_process(quiet)
    assert "ledger use" in str(failure.value.__cause__)
    assert table_names(project) == []

    assert command(project, "ledger", "use").code == 0
    assert pause(project).code == 0


@pytest.mark.slow
def test_the_file_that_a_move_left_behind_is_refused(project, point_at, tmp_path):
    publish(project)
    command(project, "ledger", "backup", tmp_path / "backup")
    point_at("postgresql")
    moved = command(project, "ledger", "restore", tmp_path / "backup")
    assert moved.code == 0 and "until now used .seo-pipeline/ledger.db" in moved.err
    assert pause(project).code == 0
    point_at("sqlite")
    refused = pause(project)
    assert refused.code == 2 and "an old copy" in refused.err


def test_the_same_ledger_at_a_new_address_carries_on(project, point_at, postgres):
    old = point_at("postgresql")
    publish(project)
    new = point_at(postgres.create_database(copy_of=old))
    assert pause(project).code == 0
    assert new in note_of(project).read_text()
    postgres.drop_database(new)


def test_a_moved_project_carries_on(project, tmp_path):
    publish(project)
    project.directory = project.directory.rename(tmp_path / "moved")
    assert pause(project).code == 0


def test_a_ledger_that_is_lost_in_its_place_is_left_to_the_destination(project, database_url):
    publish(project)
    before = note_of(project).read_text()
    lose(project)
    assert command(project, "status").code == 0
    with closing(Driver(project.directory)) as driver:
        assert driver.ledger.site_names() == []
    assert note_of(project).read_text() != before


def test_reading_writes_no_note(project, database_url):
    def read():
        for words in ("status", "plan", "pages list", "render town/1"):
            assert command(project, *words.split()).code == 0

    read()
    assert not note_of(project).parent.exists()
    publish(project)
    note_of(project).unlink()
    read()
    assert not note_of(project).exists()


def test_a_file_that_nothing_was_put_in_binds_no_project(project, point_at):
    Driver(project.directory).close()
    point_at("postgresql")
    assert pause(project).code == 0


@pytest.mark.parametrize("own, other", [("sqlite", "postgresql"), ("postgresql", "sqlite")])
def test_a_released_project_is_guarded_before_it_has_a_note(project, point_at, own, other):
    unpack(RELEASES[0], project, url := point_at(own))
    if url:  # its Dagster folder is not stored with it
        open_instance(load_project(project.directory)).dispose()
        # As a `pause` that lacked the variable left one.
        with (
            Ledger(sqlite_url(file_of(load_project(project.directory)))) as stray,
            stray.write() as tx,
        ):
            migrations.upgrade(tx.connection)
            controls.save(tx, controls.Control("", controls.Mode.PAUSED, "a", 0, "b"))
    point_at(other)
    refused = pause(project)
    assert refused.code == 2 and "ledger use" in refused.err
    assert not note_of(project).exists()
    point_at(url or own)
    paused = pause(project)
    assert (paused.code, paused.err) == (0, "")
    assert note_of(project).exists()


def test_postgresql_needs_no_folder_that_can_be_written(project, point_at):
    point_at("postgresql")
    # Permissions do not bind root, and a file in the folder's place does.
    project.write(".seo-pipeline", "")
    with closing(Driver(project.directory)) as driver:
        driver.plan()
    assert pause(project).code == 0
    assert command(project, "ledger", "use").code == 2
    shutil.rmtree(project.directory)
    with open_without_folder() as workspace:
        assert workspace.site_names == ["towns"]


def test_a_spoilt_note_is_written_again(project):
    publish(project)
    before = note_of(project).read_text()
    note_of(project).write_text("[")
    assert pause(project).code == 0
    assert note_of(project).read_text() == before


def test_another_schema_of_the_same_database_is_another_ledger(project, point_at):
    url = point_at("postgresql")
    with Ledger(configured_url()) as ledger, ledger.write() as tx:
        tx.connection.exec_driver_sql("CREATE SCHEMA seo")
    point_at(f"{url}?options=-csearch_path%3Dseo")
    publish(project)
    point_at(url)
    assert pause(project).code == 2
