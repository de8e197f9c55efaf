"""A site in four languages, seen at every named point of its runs and killed at them.

At every pass of every point, no alternate may name a missing file. After a kill, `audit` must find
nothing, and the next run must leave the site of a fault-free one.
"""

import json
import random
import signal
from collections import Counter
from contextlib import closing

import pytest

from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.chaos import points
from seo_pipeline_tests.chaos.forks import die
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import timeless

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

DATABASE = "SEO_PIPELINE_DATABASE_URL"
SWEEP = "inside sweep"
"""Versions that are removed together cannot go at one instant. Nothing else leads to them."""


def move_and_remove(project):
    project.config["publishing"] = {"change_guard": dict.fromkeys(["removed", "moved"])}
    project.set("Tokyo", name_de="Edo", name_ar="")
    project.drop("Munich")
    project.config["locales"]["ja"]["prefix"] = "/nihongo"
    project.save()


def run(project, seconds=0):
    with closing(Driver(project.directory)) as driver:
        driver.pass_time(seconds)
        driver.run()


def naming_missing_pages(project):
    lines = crawl.missing_alternates(project.public, project.base_url)
    return {line.partition(":")[0] for line in lines}


def watch(project, report):
    """A kill leaves the files as they are at its instant, so one run can stand for all kills."""
    passed, leaving = Counter(), set()

    def look(point):
        passed[point] += 1
        leaving.update(wrong := naming_missing_pages(project))
        assert not wrong or point == SWEEP, (point, wrong)

    points.install(look)
    run(project)
    assert leaving.isdisjoint(crawl.snapshot(project.public))
    report.write_text(json.dumps(passed))


def die_at(project, point, times):
    passed = Counter()

    def count(reached):
        passed[reached] += 1
        if passed[point] == times:
            die()

    points.install(count)
    run(project)


@pytest.mark.parametrize("change", [None, move_and_remove])
def test_no_alternate_names_a_missing_page(
    tmp_path, server, request, monkeypatch, forks, full_form, seed, change, struck
):
    def new_site(name):
        if server:
            url = server.create_database(copy_of=request.getfixturevalue("migrated_database"))
            request.addfinalizer(lambda: server.drop_database(url))
            monkeypatch.setenv(DATABASE, url)
        project = Atlas(tmp_path / name)
        if change:
            run(project)
            change(project)
        return project

    forks.warm_up(("locales", bool(server)), lambda: (run, new_site("rehearsal")))
    calm, report = new_site("calm"), tmp_path / "passed.json"
    assert forks.run(watch, calm, report) == 0
    assert crawl.problems(calm.public, calm.base_url) == []
    passed, chance = json.loads(report.read_text()), random.Random(f"{seed}{bool(server)}")
    assert {"publish after rename", "relink after rename", "sitemap after rename"} <= passed.keys()

    for point in passed if full_form else chance.sample(sorted(passed), 1):
        project, times = new_site(point), chance.randint(1, passed[point])
        print(f"seed {seed}: killing at pass {times} of {point}")
        assert forks.run(die_at, project, point, times) == -signal.SIGKILL
        struck()
        wrong = naming_missing_pages(project)
        assert not wrong or (point == SWEEP and wrong.isdisjoint(timeless(calm.public)))
        with closing(Driver(project.directory)) as driver:
            if driver.ledger.site_names():
                assert audit(driver.worker(), rate=1e9).findings == []
        run(project, 3600)
        assert crawl.problems(project.public, project.base_url) == []
        assert timeless(project.public) == timeless(calm.public)
