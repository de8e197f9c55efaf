"""When a project counts as at rest, so that its sensors may tick less often."""

import pytest

from seo_pipeline.operations.activity import Activity
from seo_pipeline.orchestration.heartbeat import run_lease
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite


@pytest.fixture
def rests_after(driver, project):
    driver.run()
    activity = Activity(project.directory, driver.clock)

    def look(seconds):
        driver.pass_time(seconds)
        return activity.is_at_rest()

    assert [look(0), look(5), look(15)] == [False, False, True]
    return look


def test_each_kind_of_change_ends_the_rest_for_a_while(rests_after, driver, project):
    project.write("part.html", "one")
    for change in (
        lambda: project.write("templates/town.html", "<h1>{% include 'part.html' %}</h1>"),
        lambda: project.write("part.html", "two"),
        project.save,
        driver.plan,
        lambda: command(project, "pause", "--reason", "audit"),
    ):
        change()
        assert [rests_after(5), rests_after(5), rests_after(15)] == [False, False, True]


@on_sqlite
def test_there_is_no_rest_during_a_run_or_before_a_deploy(rests_after, driver, project):
    with run_lease(driver.ledger, "a-run"):
        assert [rests_after(5), rests_after(20)] == [False, False]
    project.rows[0]["population"] = 1
    project.save()
    driver.plan()
    driver.work()
    assert [rests_after(5), rests_after(290)] == [False, False]
    driver.deploy()
    assert [rests_after(5), rests_after(20)] == [False, True]
