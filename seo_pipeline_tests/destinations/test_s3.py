"""What only a bucket can get wrong, against a real server: headers, rights, replies and stalls."""

import mimetypes
import os
import signal
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count

import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations import open_destination
from seo_pipeline.destinations.protocol import (
    Conflict,
    DestinationError,
    Document,
    Location,
    Refused,
)
from seo_pipeline.destinations.s3.settings import S3Settings
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.clock import SkippingClock
from seo_pipeline_tests.support.documents import at, bare, document, held
from seo_pipeline_tests.support.outcomes import fresh_build, on_sqlite, timeless
from seo_pipeline_tests.support.s3 import DROP, Proxy

PAGE = document("/a/")
REDIRECT_HEADER = "x-amz-website-redirect-location"


@pytest.fixture
def proxy(bucket):
    with closing(Proxy(bucket.server)) as proxy:
        bucket.settings["endpoint_url"] = proxy.url
        yield proxy


@pytest.fixture
def connect(bucket, proxy, tmp_path):
    with ExitStack() as stack:

        def connect(proceed=lambda: None, **settings):
            config = SiteConfig.model_construct(
                destination=S3Settings(**bucket.settings | settings)
            )
            client = stack.enter_context(
                closing(open_destination(config, tmp_path, SkippingClock()))
            )
            client.fence(1, proceed)
            return client

        yield connect


@pytest.fixture
def destination(connect):
    client = connect()
    assert client.check() == []
    return client


def on(method, verdict):
    return lambda request, *_: verdict if request.command == method else None


@pytest.mark.parametrize(
    ("settings", "environment", "cause"),
    [
        ({"bucket": "absent"}, {}, "no such bucket"),
        ({"bucket": "not a name"}, {}, "Invalid bucket name"),
        ({}, {"AWS_ACCESS_KEY_ID": "nobody"}, "does not know the access key"),
        ({}, {"AWS_SECRET_ACCESS_KEY": "hunter2"}, "the secret key is wrong"),
        ({}, {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no credentials were found"),
        ({}, {"AWS_PROFILE": "absent"}, r"profile \(absent\)"),
        (
            {},
            {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "reader-secret"},
            "cannot write to s3://sites/.*not allowed",
        ),
    ],
)
def test_the_preflight_names_what_is_wrong(connect, monkeypatch, settings, environment, cause):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(DestinationError, match=cause) as raised:
        connect(**settings).check()
    assert "hunter2" not in str(raised.value)


def test_a_server_that_has_gone_is_no_fault_of_a_page(connect, proxy):
    proxy.close()
    with pytest.raises(DestinationError, match="cannot be reached"):
        connect().put([PAGE])


def test_a_missing_boto3_is_named(connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(InputError, match=r"needs boto3; install it"):
        connect()


def test_a_server_without_conditions_is_usable_and_says_so(connect, proxy, bucket):
    def refuse_conditions(request):
        if "If-Match" in request.headers or "If-None-Match" in request.headers:
            return 501, "NotImplemented", {}

    proxy.before = refuse_conditions
    bucket.write("b/index.html", b"mine")
    client = connect()
    assert "no conditional writes" in client.check()[0]
    assert bare(client.put([PAGE, document("/b/")])) == [*held(PAGE), Conflict(ours=False)]
    client.remove(at("/a/"))
    assert bucket.files() == {"b/index.html": b"mine"}


@pytest.mark.parametrize("path", ["/../x/", "/a//b/", "relative/", "/\ud800/", f"/{'x' * 1024}/"])
def test_an_impossible_path_is_refused_alone(destination, bucket, path):
    refused, stored = destination.put([document(path), PAGE])
    assert isinstance(refused, Refused) and not refused.transient
    assert bare([stored, *destination.inspect(at(path))]) == [*held(PAGE), None]
    assert list(bucket.files()) == ["a/index.html"]


def test_only_our_own_keys_are_deleted(destination, bucket):
    marker = document("/marker.json", stamped=False)
    page, unstamped = destination.put([PAGE, marker])
    bucket.write("a/index.html", b"mine now")
    destination.remove([Location("/a/", page.receipt), Location(marker.path, unstamped.receipt)])
    assert bucket.files() == {"a/index.html": b"mine now"}


def test_a_prefix_does_not_list_a_longer_one(connect, destination, bucket):
    connect(prefix=f"/{bucket.prefix}-b/").put([document("/b/")])
    destination.put([PAGE])
    assert [one.path for one in destination.listing()] == ["/a/"]


def test_a_lost_reply_is_settled_by_reading(destination, proxy):
    proxy.after = on("PUT", DROP)
    assert bare(destination.put([PAGE])) == held(PAGE)
    assert len(proxy.changes) == 1


@pytest.mark.parametrize(("lost", "landed"), [("PUT", False), ("GET", True)])
def test_a_write_that_cannot_be_settled_is_partial(destination, proxy, bucket, lost, landed):
    proxy.before = on(lost, DROP)
    (outcome,) = destination.put([PAGE])
    assert outcome.partial and outcome.transient and outcome.retry_after is None
    assert bool(bucket.files()) == landed


@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        ((503, "SlowDown", {}), 1),
        ((429, "TooManyRequests", {"Retry-After": "7"}), 7),
        ((429, "TooManyRequests", {"Retry-After": "-1"}), 1),
    ],
)
def test_throttling_stops_the_batch_and_is_never_retried(destination, proxy, reply, wait):
    asked = []
    proxy.before = lambda request: asked.append(request.path) or reply
    outcomes = destination.put([document(f"/{number}/") for number in range(100)])
    assert [(one.retry_after, one.partial) for one in outcomes] == [(wait, False)] * 100
    assert len(set(asked)) == len(asked) < 100


@pytest.mark.parametrize("change", ["replace", "force", "create", "remove"])
def test_a_stalled_writer_cannot_undo_its_successor(connect, destination, bucket, change):
    newer = document("/a/", "newer", overwrite=True)
    stalls = [lambda: destination.put([newer])]
    stalled = connect(lambda: stalls.pop()() if stalls else sys.exit("the lease is lost"))
    old = document("/a/", "old")
    if change != "create":
        (first,) = destination.put([PAGE])
        old = replace(old, expected=first.digest, receipt=first.receipt)
    if change == "remove":
        stalled.remove([old.location])
    elif change == "force":
        with pytest.raises(SystemExit):
            stalled.put([replace(old, overwrite=True)])
    else:
        assert stalled.put([old]) == [Conflict(ours=True)]
    assert bucket.files() == {"a/index.html": newer.body}


@on_sqlite
def test_a_site_moves_to_a_bucket_in_full_and_follows_its_rows(project, driver, bucket, tmp_path):
    driver.run()
    project.config["destination"] = bucket.settings
    project.save()
    assert driver.run().summary.held_because and bucket.files() == {}
    driver.plan(confirm_as="ada")
    driver.run()
    assert timeless(bucket.download(tmp_path / "first")) == timeless(project.public)

    bucket.write("region-1/town-1/photo.jpg", b"mine")
    del project.rows[0]
    project.rows[0]["name"] = "Größe"
    project.save()
    driver.run()
    files = bucket.files()
    assert "region-1/town-1/index.html" not in files and "region-1/town-1/photo.jpg" in files
    assert crawl.problems(bucket.download(tmp_path / "second"), project.base_url) == []
    moved = bucket.get("region-2/town-2/index.html")
    assert b'url=/region-2/grosse/"' in moved["Body"].read()
    types = {name: bucket.get(name)["ContentType"] for name in files}
    assert types["index.html"] == "text/html; charset=utf-8"
    assert types["sitemap.xml"] == "application/xml; charset=utf-8"
    assert types["seo-pipeline/style.css"] == "text/css; charset=utf-8"
    assert types["robots.txt"] == types["_redirects"] == "text/plain; charset=utf-8"


@on_sqlite
def test_only_a_redirect_page_gets_the_redirect_header(project, driver, bucket, proxy):
    sent = {}
    proxy.after = lambda request, _: sent.update(
        (request.path, to) for to in request.headers.get_all(REDIRECT_HEADER, ())
    )
    project.config |= {"destination": bucket.settings, "base_url": "https://towns.example/atlas"}
    for name in ("Town 1", "Newtown"):
        project.rows[0]["name"] = name
        project.save()
        driver.run()
    old = f"/sites/{bucket.prefix}/region-1/town-1/index.html"
    assert sent == {old: "/atlas/region-1/newtown/"}


def stub(path, to):
    body = f'<head><meta http-equiv="refresh" content="0; url={to}"></head>'.encode()
    return Document(path, body, digest(body), media_type="text/html")


@pytest.mark.parametrize(
    ("written", "header"),
    [
        ("https://other.example/a?b=1&amp;c=%20", "https://other.example/a?b=1&c=%20"),
        ("https://other.example/größe", "https://other.example/gr%C3%B6%C3%9Fe"),
        (f"/{'x' * 2000}/", None),
    ],
)
def test_the_redirect_header_leads_outside_too(destination, proxy, written, header):
    sent = []
    proxy.after = lambda request, _: sent.append(request.headers[REDIRECT_HEADER])
    old = stub("/x/1.php", written)
    assert bare(destination.put([old])) == held(old)
    assert sent[0] == header


def test_a_stub_replaces_its_page_where_the_redirect_header_is_refused(destination, proxy, bucket):
    refused = []

    def refuse_the_header(request):
        if REDIRECT_HEADER in request.headers:
            refused.append(request.path)
            return 501, "NotImplemented", {}

    proxy.before = refuse_the_header
    (page,) = destination.put([PAGE])
    moved = replace(stub("/a/", "/b/"), expected=page.digest, receipt=page.receipt)
    later = stub("/c/", "/b/")
    assert bare([*destination.put([moved]), *destination.put([later])]) == held(moved, later)
    assert bucket.files() == {"a/index.html": moved.body, "c/index.html": later.body}
    assert len(refused) == 1


def test_a_page_without_a_slash_is_its_own_key_beside_its_children(destination, bucket):
    paths = ["/a", "/a/b", "/a/b/c", "/x/1.php"]
    pages = [document(path, path, media_type="text/html") for path in paths]
    for page in pages:
        assert bare(destination.put([page])) == held(page)
    assert destination.read(at(*paths)) == [page.body for page in pages]
    assert {bucket.get(path[1:])["ContentType"] for path in paths} == {"text/html; charset=utf-8"}
    # SeaweedFS does not list a key that has others below it.
    assert {"/a/b/c", "/x/1.php"} <= {location.path for location in destination.listing()}


def test_content_types_do_not_depend_on_the_machine(destination, bucket, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: (None, None))
    types = {
        "a.webp": "image/webp",
        "b.AVIF": "image/avif",
        "c.woff2": "font/woff2",
        "d.mjs": "text/javascript",
        "e.csv.gz": "application/gzip",
        "f.unheard-of": "application/octet-stream",
    }
    destination.put([document(f"/{name}") for name in types])
    assert {name: bucket.get(name)["ContentType"] for name in types} == types


@on_sqlite
def test_a_new_cache_control_reaches_every_key_as_the_docs_say(project, driver, bucket, proxy):
    def caching():
        names = [name for name in bucket.files() if name != "seo-pipeline/.owner"]
        return {name: bucket.get(name).get("CacheControl") for name in names}

    project.write("static/logo.webp", "image")
    project.config |= {"destination": bucket.settings, "static": "static"}
    bucket.settings["cache_control"] = "max-age=1"
    for name in ("Town 1", "Newtown"):
        project.rows[0]["name"] = name
        project.save()
        driver.run()
    assert set(caching().values()) == {"max-age=1"}
    before = bucket.files()

    bucket.settings["cache_control"] = {"pages": "max-age=60", "files": "max-age=86400"}
    project.save()
    bucket.delete("seo-pipeline/style.css")
    assert not driver.run().summary.held_because
    lasting = ("logo.webp", "seo-pipeline/style.css")
    assert caching() == {
        name: "max-age=86400" if name in lasting else "max-age=60" for name in caching()
    }
    assert all(bucket.get(name)["Body"].read() == before[name] for name in caching())


def test_the_release_marker_is_never_cached(connect, bucket):
    connect(cache_control="max-age=600").put([document("/seo-pipeline/release.json")])
    assert bucket.get("seo-pipeline/release.json")["CacheControl"] == "no-store"


def test_a_cache_control_of_two_lines_is_refused():
    with pytest.raises(ValueError, match="one line of ASCII"):
        S3Settings(kind="s3", bucket="b", cache_control="max-age=1\nX-Other: 2")


@on_sqlite
def test_a_site_arrives_once_through_a_kill_and_lost_replies(
    project, driver, bucket, proxy, tmp_path
):
    project.config["queue"] = {"backoff": {"first": "10ms", "max": "50ms"}}
    project.save()
    expected = fresh_build(project)
    project.config["destination"] = bucket.settings
    project.save()

    def kill(request, status):
        if request.command == "PUT" and "/town-5/" in request.path:
            os.killpg(process.pid, signal.SIGKILL)

    proxy.after = kill
    process = project.start("run")
    assert process.wait() == -signal.SIGKILL, process.communicate()

    driver.pass_time(120)  # a request may outlive its process, so the lease runs its term
    seen, replies = set(), count()

    def lose_many(request, status):
        first = (request.command, request.path) not in seen
        seen.add((request.command, request.path))
        return DROP if first and next(replies) % 3 else None

    proxy.after = lose_many
    driver.run()
    assert driver.statuses() == {"succeeded": 15}
    assert timeless(bucket.download(tmp_path / "copy")) == expected
    towns = [driver.events(f"town/{row['id']}").count("published") for row in project.rows]
    assert towns == [1] * 12

    proxy.changes.clear()
    driver.run()
    assert proxy.changes == []
