"""What each release offered still exists, and what it stored still opens whole."""

import json
import shutil
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
import yaml

from seo_pipeline.config.project import load_project
from seo_pipeline.config.services import database_url as configured_url
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline_tests.released import store_dagster, store_paused, whole_story
from seo_pipeline_tests.released.story import CUT_SHORT, seen_by_people
from seo_pipeline_tests.released.surface import JSON, json_fields, public_names
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import html, listed, redirects, writes
from seo_pipeline_tests.support.postgres import find_binaries
from seo_pipeline_tests.support.shown import Shown
from seo_pipeline_tests.support.whole_site import whole_site

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/public.txt"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
WITH_WHOLE_SITE = [folder for folder in RELEASES if (folder / "whole-sqlite.tar.xz").exists()]
UPGRADED = {"404.html", "seo-pipeline/style.css"}


def published(project):
    """An upgrade brings its own stylesheet and 404 page, and changes no other file."""
    found = crawl.snapshot(project.public)
    return {name: found[name] for name in found.keys() - UPGRADED}


def test_a_release_is_stored():
    assert RELEASES


def stored_names(of_json):
    lines = (line for own in RELEASES for line in (own / "public.txt").read_text().splitlines())
    return {line for line in lines if line.startswith(JSON) == of_json}


def test_every_public_name_is_still_there(project):
    assert stored_names(of_json=False) - public_names(project) == set()


@pytest.mark.slow
def test_every_field_of_the_commands_json_is_still_there(tmp_path):
    with whole_site(tmp_path / "atlas") as site:
        do = whole_story.Operator(site)
        whole_story.live_through(site, do)
        whole_story.seen_by_people(do)
        whole_story.use_the_other_commands(site, do)
    assert stored_names(of_json=True) - json_fields(do.reports) == set()


def as_far_as(stored, now):
    """`now`, less the fields that were added since."""
    if isinstance(stored, dict) and isinstance(now, dict):
        return {key: as_far_as(stored[key], now[key]) for key in stored.keys() & now.keys()}
    if isinstance(stored, list) and isinstance(now, list) and len(stored) == len(now):
        return list(map(as_far_as, stored, now))
    return now


def replace_folder(project, archive):
    shutil.rmtree(project.directory)
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        tar.extractall(project.directory)


def unpack(release, project, database_url, prefix=""):
    """Put a stored project in `project`'s place. Return what people saw of it then."""
    replace_folder(
        project, release / f"{prefix}{'postgresql' if database_url else 'sqlite'}.tar.xz"
    )
    if database_url:
        restore = [find_binaries() / "psql", "-v", "ON_ERROR_STOP=1", "-f", "ledger.sql"]
        subprocess.run([*restore, database_url], cwd=project.directory, check=True)
    return json.loads((project.directory / "seen.json").read_text())


def unmigrated(project):
    return Ledger(configured_url() or f"sqlite:///{project.directory}/.seo-pipeline/ledger.db")


def use_model(project, server):
    settings = yaml.safe_load((project.directory / "site.yaml").read_text())
    settings["models"]["writer"]["base_url"] = server.url
    project.write("site.yaml", yaml.safe_dump(settings, sort_keys=False))


def test_what_the_first_plan_after_an_upgrade_asks_waits_for_a_pause(project, database_url):
    unpack(RELEASES[0], project, database_url)
    settings = yaml.safe_load((project.directory / "site.yaml").read_text())
    settings |= {"title": "Planned", "redirects": "redirects.csv"}
    project.write("site.yaml", yaml.safe_dump(settings, sort_keys=False))
    project.write("redirects.csv", "from,to\n/planned/,town/4\n")
    with closing(Driver(project.directory)) as driver:
        driver.pass_time(3600)
        driver.plan()
    assert command(project, "pause", "--reason", "a bad plan").code == 0
    assert command(project, "unpublish", "town/1").code == 0
    assert redirects(project) == {} and "/region-1/moved/" not in listed(project)
    assert not any(b"lanned" in body for body in crawl.snapshot(project.public).values())


@each_release
def test_a_stored_project_opens_whole_and_carries_on(project, database_url, release):
    stored = unpack(release, project, database_url)
    assert as_far_as(stored, seen_by_people(project)) == stored

    before = listed(project)
    with ModelServer() as server, closing(Driver(project.directory)) as driver:
        use_model(project, server)
        driver.pass_time(3600)
        driver.run()
        redo(driver.worker(), Scope(), Redo.RENDER)
        driver.run()
        assert server.calls == []
        assert driver.page("town/2").pinned
        jobs = [driver.job(f"town/{number}").status for number in range(13, 18)]
        assert jobs == ["succeeded", "canceled", "ready_for_review", "pending", "failed"]
    assert crawl.problems(project.public, project.base_url) == []
    assert {path for path, _ in listed(project).items() ^ before.items()} == {CUT_SHORT}
    assert redirects(project) == {"/region-1/town-1/": "/region-1/moved/"}
    assert "1002 people" in html(project, "/region-2/town-2/")
    assert "The Fourth Town" in html(project, "/region-1/town-4/")


@pytest.mark.slow
@pytest.mark.parametrize("release", WITH_WHOLE_SITE, ids=lambda folder: folder.name)
def test_a_stored_whole_site_opens_whole_and_a_rerun_moves_nothing(project, database_url, release):
    stored = unpack(release, project, database_url, "whole-")
    with whole_site(project.directory, is_new=False) as site:
        do = whole_story.Operator(site)
        assert as_far_as(stored, whole_story.seen_by_people(do)) == stored
        with open_instance(load_project(site.directory)) as instance:
            for event in stored["production"]["explained"]["airport/EDDW"]["history"]:
                assert not event["run_id"] or instance.get_run_by_id(event["run_id"]).is_success

        def state():
            stage = crawl.snapshot(site.directory / "stage")
            shared = {name: stage[name] for name in stage.keys() - UPGRADED}
            return published(site), shared, do("status")["jobs"], list(site.model.calls)

        before = state()
        do("run", "--redo", "render")
        do("run", "--redo", "render", *whole_story.STAGING)
        assert state() == before
        files = writes(site)
        with closing(Driver(site.directory)) as driver:
            driver.pass_time(400 * 86400)
            driver.run()
        assert (writes(site), state()) == (files, before)

        do("ledger restore", site.directory / whole_story.BACKUP, "--replace")
        restored = whole_story.seen_by_people(do)
        for environment in ("production", "staging"):
            for page in restored[environment]["explained"].values():
                assert page["doubts"].pop()["kind"] == "restored"
        assert as_far_as(stored, restored) == stored
        do("run")
        assert state() == before
        assert not do("audit")["findings"]

    assert crawl.problems(site.public, site.base_url) == []
    assert "Per <strong>Bahn</strong>." in html(site, "/de/deutschland/munich-airport/")
    assert "1.907 ft" in html(site, "/de/oesterreich/innsbruck-airport/")  # it was rolled back
    assert "/austria/graz-airport/" not in listed(site)  # by the rule
    rules = (site.public / "seo-pipeline/nginx.conf").read_text()
    assert all(old in rules for old in ("/wien.html", "/airport/mhg.php", "/bremen-airport/"))


def test_a_wrapped_reply_is_corrected_on_its_page_alone_and_not_bought_again(project, database_url):
    unpack(RELEASES[0], project, database_url)
    links, pages = schema.page_sections, schema.pages
    of_pages = sa.select(links.c.key).join_from(links, pages, pages.c.id == links.c.page_id)
    chosen = schema.sections.c.key.in_(of_pages.where(pages.c.key.in_(["2", "6", "13"])))
    with unmigrated(project) as ledger, ledger.write() as tx:
        tx.execute(schema.sections.update().where(chosen).values(text=b'"A quiet town."'))
    before = listed(project)
    with ModelServer() as server, closing(Driver(project.directory)) as driver:
        use_model(project, server)
        driver.pass_time(3600)
        assert driver.run().summary.changed == 1  # of the others, one is pinned and one approved
        assert server.calls == []
    assert "<p>A quiet town.</p>" in html(project, "/region-3/town-6/")
    assert {path for path, _ in listed(project).items() ^ before.items()} == {
        CUT_SHORT,
        "/region-3/town-6/",
    }


def test_a_project_that_the_breaker_paused_resumes_and_changes_nothing(project, database_url):
    stored = unpack(store_paused.FOLDER, project, database_url)
    assert stored["status"]["control"]["by"] == "the failure breaker"
    pages = {
        page: json.loads(command(project, "explain", page, "--json").out)
        for page in store_paused.EXPLAINED
    }
    status = command(project, "status", "--json").site
    assert as_far_as(stored, {"status": status, "pages": pages}) == stored

    before = published(project)
    assert command(project, "resume", "--ramp", "0s").code == 0
    with ModelServer() as server:
        use_model(project, server)
        assert command(project, "run").code == 1  # the template that tripped it is still broken
        assert published(project) == before
        project.write("templates/shop.html", store_paused.SHOP_TEMPLATE)
        result = command(project, "run", "--redo", "render", "--json")
        assert server.calls == []
    assert (result.code, result.site["jobs"]) == (0, {"succeeded": 316})
    assert result.site["last_deploy"]["pages"] == 0
    assert published(project) == before
    assert redirects(project) == {"/region-1/town-1/": "/region-1/moved/"}
    assert "1002 people" in html(project, "/region-2/town-2/")
    assert "The Fourth Town" in html(project, "/region-1/town-4/")


@pytest.mark.parametrize(
    ("author", "mode"),
    [
        ("the failure breaker", "active"),
        ("the failure breaker, until `resume`", "paused"),
        ("operator", "paused"),
    ],
)
def test_a_new_plan_lifts_only_the_stored_pause_that_it_lifted_before(
    project, database_url, author, mode
):
    unpack(store_paused.FOLDER, project, database_url)
    with unmigrated(project) as ledger, ledger.write() as tx:
        tx.execute(schema.controls.update().values(by=author))
    project.write("templates/shop.html", store_paused.SHOP_TEMPLATE)
    with closing(Driver(project.directory)) as driver:
        driver.plan()
    assert command(project, "status", "--json").site["mode"] == mode


@pytest.mark.slow
def test_a_stored_dagster_instance_opens_with_its_history_and_is_brought_up_to_date(project):
    replace_folder(project, store_dagster.FILE)
    loaded, before = load_project(project.directory), published(project)
    with open_instance(loaded) as instance:
        shown, runs = Shown(instance, definitions_of(loaded)), instance.get_runs()
        assert [run.job_name for run in runs] == ["towns_deploy", "towns_pages"]
        assert shown.said("published", "town/Region 2")["succeeded"] == 4

        assert command(project, "run").code == 1
        assert published(project) == before
        assert (shown.not_fresh(), shown.failed_checks()) == ({}, {"published/no_dead_letters"})
        assert list(shown.lines("published", "town/(empty)")) == ["town/1"]

        table = project.directory / "towns.csv"
        table.write_text(table.read_text().replace("many", "1001"))
        assert command(project, "run").code == 0
        assert shown.partitions == [
            "region/0000",
            "town/Region 1",
            "town/Region 2",
            "town/Region 3",
        ]
        assert (shown.not_fresh(), instance.get_runs()[-2:]) == ({}, runs)
        assert shown.records("published", "town/Region 2")[0].run_id == runs[1].run_id


@pytest.mark.slow
def test_a_backup_from_before_the_upgrade_carries_on_after_it(project, database_url, tmp_path):
    unpack(RELEASES[0], project, database_url)
    assert command(project, "ledger", "backup", tmp_path / "backup").code == 0
    with ModelServer() as server:
        use_model(project, server)
        assert command(project, "run").code == 1  # it has a bad row
        assert (project.public / "seo-pipeline/.owner").exists()
        before = published(project)
        assert command(project, "ledger", "restore", tmp_path / "backup", "--replace").code == 0
        assert command(project, "run").code == 1
    assert published(project).keys() == before.keys()
