import json
import logging
import os
import shutil
import threading

import psutil
import pytest

from seo_pipeline.destinations import indexnow as indexnow_protocol
from seo_pipeline.operations import pauses
from seo_pipeline.operations.status.report import site_status
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.policy.gate import Actor, Paused
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.publish.session import open_site_writer
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.hooks import (
    KEY,
    configure,
    edit,
    history,
    hosted,
    indexnow,
    publish,
    python,
    statuses,
    webhook,
    whole_ledger,
)
from seo_pipeline_tests.support.outcomes import on_sqlite


@pytest.fixture
def host(project):
    with hosted(project) as receiver:
        yield receiver


def pause(project, **options):
    with open_workspace(project.directory) as workspace:
        report = pauses.pause(workspace, "kim", "checking", whole_project=True, **options)
    return report["sites"]["towns"]["in_flight"]


def resume(project, **options):
    with open_workspace(project.directory) as workspace:
        pauses.resume(workspace, "kim", whole_project=True, ramp=0, **options)


def is_due(driver):
    with driver.read() as tx:
        return deployer.is_due(tx)


def status(driver):
    with driver.read() as tx:
        return site_status(tx)


@on_sqlite
@pytest.mark.slow
def test_hooks_run_in_order_on_a_whole_site_and_get_every_changed_url(project, host, driver):
    record = (
        "import os, sys; open('got', 'w').write(sys.stdin.read());"
        "open('id', 'w').write(os.environ['SEO_PIPELINE_DEPLOY_ID'] + sys.argv[1])"
    )
    configure(project, python(record, " $HOME"), webhook(host, "cdn"))
    seen = []

    def look():
        got = json.loads((project.directory / "got").read_text())
        seen.append((got, crawl.problems(project.public, host.url)))

    host.answers["/cdn"] = [look, look]
    driver.run()
    before = crawl.snapshot(project.public)
    del project.rows[0]
    project.rows[0]["name"] = "Größe & Co"
    edit(project, 5)
    driver.run()
    after = crawl.snapshot(project.public)
    driver.run()

    _, second = host.calls
    assert seen == [(call.body, []) for call in host.calls]
    assert [call.key for call in host.calls] == [one.id for one in history(driver)]
    assert (project.directory / "id").read_text() == f"{second.body['deploy_id']} $HOME"
    differing = {name for name in {*before, *after} if before.get(name) != after.get(name)}
    assert {f"{host.url}/{name.lstrip('/')}".removesuffix("index.html") for name in differing} == {
        url for fate in ("added", "changed", "removed") for url in second.body[fate]
    }
    assert f"{host.url}/region-1/town-1/" in second.body["removed"]


@on_sqlite
def test_a_failed_deploy_resumes_from_its_hook_and_then_deploys_what_is_newer(
    project, host, driver
):
    configure(project, webhook(host, "a"), webhook(host, "b"), webhook(host, "c"))
    host.answers["/b"] = [503, 503]
    driver.run()
    assert statuses(driver) == ["failed"]
    assert "hook 2" in status(driver)["last_deploy"]["error"]

    edit(project, 5)
    driver.run()
    old, new = (one.id for one in history(driver))
    assert statuses(driver) == ["succeeded", "succeeded"]
    assert [(call.path[1], call.key) for call in host.calls] == [
        *((name, old) for name in "abbbc"),
        *((name, new) for name in "abc"),
    ]
    assert host.calls[3].body == host.calls[0].body
    assert f"{host.url}/region-2/town-5/" in host.calls[-1].body["changed"]


@on_sqlite
def test_taking_out_a_hook_that_succeeded_skips_no_other(project, host, driver):
    configure(project, webhook(host, "a"), webhook(host, "b"))
    host.answers["/b"] = [404]
    driver.run()
    configure(project, webhook(host, "b"))
    assert driver.deploy().failure is None
    assert [call.path for call in host.calls] == ["/a", "/b", "/b"]


@on_sqlite
def test_a_long_retry_after_ends_the_deploy_and_says_when_it_is_due(project, host, driver):
    configure(project, webhook(host, "a"))
    host.answers["/a"] = [(429, {"Retry-After": "3600"})]
    driver.run()
    assert len(host.calls) == 1
    driver.pass_time(3000)
    assert not is_due(driver)
    driver.pass_time(700)
    assert is_due(driver)


def test_a_command_that_overruns_is_killed_with_its_children(project, host, driver):
    project.config["queue"]["max_attempts"] = 1
    argv = ["sh", "-c", "sleep 600 & echo $! > child; wait"]
    configure(project, {"kind": "command", "argv": argv, "timeout": "500ms"})
    publish(driver)
    assert "timeout of 0.5 s" in driver.deploy().failure
    try:
        child = psutil.Process(int((project.directory / "child").read_text()))
        while child.status() != psutil.STATUS_ZOMBIE:
            pass
    except psutil.NoSuchProcess:
        pass


@on_sqlite
def test_no_secret_reaches_a_log_an_error_or_the_ledger(project, host, driver, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "sqlalchemy")
    chatty = "import os, sys; sys.exit(os.environ['HOOK_A'] + ' ' + os.environ['INDEXNOW'])"
    hook = webhook(host, "a")
    os.environ["HOOK_A"] = f"{host.url}/hush-hush"
    host.answers["/hush-hush"] = [(302, {"Location": "/hush-hush"})]
    configure(project, hook, python(chatty), indexnow=indexnow(host))
    publish(driver)
    errors = [driver.deploy().failure for _ in range(2)]
    configure(project, hook, indexnow=indexnow(host))
    driver.run()

    assert "HTTP 302" in errors[0]
    assert errors[1].endswith("it exited with 1: $HOOK_A $INDEXNOW")
    assert host.at("/indexnow")
    written = caplog.text + whole_ledger(driver) + str(errors)
    assert "hush-hush" not in written
    assert KEY not in written


def test_pause_waits_for_the_hook_in_flight_or_names_it(project, host, driver):
    configure(project, webhook(host, "a"), webhook(host, "b"), indexnow=indexnow(host))
    named, waited = [], []
    patient = threading.Thread(target=lambda: waited.append(pause(project)))

    def while_in_flight():
        named.extend(pause(project, timeout=0))
        patient.start()
        patient.join(0.5)
        named.append(patient.is_alive())

    host.answers["/a"] = [while_in_flight]
    with pytest.raises(Paused):
        driver.run()
    patient.join()
    (stopped,) = history(driver)
    assert named[0].startswith(f"hook 1 of deploy {stopped.id}")
    assert (named[1], waited) == (True, [[]])
    assert (stopped.status, stopped.progress.error, len(host.calls)) == ("paused", None, 1)
    assert not is_due(driver)

    resume(project)
    assert is_due(driver)
    driver.deploy()
    assert [call.path for call in host.calls] == ["/a", "/b", "/indexnow"]


def test_a_pause_stops_retries_but_not_a_release_made_despite_it(project, host, driver):
    configure(project, webhook(host, "a"))
    host.answers["/a"] = [lambda: pause(project, timeout=0, only_deploy=True) and 503]
    with pytest.raises(Paused):
        driver.run()
    assert len(host.calls) == 1
    worker = driver.worker().acting_as(Actor.PERSON)
    with open_site_writer(worker) as public:
        assert deployer.release(public).failure is None
    assert statuses(driver) == ["succeeded"]


@on_sqlite
def test_nothing_is_announced_until_the_marker_is_served(project, host, driver, tmp_path):
    host.folder = tmp_path / "served"
    hooks = webhook(host, "build"), webhook(host, "live", events=["live"])
    configure(project, *hooks, confirm_live=True, indexnow=indexnow(host))

    def build():
        shutil.copytree(project.public, host.folder, dirs_exist_ok=True)

    driver.run()
    assert "did not appear" in status(driver)["last_deploy"]["error"]
    build()  # late
    driver.run()
    assert [call.path for call in host.calls] == ["/build", "/live", "/indexnow"]
    assert host.calls[1].body == {**host.calls[0].body, "event": "live"}
    assert (host.folder / f"{KEY}.txt").read_text() == KEY

    host.calls.clear()
    host.answers["/build"] = [200, build]  # the first build is lost, so the old marker stays
    edit(project, 5)
    driver.run()
    assert statuses(driver) == ["succeeded", "failed"]
    driver.run()
    driver.run()
    assert [call.path for call in host.calls] == ["/build", "/build", "/live", "/indexnow"]
    assert statuses(driver) == ["succeeded", "succeeded"]

    configure(project)
    driver.run()
    assert not (project.public / "seo-pipeline/release.json").exists()


def test_indexnow_hears_only_of_changed_pages(project, host, driver):
    project.config["page_types"]["town"]["noindex"] = "row.id == '12'"
    configure(project, indexnow=indexnow(host))
    driver.run()
    listed = sorted(crawl.sitemap_entries(project.public, host.url))
    project.config["title"] = "A new header on every page"
    project.save()
    driver.run()
    edit(project, 5)
    del project.rows[0]
    project.save()
    driver.run()

    first, last = (call.body for call in host.calls)
    assert first == {
        "host": host.url.removeprefix("http://"),
        "key": KEY,
        "keyLocation": f"{host.url}/{KEY}.txt",
        "urlList": listed,
    }
    paths = ["/region-1/", "/region-1/town-1/", "/region-2/town-5/"]
    assert last["urlList"] == [host.url + path for path in paths]


@on_sqlite
@pytest.mark.parametrize(("answers", "sizes"), [([429, 500], [10, 6, 6, 6]), ([403], [10, 6])])
def test_indexnow_is_retried_from_where_it_failed_unless_it_refused(
    project, host, driver, monkeypatch, answers, sizes
):
    monkeypatch.setattr(indexnow_protocol, "URLS_PER_CALL", 10)
    configure(project, webhook(host, "a"), indexnow=indexnow(host))
    host.answers["/indexnow"] = [202, *answers]
    publish(driver)
    assert f"HTTP {answers[-1]}" in driver.deploy().failure
    assert statuses(driver) == ["succeeded"]
    driver.pass_time(1)
    assert is_due(driver) == (answers != [403])
    assert driver.deploy().failure is None
    assert [len(call.body["urlList"]) for call in host.at("/indexnow")] == sizes
    assert len(host.at("/a")) == 1
    assert not is_due(driver)


@pytest.mark.parametrize(("name", "hook_calls"), [("robots.txt", 1), ("sitemap.xml", 0)])
def test_a_file_that_cannot_be_written_is_reported_until_it_is(
    project, host, driver, name, hook_calls
):
    project.config["queue"]["backoff"] = {"first": "1h", "max": "1h"}
    configure(project, webhook(host, "a"), min_interval="0s")
    foreign = project.write(f"public/{name}", "someone else's")
    driver.run()
    assert f"could not write /{name}" in driver.deploy().failure
    assert name in status(driver)["files_not_written"][0]
    assert len(host.calls) == hook_calls
    assert not is_due(driver)
    foreign.unlink()
    driver.pass_time(3601)
    assert is_due(driver)
    assert driver.deploy().failure is None
    assert status(driver)["files_not_written"] == []
    assert crawl.problems(project.public, host.url) == []


@on_sqlite
def test_a_deploy_is_due_by_size_age_and_interval(project, driver):
    configure(project, batch_size=3, max_wait="1h", min_interval="10m")
    driver.plan()
    assert not is_due(driver), "nothing is published yet"
    publish(driver)
    assert is_due(driver)
    driver.deploy()

    edit(project, 1, 2, 3)
    publish(driver)
    assert not is_due(driver), "too soon"
    driver.pass_time(601)
    assert is_due(driver)
    resume(project, hold_deploys=True)
    assert not is_due(driver), "held"
    resume(project)
    driver.deploy()

    edit(project, 1)
    publish(driver)
    driver.pass_time(601)
    assert not is_due(driver), "too few"
    driver.pass_time(3000)
    assert is_due(driver)
    driver.deploy()
    driver.pass_time(86400)
    assert not is_due(driver), "idle"

    project.config["robots"] = False
    project.save()
    driver.plan()
    assert is_due(driver), "incomplete, with no page waiting"
