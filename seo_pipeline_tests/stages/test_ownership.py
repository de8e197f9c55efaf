"""A destination is written only by the site and the ledger that know it."""

import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest

from seo_pipeline.destinations.owner import ForeignDestination
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import html, listed
from seo_pipeline_tests.support.steps import town


def build(project):
    with closing(Driver(project.directory)) as driver:
        driver.run()
    return crawl.snapshot(project.public)


def lose_ledger(project):
    for file in (project.directory / ".seo-pipeline").glob("ledger.db*"):
        file.unlink()


LOSSES = {
    "the state folder": lambda project: shutil.rmtree(project.directory / ".seo-pipeline"),
    "the file": lose_ledger,
    "its contents": lambda p: (lose_ledger(p), p.write(".seo-pipeline/ledger.db", "")),
    "that of 0.1.0": lambda p: (lose_ledger(p), (p.public / "seo-pipeline/.owner").unlink()),
}


@pytest.mark.slow
@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_ledger_stops_until_a_person_chooses(project, loss):
    before = build(project)
    LOSSES[loss](project)
    town(project, 1)["population"] = 5
    project.save()
    assert command(project, "confirm").code == 0  # no run has said what it would accept
    for name in ("plan", "run", "run"):
        result = command(project, name)
        assert result.code == 3
        assert all(way in result.err for way in ("ledger restore", "adopt", "confirm"))
        assert "\\n" not in result.err
    assert "does not know" in (said := command(project, "status").out) or "another ledger" in said
    assert crawl.snapshot(project.public) == before
    assert [command(project, name).code for name in ("confirm", "run")] == [0, 0]
    assert "home to 5 people" in html(project, "/region-1/town-1/")


@pytest.mark.slow
@pytest.mark.parametrize("emptied", [False, True])
def test_a_renamed_site_stops_until_it_says_what_it_was(project, database_url, emptied):
    build(project)
    dates = listed(project)
    assert command(project, "pause", "--site", "towns", "--reason", "a rename").code == 0
    project.config["name"] = "places"
    project.save()
    if emptied:
        shutil.rmtree(project.public)
    result = command(project, "run")
    assert (result.code, "`renamed_from: towns`" in result.err) == (3, True)

    project.config["renamed_from"] = "towns"
    project.save()
    assert "no changes" in command(project, "plan").out
    assert command(project, "run", "--json").site["mode"] == "paused"
    assert command(project, "resume", "--ramp", "0s").code == 0
    result = command(project, "run", "--json")
    assert (result.code, result.site["published"], listed(project)) == (0, 15, dates)


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_copy_does_not_publish_over_its_original(project, tmp_path, is_shared):
    if is_shared:
        project.config["destination"] = {"path": str(tmp_path / "live")}
        project.save()
    live = build(project)
    copy = SimpleNamespace(directory=shutil.copytree(project.directory, tmp_path / "a copy"))
    table = copy.directory / "towns.csv"
    table.write_text(table.read_text().replace("1001", "7"))

    for name in ("plan", "run", "run") if is_shared else ():
        result = command(copy, name)
        assert (result.code, f"also that of {project.directory}," in result.err) == (3, True)
    assert crawl.snapshot(project.public) == live
    if is_shared:
        assert command(copy, "confirm").code == 0
    with closing(Driver(copy.directory)) as driver:
        driver.run()
    folders = [project.public, copy.directory / "public"]
    assert "home to 7 people" in (folders[not is_shared] / "region-1/town-1/index.html").read_text()
    assert (crawl.snapshot(project.public) == live) != is_shared


@pytest.mark.slow
def test_a_copy_stops_once_the_other_has_published_and_a_moved_project_goes_on(project, tmp_path):
    project.config["destination"] = {"path": str(tmp_path / "live")}
    project.save()
    build(project)
    copy = SimpleNamespace(directory=shutil.copytree(project.directory, tmp_path / "copy"))
    project.directory = shutil.move(project.directory, tmp_path / "moved")  # out of its sight
    with closing(Driver(copy.directory)) as behind:
        assert not behind.run().is_new
        table = copy.directory / "towns.csv"
        table.write_text(table.read_text().replace("1002", "7"))
        behind.plan()

        town(project, 1)["population"] = 5
        project.save()
        live = build(project)
        with pytest.raises(ForeignDestination, match="a copy of this ledger"):
            behind.work()
    assert [command(copy, *args).code for args in (["run"], ["unpublish", "town/5"])] == [3, 3]
    assert crawl.snapshot(project.public) == live

    assert [command(copy, name).code for name in ("confirm", "run")] == [0, 0]
    assert "home to 1001 people" in html(project, "/region-1/town-1/")
    assert command(project, "run").code == 3


def test_an_unchanged_run_leaves_the_mark_and_an_older_copy_of_the_site_is_still_ours(project):
    build(project)
    mark = project.public / "seo-pipeline/.owner"
    first = mark.read_bytes()
    build(project)
    assert mark.read_bytes() == first
    for population in (5, 6):
        town(project, 1)["population"] = population
        project.save()
        build(project)
        assert mark.read_bytes() != first
        mark.write_bytes(first)


def test_a_bucket_knows_its_ledger(project, bucket):
    project.config["destination"] = bucket.settings
    project.save()
    with closing(Driver(project.directory)) as driver:
        driver.run()
    lose_ledger(project)
    assert command(project, "run").code == 3
