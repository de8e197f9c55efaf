"""Each page's last crawl, from the logs that `search.logs` names."""

import gzip
import shutil
import time
from pathlib import Path

import pytest

from seo_pipeline.ledger.signals import urls
from seo_pipeline.stages.search import logs
from seo_pipeline.stages.search.sync import sync
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.figures import figures_of
from seo_pipeline_tests.support.outcomes import on_sqlite, publish, town
from seo_pipeline_tests.support.search_files import BINGBOT, BROWSER, GOOGLEBOT, log_line
from seo_pipeline_tests.support.web_servers import serving

ONE, TWO = "/region-1/town-1/", "/region-1/town-2/"


@pytest.fixture
def now(project, driver):
    project.rows = [town(1), town(2)]
    project.config["search"] = {"logs": "logs/*.log*"}
    publish(project, driver)
    return int(driver.clock.time())


def synced(driver):
    return sync(driver.worker()).sources["logs"]


def crawled(driver, count=2):
    return [figures_of(driver, f"town/{n + 1}").last_crawled for n in range(count)]


def statuses(driver):
    with driver.read() as tx:
        return dict(tx.connection.exec_driver_sql("SELECT url, status FROM seo_search_urls").all())


def test_logs_in_any_order_neither_double_nor_regress(project, driver, now):
    lines = [
        log_line(ONE, now - 10, 500),
        log_line(f"{ONE}?a=1", now - 50, 304),
        log_line(ONE, now + 10**7),
        "other.example:80 " + log_line(TWO, now - 5),
        "www.towns.example:443 " + log_line(TWO, now - 70),
    ]
    log = project.write("logs/access.log", "".join(lines))
    outcome = synced(driver)
    assert outcome.counts == {"files": 1, "crawls": 3} and "future" in outcome.notes[0]
    assert crawled(driver) == [now - 50, now - 70]

    log.rename(f"{log}.1")
    assert synced(driver).counts == {}
    project.write("logs/access.log", log_line(TWO, now - 1, 301))
    project.write("logs/access.log.2", log_line(ONE, now - 900) + log_line(TWO, now - 60))
    assert synced(driver).counts == {"files": 2, "crawls": 3}
    assert crawled(driver) == [now - 50, now - 60]
    assert statuses(driver) == {ONE: 500, TWO: 301}


def test_junk_is_bounded_and_crowds_out_no_page(project, driver, now, monkeypatch):
    monkeypatch.setattr(urls, "MOST_STRAYS", 5)
    monkeypatch.setattr(logs, "_PATHS_AT_ONCE", 7)
    for start in (now - 900, now - 500):
        junk = (log_line(f"/{n}/%00\\xFF{'x' * 5000}", n, 404) for n in range(start, start + 30))
        project.write("logs/access.log", log_line(ONE, now - 999) + "".join(junk))
        assert synced(driver).error is None
        kept = {url.split("/")[1] for url in statuses(driver)}
        assert kept == {"region-1", *map(str, range(start + 25, start + 30))}
    assert crawled(driver) == [now - 999, None]


@on_sqlite
def test_a_bad_file_is_named_and_stops_no_other(project, driver, now, monkeypatch):
    assert "no file matches" in synced(driver).error
    project.write("logs/error.log", "2025/03/09 12:00:00 [error] 7#7: open() failed\n")
    for _ in range(2):
        assert "error.log: no line of it" in synced(driver).error
    project.write("logs/new.log", log_line(ONE, now))
    outcome = synced(driver)
    assert outcome.error is None and "error.log: no line of it" in outcome.notes[0]

    def barred(path, *args, opens=Path.open, **options):  # no mode bars root
        if path.name == "barred.log":
            raise PermissionError(13, "Permission denied")
        return opens(path, *args, **options)

    project.write("logs/barred.log", "")
    project.write("logs/new.log", log_line(TWO, now - 1) * 2)
    monkeypatch.setattr(Path, "open", barred)
    assert "barred.log: the file cannot be read: Permission denied" in synced(driver).error
    assert crawled(driver) == [now, now - 1]


@pytest.mark.slow
@on_sqlite
def test_logs_that_nginx_wrote(project, driver, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "XST+7:30")  # for nginx
    log = tmp_path / "access.log"
    project.rows = [town(1), town(2), town(3, "köln"), town(4), town(5, "東京")]
    project.config |= {"base_url": "https://towns.example/guide", "search": {"logs": f"{log}*"}}
    project.config["destination"] = {"kind": "directory", "path": "public", "host": "nginx"}
    project.config["page_types"]["town"]["url"] = "/t/{{ row.name | lower | replace(' ', '-') }}/"

    def crawl(*requests):
        """Make them in a second of their own, and return the seconds that they took."""
        publish(project, driver)
        with serving("nginx", project.public, "/guide", access_log=log) as server:
            time.sleep(1 - time.time() % 1 + 0.02)
            start = int(time.time())
            for request, agent, status in requests:
                assert server.ask(request.encode(), agent) == status, request
            return range(start, int(time.time()) + 1)

    first = crawl(
        ("GET /guide/t/town-1/", GOOGLEBOT, 200),
        ("GET /guide/t/town-2/", GOOGLEBOT, 200),
        ("GET /guide/t/k%C3%B6ln/", BINGBOT, 200),
    )
    Path(f"{log}.2.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()
    project.rows[0]["name"] = "Moved"
    second = crawl(
        ("GET /guide/t/town-1/", GOOGLEBOT, 301),
        ("GET /guide/t/town-2/?utm=x", BINGBOT, 200),
        ("GET /guide/t/東京/", GOOGLEBOT, 200),
        ("GET /guide/typo/", GOOGLEBOT, 404),
    )
    shutil.move(log, f"{log}.1")
    crawl(
        ("GET /guide/t/town-2/", BROWSER, 200),
        ("HEAD /guide/t/town-4/", GOOGLEBOT, 200),
        ("GET /t/town-4/", GOOGLEBOT, 404),
    )
    assert rb"\xE6\x9D\xB1" in Path(f"{log}.1").read_bytes() and " -0730]" in log.read_text()

    assert command(project, "search", "sync", "--json").site["sources"]["logs"]["counts"] == {
        "files": 3,
        "crawls": 7,
    }
    for at, span in zip(crawled(driver, 5), (first, second, first, [None], second), strict=True):
        assert at in span
    report = command(project, "search", "report", "--json").site
    assert report["crawled"] == 4
    assert [(own["url"], own["status"]) for own in report["unmatched"]["urls"]] == [
        ("https://towns.example/guide/typo/", 404)
    ]

    last = crawl(("GET /guide/t/moved/", GOOGLEBOT, 200))
    assert command(project, "search", "sync").code == 0
    assert crawled(driver, 1)[0] in last
