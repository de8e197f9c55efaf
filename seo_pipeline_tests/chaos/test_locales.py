"""A site in four languages, seen at every named point of its runs and killed at them."""

import json
import multiprocessing
import os
import random
import signal
from collections import Counter
from contextlib import closing

import pytest

from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.chaos import points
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
            os.kill(os.getpid(), signal.SIGKILL)

    points.install(count)
    run(project)


def _main(environment, function, *arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def exit_code(function, *arguments):
    """Call it in a process of its own, since the points cannot be taken out again."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([Driver.__module__])
    # As a daemon it plans in its own process, where the points are.
    process = context.Process(
        target=_main, args=(dict(os.environ), function, *arguments), daemon=True
    )
    process.start()
    process.join()
    return process.exitcode


@pytest.mark.parametrize("change", [None, move_and_remove])
def test_no_alternate_names_a_missing_page(
    tmp_path, database_url, request, monkeypatch, full_form, seed, change
):
    def new_site(name):
        if database_url:
            server = request.getfixturevalue("postgres")
            url = server.create_database(copy_of=request.getfixturevalue("migrated_database"))
            request.addfinalizer(lambda: server.drop_database(url))
            monkeypatch.setenv(DATABASE, url)
        project = Atlas(tmp_path / name)
        if change:
            run(project)
            change(project)
        return project

    calm, report = new_site("calm"), tmp_path / "passed.json"
    assert exit_code(watch, calm, report) == 0
    assert crawl.problems(calm.public, calm.base_url) == []
    passed, chance = json.loads(report.read_text()), random.Random(f"{seed}{bool(database_url)}")
    assert {"publish after rename", "relink after rename", "sitemap after rename"} <= passed.keys()

    for point in passed if full_form else chance.sample(sorted(passed), 1):
        project, times = new_site(point), chance.randint(1, passed[point])
        print(f"seed {seed}: killing at pass {times} of {point}")
        assert exit_code(die_at, project, point, times) == -signal.SIGKILL
        wrong = naming_missing_pages(project)
        assert not wrong or (point == SWEEP and wrong.isdisjoint(timeless(calm.public)))
        with closing(Driver(project.directory)) as driver:
            if driver.ledger.site_names():
                assert audit(driver.worker(), rate=1e9).findings == []
        run(project, 3600)
        assert crawl.problems(project.public, project.base_url) == []
        assert timeless(project.public) == timeless(calm.public)
