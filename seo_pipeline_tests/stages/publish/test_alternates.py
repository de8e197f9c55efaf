"""A page names exactly its versions that are live and indexable, whatever happens to them."""

import re
import shutil
from collections import defaultdict
from contextlib import closing
from unittest.mock import patch
from urllib.parse import unquote

import pytest
import sqlalchemy as sa

from seo_pipeline.ledger.db import schema
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import listed, on_sqlite, redirects

ALL = {"en", "de", "ja", "ar", "x-default"}
TOKYO, MUNICH = "/japan/tokyo/", "/germany/munich/"
BARE_LAYOUT = """<!DOCTYPE html><html lang="{{ language }}"><head><title>{{ title }}</title>
<link hreflang="en" type="application/atom+xml" rel="alternate" href="https://example.com/a.xml">
<link rel="canonical" href="{{ canonical }}"></head><body>{{ content }}</body></html>"""


@pytest.fixture
def project(tmp_path):
    """Each version of a page shows that page's key, so the files tell which belong together."""
    atlas = Atlas(tmp_path / "atlas")
    atlas.config["publishing"] = {"change_guard": dict.fromkeys(["removed", "moved", "noindex"])}
    for own in atlas.config["page_types"].values():
        text = (atlas.directory / own["template"]).read_text()
        atlas.write(own["template"], text + "<p>key {{ page.key }}</p>")
    return atlas


def due(project):
    """Work out what `crawl.alternates` should find, from all but the tags."""
    versions = defaultdict(dict)
    for name, body in crawl.snapshot(project.public).items():
        text = body.decode()
        url = re.search(r'rel="canonical" href="(.*?)"', text)
        path = url and unquote(url[1]).removeprefix(project.base_url)
        is_own = path and f"/{name}" in (f"{path}index.html", f"{path}.html")
        if is_own and '"noindex"' not in text and "/page/" not in path:
            key = re.search(r">key (.*?)<", text)
            versions[key and key[1]][re.search(r'lang="(.*?)"', text)[1]] = path
    return {
        path: paths | ({"x-default": paths["en"]} if "en" in paths else {})
        for paths in versions.values()
        for path in paths.values()
        if len(paths) > 1
    }


def checked(project):
    assert crawl.hreflang_problems(project.public, project.base_url) == []
    found = crawl.alternates(project.public, project.base_url)
    assert found == due(project)
    return found


def run(project, driver):
    project.save()
    driver.run()
    assert audit(driver.worker(), rate=1e9).findings == []
    return checked(project)


def do(project, *words):
    result = command(project, *words)
    assert result.code == 0, result


def revisions(driver):
    with driver.read() as tx:
        return len(tx.scalars(sa.select(schema.revisions.c.id)))


def test_alternates_follow_a_move_and_a_removal_and_move_no_lastmod(project, driver):
    sets = run(project, driver)
    assert crawl.problems(project.public, project.base_url) == []
    assert len(sets) == 31
    assert sets["/"] == {"en": "/", "de": "/de/", "ja": "/ja/", "ar": "/ar/", "x-default": "/"}
    assert sets[TOKYO].keys() == ALL
    assert sets["/japan/kyoto/"].keys() == {"en", "ja", "x-default"}
    assert "/egypt/luxor/" not in sets
    dates, made = listed(project), revisions(driver)

    driver.pass_time(3600)
    project.set("Tokyo", name_de="Edo")
    project.set("Munich", name_ja="")
    driver.plan()
    driver.work()
    assert "hreflang=" not in (project.public / "de/japan/edo/index.html").read_text()
    gone, sets = sets[MUNICH]["ja"], run(project, driver)
    assert sets[TOKYO]["de"] == "/de/japan/edo/"
    assert sets[MUNICH].keys() == ALL - {"ja"}
    changed = {path for path, _ in dates.items() ^ listed(project).items()}
    assert {path for path in map(unquote, changed) if path.count("/") > 3} == {
        "/de/japan/tokio/",
        "/de/japan/edo/",
        gone,
    }
    assert all(path.startswith(("/de/", "/ja/")) for path in changed)
    assert revisions(driver) == made + 1


@pytest.mark.slow
@on_sqlite
def test_alternates_follow_what_people_decide_in_one_locale(project, driver):
    city = project.config["page_types"]["city"]
    city["localized"] += ["hidden", "same_as"]
    city |= {"noindex": "row.hidden", "canonical": "row.same_as"}
    for row in project.rows:
        for suffix in ("", "_de", "_ja", "_ar"):
            row[f"hidden{suffix}"] = row[f"same_as{suffix}"] = ""
    first = run(project, driver)

    project.set("Tokyo", hidden_de="yes")
    project.set("Munich", same_as_ar="/de/deutschland/")
    sets = run(project, driver)
    assert (sets[TOKYO].keys(), sets[MUNICH].keys()) == (ALL - {"de"}, ALL - {"ar"})
    do(project, "rollback", "city/3@de")
    assert checked(project)[TOKYO] == first[TOKYO]
    project.set("Munich", same_as_ar="")

    do(project, "unpublish", "city/3@ja")
    assert checked(project)[TOKYO].keys() == ALL - {"ja"}
    do(project, "unpublish", "city/3")
    assert checked(project)["/de/japan/tokio/"].keys() == {"de", "ar"}
    for name in ("city/3", "city/3@ja"):
        do(project, "release", name)
    assert run(project, driver) == first

    city["review"] = "all"
    project.set("Luxor", name_de="Luxor", name_ar="الأقصر")
    project.set("Tokyo", name_de="Edo", hidden_de="")
    assert run(project, driver) == first
    do(project, "review", "approve", "city/6@de")
    for name in ("city/6@ar", "city/3@de"):
        do(project, "review", "reject", name, "--reason", "wrong name")
    luxor = {"en": "/egypt/luxor/", "de": "/de/agypten/luxor/", "x-default": "/egypt/luxor/"}
    assert run(project, driver) == first | dict.fromkeys(luxor.values(), luxor)

    project.drop("Munich")
    assert not any("mun" in path for path in run(project, driver))


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize("home", [True, {"lists": {"cities": {"type": "city"}}}], ids=["", "lists"])
def test_alternates_follow_the_settings(project, driver, home):
    locales, types = project.config["locales"], project.config["page_types"]
    if home is not True:
        project.write(
            "home.html", '{% for c in lists.cities %}<a href="{{ c.url }}">a</a>{% endfor %}'
        )
        project.config["home"] = home | {"template": "home.html"}
    del project.config["locales"]
    assert run(project, driver) == {}
    dates = listed(project)

    driver.pass_time(3600)
    project.config["locales"] = locales
    first = run(project, driver)
    assert (first["/"].keys(), first[TOKYO].keys()) == (ALL, ALL)
    assert listed(project).items() >= dates.items()

    german = locales.pop("de")
    assert run(project, driver)[TOKYO].keys() == ALL - {"de"}
    assert not (project.public / "de").exists()
    locales["de"] = german
    assert run(project, driver) == first

    german["prefix"] = "/deutsch"
    sets = run(project, driver)
    assert (sets["/"]["de"], sets[TOKYO]["de"]) == ("/deutsch/", "/deutsch/japan/tokio/")
    assert redirects(project)["/de/japan/tokio/"] == "/deutsch/japan/tokio/"
    assert redirects(project)["/de/"] == "/deutsch/"

    project.set("Luxor", name_de="Luxor")
    driver.plan()
    driver.work()  # its English version is owed a new alternate under the type's old name
    types["town"] = types.pop("city") | {"renamed_from": "city"}
    if home is not True:
        project.config["home"]["lists"] = {"cities": {"type": "town"}}
    renamed = run(project, driver)
    assert renamed.items() > sets.items() and "/egypt/luxor/" in renamed
    assert crawl.problems(project.public, project.base_url) == []
    assert listed(project).items() >= dates.items()


@pytest.mark.slow
@on_sqlite
def test_bare_paths_under_a_base_path_in_a_layout_that_prints_no_tags(project, driver):
    project.config |= {
        "base_url": "https://example.org/atlas",
        "home": {"children": {"per_page": 2}},
    }
    project.config["urls"] = {"trailing_slash": False}
    sets = run(project, driver)
    assert (sets["/"]["de"], sets["/japan/tokyo"]["de"]) == ("/de", "/de/japan/tokio")
    project.write("layout.html", BARE_LAYOUT)
    project.config["layout"] = "layout.html"
    project.save()
    driver.run()
    assert checked(project) == sets
    assert "languages" not in (project.public / "de.html").read_text()


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize("path", ["/de/japan/tokio/", "/de/"])
def test_a_file_that_could_not_be_written_is_named_by_none(project, driver, path):
    in_the_way = project.write(f"public{path}index.html", "Someone else's page")
    project.save()
    driver.run()
    sets = checked(project)
    assert sets[TOKYO if "tokio" in path else "/"].keys() == ALL - {"de"}
    in_the_way.unlink()
    if "tokio" in path:
        do(project, "jobs", "retry", "city/3@de")
    assert run(project, driver)[path].keys() == ALL


@on_sqlite
def test_alternates_in_a_bucket(project, driver, bucket):
    project.config["destination"] = bucket.settings

    def downloaded():
        project.save()
        driver.run()
        shutil.rmtree(project.public, ignore_errors=True)
        bucket.download(project.public)
        return checked(project)

    assert len(downloaded()) == 31
    project.set("Tokyo", name_de="Edo", name_ja="")
    sets = downloaded()
    assert (sets[TOKYO].keys(), sets[TOKYO]["de"]) == (ALL - {"ja"}, "/de/japan/edo/")


@pytest.mark.slow
def test_a_lost_ledger_is_restored_or_adopts_the_site_and_nothing_changes(project, database_url):
    def run_anew():
        project.save()
        with closing(Driver(project.directory)) as driver:
            driver.pass_time(3600 * len(runs))
            runs.append(run(project, driver))

    runs, backup = [], project.directory.with_name("backup")
    project.set("Cologne", name_de="München")
    run_anew()
    do(project, "ledger", "backup", backup)
    project.set("Tokyo", name_de="Edo")
    project.set("Luxor", name_de="Luxor")
    run_anew()
    before = crawl.snapshot(project.public)

    do(project, "ledger", "restore", backup, "--replace")
    run_anew()
    assert crawl.snapshot(project.public) == before

    shutil.rmtree(project.directory / ".seo-pipeline")
    with patch.dict("os.environ", SEO_PIPELINE_DATABASE_URL=""):
        do(project, "adopt")
        run_anew()
    assert crawl.snapshot(project.public) == before


@on_sqlite
def test_a_version_taken_down_under_a_pause_is_named_by_none(project, driver):
    run(project, driver)
    project.config["locales"]["de"]["title"] = "Geplant"
    project.save()
    driver.plan()
    do(project, "pause", "--reason", "a test")
    do(project, "unpublish", "city/3@ja")
    assert checked(project)[TOKYO].keys() == ALL - {"ja"}
    assert not any(b"Geplant" in body for body in crawl.snapshot(project.public).values())
