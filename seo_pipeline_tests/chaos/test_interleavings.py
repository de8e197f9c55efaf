"""Orders of events that a storm meets too seldom, or that no replay could match, made certain."""

from contextlib import closing
from functools import partial
from unittest.mock import patch

import pytest

from seo_pipeline.destinations import directory
from seo_pipeline.destinations.staging import Staging
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.stages.deploy import completion
from seo_pipeline.stages.model_calls import fetcher
from seo_pipeline.stages.plan.redirects.declared import PlannedRedirect
from seo_pipeline.stages.plan.writing import writer
from seo_pipeline.stages.publish.session import open_site_writer
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import html, on_sqlite, redirects
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.steps import interrupting


@pytest.mark.slow
def test_a_list_page_goes_when_its_hub_never_followed_it(project, driver):
    project.rows = TestProject(project.directory, towns=101, regions=1).rows
    project.config["page_types"]["town"]["url"] = "/{{ row.name | slug }}/"
    project.save()
    driver.run()
    before = crawl.snapshot(project.public)

    hub = project.config["page_types"]["region"]
    old_url, hub["url"] = hub["url"], "/moved/"
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    store = directory._store

    def stop_before_the_hub(place, staging, document):
        if document.path == "/moved/":
            raise KeyboardInterrupt
        return store(place, staging, document)

    with patch.object(directory, "_store", stop_before_the_hub), pytest.raises(KeyboardInterrupt):
        driver.stage(Stage.PUBLISH)
    assert (project.public / "moved/page/2/index.html").exists()

    hub["url"] = old_url
    project.save()
    driver.plan()
    driver.deploy()
    driver.run()
    assert crawl.snapshot(project.public) == before


def test_a_page_that_goes_and_returns_between_deploys_gets_its_neighbours_links(project, driver):
    def publish():
        project.save()
        driver.plan()
        driver.stage(*PAGE_STAGES)

    driver.run()
    town_1 = project.rows.pop(0)
    publish()
    project.rows[2]["population"] = 4
    publish()
    town_4 = project.public / "region-1/town-4/index.html"
    assert "/town-1/" not in town_4.read_text()
    project.rows.insert(0, town_1)
    publish()
    driver.deploy()
    assert "/town-1/" in town_4.read_text()


def test_a_file_staged_before_a_stall_never_lands_on_a_newer_one(project, driver):
    start_published(project, driver)
    project.rows[0]["population"] = 1111
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE)
    write = Staging.write

    def then_stall(staging, names, body):
        write(staging, names, body)
        if project.rows[0]["population"] == 2222:
            return
        project.rows[0]["population"] = 2222
        project.save()
        with closing(Driver(project.directory)) as successor:
            successor.pass_time(3600)
            successor.run()

    with patch.object(Staging, "write", then_stall):
        driver.stage(Stage.PUBLISH)
    assert "2222 people" in (project.public / "region-1/town-1/index.html").read_text()


def declare(project, *lines):
    project.write("redirects.csv", "\n".join(["from,to", *lines]))
    project.config["redirects"] = "redirects.csv"
    project.save()


@on_sqlite
@pytest.mark.parametrize("is_live", [False, True])
def test_a_link_follows_a_redirect_that_changes_while_its_page_is_written(project, driver, is_live):
    def plan(to):
        declare(project, f"/a/,{to}")
        driver.plan()

    def has_the_link(_, intent):
        return any(b"There" in file.body for file in intent.files)

    driver.run()
    project.write("templates/town.html", '<h1>{{ row.name }}</h1><a href="/a/">There</a>')
    if is_live:
        plan("town/1")
        driver.run()
    plan("town/2")
    with interrupting(SiteWriter, "put", before=lambda: plan("town/3"), when=has_the_link):
        driver.run()
    driver.run()
    assert '<a href="/region-3/town-3/">There</a>' in html(project, "/region-1/town-1/")


@on_sqlite
def test_a_deploy_that_is_under_way_loses_no_redirect_of_a_large_plan(project, driver, monkeypatch):
    def are_redirects(items, _):
        return any(isinstance(item, PlannedRedirect) for item in items)

    monkeypatch.setattr(writer, "CHUNK", 1)
    driver.run()
    declare(project, "/a/,town/1", "/b/,town/2")
    with open_site_writer(driver.worker()) as deploying:
        go_on = partial(completion.complete, deploying)
        with interrupting(writer, "chunks", before=go_on, when=are_redirects):
            driver.plan()
    driver.run()
    assert redirects(project).keys() == {"/a/", "/b/"}


@on_sqlite
def test_a_reply_that_a_stalled_worker_had_never_replaces_published_text(
    project, driver, with_sections
):
    def take_over():
        with closing(Driver(project.directory)) as successor:
            successor.pass_time(3600)
            successor.run()

    with_sections(project).script = lambda _, number: f"Reply {'x' * number}."
    driver.plan()
    with interrupting(fetcher, "billed", before=take_over):
        driver.stage(Stage.DRAFT)
    before = crawl.snapshot(project.public)
    driver.pass_time(3600)
    redo(driver.worker(), Scope(), Redo.RENDER)
    driver.run()
    assert crawl.snapshot(project.public) == before
