"""Real Hugo and real Astro build exports, by the recipes in `docs/how-to/export.md`.

They use the example's rows for four countries, or all with `WHOLE_EXAMPLE=1`. Outside `.ci/run`,
put `hugo` and `node` on `PATH`, and install `astro@5` with npm into `~/.cache/seo-pipeline/astro`.
"""

import csv
import json
import os
import shutil
from contextlib import closing
from urllib.parse import unquote

import pytest
import yaml
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.exports import HOSTILE_CELLS, exported
from seo_pipeline_tests.support.generators import Astro, Hugo
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.test_example_content import EXAMPLE, airports

pytestmark = pytest.mark.slow

BASE_URL = "https://airports.example"


@pytest.fixture(
    params=[(Hugo, "markdown"), (Astro, "markdown"), (Astro, "json")],
    ids=lambda p: f"{p[0].__name__}-{p[1]}",
)
def site(request, tmp_path):
    kind, output_format = request.param
    generator = kind(tmp_path / "site")
    generator.destination = {"path": str(generator.export), "format": output_format}
    return generator


def built_page(site, url):
    file = site.built / url.strip("/")
    return LexborHTMLParser((file if file.is_file() else file / "index.html").read_text("utf-8"))


def assert_sound(site):
    """Each exported page is at its URL with its own words, and each link leads to one of them."""
    pages, linked = exported(site.export), set()
    for url, page in pages.items():
        built = built_page(site, url)
        assert built.css_first("title").text() == page["title"]
        assert built.css_first("link[rel=canonical]").attributes["href"] == page["canonical"]
        assert (
            built.css_first("main").text().split() == LexborHTMLParser(page["body"]).text().split()
        )
        hrefs = (anchor.attributes["href"] for anchor in built.css("a"))
        linked |= {unquote(href) for href in hrefs if href.startswith("/")}
    assert linked <= pages.keys()
    return pages, linked


def test_the_example_is_built_and_its_links_resolve(site, tmp_path):
    example = tmp_path / "example"
    shutil.copytree(EXAMPLE, example, ignore=shutil.ignore_patterns("public", ".seo-pipeline"))
    rows = airports()
    if not os.environ.get("WHOLE_EXAMPLE"):
        rows = [row for row in rows if row["iso_country"] in ("NO", "IS", "NZ", "PE")]
    with (example / "airports.csv").open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    config = yaml.safe_load((example / "site.yaml").read_text("utf-8"))
    config["destination"] = site.destination
    (example / "site.yaml").write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
    with closing(Driver(example)) as driver:
        driver.run()
        assert list(driver.statuses()) == ["succeeded"]
    site.build()

    pages, linked = assert_sound(site)
    assert sum(page["type"] == "airport" for page in pages.values()) == len(rows)
    assert linked >= pages.keys() - {"/", "/about/"} and {"/", "/about/"} <= pages.keys()
    assert crawl.dangling(site.built, BASE_URL) == []
    oslo = next(url for url, page in pages.items() if page["key"] == "ENGM")
    airport, trail = (json.loads(script.text()) for script in built_page(site, oslo).css("script"))
    assert airport["iataCode"] == "OSL" and len(trail["itemListElement"]) == 3


@pytest.mark.parametrize("site", [(Hugo, "markdown")], indirect=True)
def test_a_pages_versions_name_each_other(site, tmp_path):
    atlas = Atlas(tmp_path / "atlas")
    atlas.config |= {"destination": site.destination, "base_url": BASE_URL}
    atlas.save()
    with closing(Driver(atlas.directory)) as driver:
        driver.run()
    site.build()
    assert crawl.hreflang_problems(site.built, BASE_URL) == []
    sets = crawl.alternates(site.built, BASE_URL)
    assert (len(sets), sets["/japan/tokyo/"]["de"]) == (27, "/de/japan/tokio/")


TOWN = """\
<h1>Town {{ row.id }}</h1>

    <p id="cell" title="{{ row.notes }}">{{ row.notes }}</p>

<pre>
{{ row.notes }}

    {{ row.notes }}</pre>
<p id="joined">{{ row.notes }}<b>{{ row.notes }}</b></p>
<script id="data" type="application/json">

{{ row.notes | tojson }}</script>
"""


@on_sqlite
def test_hostile_cells_show_as_text_at_any_url_and_old_urls_redirect(project, driver, site):
    paths = [
        "index/",
        "_index/",
        "köln/",
        "東京/",
        "Upper/",
        "a.b/",
        "x.en/",
        "x/",
        "1.html",
        "a b/",
    ]
    paths += ["1.php", "bare", "q&a+c,d/", "x/y/", "x/y/z/"]
    project.rows = [
        {"id": str(n), "region": "R", "population": n, "notes": cell, "path": f"{n}/"}
        for n, cell in enumerate(HOSTILE_CELLS)
    ]
    for row, path in zip(project.rows[1:], paths, strict=False):
        row["path"] = path
    project.write("templates/town.html", TOWN)
    project.config |= {"destination": site.destination, "base_url": BASE_URL}
    project.config["urls"] = {"trailing_slash": "keep"}
    project.config["page_types"]["town"] |= {
        "url": "{{ parent.url }}{{ row.path }}",
        "title": "{{ row.notes }}",
        "description": "{{ row.notes }}",
        "noindex": "row.id == '1'",
    }
    for first in ("old/", "new/"):
        project.rows[0]["path"] = first
        project.save()
        driver.run()
    assert driver.statuses() == {"succeeded": len(project.rows) + 1}
    site.build()

    assert_sound(site)
    for row in project.rows:
        built, cell = built_page(site, f"/r/{row['path']}"), row["notes"]
        assert built.css_first("title").text() == " ".join(cell.split())
        assert built.css_first("#cell").text() == built.css_first("#cell").attrs["title"] == cell
        assert built.css_first("pre").text() == f"{cell}\n\n    {cell}"
        assert built.css_first("#joined").text() == cell * 2
        assert json.loads(built.css_first("#data").text()) == cell
        tags = [node.tag for node in built.css("main *") if node.tag != "div"]
        assert tags == ["h1", "p", "pre", "p", "b", "script"]
        assert bool(built.css("meta[name=robots]")) == (row["id"] == "1")
    assert not (site.built / "r/old").exists()
    assert "/r/old/ /r/new/ 301" in (site.built / "_redirects").read_text()
