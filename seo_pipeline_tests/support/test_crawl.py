"""The outside check passes a sound site and finds each fault planted in it."""

import pytest

from seo_pipeline_tests.support import crawl

BASE = "https://towns.example/atlas"
XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
TOWN = "/hub/gr%C3%BCn/"
TOWN_FILE = "hub/grün/index.html"
LISTED = {BASE + path: "2024-05-01T10:00:00Z" for path in ("/", "/hub/", TOWN)}


def page(path, *links, head=""):
    anchors = "".join(f'<a href="/atlas{link}">link</a>' for link in links)
    return (
        '<!doctype html><title>Title</title><meta name="description" content="Words">'
        f'<link rel="canonical" href="{BASE}{path}">{head}'
        '<link rel="stylesheet" href="/atlas/site.css">'
        '<script type="application/ld+json">{"name": "A & B"}</script>'
        f'<h1>Heading</h1>{anchors}<a href="https://other.example/">away</a><a href="#top">up</a>'
    )


@pytest.fixture
def site(tmp_path):
    entries = "".join(
        f"<url><loc>{url}</loc><lastmod>{lastmod}</lastmod></url>"
        for url, lastmod in LISTED.items()
    )
    files = {
        "index.html": page("/", "/hub/"),
        "hub/index.html": page("/hub/", "/hub/page/2/", "/hidden/"),
        "hub/page/2/index.html": page("/hub/page/2/", TOWN),
        TOWN_FILE: page(TOWN, "/"),
        "hidden/index.html": page("/hidden/", head='<meta name="robots" content="noindex">'),
        "old/index.html": f'<meta http-equiv="Refresh" content="0; url={BASE}/hub/">',
        "_redirects": "/atlas/old/ /atlas/hub/ 301\n# a comment\n",
        "site.css": "",
        "robots.txt": f"User-agent: *\nSitemap: {BASE}/sitemap.xml\n",
        "sitemap.xml": (
            f"<sitemapindex {XMLNS}><sitemap><loc>{BASE}/shard.xml</loc></sitemap></sitemapindex>"
        ),
        "shard.xml": f"<urlset {XMLNS}>{entries}</urlset>",
    }
    return written(tmp_path, files)


def written(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def test_a_sound_site_passes(site):
    assert crawl.problems(site, BASE) == crawl.problems(site, BASE + "/") == []
    assert crawl.sitemap_entries(site, BASE) == LISTED
    assert crawl.snapshot(site)[TOWN_FILE] == page(TOWN, "/").encode()


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        (TOWN_FILE, ">Title<", "> <", "has no title"),
        (TOWN_FILE, "Words", "", "has no description"),
        (TOWN_FILE, "</h1>", "</h1><h1>Again</h1>", "has 2 h1"),
        (TOWN_FILE, TOWN, "/hub/", "needs one canonical"),
        (TOWN_FILE, '"A & B"', "&quot;A&quot;", "JSON-LD"),
        (TOWN_FILE, '"A & B"', "NaN", "JSON-LD"),
        (TOWN_FILE, "<title>", '<meta name="robots" content="noindex"><title>', "not indexable"),
        (TOWN_FILE, '"/atlas/"', '"/atlas/gone/"', "gone/, which is missing"),
        (TOWN_FILE, '"/atlas/"', '"/atlas/old/"', "not canonical"),
        (TOWN_FILE, '"/atlas/"', '"/atlas/index.html"', "not canonical"),
        (TOWN_FILE, '"/atlas/"', '"/hub/"', "outside the base path"),
        ("hub/page/2/index.html", TOWN, "/", "cannot be reached"),
        ("hidden/index.html", "noindex", "all", "is not in the sitemap"),
        ("old/index.html", "/hub/", "/old/", "one hop"),
        ("_redirects", "/hub/", "/old/", "one hop"),
        ("robots.txt", "/atlas", "", "does not name the sitemap"),
        ("sitemap.xml", "shard.xml", "sitemap.xml", "no entries"),
        ("shard.xml", "/hub/<", "/a&b/<", "is not XML"),
        ("shard.xml", TOWN, "/hub/", "listed 2 times"),
        ("shard.xml", TOWN, "/old/", "not indexable"),
        ("shard.xml", TOWN, "/hub/grün/", "well-formed"),
        ("shard.xml", "00Z", "00", "bad lastmod"),
    ],
)
def test_a_planted_fault_is_found(site, name, old, new, problem):
    file = site / name
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    assert problem in "\n".join(crawl.problems(site, BASE))


@pytest.mark.parametrize("limit", ["SHARD_URLS", "SHARD_BYTES"])
def test_a_shard_over_a_limit_is_found(site, monkeypatch, limit):
    monkeypatch.setattr(crawl, limit, 2)
    assert crawl.problems(site, BASE) == [f"{BASE}/shard.xml: is too large for a shard"]


@pytest.mark.parametrize(
    ("removed", "referrers"),
    [
        ("hub/index.html", {"index.html", "old/index.html", "_redirects", "shard.xml"}),
        ("shard.xml", {"sitemap.xml"}),
        ("sitemap.xml", set()),
        ("robots.txt", set()),
    ],
)
def test_dangling_reports_only_references_to_missing_files(site, removed, referrers):
    (site / removed).unlink()
    assert {line.split(":")[0] for line in crawl.dangling(site, BASE)} == referrers
    assert crawl.problems(site, BASE)


HOMES = {"en": "/", "de": "/de/", "x-default": "/"}
CITY = {"en": "/cologne", "de": "/de/k%C3%B6ln", "x-default": "/cologne"}
ENGLISH, GERMAN = "cologne.html", "de/köln.html"


def version(language, paths):
    tags = (f'<link rel="alternate" hreflang="{c}" href="{BASE}{p}">' for c, p in paths.items())
    others = (code for code in paths if code not in (language, "x-default"))
    switcher = (f'<a hreflang="{code}" href="/atlas{paths[code]}">{code}</a>' for code in others)
    html = page(paths[language], head="".join(tags)) + "".join(switcher)
    return html.replace("<title>", f'<html lang="{language}"><title>')


@pytest.fixture
def bilingual(tmp_path):
    files = {
        "index.html": version("en", HOMES),
        "de/index.html": version("de", HOMES),
        ENGLISH: version("en", CITY),
        GERMAN: version("de", CITY),
        "de/coeln.html": f'<meta http-equiv="refresh" content="0; url={BASE}{CITY["de"]}">',
    }
    return written(tmp_path, files)


def test_sound_alternates_pass(bilingual):
    assert crawl.hreflang_problems(bilingual, BASE) == []
    city = CITY | {"de": "/de/köln"}
    expected = {"/": HOMES, "/de/": HOMES, "/cologne": city, "/de/köln": city}
    assert crawl.alternates(bilingual, BASE) == expected


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        pytest.param({"ja": "/ja/kerun"}, "kerun, which is missing", id="not published"),
        pytest.param({"de": "/de/"}, "names other versions", id="home page for a gap"),
        pytest.param({"de": "/de/cologne"}, "which is missing", id="another language's slug"),
        pytest.param({"x-default": "/"}, "none of its versions", id="one x-default for all"),
        pytest.param({"de": "/de/coeln"}, "which redirects", id="path from before a move"),
        ({"x-default": CITY["de"]}, "needs an x-default"),
        ({"de": "/de/köln"}, "not an absolute URL"),
        ({"DE": CITY["de"]}, "de 2 times"),
        ({"fr": CITY["de"]}, "is in de and not fr"),
        *(({code: "/"}, "not understand") for code in ("en-UK", "es-419", "fil", "jp", "de_AT")),
    ],
)
def test_a_wrong_set_is_found_even_if_its_pages_agree(bilingual, changes, problem):
    written(bilingual, {ENGLISH: version("en", CITY | changes)})
    written(bilingual, {GERMAN: version("de", CITY | changes)})
    for check in (crawl.hreflang_problems, crawl.problems):
        assert problem in "\n".join(check(bilingual, BASE))
    for check in (crawl.missing_alternates, crawl.dangling):
        assert ("has the alternate" in "\n".join(check(bilingual, BASE))) == ("missing" in problem)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("hreflang", "title", "names other versions"),
        ('hreflang="de"', 'title="de"', "not among its own alternates"),
        ('hreflang="x-default"', 'title="x"', "needs an x-default"),
        ('<link rel="alternate"', '<p><link rel="alternate"', "not among its own alternates"),
        (f'"en" href="{BASE}', '"en" href="/atlas', "not an absolute URL"),
        ("<title>", '<meta name="robots" content="noindex"><title>', "not indexable"),
        (f'"canonical" href="{BASE}/de', f'"canonical" href="{BASE}', "not indexable"),
        ('<html lang="de"', '<html lang="en"', "is in en and not de"),
        ('href="/atlas/cologne"', 'href="/atlas/"', "switcher that disagrees"),
    ],
)
def test_a_fault_in_one_version_is_found(bilingual, old, new, problem):
    written(bilingual, {GERMAN: version("de", CITY).replace(old, new)})
    assert problem in "\n".join(crawl.hreflang_problems(bilingual, BASE))
