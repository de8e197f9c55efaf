import json
import os
import threading
from contextlib import closing

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.hooks import configure, edit, history, hosted, publish, webhook


@pytest.fixture
def host(project):
    with hosted(project) as receiver:
        yield receiver


@pytest.fixture
def driver(project):
    with closing(Driver(project.directory)) as driver:
        yield driver


def deploy_asset_is_green(project):
    from dagster import AssetKey

    from seo_pipeline.launcher.instance import open_instance

    with open_instance(load_project(project.directory)) as instance:
        return bool(instance.get_latest_materialization_event(AssetKey(["towns", "deploy"])))


@pytest.mark.slow
def test_a_failed_hook_exits_1_and_deploy_finishes_it_even_when_held(project, host):
    configure(project, webhook(host, "hush-hush") | {"url_env": "HOOK"})
    env = {"HOOK": f"{host.url}/hush-hush"}
    host.answers["/hush-hush"] = [500, 500]
    failed = project.cli("run", env=env)
    assert failed.returncode == 1
    assert "(HOOK) failed: HTTP 500" in failed.stderr
    assert "(HOOK) failed: HTTP 500" in project.cli("status").stdout
    assert not deploy_asset_is_green(project)

    project.cli("pause", "--reason", "checking")
    paused = project.cli("deploy", env=env)
    assert (paused.returncode, len(host.calls)) == (0, 2)
    assert "paused by" in paused.stdout

    project.cli("resume", "--hold-deploys")
    done = project.cli("deploy", "--json", env=env)
    assert done.returncode == 0, done.stderr
    assert deploy_asset_is_green(project)
    listed = json.loads(project.cli("deploys", "list", "--json").stdout)["sites"]["towns"]
    assert listed["deploys"] == json.loads(done.stdout)["sites"]["towns"]["deploys"]
    assert [(one["id"], one["status"]) for one in listed["deploys"]] == [
        (host.calls[0].key, "succeeded")
    ]
    stored = [one for one in (project.directory / ".seo-pipeline").rglob("*") if one.is_file()]
    assert not [file for file in stored if b"hush-hush" in file.read_bytes()]
    assert "hush-hush" not in failed.stdout + failed.stderr


@pytest.mark.slow
def test_a_killed_deploy_resumes_from_the_hook_that_was_in_flight(project, host, driver):
    project.config["queue"]["lease"] = "3s"
    configure(project, webhook(host, "a"), webhook(host, "b"))
    publish(driver)
    reached, killed = threading.Event(), threading.Event()
    host.answers["/b"] = [lambda: reached.set() or (killed.wait() and None)]
    process = project.start("deploy")
    assert reached.wait(120)
    paused = project.cli("pause", "--reason", "checking", "--timeout", "0s")
    os.kill(process.pid, 9)
    process.wait()
    killed.set()
    assert paused.returncode == 1
    assert f"hook 2 of deploy {host.calls[0].key}" in paused.stderr

    project.cli("resume", "--ramp", "0s")
    edit(project, 5)
    driver.run()
    assert [call.path for call in host.calls] == ["/a", "/b", "/b", "/a", "/b"]
    assert host.calls[2] == host.calls[1]
    assert [one.status for one in history(driver)] == ["succeeded", "succeeded"]
