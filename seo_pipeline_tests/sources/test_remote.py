"""Tables on a web server or in S3."""

import io
import json
import logging
import time
from datetime import datetime

import openpyxl
import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import Downloads, limits, open_table
from seo_pipeline.stages.plan import guard
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.s3 import BUCKET
from seo_pipeline_tests.support.table_server import SECRET, TableServer
from seo_pipeline_tests.support.tables import FORMS

MONDAY, TUESDAY = "Mon, 05 Jan 2026 10:00:00 GMT", "Tue, 06 Jan 2026 10:00:00 GMT"


def use(project, **source):
    for page_type in project.config["page_types"].values():
        page_type["source"] = source
    project.save()


@pytest.fixture
def server(project):
    with TableServer((project.directory / "towns.csv").read_bytes()) as server:
        use(project, url=server.url)
        yield server


def test_a_table_is_downloaded_once_and_then_only_if_it_has_changed(server, driver):
    assert driver.plan().summary.added == 15
    assert not driver.plan().is_new
    server.body = server.body.replace(b"1005", b"777")
    assert driver.plan().is_new
    assert server.answers == [200, 304, 200]


def test_a_changed_template_needs_the_rows_again(server, project, driver):
    driver.plan()
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>")
    assert driver.plan().summary.changed == 12
    assert server.answers == [200, 304, 200]


@pytest.mark.parametrize(("sent_at", "answer"), [(TUESDAY, 304), (MONDAY, 200)])
def test_a_date_is_trusted_only_once_its_second_has_passed(server, driver, sent_at, answer):
    server.has_etag, server.headers = False, {"Last-Modified": MONDAY, "Date": sent_at}
    driver.plan()
    assert not driver.plan().is_new
    assert server.answers == [200, answer]


def test_a_redirect_is_followed_as_for_a_google_sheet(project, driver):
    with (
        TableServer((project.directory / "towns.csv").read_bytes()) as content,
        TableServer() as front,
    ):
        front.status, front.headers = 307, {"Location": content.url}
        use(project, url=front.url)
        assert driver.plan().summary.added == 15


def cut_off_in_a_chunk(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n8\r\nid,name\n\r\n")


def without_end(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while True:
        request.wfile.write(b"1,Town,Region,1,\n" * 1000)


def dripping(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while True:
        request.wfile.write(b"1")
        time.sleep(0.05)


@on_sqlite
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 500}, "HTTP 500"),
        ({"status": 401}, "HTTP 401"),
        ({"status": 206}, "not a whole table"),
        ({"body": b"\n<!DOCTYPE html><title>Sign in</title>"}, "a web page"),
        ({"body": b"<html lang=en>", "headers": {"Content-Type": "text/csv"}}, "a web page"),
        ({"body": b""}, "empty"),
        (
            {"body": b"id,name\n1,A\n<br />\n<b>Fatal error</b>: on line <b>9</b><br />\n"},
            "ends in markup",
        ),
        ({"headers": {"Content-Length": 9999}}, "cut off"),
        ({"script": cut_off_in_a_chunk}, "cut off"),
        ({"headers": {"Content-Length": 10**12}}, "over the limit of 100,000 bytes"),
        ({"script": without_end}, "over the limit of 100,000 bytes"),
        ({"script": dripping}, "over the limit of 0.5 s"),
    ],
)
def test_a_bad_download_changes_nothing_and_is_named(
    server, project, driver, monkeypatch, caplog, fault, cause
):
    monkeypatch.setattr(limits, "MAX_DOWNLOAD_BYTES", 100_000)
    driver.run()
    before, good = crawl.snapshot(project.public), dict(vars(server))
    vars(server).update(fault, has_etag=False)
    monkeypatch.setattr(limits, "MAX_DOWNLOAD_SECONDS", 0.5 if "0.5 s" in cause else 60)
    with caplog.at_level(logging.DEBUG), pytest.raises(InputError, match=cause) as refusal:
        driver.run()
    assert "127.0.0.1-" in str(refusal.value)
    assert SECRET not in f"{refusal.value} {caplog.text}"
    assert (crawl.snapshot(project.public), driver.statuses()) == (before, {"succeeded": 15})
    vars(server).update(good)
    assert not driver.plan().is_new


@pytest.mark.parametrize("kind", ["text/html", "application/json"])
def test_a_reply_that_echoes_the_address_is_not_quoted(server, project, kind):
    refusal = f"Access denied for {server.url}"
    server.body = (json.dumps([{refusal: 1}]) if "json" in kind else refusal).encode()
    server.headers = {"Content-Type": kind}
    result = command(project, "plan")
    assert (result.code, "Access denied" in result.err, SECRET in result.err) == (2, True, False)


def test_a_last_cell_of_markup_is_a_cell(tmp_path):
    with TableServer(b'id,body\n1,"<p>One</p>\n<p>Two</p>"\n2,<p>Three</p>\n') as server:
        assert len(list(open_table(Source(url=server.url), tmp_path).rows({}))) == 2


def test_a_workbook_that_is_made_for_each_request_changes_only_with_its_cells(tmp_path):
    def version(name, year):
        book, data = openpyxl.Workbook(), io.BytesIO()
        book.active.append(["id", name])
        book.properties.created = datetime(year, 1, 1)
        book.save(data)
        server.body, source = data.getvalue(), Source(url=f"{server.origin}/towns.xlsx")
        assert open_table(source, tmp_path).version == Downloads().version(source)
        return Downloads().version(source)

    with TableServer() as server:
        assert version("name", 2025) == version("name", 2026) != version("title", 2026)


def test_a_held_plan_is_confirmed_though_each_export_has_its_own_timestamp(
    server, project, driver, monkeypatch
):
    def export(minute, rows):
        server.body = b"\n".join([b"Exported at 10:%d" % minute, *lines[: rows + 1]])

    monkeypatch.setattr(guard, "SMALL_CHANGE", 1)
    lines = server.body.splitlines()
    driver.run()
    export(10, 4)
    assert driver.plan().held
    export(11, 3)
    assert command(project, "confirm").code == 3
    export(12, 3)
    assert (driver.plan().is_new, driver.plan().held) == (False, True)
    export(13, 3)
    assert command(project, "confirm").code == 0


@pytest.mark.parametrize("key", ["url", "url_env"])
def test_the_address_is_stored_and_shown_nowhere(server, project, monkeypatch, key):
    address = server.url.replace("//", f"//ada:{SECRET}@")
    monkeypatch.setenv("TOWNS_URL", address)
    use(project, **{key: address if key == "url" else "TOWNS_URL"})
    server.body = server.body.replace(b"1005", b"many")
    results = [
        command(project, *words, "--json") for words in (["plan"], ["run"], ["explain", "town/6"])
    ]
    assert [result.code for result in results] == [0, 1, 0]
    label = load_project(project.directory).sites["towns"].config.page_types["town"].source.label
    assert json.loads(results[-1].out)["source"]["path"] == label
    stored = [
        f.read_bytes() for f in (project.directory / ".seo-pipeline").rglob("*") if f.is_file()
    ]
    assert SECRET not in repr([results, stored])


@pytest.mark.parametrize(
    ("form", "path", "headers"),
    [
        ("xlsx", "/Towns.XLSX?dl=1", {}),
        (
            "xlsx",
            "/export",
            {"Content-Disposition": "attachment; filename*=UTF-8''T%C3%B6wns.xlsx"},
        ),
        ("json", "/api.php", {"Content-Type": "application/json; charset=utf-8"}),
        ("csv", "/api.php", {"Content-Type": "text/html"}),
        ("parquet", "/towns.parquet", {"Content-Type": "application/octet-stream"}),
    ],
)
def test_the_format_is_told_by_the_name_or_the_type(tmp_path, form, path, headers):
    file = tmp_path / FORMS[form](tmp_path, ["id", "name"], [["1", "Zürich"]])["path"]
    with TableServer(file.read_bytes()) as server:
        server.headers = headers
        table = open_table(Source(url=server.origin + path), tmp_path)
    assert [list(row.values.values()) for row in table.rows({})] == [["1", "Zürich"]]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"url": f"ftp://host/{SECRET}"}, "starts with https:// or s3://"),
        ({"url": f"https://[{SECRET}"}, "starts with https:// or s3://"),
        ({"url": "s3://bucket"}, "must name an object"),
        ({"url_env": f"https://host/{SECRET}"}, "name of the environment variable"),
        ({"url_env": "ABSENT_URL"}, "ABSENT_URL is not set"),
        ({"url_env": "TOWNS_URL"}, "TOWNS_URL: the environment variable must be a URL"),
        ({"path": f"https://host/{SECRET}.csv"}, "give a web or S3 address as `url`"),
        ({"path": "towns.csv", "url_env": "TOWNS_URL"}, "either path or url_env"),
        ({"path": "towns.csv", "poll": "1m"}, "poll: is not needed"),
    ],
)
def test_bad_settings_are_refused_without_the_secret(project, monkeypatch, source, cause):
    monkeypatch.setenv("TOWNS_URL", f"file:///{SECRET}")
    use(project, **source)
    result = command(project, "plan")
    assert (result.code, cause in result.err, SECRET in result.err) == (2, True, False), result.err


def test_an_object_in_s3_is_read_and_asked_for_conditionally(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.server.url)
    source = Source(url=f"s3://{BUCKET}/{bucket.prefix}/a #1.csv")
    with pytest.raises(InputError, match="NoSuchKey"):
        open_table(source, tmp_path)
    bucket.write("a #1.csv", b"id\n1\n")
    first = Downloads()
    assert [row.values for row in open_table(source, tmp_path, downloads=first).rows({})] == [
        {"id": "1"}
    ]
    again, (seen,) = Downloads(first.seen), first.seen.values()
    assert (again.version(source), again.seen) == (seen.version, {})
    bucket.write("a #1.csv", b"id\n2\n")
    assert Downloads(first.seen).version(source) != seen.version
