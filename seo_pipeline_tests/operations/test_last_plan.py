import json
from contextlib import closing

import pytest

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.operations import pauses
from seo_pipeline.policy.gate import Paused
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.steps import interrupting, writes


@pytest.fixture
def database_url():
    """SQLite alone: no SQL is at stake here."""


@pytest.fixture
def south(tmp_path):
    """The driver of one of two sites, whose folders are not named after them."""
    for folder, name in (("a", "north"), ("b", "south")):
        site = TestProject(tmp_path / folder, towns=3)
        site.config["name"] = name
        site.save()
    with closing(Driver(tmp_path, "north")) as north, closing(Driver(tmp_path, "south")) as south:
        north.plan()
        south.plan()
        yield south


@pytest.mark.parametrize("text", ["name: towns\nbase_url: [", "", None])
def test_the_emergency_commands_go_by_the_last_plan(project, driver, text):
    driver.run()
    project.rows[0]["population"] = 7
    project.save()
    driver.run()
    file = project.directory / "site.yaml"
    file.unlink() if text is None else file.write_text(text)

    for words in ("pause --reason typo", "rollback town/1", "unpublish town/2", "status --json"):
        result = command(project, *words.split())
        assert result.code == 0, result.err
        assert "site.yaml" in result.err
        assert "towns: using the settings of its last plan" in result.err
    assert (result.site["mode"], result.site["published"]) == ("paused", 14)
    assert "home to 1001" in (project.public / "region-1/town-1/index.html").read_text()
    assert command(project, "resume").code == 2


def test_a_broken_project_that_never_ran_can_be_paused(project):
    project.write("site.yaml", "name: [")
    assert command(project, "status").code == 2
    assert command(project, "pause", "--reason", "typo").code == 0
    project.save()
    assert command(project, "status", "--json").site["mode"] == "paused"


@pytest.mark.parametrize("text", ["name: south\nbase_url: [", "name: other\nbase_url: ["])
@pytest.mark.parametrize("only", [[], ["--site", "south"]])
def test_pause_names_the_hook_of_a_site_that_does_not_load(south, text, only):
    worker = south.worker()
    worker.site.file.write_text(text)
    with worker.lease_any([leases.of_site_writer("south")], 60) as lease:
        with worker.write(lease) as tx:
            leases.describe(tx, lease, "hook 1")
        result = command(south, "pause", "--reason", "typo", "--timeout", "0s", *only)
    assert result.code == 1
    assert "south is paused, but this is still in flight: hook 1" in result.err


@pytest.mark.parametrize(("name", "code"), [("south", 0), ("other", 1)])
def test_a_broken_sites_publisher_is_fenced_or_else_named(south, monkeypatch, name, code):
    monkeypatch.setattr(pauses, "_ACKNOWLEDGE_WITHIN", 0)
    south.stage(Stage.DRAFT, Stage.VALIDATE)
    site, results = south.worker().site, []

    def break_and_pause():
        site.file.write_text(f"name: {name}\nbase_url: [")
        results.append(command(south, "pause", "--reason", "typo", "--timeout", "0s"))

    stall = interrupting(
        DirectoryDestination, "put", before=break_and_pause, when=writes("/region-1/")
    )
    with stall, pytest.raises(Paused):
        south.stage(Stage.PUBLISH)
    assert results[0].code == code
    assert ("in flight: a write" in results[0].err) == bool(code)
    assert ("region-1/index.html" in crawl.snapshot(site.destination_directory)) == bool(code)


def test_sites_that_clash_can_be_paused_and_no_folder_is_guessed(south):
    file = south.worker().site.file
    file.write_text(file.read_text().replace("name: south", "name: north"))
    paused = command(south, "pause", "--reason", "typo", "--json")
    assert (paused.code, set(json.loads(paused.out)["sites"])) == (0, {"north", "south"})
    refused = command(south, "rollback", "--to", "1h")
    assert refused.code == 2
    assert "is also used by" in refused.err
