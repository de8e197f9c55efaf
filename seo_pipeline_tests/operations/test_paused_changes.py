"""Under a pause, a person's change makes nothing public but itself."""

import re

import pytest

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.history import retention
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite

TOWN = "region-1/town-1/index.html"


def site(project):
    return crawl.snapshot(project.public)


def showing(project, text):
    return {name for name, body in site(project).items() if text in body}


def pause(project, *more):
    assert command(project, "pause", "--reason", "a test", *more).code == 0


def resume(project, driver):
    command(project, "resume", "--ramp", "0s")
    driver.deploy()
    assert [p for p in crawl.problems(project.public, project.base_url) if "robots" not in p] == []


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize("host", [None, "netlify"])
def test_what_is_planned_waits_for_resume(project, driver, host):
    project.config["destination"] = {"path": "public", "host": host}
    project.config |= {"redirects": "redirects.csv", "static": "static"}
    project.write("redirects.csv", "from,to\n/own/,town/1\n/dropped/,town/2\n/turned/,town/2\n")
    project.write("static/old.txt", "old")
    project.save()
    driver.run()
    project.rows[1]["population"] = 77777
    project.save()
    driver.run()
    before = site(project)

    project.config |= {"title": "Planned", "robots": False, "not_found": False}
    project.write("redirects.csv", "from,to\n/own/,town/1\n/added/,town/3\n/turned/,town/3\n")
    project.write("static/new.txt", "new")
    (project.public.parent / "static/old.txt").unlink()
    project.save()
    driver.plan()
    with driver.worker().write() as tx:
        retention.prune_site(tx, tx.now + 1)
    pause(project)
    assert command(project, "unpublish", "town/1").code == 0
    assert command(project, "rollback", "town/2").code == 0

    after = site(project)
    assert showing(project, b"Planned") == showing(project, b"77777") == set()
    assert after.keys() == before.keys() - {TOWN, "own/index.html"}
    for name in (name for name in after if after[name] != before[name]):
        assert re.search(b"/town-1/|/town-2/", before[name]), name
    rules = [line for line in before["_redirects"].splitlines() if b"/town-1/" not in line]
    assert after["_redirects"].splitlines() == rules
    assert crawl.problems(project.public, project.base_url) == []

    resume(project, driver)
    after = site(project)
    assert {name for name in after if name.startswith("region")} <= showing(project, b"Planned")
    assert after.keys() & {"new.txt", "old.txt", "robots.txt", "404.html"} == {"new.txt"}
    assert b"/added/" in after["_redirects"]
    assert b"/town-2/" not in after["_redirects"]


@on_sqlite
@pytest.mark.parametrize("only", [(), ("--only", "deploy")])
def test_a_layout_that_has_begun_to_go_out_spreads_only_to_what_links(project, driver, only):
    driver.run()
    linking = showing(project, b"/town-1/")
    project.config["title"] = "Planned"
    project.rows[1]["population"] = 77777
    del project.rows[0], project.rows[-1]
    project.save()
    driver.plan()
    driver.stage(Stage.DRAFT, Stage.VALIDATE, Stage.PUBLISH)
    before = site(project)
    pause(project, *only)

    assert command(project, "unpublish", "town/1").code == 0  # withdrawn, but still public
    after = site(project)
    assert after.keys() == before.keys() - {TOWN}
    assert showing(project, b"/town-1/") == set()
    assert {name for name in after if after[name] != before[name]} <= linking

    resume(project, driver)
    left = {name for name in site(project) if name.startswith("region")}
    assert left <= showing(project, b"Planned")
    assert len(site(project)) == len(after) - 1
