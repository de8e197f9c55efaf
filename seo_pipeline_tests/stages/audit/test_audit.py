"""What an audit finds, what it leaves alone, and what `--repair` and a deploy put right."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import pytest
from dagster import build_schedule_context

from seo_pipeline.config.project import load_project
from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.domain.jobs import PAGE_STAGES
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline.stages.audit import context, live
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline.stages.audit.markup import forbids_indexing
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import (
    html,
    on_sqlite,
    publish,
    town,
    writes,
    written_since,
)

HUB, TOWN, OTHER = "/region-1/", "/region-1/town-1/", "/region-2/town-2/"


def file_of(project, path):
    return project.public / (path[1:] + "index.html" * path.endswith("/"))


def edit(project, path, pattern, replacement):
    text, changes = re.subn(pattern, replacement, file_of(project, path).read_text(), count=1)
    assert changes
    file_of(project, path).write_text(text)


def found(driver, **options):
    return {(one["kind"], one["path"]) for one in audit(driver.worker(), **options).findings}


def mended(project, driver, sound):
    assert audit(driver.worker(), repair=True).unresolved == 0
    driver.deploy()
    return crawl.snapshot(project.public) == sound and found(driver) == set()


def test_a_deleted_file_an_edit_and_an_orphan_are_found_and_mended(project, driver):
    start_published(project, driver)
    sound = crawl.snapshot(project.public)
    assert command(project, "audit").code == 0
    file_of(project, "/region-3/town-3/").unlink()
    edit(project, OTHER, "1002", "9999")
    edit(project, HUB, f'<li><a href="{TOWN}">.*?</li>', "")
    before = writes(project)
    command(project, "pause", "--reason", "a look around")

    first = command(project, "audit", "--json")
    assert first.code == 1
    assert first.site["counts"] == {"missing": 1, "altered": 2, "orphan": 1, "broken_link": 1}
    assert f"orphan: {TOWN}: its hub, {HUB}, does not" in command(project, "audit").out
    assert command(project, "status", "--json").site["last_audit"]["unresolved"] == 5
    assert command(project, "audit", "--repair").code == 0
    assert "repairs queued for 5" in command(project, "status").out
    assert writes(project) == before

    command(project, "resume", "--ramp", "0s")
    driver.deploy()
    assert crawl.snapshot(project.public) == sound
    assert len(written_since(project, before)) == 3
    assert command(project, "audit").code == 0


@on_sqlite
def test_each_kind_of_damage_is_named_and_mended(project, driver):
    start_published(project, driver)
    project.rows[2]["name"], project.rows[3]["name"] = "Newtown", "Größe & Co"
    publish(project, driver)
    sound = crawl.snapshot(project.public)
    shard = next(f"/{name}" for name in sound if name.startswith("sitemap-town"))
    edit(project, TOWN, f'canonical" href="{project.base_url}', 'canonical" href="http://x.test')
    edit(project, OTHER, "<title>", '<META NAME="Robots" content="NONE"><title>')
    edit(project, "/region-2/", "<h1>", '<a href="nowhere/">?</a><a href="//[">!</a><h1>')
    edit(project, "/", '<li><a href="/region-3/">.*?</li>', "")
    edit(project, shard, "town-5", "town-55")
    edit(project, "/sitemap.xml", "<sitemap><loc>[^<]*region.*?</sitemap>", "")
    edit(project, "/region-3/town-3/", "url=/region-3/newtown/", "url=/region-1/town-4/")
    (project.public / "robots.txt").write_bytes(b"\xff\xfe")
    (project.public / "_redirects").unlink()
    region_shard = next(f"/{name}" for name in sound if name.startswith("sitemap-region"))
    assert {one for one in found(driver) if one[0] != "altered"} == {
        ("wrong_canonical", TOWN),
        ("stray_noindex", OTHER),
        ("broken_link", "/region-2/"),
        ("orphan", "/region-3/"),
        ("sitemap", shard),
        ("sitemap", "/region-2/town-5/"),
        ("sitemap", region_shard),
        ("redirect_chain", "/region-3/town-3/"),
        ("missing", "/_redirects"),
    }
    assert mended(project, driver, sound)


@on_sqlite
def test_a_long_hub_under_a_base_path_is_sound_and_comes_back_from_nothing(project, driver):
    project.config["base_url"] = "https://towns.example/atlas"
    project.config["page_types"]["town"]["noindex"] = "row.id == '7'"
    project.rows = [town(number) for number in range(1, 106)]
    publish(project, driver)
    sound = crawl.snapshot(project.public)
    assert found(driver, rate=5000) == set()
    shutil.rmtree(project.public)
    assert audit(driver.worker()).counts == {"missing": len(sound)}
    assert mended(project, driver, sound)


@on_sqlite
def test_a_stray_is_removed_only_if_the_ledger_wrote_it(project, driver):
    start_published(project, driver)
    removed = html(project, TOWN)
    del project.rows[:2]
    publish(project, driver)
    others = {"copy/index.html": removed, "0123456789.txt": "0123456789", "about.html": "<p>Us"}
    others["region-2/town-2/index.html"] = "a page of their own, where ours once was"
    for name, text in {**others, "region-1/town-1/index.html": removed}.items():
        project.write(f"public/{name}", text)
    assert found(driver) == {("stray", TOWN), ("stray", "/copy/")}
    assert audit(driver.worker(), repair=True).unresolved == 1
    driver.deploy()
    assert not file_of(project, TOWN).exists()
    assert {name: (project.public / name).read_text() for name in others} == others


@on_sqlite
def test_a_templates_own_fault_is_found_but_not_queued(project, driver):
    links = '<a href="/gone/">a</a><a href="/theirs">b</a><a href="https://x.test/c/">c</a>'
    project.write("templates/region.html", f"<h1>{{{{ row.region }}}}</h1>{links}")
    project.write("public/theirs/index.html", "mine")
    driver.run()
    result = audit(driver.worker(), repair=True)
    assert (result.counts, result.queued, result.unresolved) == ({"broken_link": 1}, 0, 1)
    assert "/gone/" in result.findings[0]["message"]


def change_much(project):
    del project.rows[0]
    project.rows[0]["name"] += " Moved"
    project.rows[1]["population"] += 1
    number = int(project.rows[-1]["id"]) + 1
    project.rows += [town(number), town(number + 1, region=f"Region {number}")]
    project.save()


@on_sqlite
def test_nothing_is_found_at_any_moment_of_a_publish_or_a_deploy(project, driver):
    seen = []

    def auditing(method):
        def call(destination, items):
            seen.append(found(driver, rate=1e6))
            outcome = method(destination, items)
            seen.append(found(driver, rate=1e6))
            return outcome

        return patch.object(DirectoryDestination, method.__name__, call)

    with auditing(DirectoryDestination.put), auditing(DirectoryDestination.remove):
        driver.run()
        change_much(project)
        driver.run()
    assert len(seen) > 20 and set().union(*seen) == set()


@on_sqlite
@pytest.mark.parametrize("deploying", [True, False])
@pytest.mark.parametrize("moment", [2, 5, 14])
def test_a_run_between_two_reads_is_not_taken_for_damage(project, driver, moment, deploying):
    start_published(project, driver)
    read, reads = DirectoryDestination.read, []

    def interrupted(destination, locations):
        bodies = read(destination, locations)
        reads.append(locations)
        if len(reads) == moment:
            change_much(project)
            driver.plan()
            driver.work()
            if deploying:
                driver.deploy()
        return bodies

    with patch.object(DirectoryDestination, "read", interrupted), patch.object(context, "Pace"):
        assert found(driver, rate=4) == set()
    assert len(reads) >= moment


@on_sqlite
def test_reads_are_small_and_paced(project, driver):
    start_published(project, driver)
    read, moments = DirectoryDestination.read, []
    driver.clock.sleep = driver.clock.advance
    began = driver.clock.monotonic()

    def timed(destination, locations):
        moments.extend([driver.clock.monotonic() - began] * len(locations))
        return read(destination, locations)

    with patch.object(DirectoryDestination, "read", timed):
        checked = audit(driver.worker(), rate=4).checked
    assert len(moments) >= checked > 20
    assert all(moment >= (place - 4) / 4 for place, moment in enumerate(moments))
    assert command(project, "audit", "--rate", "0").code == 2


@pytest.mark.slow
@on_sqlite
def test_a_bucket_is_audited_and_mended(project, driver, bucket):
    project.config["destination"] = bucket.settings
    project.save()
    driver.run()
    sound = bucket.files()
    bucket.delete("robots.txt")
    bucket.write("region-1/town-1/index.html", sound["region-1/town-1/index.html"] + b"!")
    assert found(driver, repair=True) == {("missing", "/robots.txt"), ("altered", TOWN)}
    driver.deploy()
    assert bucket.files() == sound and found(driver) == set()


class Posts(DirectoryDestination):
    holds_files = False

    def __init__(self, config, site_directory):
        super().__init__(site_directory / "public")


@on_sqlite
def test_posts_are_compared_by_inspection(project, driver):
    project.config["destination"] = {"kind": f"{__name__}:Posts"}
    project.save()
    driver.run()
    assert found(driver) == set()
    file_of(project, TOWN).unlink()
    edit(project, OTHER, "1002", "9999")
    assert found(driver) == {("missing", TOWN), ("altered", OTHER)}


class Host(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path not in self.server.hops:
            return super().do_GET()
        self.send_response(301)
        self.send_header("Location", self.server.hops[self.path])
        self.end_headers()

    def end_headers(self):
        if self.path in self.server.hidden:
            self.send_header("X-Robots-Tag", "googlebot: noindex")
        super().end_headers()


@pytest.fixture
def host(project, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "FETCHES_PER_SECOND", 1000)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Host, directory=tmp_path / "live")
    ) as server:
        server.asked, server.hops, server.hidden = [], {}, []
        project.config["base_url"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@on_sqlite
def test_a_sample_is_fetched_from_the_live_site(project, driver, host, tmp_path):
    publish(project, driver)
    served = shutil.copytree(project.public, tmp_path / "live")
    assert found(driver) == set() and host.asked == []
    assert found(driver, sample=5) == set() and len(set(host.asked)) == 5

    project.rows.append(town(13))  # it is published, and awaits a deploy
    project.save()
    driver.plan()
    driver.stage(*PAGE_STAGES)
    shutil.rmtree(served / TOWN[1:])
    shutil.copy(served / "index.html", served / OTHER[1:])
    host.hidden.append("/region-3/")
    host.hops |= {"/region-2/": "/hop/", "/hop/": "/"}
    assert found(driver, sample=99) == {
        ("live", TOWN),
        ("live", OTHER),
        ("wrong_canonical", OTHER),
        ("stray_noindex", "/region-3/"),
        ("redirect_chain", "/region-2/"),
    }


@pytest.mark.parametrize(
    ("directives", "forbidden"),
    [("follow,NoIndex", True), ("none", True), ("index, max-image-preview: none", False)],
)
def test_robots_directives(directives, forbidden):
    assert forbids_indexing(directives) == forbidden


@on_sqlite
def test_the_asset_reports_findings_in_its_check(project, driver):
    definitions = definitions_of(load_project(project.directory))
    job = definitions.resolve_job_def("towns_audit")
    schedule = definitions.resolve_schedule_def("towns_audit_schedule")
    assert "not been run" in schedule.evaluate_tick(build_schedule_context()).skip_message
    publish(project, driver)
    assert len(schedule.evaluate_tick(build_schedule_context()).run_requests) == 1
    file_of(project, "/robots.txt").unlink()
    repairing = {"ops": {"towns__audit": {"config": {"repair": True}}}}
    for run_config, passed in [({}, False), (repairing, True)]:
        result = job.execute_in_process(run_config)
        assert [one.passed for one in result.get_asset_check_evaluations()] == [passed]
    assert command(project, "status", "--json").site["last_audit"]["run_id"] == result.run_id


@on_sqlite
class TestLocales:
    @pytest.fixture
    def project(self, tmp_path):
        return Atlas(tmp_path / "atlas")

    def test_a_version_that_is_gone_or_names_no_other_and_a_homes_orphan(self, project, driver):
        start_published(project, driver)
        sound = crawl.snapshot(project.public)
        file_of(project, "/japan/kyoto/").unlink()
        edit(project, "/de/japan/tokio/", '<link rel="alternate" hreflang="ar".*?>', "")
        edit(project, "/de/", '<li><a href="/de/japan/">.*?</li>', "")
        sets = crawl.alternates(project.public, project.base_url)
        arabic = sets["/japan/tokyo/"]["ar"]
        (japanese,) = (path for path in sets if sets[path].get("en") == "/japan/kyoto/")

        findings = audit(driver.worker()).findings
        assert {
            f["path"]: f["message"] for f in findings if f["kind"] in ("hreflang", "orphan")
        } == {
            arabic: "its hreflang names /de/japan/tokio/, which does not name it back",
            japanese: "its hreflang names /japan/kyoto/, which is not there",
            "/de/japan/": "its hub, /de/, does not link to it",
        }
        assert mended(project, driver, sound)

    @pytest.mark.slow
    def test_work_in_flight_is_no_finding(self, project, driver):
        start_published(project, driver)
        project.config["publishing"] = {"change_guard": dict.fromkeys(["removed", "moved"])}
        project.set("Tokyo", name_de="Edo", name_ar="")
        project.set("Luxor", name_de="Luxor")
        del project.config["locales"]["ja"]
        project.save()
        put, audits = DirectoryDestination.put, []

        def audited(*arguments):
            outcomes = put(*arguments)
            audits.append(found(driver, rate=1e9))
            return outcomes

        with patch.object(DirectoryDestination, "put", audited):
            driver.run()
        assert len(audits) > 6 and not any(audits)
