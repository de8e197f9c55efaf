import re
from contextlib import suppress
from itertools import product
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.content import site_files
from seo_pipeline.content.site_files import robots, shard_name, sitemap_index, sitemap_shard
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.content.urls import Address, clean_path
from seo_pipeline.domain.errors import PageError

ADDRESS = Address("https://site.example/atlas")


def texts(document, tag):
    assert is_stamped(document)
    return [node.text for node in ElementTree.fromstring(document).iterfind(f".//{{*}}{tag}")]


@pytest.mark.parametrize(
    ("partition", "name"),
    [("airport/EU", "airport-eu"), ("airport/0003", "airport-0003"), ("continent", "continent")],
)
def test_ordinary_shard_names_are_readable(partition, name):
    assert shard_name(partition) == name


def test_distinct_partitions_get_distinct_safe_names():
    short = ["".join(letters) for n in range(5) for letters in product("aA1/-_.é ", repeat=n)]
    partitions = [*short, "a/" + "x" * 400, "a/" + "x" * 401, "a/東京", "a/../../b"]
    names = {shard_name(partition) for partition in partitions}
    assert len(names) == len(partitions)
    assert all(re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,130}", name) for name in names)


def test_a_shard_lists_urls_and_known_dates_in_a_fixed_order():
    entries = [("/nuts&bolts/größe/", 86400.7, None), ("/", 0, None)]
    [(path, document)] = sitemap_shard(ADDRESS, "tools", entries)
    assert path == "/sitemap-tools.xml"
    assert texts(document, "loc") == [
        "https://site.example/atlas/",
        "https://site.example/atlas/nuts%26bolts/gr%C3%B6%C3%9Fe/",
    ]
    assert texts(document, "lastmod") == ["1970-01-02T00:00:00Z"]
    assert sitemap_shard(ADDRESS, "tools", reversed(entries)) == [(path, document)]
    assert sitemap_shard(ADDRESS, "tools", []) == []


def test_a_shard_continues_past_50000_urls():
    files = sitemap_shard(ADDRESS, "a", ((f"/{n}/", 0, None) for n in range(50_001)))
    sizes = [(path, len(texts(document, "loc"))) for path, document in files]
    assert sizes == [("/sitemap-a.xml", 50_000), ("/sitemap-a.2.xml", 1)]


def test_a_shard_continues_past_the_size_limit(monkeypatch):
    monkeypatch.setattr(site_files, "MAX_SITEMAP_BYTES", 1000)
    documents = dict(sitemap_shard(ADDRESS, "a", ((f"/{n}/", 1, None) for n in range(50)))).values()
    assert 800 < max(map(len, documents)) <= 1000
    assert sum(len(texts(document, "loc")) for document in documents) == 50


def test_the_index_names_each_shard_once():
    document = sitemap_index(ADDRESS, ["/sitemap-b.xml", "/sitemap-a.xml", "/sitemap-b.xml"])
    assert texts(document, "loc") == [f"https://site.example/atlas/sitemap-{n}.xml" for n in "ab"]
    assert texts(document, "lastmod") == []


def test_robots_names_the_sitemap_only_if_there_is_one():
    assert b"\nSitemap: https://site.example/atlas/sitemap.xml\n" in robots(ADDRESS, True)
    assert b"Sitemap" not in robots(ADDRESS, False)
    assert is_stamped(robots(ADDRESS, True))


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.text("a/東😀?#&<>'\"%é ]"), min_size=1, max_size=5))
def test_any_paths_come_back_from_the_sitemap_in_any_order(names):
    paths = {"/"}
    for name in names:
        with suppress(PageError):
            paths.add(clean_path(f"/{name}"))
    entries = [(path, 0, None) for path in sorted(paths)]
    ((_, document),) = files = sitemap_shard(ADDRESS, "a", entries)
    assert [ADDRESS.path_of(url) for url in texts(document, "loc")] == sorted(paths)
    assert sitemap_shard(ADDRESS, "a", reversed(entries)) == files
