"""Which lines of a log are crawls, and of what."""

import bz2
import gzip
import io
import lzma

import pytest

from seo_pipeline.search.access_logs import AccessLog, Hit
from seo_pipeline_tests.support.search_files import BINGBOT, BROWSER, GOOGLEBOT, log_line

NOON = 1741521600
LINE = log_line("/a/", NOON)
HIT = Hit(None, "/a/", NOON, 200)


def read(data):
    log = AccessLog(io.BufferedReader(io.BytesIO(data)))
    return list(log.hits()), log


@pytest.mark.parametrize(
    ("old", "new", "hit"),
    [
        (GOOGLEBOT, BINGBOT, HIT),
        ("192.0.2.1 - -", "2001:db8::1 - ann lee", HIT),
        ("192.0.2.1 - -", "crawl.example.net - ann lee", HIT),
        ("192.0.2.1", "Towns.example:443 ::1", HIT._replace(host="towns.example")),
        ("/a/", "https://towns.example/a/", HIT._replace(host="towns.example")),
        ("\n", ' "198.51.100.7, 10.0.0.1" rt=0.003\r\n', HIT),
        ("\n", "", HIT),
        ("12:00:00 +0000", "04:30:00 -0730", HIT),
        ("09/Mar/2025:12:00:00 +0000", "2025-03-09T13:00:00+01:00", HIT),
        ("/a/", "/a/?to=/b/", HIT),
        ("/a/", r"/k\xC3\xb6ln%2C\"/", HIT._replace(path="/k%C3%B6ln%2C%22/")),
        ('512 "-"', r'- "say \"hi\""', HIT),
        ("GET", "HEAD", None),
        ("GET", "POST", None),
        ("Mar", "Mzr", None),
        (GOOGLEBOT, "Googlebot-Image/1.0", None),
        (GOOGLEBOT, "Feeds/1.0 (like Googlebot)", None),
        (f'"-" "{GOOGLEBOT}"', f'"{GOOGLEBOT}" "{BROWSER}" "{GOOGLEBOT}"', None),
        ('.html)"\n', "", None),
    ],
)
def test_a_line(old, new, hit):
    assert old in LINE
    assert read(LINE.replace(old, new).encode())[0] == ([hit] if hit else [])


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_junk_between_lines_loses_none(pack):
    junk = [b"\xff\xfe\x80\n", b'["' * 200_000 + b"\n", b"\0" * 1000, LINE.encode()[:60], b""]
    hits, log = read(pack(b"".join(own + LINE.encode() for own in junk)))
    assert (hits, log.fault, log.is_cut_short) == ([HIT] * 5, None, False)


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_any_line_end_parts_lines(end):
    assert read((LINE.replace("\n", end) * 1000).encode())[0] == [HIT] * 1000


def test_half_a_gzip_gives_its_first_lines():
    packed = gzip.compress("".join(log_line(f"/{n}/", NOON) for n in range(2000)).encode())
    hits, log = read(packed[: len(packed) // 2])
    assert log.is_cut_short and 500 < len(hits) < 2000
    assert [hit.path for hit in hits] == [f"/{n}/" for n in range(len(hits))]


def test_what_is_wrong_with_a_whole_file():
    assert "no user agents" in read(LINE.partition(' "-"')[0].encode() + b"\n")[1].fault
    assert "no line" in read(b'{"path": "/a/"}\n')[1].fault
    for sound in ("", "\n", LINE[:70], log_line("/", NOON, agent=BROWSER)):
        assert read(sound.encode())[1].fault is None
