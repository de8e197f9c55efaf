"""Naming translations and choosing locales, in each command."""

import csv
import json

import pytest

from seo_pipeline.content import site_messages
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import stale_sections
from seo_pipeline.operations.locales import locale_status
from seo_pipeline.stages.plan import tally
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.written_site import with_model


@pytest.fixture
def project(tmp_path):
    return Atlas(tmp_path / "atlas")


def report(project, *args):
    return command(project, *args, "--json").site


def names(project, *args):
    listed = report(project, *args)
    return sorted(one["page"] for one in listed.get("pages", listed.get("jobs")))


def explained(project, name):
    return json.loads(command(project, "explain", name, "--json").out)


def published(project):
    return {code: own["published"] for code, own in report(project, "status")["locales"].items()}


@on_sqlite
def test_plan_and_status_count_each_locale_and_name_what_it_lacks(project, driver):
    said = command(project, "plan", "--limit", 3).out
    assert "  locale ja: 5 pages; 5 added, 4 untranslated\n" in said
    assert "    untranslated city/2@ja  name_ja is empty\n" in said
    assert "and 1 more; `seo-pipeline plan --limit 4` lists them" in said
    project.config["page_types"]["city"]["review"] = "all"
    project.set("Cairo", population="many")
    driver.run()
    status = report(project, "status")
    assert status["locales"]["ar"] == {
        "pages": 7,
        "published": 3,
        "waiting": 0,
        "in_review": 3,
        "failed": 1,
        "untranslated": 2,
        "causes": {"city/4@ar": "name_ar is empty", "city/6@ar": "name_ar is empty"},
        "fallbacks": status["locales"]["ar"]["fallbacks"],
        "missing_messages": 0,
        "dropped": False,
    }
    assert list(status["locales"]["ar"]["fallbacks"]) == ["summary_ar"]
    by_type = status["numbers"]["page_types"]
    assert {name: own["succeeded"] for name, own in by_type.items()} == {"country": 11, "city": 0}
    line = "  locale ar: 3 of 7 pages published, 3 in review, 1 failed, 2 untranslated\n"
    assert line in command(project, "status").out
    again = driver.plan()
    assert not again.is_new
    assert again.summary.locales["ar"].items() >= {"untranslated": 2, "fates": {}}.items()


def test_plan_and_status_count_the_messages_that_a_catalog_lacks(project, driver, monkeypatch):
    def missing(name):
        return [own["missing_messages"] for own in report(project, name)["locales"].values()]

    project.write("templates/country.html", "<h1>{{ _('Cities') }}</h1>{{ _('Map') }}")
    project.write("locales/de.po", 'msgid "Map"\nmsgstr "Karte"\n')
    driver.plan()
    hint = "locales/de.po lacks 1 message of the templates; run `seo-pipeline locales extract`"
    for name in "plan", "status":
        assert missing(name) == [0, 1, 2, 2]
        assert hint in command(project, name).out
    project.write("locales/de.po", 'msgid "Map\n')
    assert missing("status") == [0, 1, 2, 2]

    def refuse(*_):
        raise InputError("a newer version stored this")

    locale_status.missing_messages.cache_clear()
    monkeypatch.setattr(site_messages, "Translations", refuse)
    assert "locales/de.po cannot be read" in command(project, "status").out
    locale_status.missing_messages.cache_clear()


@on_sqlite
def test_people_read_a_translations_url_findings_and_columns(project, driver):
    project.config["page_types"]["country"]["url"] = "/{{ row.country }}/"
    project.config["page_types"]["city"]["url"] = "{{ parent.url }}{{ row.name }}/"
    project.save()
    driver.run()
    real = "https://atlas.example/ja/%E6%97%A5%E6%9C%AC/%E6%9D%B1%E4%BA%AC/"
    for args in ("pages", "list"), ("explain", "city/3@ja"):
        assert " https://atlas.example/ja/日本/東京/" in command(project, *args).out
        assert real in command(project, *args, "--json").out
    assert real in command(project, "pages", "list", "--csv").out
    findings = explained(project, "city/2@ar")["findings"]
    (message,) = (one["message"] for one in findings if one["check"] == "untranslated")
    assert f"untranslated (note), body: {message}" in command(project, "explain", "city/2@ar").out

    project.set("Munich", summary_ar="مدينة")
    project.set("Cologne", summary="On the Rhine")
    driver.plan()
    assert " summary_ar: " in command(project, "explain", "city/1@ar").out
    assert " summary: " in command(project, "explain", "city/2@ar").out  # it falls back
    row = json.loads(command(project, "review", "show", "city/2@ar", "--json").out)["rows"][0]
    assert (row["name_ar"], row["summary"]) == ("كولونيا", "On the Rhine")
    row = json.loads(command(project, "review", "show", "country/Egypt@ar", "--json").out)["rows"][
        0
    ]
    assert (row["country_ar"], row["country"]) == ("مصر", "Egypt")
    assert "country (original)" not in row


@on_sqlite
def test_a_translation_is_named_in_any_case_and_a_gap_is_explained(project, driver, monkeypatch):
    monkeypatch.setattr(tally, "_MOST_UNTRANSLATED", 2)
    project.rows.append(project.row("Luxor") | {"id": "3@de", "name": "Aswan"})
    project.config["pages"] = {"about": {"url": "/about/", "title": "About", "locales": ["en"]}}
    project.config["pages"]["about"] |= {"description": "Us", "template": "about.html"}
    project.write("about.html", "<h1>About</h1>")
    project.save()
    driver.run()
    titles = {"city/1@DE": "München", "atlas:city/1@en": "Munich", "city/3@de": "Aswan"}
    assert {name: explained(project, name)["title"] for name in titles} == titles
    page = explained(project, "/de/deutschland/koln/")
    assert (page["page"], page["type"], page["locale"]) == ("city/2@de", "city", "de")
    assert page["source"]["version"] == explained(project, "city/2")["source"]["version"]
    states = [one["state"] for one in page["versions"]]
    assert states == ["published", "published", "untranslated: name_ja is empty", "published"]
    assert "<h1>東京</h1>" in command(project, "render", "city/3@JA").out
    for asked, why in {
        ("explain", "city/2@ja"): "city/2@ja has no page, as it is untranslated: name_ja is empty",
        ("explain", "city/6@ja"): "untranslated: `seo-pipeline render` names the empty cell",
        ("render", "city/6@ja"): "city/6@ja has no page, as it is untranslated: name_ja is empty",
        ("explain", "about/page@de"): "de is not among the `locales` of about",
        ("explain", "city/9@ja"): "there is no page 'city/9@ja'",
    }.items():
        result = command(project, *asked)
        assert result.code == 2 and why in result.err


def test_lists_and_decisions_keep_to_a_locale(project, driver):
    project.config["page_types"]["country"]["review"] = "all"
    project.save()
    driver.run()
    cities = ["city/1@ja", "city/3@ja", "city/4@ja"]
    assert names(project, "pages", "list", "--type", "city", "--locale", "JA") == cities
    assert len(names(project, "pages", "list", "--type", "city")) == 17
    assert names(project, "pages", "list", "--search", "city/tok@de") == ["city/3@de"]
    table = command(project, "pages", "list", "--locale", "en", "--csv").out.splitlines()
    header, first, *_ = csv.reader(table)
    assert (header[-2:], first[0], first[-2:]) == (["site", "locale"], "city/1", ["atlas", "en"])
    waiting = report(project, "jobs", "list", "--locale", "ja", "--status", "pending")["jobs"]
    assert sorted(job["page"] for job in waiting) == cities
    assert "waits for its parent country/Japan@ja to be published" in {j["reason"] for j in waiting}

    queue = report(project, "review", "list", "--locale", "ja")
    assert (queue["total"], len(queue["pages"]), set(queue["causes"].values())) == (2, 2, {2})
    check = next(iter(queue["causes"]))
    approve = "review", "approve", "--check", check, "--all-causes"
    assert report(project, *approve, "--locale", "ja")["done"] == 2
    assert report(project, "jobs", "cancel", "--status", "pending", "--locale", "de")["done"] == 4
    assert report(project, "jobs", "retry", "--status", "canceled", "--locale", "ar")["done"] == 0
    driver.run()
    assert published(project) == {"en": 0, "de": 0, "ja": 5, "ar": 0}
    for args in ("run",), ("pages", "list"), ("jobs", "list"), approve, ("rollback", "--to", "1h"):
        result = command(project, *args, "--locale", "fr")
        assert result.code == 2 and "no locale 'fr'; choose from en, de, ja, ar" in result.err


@pytest.mark.slow
@on_sqlite
def test_a_rollback_keeps_to_a_locale_and_a_dropped_one_can_still_be_read(project, driver):
    driver.run()
    project.set("Tokyo", population="3")
    driver.run()
    project.set("Munich", population="2")
    driver.run()
    last = report(project, "deploys", "list")["deploys"][0]["id"]
    assert report(project, "rollback", "--deploy", last, "--locale", "de")["restored"] == 1
    assert [explained(project, f"city/1@{code}")["pinned"] for code in ("de", "ar")] == [
        True,
        False,
    ]
    assert report(project, "release", "--all", "--locale", "ar")["done"] == 0

    del project.config["locales"]["de"]
    project.save()
    driver.plan()
    assert "locale de: no longer in site.yaml; 7 still published" in command(project, "status").out
    assert len(names(project, "jobs", "list", "--locale", "de")) == 7
    for args in ("explain",), ("review", "show"), ("jobs", "show"):
        assert command(project, *args, "city/1@de").code == 0
    assert command(project, "review", "edit", "city/1@de", "--title", "Minga").code == 2
    assert "its locale is no longer in site.yaml" in command(project, "rollback", "city/3@de").err
    driver.run()
    assert published(project) == {"en": 9, "ja": 5, "ar": 7}


@pytest.mark.slow
@on_sqlite
def test_a_run_covers_one_locale_or_one_of_its_partitions(project, database_url):
    project.rows.append(project.row("Luxor") | {"id": "7@ar", "name": "Aswan"})
    project.config["feeds"] = {"new": {"type": "city", "url": "/ja/feed.xml", "locale": "ja"}}
    project.config["redirects"] = project.write("old.csv", "from,to\n/arabic/,/ar/").name
    project.save()
    assert command(project, "run", "--locale", "de").code == 0
    assert published(project) == {"en": 0, "de": 7, "ja": 0, "ar": 0}
    assert not (project.public / "ja").exists()
    assert crawl.problems(project.public, project.base_url) == []
    assert command(project, "run", "--partition", "city@ja/0000").code == 0
    assert {"index.html", "404.html", "feed.xml"} < crawl.snapshot(project.public / "ja").keys()
    assert crawl.problems(project.public, project.base_url) == []
    assert published(project) == {"en": 0, "de": 7, "ja": 5, "ar": 0}
    assert command(project, "run", "--page", "city/3@AR").code == 0
    assert published(project) == {"en": 0, "de": 7, "ja": 5, "ar": 2}
    assert command(project, "run", "--page", "city/7@ar").code == 0  # Aswan, in English
    assert published(project) == {"en": 2, "de": 7, "ja": 5, "ar": 2}


@pytest.mark.slow
@on_sqlite
def test_a_locales_sections_are_tried_priced_and_refreshed(project, driver):
    with ModelServer() as server:
        with_model(project, server)
        section = {"model": "writer", "prompt": "intro.txt", "max_tokens": 100}
        project.config["page_types"]["city"] |= {
            "sections": {"intro": section},
            "refresh_after": "1d",
        }
        project.write("intro.txt", "Introduce {{ row.name }} in {{ page.language_name }}.")
        project.write("bold.txt", "Praise {{ row.name }}.")
        project.write("templates/city.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        project.save()
        assert report(project, "plan")["models"]["writer"]["calls"] == 17
        args = "try", "city", "--locale", "ja", "--prompt", "intro=bold.txt", "--json"
        tried = json.loads(command(project, *args).out)
        assert (tried["type"], tried["locale"], tried["pages_of_type"]) == ("city", "ja", 3)
        asked = {p["page"]: p["sections"]["intro"]["prompt"] for p in tried["prompts"][1]["pages"]}
        assert "Praise 東京." in asked["city/3@ja"]
        assert "did you mean 'ja'" in command(project, "try", "city", "--locale", "jaa").err
        driver.plan()
        assert report(project, "plan")["models"]["writer"]["calls"] == 14
        driver.run()
        driver.pass_time(2 * 86400)
        assert stale_sections.refresh(driver.worker()) == 17


@pytest.mark.slow
@on_sqlite
def test_an_approval_in_staging_counts_for_that_translation_alone(project, driver, monkeypatch):
    project.config["page_types"]["country"]["review"] = "all"
    staging = {"base_url": "https://staging.example", "destination": {"path": "staged"}}
    project.config["environments"] = {"staging": staging}
    project.save()
    with monkeypatch.context() as patched:
        patched.setenv("SEO_PIPELINE_ENV", "staging")
        staged = Driver(project.directory)
        staged.run()
        staged.close()
        assert command(project, "review", "approve", "country/Japan@de").code == 0
    driver.run()
    assert published(project) == {"en": 0, "de": 2, "ja": 0, "ar": 0}
