"""Featured images, which WordPress fetches from servers of the test's own."""

import struct
import zlib
from dataclasses import replace
from http.server import BaseHTTPRequestHandler

import pytest

from seo_pipeline.destinations.protocol import Conflict, Held
from seo_pipeline.ledger.history.job_records import JobFilter
from seo_pipeline.operations import queue
from seo_pipeline_tests.support.loopback_server import LoopbackServer
from seo_pipeline_tests.support.wordpress_documents import following, post, seen
from seo_pipeline_tests.support.wordpress_proxy import DROP_REPLY

NO_THUMBNAIL = """
add_action('init', fn() => register_post_type('place', ['public' => true, 'show_in_rest' => true]));
"""


def png(shade, side=1):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    parts = [header, b"IDAT" + zlib.compress(bytes([0, shade])), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


@pytest.fixture
def host(wordpress):
    """`files` maps a path to its bytes, a status, or a URL to redirect to."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            file = server.files.get(self.path.partition("?")[0], 404)
            self.send_response({bytes: 200, str: 302}.get(type(file), file))
            if isinstance(file, str):
                self.send_header("Location", file)
            self.end_headers()
            self.wfile.write(file if isinstance(file, bytes) else b"")

        def log_message(self, *_):
            pass

    with LoopbackServer(Handler) as server:
        server.files, server.asked = {"/1.png": png(1), "/2.png": png(2), "/same": png(1)}, []
        wordpress.install_plugin()
        wordpress.allow_port(server.origin.rpartition(":")[2])
        yield server


def pictured(path, url, alt=""):
    return post(path, image={"url": url, "alt": alt})


def featured(wordpress, path):
    return wordpress.api("GET", f"pages/{wordpress.id_at(path)}")["featured_media"]


def library(wordpress):
    return sorted(number for _, number, _ in wordpress.posts("attachment"))


def test_each_image_is_uploaded_once_and_follows_its_page(connect, wordpress, proxy, host):
    a = pictured("/a/", f"{host.origin}/1.png", "First")
    b = pictured("/b/", f"{host.origin}/1.png", 'A "b" &amp; <c>')
    pages = [a, b, pictured("/c/", f"{host.origin}/same")]
    held = connect().put(pages)
    (image,) = library(wordpress)
    assert [featured(wordpress, page.path) for page in pages] == [image] * 3
    shown = seen(wordpress, "/b/").css_first("img.wp-post-image").attributes
    assert shown["alt"] == 'A "b" &amp; <c>' and shown["src"].endswith("/1.png")

    proxy.writes.clear()
    assert connect().put(pages) == held
    assert proxy.writes == []
    connect().put([pictured("/d/", f"{host.origin}/1.png"), pictured("/e/", shown["src"])])
    assert host.asked == ["/1.png", "/same"]
    assert featured(wordpress, "/e/") == image

    changed = following(a, held[0], pictured("/a/", f"{host.origin}/2.png"))
    connect().put([changed, following(b, held[1], post("/b/"))])
    assert [featured(wordpress, path) for path in ("/a/", "/b/")] == [library(wordpress)[1], 0]


def test_a_lost_reply_or_a_crash_leaves_no_second_copy(connect, wordpress, proxy, host):
    page = pictured("/a/", f"{host.origin}/1.png")
    wordpress.extend("add_action('add_attachment', fn() => exit);")
    assert connect().put([page])[0].transient
    proxy.on_write = lambda _: DROP_REPLY
    assert connect().put([page])[0].transient
    proxy.on_write = lambda _: None
    assert isinstance(connect().put([page])[0], Held)
    assert library(wordpress) == [featured(wordpress, "/a/")]


def test_a_persons_choice_of_image_is_an_edit(connect, wordpress, host):
    a, b = pictured("/a/", f"{host.origin}/1.png"), post("/b/")
    held = connect().put([a, b, pictured("/c/", f"{host.origin}/2.png")])
    theirs = featured(wordpress, "/c/")
    for path in ("/a/", "/b/"):
        wordpress.api("POST", f"pages/{wordpress.id_at(path)}", {"featured_media": theirs})
    (rewritten,) = connect().put([following(b, held[1], post("/b/", "<p>Other</p>"))])
    pages = [following(a, held[0], post("/a/")), following(b, rewritten, replace(a, path="/b/"))]
    assert connect().put(pages) == [Conflict(ours=True, edited=True)] * 2
    assert [featured(wordpress, path) for path in ("/a/", "/b/")] == [theirs] * 2
    connect().put([replace(page, overwrite=True) for page in pages])
    assert [featured(wordpress, path) for path in ("/a/", "/b/")] == [theirs, library(wordpress)[0]]


def test_a_bad_image_is_named_and_its_page_goes_out(connect, wordpress, host):
    inner = host.origin.replace("127.0.0.1", "localhost")  # private, and not WordPress's own host
    host.files.update(
        {
            "/text.png": b"<svg><script>1</script></svg>",
            "/long.png": png(3) + bytes(10 * 2**20),
            "/wide.png": png(3, 7000),
            "/busy.png": 503,
            "/hop.png": f"{inner}/2.png",
        }
    )
    said = {
        f"{host.origin}/none.png?token=secret": "HTTP 404",
        f"{host.origin}/text.png": "not a JPEG",
        f"{host.origin}/long.png": "over 10 MB",
        f"{host.origin}/wide.png": "megapixels",
        f"{host.origin}/busy.png": "HTTP 503",
        f"{host.origin}/hop.png": "valid URL",
        f"{inner}/2.png": "only from public hosts",
    }
    pages = [pictured(f"/p{number}/", url) for number, url in enumerate(said)]
    for refusal, words in zip(connect().put(pages), said.values(), strict=True):
        assert words in refusal.cause and "secret" not in refusal.cause and refusal.partial
        assert refusal.transient == (words in ("HTTP 503", "valid URL"))
    held = connect().inspect([page.location for page in pages])
    assert [it.digest for it in held] == [page.digest for page in pages]
    assert library(wordpress) == [] and "/2.png" not in host.asked


def test_the_last_good_image_stays(connect, wordpress, host):
    page = pictured("/a/", f"{host.origin}/1.png")
    (held,) = connect().put([page])
    (refusal,) = connect().put([following(page, held, pictured("/a/", f"{host.origin}/none"))])
    assert "HTTP 404" in refusal.cause
    assert [featured(wordpress, "/a/")] == library(wordpress)


def test_no_image_is_fetched_for_a_type_without_them_or_beside_the_field(connect, wordpress, host):
    wordpress.extend(NO_THUMBNAIL)
    assert "does not support 'thumbnail'" in connect(post_type="place").check()[0]
    for settings in ({"post_type": "place"}, {"fields": {"featured_media": 0}}):
        (outcome,) = connect(**settings).put([pictured("/a/", f"{host.origin}/1.png")])
        assert isinstance(outcome, Held)
    assert host.asked == []


def test_a_run_fails_the_job_of_a_bad_image_and_keeps_its_page(project, site, wordpress, host):
    project.config["page_types"]["town"]["image"] = f"{host.origin}/{{{{ row.id }}}}.png"
    project.config["page_types"]["region"]["image"] = f"{host.origin}/hub.png"
    project.save()
    site.run()
    assert site.statuses() == {"succeeded": 2, "failed": 3}
    assert "4.png: its host answered HTTP 404" in str(site.job("town/4"))
    assert seen(wordpress, "/region-1/").css_first("a[href$='/town-4/']")

    host.files.update({"/4.png": png(4), "/hub.png": png(5)})
    queue.retry(site.worker(), JobFilter())
    site.run()
    assert site.statuses() == {"succeeded": 5}
    assert all(featured(wordpress, path) for path in wordpress.paths())
