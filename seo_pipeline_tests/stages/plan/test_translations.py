"""Which pages a site's locales ask for, with which cells, and what a change to one touches."""

import pytest
import sqlalchemy as sa

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.db import schema
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan.diff import compare
from seo_pipeline.stages.plan.inputs import take_snapshot
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import (
    html,
    listed,
    on_sqlite,
    publish,
    redirects,
    writes,
    written_since,
)
from seo_pipeline_tests.support.written_site import towns, with_model, with_section


def with_columns(project, count=4, codes=("de",)):
    del project.rows[count:]
    for row in project.rows:
        for code in codes:
            row[f"name_{code}"] = row["name"].replace("Town", f"Stadt {code}".removesuffix(" de"))
            row[f"region_{code}"] = row["region"].replace("Region", "Gebiet")


def with_locale(project, code="de", **settings):
    project.config.setdefault("locales", {})[code] = settings
    project.config["page_types"]["region"]["localized"] = ["region"]
    towns(project).update(localized=["name", "region"], require=["name"])


@pytest.fixture
def german(project):
    with_columns(project)
    with_locale(project)
    return project


def planned(project, driver):
    project.save()
    return driver.plan()


def revision_count(driver):
    with driver.read() as tx:
        return tx.scalars(sa.select(sa.func.count()).select_from(schema.revisions))[0]


def test_a_translation_has_its_own_cells_and_one_edit_makes_one_revision(german, driver):
    german.rows[1]["name_de"] = ""
    german.rows[3]["region_de"] = ""
    summary = publish(german, driver).summary
    assert "Stadt 1 lies in Gebiet 1" in html(german, "/de/gebiet-1/stadt-1/")
    assert {path for path in listed(german) if path.startswith("/de/")} == {
        *("/de/", "/de/gebiet-1/", "/de/gebiet-2/", "/de/gebiet-3/"),
        *("/de/gebiet-1/stadt-1/", "/de/gebiet-3/stadt-3/", "/de/gebiet-1/stadt-4/"),
    }
    assert "Stadt 4 lies in Region 1" in html(german, "/de/gebiet-1/stadt-4/")
    assert summary.locales["de"] == {
        "pages": 6,
        "fates": {"added": 6},
        "untranslated": 1,
        "causes": {"town/2@de": "name_de is empty"},
        "fallbacks": {"region_de": 1},
    }

    before, files = revision_count(driver), writes(german)
    german.rows[2]["name_de"] = "STADT 3"
    driver.pass_time(60)
    summary = publish(german, driver).summary
    assert revision_count(driver) == before + 1
    assert summary.locales["en"]["fates"] == {}
    pages = {name for name in written_since(german, files) if name.endswith(".html")}
    assert pages == {"de/gebiet-3/stadt-3/index.html", "de/gebiet-3/index.html"}

    german.rows[2]["name_de"], german.rows[1]["name_de"] = "", "Stadt 2"
    assert publish(german, driver).summary.locales["de"]["fates"]["removed"] == 1
    assert "/de/gebiet-3/stadt-3/" not in listed(german)
    assert {"/de/gebiet-2/stadt-2/", "/region-3/town-3/"} <= listed(german).keys()


@on_sqlite
@pytest.mark.parametrize("had_columns", [True, False])
def test_adding_locales_moves_and_buys_nothing_of_the_live_pages(project, driver, had_columns):
    del project.rows[2:]
    if had_columns:
        with_columns(project, codes=["de", "fr"])
    with ModelServer() as server:
        with_model(project, server)
        with_section(project, "intro", "Describe this town.\n{{ row | facts }}")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        publish(project, driver)
        for code, language in (("de", "German"), ("fr", "French")):
            dated, made = listed(project), revision_count(driver)
            server.calls.clear()
            driver.pass_time(60)
            with_columns(project, codes=[code])
            with_locale(project, code)
            publish(project, driver)
            assert dated.items() <= listed(project).items()
            assert revision_count(driver) == made + 4
            prompts = [call.prompt for call in server.calls]
            assert len(prompts) == 2
            assert all(p.endswith(f"\n\nWrite in {language}.") for p in prompts)
            assert all("name: Stadt" in p and "name_" not in p for p in prompts)


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("own_query", [False, True])
def test_sections_and_their_edits_outlast_later_translations(project, driver, own_query):
    with_columns(project, count=2)
    if own_query:
        project.config["tables"] = {"towns": "towns.csv"}
        towns(project)["source"] = {"query": "select * from towns"}
    with ModelServer() as server:
        with_model(project, server)
        with_section(project, "intro", "{{ row | facts }}\n{{ parent.row | facts }}")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        publish(project, driver)
        edit = ["town/2", "--section", "intro=A person wrote this."]
        assert command(project, "review", "edit", *edit).code == 0
        publish(project, driver)
        server.calls.clear()
        with_locale(project)
        publish(project, driver)
        with_columns(project, codes=["fr"])
        with_locale(project, "fr")
        project.write("templates/town.html", "<h1>{{ row.name }}!</h1>{{ sections.intro }}")
        publish(project, driver)
        assert [call.prompt.split()[-1] for call in server.calls] == ["German."] * 2 + [
            "French."
        ] * 2
        assert "Town 2!</h1><p>A person wrote this." in html(project, "/region-2/town-2/")

        server.calls.clear()
        assert command(project, "review", "regenerate", "town/1").code == 0
        publish(project, driver)
        assert ["name: Town 1" in call.prompt for call in server.calls] == [True]


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("required", [["name"], []])
def test_a_new_locale_undoes_no_rollback_and_no_unpublishing(project, driver, required):
    with_columns(project, count=2)
    publish(project, driver)
    project.rows[0]["population"] = "77777"
    publish(project, driver)
    for words in (("rollback", "town/1"), ("unpublish", "town/2")):
        assert command(project, *words).code == 0
    with_locale(project)
    towns(project)["require"] = required
    for name in ("Stadt", "Dorf"):
        for row in project.rows:
            row["name_de"] = f"{name} {row['id']}"
        publish(project, driver)
        assert "77777" not in html(project, "/region-1/town-1/")
        assert "/region-2/town-2/" not in listed(project)
    assert command(project, "release", "town/1").code == 0
    publish(project, driver)
    assert "77777" in html(project, "/region-1/town-1/")


@on_sqlite
def test_a_locale_does_not_become_the_default_language_in_one_step(german, driver):
    planned(german, driver)
    german.config |= {"language": "de", "locales": {}}
    with pytest.raises(InputError, match=r"site\.yaml:\d+: language: de is one of .* under /de"):
        planned(german, driver)


@on_sqlite
@pytest.mark.parametrize("translated", [0, 3])
def test_a_group_is_named_by_whichever_row_has_its_translation(german, driver, translated):
    german.rows[3 - translated]["region_de"] = ""
    planned(german, driver)
    assert driver.page("region/Region 1@de").path == "/de/gebiet-1/"


@on_sqlite
def test_no_translation_takes_the_name_of_another_rows_page(german, driver):
    german.rows[1]["id"] = "1@de"
    causes = planned(german, driver).summary.locales["de"]["causes"]
    assert causes == {"town/1@de": "the row with the key '1@de' has its name"}


@on_sqlite
def test_a_prompt_that_names_its_language_is_sent_as_written(german, driver):
    del german.rows[1:]
    with ModelServer() as server:
        with_model(german, server)
        with_section(german, "intro", "{{ row.name }}: {{ page.language_name }}, {{ page.locale }}")
        publish(german, driver)
    assert sorted(call.prompt for call in server.calls) == [
        "Stadt 1: Deutsch, de",
        "Town 1: English, en",
    ]


@on_sqlite
@pytest.mark.parametrize(
    ("url", "slash", "path"),
    [
        ("{{ parent.url }}{{ row.id }}/", True, "/de/gebiet-1/1/"),
        ("{{ parent.url }}/{{ row.id }}", False, "/de/gebiet-1/1"),
        ("/towns{{ parent.url }}{{ row.id }}/", True, "/de/towns/gebiet-1/1/"),
        ("/de/{{ row.id }}/", True, "/de/de/1/"),
        ("{{ site.prefix }}/t/{{ row.id }}/", True, "/de/t/1/"),
        ("/{{ page.locale }}/t/{{ row.id }}/", True, "/de/t/1/"),
    ],
)
def test_a_path_carries_the_prefix_once(german, driver, url, slash, path):
    towns(german)["url"], german.config["urls"] = url, {"trailing_slash": slash}
    german.save()
    driver.plan()
    assert driver.page("town/1@de").path == path


@on_sqlite
def test_pages_are_joined_by_their_original_cells_and_sorted_by_their_own(german, driver):
    for row, name in zip(german.rows, ["Zeitz", "Ähren", "", "Bonn"], strict=True):
        row.update(name_de=name, region="Region 1", region_de="")
    german.rows[3]["region_de"] = "Gebiet 1"
    german.config["page_types"]["region"]["require"] = ["region"]
    near = {"type": "town", "match": "region", "order_by": "name"}
    towns(german).update(key="name", lists={"near": near}, partition_by="region")
    items = "{% for town in lists.near %}[{{ town.title }} {{ town.url }}]{% endfor %}"
    german.write("templates/town.html", f"<h1>{{{{ page.key }}}}</h1>{items}")
    publish(german, driver)
    shown = "<h1>Town 1</h1>[Ähren /de/gebiet-1/ahren/][Bonn /de/gebiet-1/bonn/]"
    assert shown in html(german, "/de/gebiet-1/zeitz/")
    with driver.read() as tx:
        keys = tx.scalars(sa.select(schema.partitions.c.key).order_by(schema.partitions.c.id))
    assert keys == ["region/0000", "town/Region 1", "region@de/0000", "town@de/Region 1"]


@on_sqlite
def test_a_page_is_in_no_language_that_its_parent_lacks(german, driver):
    german.config["page_types"]["region"]["require"] = ["region"]
    publish(german, driver)
    german.rows[1]["region_de"] = ""
    summary = publish(german, driver).summary
    assert summary.locales["de"]["causes"] == {
        "region/Region 2@de": "region_de is empty",
        "town/2@de": "it needs region/Region 2@de, which is untranslated",
    }
    assert not (german.public / "de/gebiet-2").exists()
    assert set(driver.statuses()) == {"succeeded"}


@on_sqlite
def test_a_bad_cell_fails_only_its_own_language(german, driver):
    towns(german)["localized"].append("population")
    for row in german.rows:
        row["Population DE"] = "many" if row["id"] == "2" else "7"
    german.rows[2].update(population="few", name_de="")
    publish(german, driver)
    assert (driver.job("town/3").status, driver.page("town/3@de")) == ("failed", None)
    assert "home to 7 people" in html(german, "/de/gebiet-1/stadt-1/")
    assert driver.job("town/2").status == "succeeded"
    assert b"population_de" in driver.job("town/2@de").errors


@on_sqlite
def test_redirects_stay_in_their_language_where_they_can(german, driver):
    towns(german).update(redirect_to="row.notes", aliases="/old/{{ row.id }}/")
    german.config["page_types"]["region"]["aliases"] = (
        "{{ site.prefix }}/r/{{ row.region | slug }}/"
    )
    german.rows[3]["name_de"] = ""
    publish(german, driver)
    german.rows[0]["notes"], german.rows[1]["notes"] = "3", "town/4"
    publish(german, driver)
    found = redirects(german)
    assert found["/de/gebiet-1/stadt-1/"] == found["/de/old/1/"] == "/de/gebiet-3/stadt-3/"
    assert found["/de/gebiet-2/stadt-2/"] == "/region-1/town-4/"
    assert found["/de/r/gebiet-1/"] == "/de/gebiet-1/"
    assert found["/old/1/"] == "/region-3/town-3/"


@on_sqlite
def test_a_renamed_locale_keeps_its_pages(german, driver):
    publish(german, driver)
    dated = listed(german)
    for row in german.rows:
        row["name_de_AT"], row["region_de_AT"] = row.pop("name_de"), row.pop("region_de")
    german.config["locales"] = {"de-at": {"prefix": "de", "renamed_from": "de"}}
    driver.pass_time(60)
    assert publish(german, driver).summary.renamed == 7
    assert listed(german) == dated
    assert 'hreflang="de-AT"' in html(german, "/region-1/town-1/")


@on_sqlite
def test_types_and_feeds_may_have_only_some_locales(german, driver):
    about = {"url": "/about/", "title": "About", "description": "Us.", "template": "about.md"}
    german.write(
        "about.md", "Call {{ site.vars.phone }} at {{ site.title }}, {{ site.vars.hours }}."
    )
    german.config.update(pages={"about": about | {"locales": ["de"]}})
    german.config.update(vars={"phone": "020", "hours": "9-5"})
    german.config["locales"]["de"] = {"title": "Atlas", "vars": {"phone": "030"}}
    german.config["feeds"] = {"neu": {"type": "region", "url": "/de/feed.xml", "locale": "de"}}
    towns(german)["locales"] = ["en"]
    publish(german, driver)
    assert "Call 030 at Atlas, 9-5." in html(german, "/de/about/")
    assert not {"/about/", "/de/gebiet-1/stadt-1/"} & listed(german).keys()
    feed = (german.public / "de/feed.xml").read_text()
    assert 'xml:lang="de"' in feed and "Gebiet 1" in feed and "Region 1" not in feed
    assert "feed.xml" in html(german, "/de/") and "feed.xml" not in html(german, "/")


@on_sqlite
def test_a_locale_does_not_take_a_live_url_for_its_home_page(project, driver):
    with_columns(project, count=1)
    project.rows[0]["region"] = "DE"
    publish(project, driver)
    project.config["locales"] = {"de": None}
    project.save()
    with pytest.raises(
        InputError, match=r"site\.yaml:\d+: locales.de: /de/ is the URL of region/DE"
    ):
        driver.plan()


@on_sqlite
def test_a_missing_column_is_an_error_with_its_place(german, driver):
    german.config["locales"]["pt-BR"] = None
    german.save()
    cause = r"site\.yaml:\d+: localized: towns.csv has no column 'region_pt_BR', for 'region' in pt"
    with pytest.raises(InputError, match=cause):
        driver.plan()


@on_sqlite
def test_a_destination_of_posts_says_that_it_cannot_carry_hreflang(german, driver):
    place = {"url": "http://127.0.0.1:9", "username": "editor", "password_env": "WP_PASSWORD"}
    german.config["destination"] = {"kind": "wordpress", **place}
    german.save()
    site, project = driver.worker().site, driver.worker().project
    with pytest.raises(InputError, match=r"site\.yaml:\d+: locales: .* neither hreflang"):
        compare(driver.ledger, site, take_snapshot(project, site), Downloads())


@on_sqlite
def test_adding_a_locale_buys_nothing_again_for_a_prompt_that_prints_listed_rows(project, driver):
    with_columns(project, count=2)
    towns(project)["lists"] = {"others": {"type": "town"}}
    with ModelServer() as server:
        with_model(project, server)
        with_section(project, "intro", "{% for t in lists.others %}{{ t.row | facts }}{% endfor %}")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        publish(project, driver)
        assert [call.prompt.count("name_de") for call in server.calls] == [1, 1]
        server.calls.clear()
        with_locale(project)
        publish(project, driver)
        assert [call.prompt.endswith("Write in German.") for call in server.calls] == [True, True]


@on_sqlite
def test_rows_under_an_untranslated_parent_neither_fail_nor_fall_back(german, driver):
    german.config["page_types"]["region"]["require"] = ["region"]
    german.rows += [{**german.rows[0], "id": "5"}] * 2
    for row in german.rows:
        row["region_de"] = "" if row["region"] == "Region 1" else row["region_de"]
    german.rows[0]["population"] = "many"
    of_german = planned(german, driver).summary.locales["de"]
    assert (of_german["fates"], of_german["fallbacks"]) == ({"added": 4}, {})
    cause = "it needs region/Region 1@de, which is untranslated"
    assert [of_german["causes"][f"town/{number}@de"] for number in (1, 4, 5)] == [cause] * 3
