"""When IndexNow is told, and when it is not."""

import json
import sys

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.deploy.announcements import VERIFICATION_WAIT
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.hooks import (
    KEY,
    configure,
    edit,
    history,
    hosted,
    indexnow,
    publish,
    statuses,
    webhook,
    whole_ledger,
)
from seo_pipeline_tests.support.outcomes import on_sqlite


def forbidden(code):
    return 403, {}, json.dumps({"errorCode": code, "message": f"About the key {KEY}"})


UNVERIFIED = forbidden("SiteVerificationNotCompleted")


@pytest.fixture
def host(project):
    with hosted(project) as receiver:
        project.config["queue"] = {"max_attempts": 2, "backoff": {"first": "1m", "max": "1h"}}
        configure(project, webhook(receiver, "live", events=["live"]), indexnow=indexnow(receiver))
        yield receiver


def next_wait(driver):
    with driver.read() as tx:
        due = deployer.due_at(tx)
        return due and due - tx.now


def test_a_launch_is_announced_once_the_key_is_verified(project, host, driver):
    host.answers["/indexnow"] = [UNVERIFIED] * 9
    publish(driver)
    waits = []
    for _ in range(8):
        assert driver.deploy().failure is None
        waits.append(next_wait(driver))
        driver.pass_time(waits[-1])
    assert len(host.at("/indexnow")) == 8
    assert 50 < waits[0] <= 120 and waits[-1] > 1700 and sum(waits) > 2 * 3600
    assert "has not verified the key yet" in history(driver)[0].progress.error
    assert whole_ledger(driver).count("announcing_failed") == 1
    assert KEY not in whole_ledger(driver)

    edit(project, 5)
    publish(driver)
    assert driver.deploy().failure is None
    assert statuses(driver) == ["succeeded"] * 2 and len(host.at("/live")) == 2

    driver.pass_time(next_wait(driver))
    assert driver.deploy().failure is None
    launch, change = (call.body["urlList"] for call in host.at("/indexnow")[9:])
    assert launch == sorted(crawl.sitemap_entries(project.public, host.url))
    assert change == [f"{host.url}/region-2/town-5/"]
    assert next_wait(driver) is None
    assert [deploy.progress.error for deploy in history(driver)] == [None, None]


@on_sqlite
def test_a_key_that_is_never_verified_fails_after_a_day(host, driver):
    host.answers["/indexnow"] = [UNVERIFIED] * 2
    driver.run()
    driver.pass_time(VERIFICATION_WAIT)
    assert "SiteVerificationNotCompleted" in driver.deploy().failure
    assert next_wait(driver) is None


@on_sqlite
def test_any_other_403_is_final(host, driver):
    host.answers["/indexnow"] = [forbidden("UserForbiddedToAccessSite")]
    publish(driver)
    assert driver.deploy().failure.endswith("HTTP 403 Forbidden")
    assert next_wait(driver) is None and KEY not in whole_ledger(driver)


@on_sqlite
def test_a_site_that_is_out_of_search_tells_indexnow_nothing(project, host, driver):
    project.config["noindex"] = True
    project.save()
    driver.run()
    assert [call.path for call in host.calls] == ["/live"]
    assert not (project.public / f"{KEY}.txt").exists()


@on_sqlite
def test_a_new_page_with_a_canonical_is_not_announced(project, host, driver):
    original = "'https://other.example/' if row.id == '12' else none"
    project.config["page_types"]["town"]["canonical"] = original
    project.save()
    driver.run()
    (call,) = host.at("/indexnow")
    towns = {url.split("/")[-2] for url in call.body["urlList"] if "/town-" in url}
    assert towns == {f"town-{number}" for number in range(1, 12)}


CMS = """
from seo_pipeline.destinations.directory import DirectoryDestination

class Cms(DirectoryDestination):
    holds_files = False

    def __init__(self, config, site_directory):
        super().__init__(site_directory / "posts")
"""


@on_sqlite
@pytest.mark.parametrize("key", ["confirm_live", "indexnow"])
def test_a_class_that_holds_no_files_is_refused_what_needs_one(
    project, host, driver, monkeypatch, key
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    project.write(f"cms_{key}.py", CMS)
    project.config["destination"] = {"kind": f"cms_{key}:Cms"}
    configure(project)
    publish(driver)
    configure(project, **{key: indexnow(host) if key == "indexnow" else True})
    with pytest.raises(InputError, match=rf"site\.yaml:\d+: deploy\.{key}: needs a") as raised:
        driver.plan()
    line = int(str(raised.value).split("site.yaml:")[1].partition(":")[0])
    assert f"{key}:" in (project.directory / "site.yaml").read_text().splitlines()[line - 1]
    assert driver.deploy().failure is None and host.calls == []
