"""The site as a whole: what a change rewrites, and that its history leaves no trace."""

import json
import random
import shutil
from unittest.mock import patch

import pytest
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.stages import sitemap
from seo_pipeline.stages.deploy.deployer import is_needed
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import (
    fresh_build,
    html,
    listed,
    on_sqlite,
    publish,
    timeless,
    town,
    writes,
    written_since,
)

FOOTER = '{% extends "seo-pipeline/layout.html" %}{% block footer %}New footer{% endblock %}'


@on_sqlite
def test_only_a_cell_that_shows_rewrites_anything(project, driver):
    project.config["page_types"]["town"]["partition_by"] = "region"
    publish(project, driver)
    before = writes(project)
    driver.pass_time(60)
    publish(project, driver)
    project.rows[4]["notes"] = "not shown"
    project.rows.reverse()
    publish(project, driver)
    assert writes(project) == before
    with driver.read() as tx:
        assert len(deploys.recent(tx, 5)) == 1
        assert not is_needed(tx)
    project.rows[0]["population"] = 7
    publish(project, driver)
    page, shard = sorted(written_since(project, before))
    assert page == "region-3/town-12/index.html"
    assert shard.startswith("sitemap-town-region-3")


@on_sqlite
def test_lastmod_follows_content_and_not_layout_or_links(project, driver):
    start_published(project, driver)
    before = listed(project)
    driver.pass_time(60)
    project.config["layout"] = str(project.write("layout.html", FOOTER).name)
    publish(project, driver)
    assert "New footer" in html(project, "/region-1/town-1/")
    assert listed(project) == before
    project.rows.append(town(13))
    publish(project, driver)
    newer = {path for path, lastmod in listed(project).items() - before.items()}
    assert newer == {"/region-1/", "/region-1/town-13/"}
    before = listed(project)
    driver.pass_time(60)
    project.rows[0]["population"] = 7
    project.rows.reverse()
    publish(project, driver)
    assert {path for path, _ in listed(project).items() - before.items()} == {"/region-1/town-1/"}


@on_sqlite
def test_cells_show_as_typed(project, driver):
    name = "Mo's 9\" Pies & Tarts </script>"
    project.config["page_types"]["town"] |= {
        "url": "/tools/nuts&bolts/größe/{{ row.id }}/",
        "structured_data": {"@type": "Place", "name": "{{ row.name }}"},
    }
    names = [name, "NA", "00417", "3E5", "0", r"D:\maps [gallery]", "{{ row.id }}"]
    project.rows = [town(number, one) for number, one in enumerate(names)]
    publish(project, driver)
    assert "/tools/nuts%26bolts/gr%C3%B6%C3%9Fe/0/" in listed(project)
    for number, typed in enumerate(names):
        page = LexborHTMLParser(html(project, f"/tools/nuts&bolts/größe/{number}/"))
        assert page.css_first("h1").text() == typed
        assert json.loads(page.css_first("script").text())["name"] == typed


@on_sqlite
def test_zero_shows_and_an_empty_cell_does_not(project, driver):
    project.write("templates/town.html", "<h1>{{ row.population }}|{{ row.notes }}</h1>")
    shown = {"0": "0", "": "", "12": "12", "13.0": "13"}
    project.rows = [town(number, population=cell) for number, cell in enumerate(shown)]
    publish(project, driver)
    for number, text in enumerate(shown.values()):
        assert f"<h1>{text}|</h1>" in html(project, f"/region-1/town-{number}/")


@on_sqlite
def test_a_base_path_is_in_every_link_once(project, driver):
    project.write("templates/town.html", '<h1>T</h1><a href="{{ parent.url }}">Up</a>')
    project.config["base_url"] = "https://towns.example/atlas"
    publish(project, driver)
    assert '<a href="/atlas/region-1/">Up</a>' in html(project, "/region-1/town-1/")
    before = writes(project)
    project.config["base_url"] += "/"
    assert not publish(project, driver).held
    assert writes(project) == before


@on_sqlite
def test_shards_are_written_together_and_only_one_that_fails_stays_behind(project, driver):
    project.config["page_types"]["town"]["partition_by"] = "region"
    publish(project, driver)
    for row in project.rows:
        row["population"] = 77
    project.save()
    driver.pass_time(60)
    driver.plan()
    driver.stage(*PAGE_STAGES)
    first, blocked, last = sorted(project.public.glob("sitemap-town*"))
    blocked.unlink()
    blocked.mkdir()
    with patch.object(SiteWriter, "put", autospec=True, side_effect=SiteWriter.put) as put:
        driver.stage(Stage.SITEMAP)
    together = {file.entry.path for file in put.mock_calls[0].args[1].files}
    assert together >= {f"/{shard.name}" for shard in (first, blocked, last)}
    with driver.read() as tx:
        assert [f"sitemap-{name}.xml" for name in sitemap.behind(tx, Scope())] == [blocked.name]


def test_the_sitemap_names_only_indexable_pages_and_current_shards(project, driver):
    project.config["page_types"]["town"] |= {"noindex": "row.notes", "partition_by": "id"}
    project.rows = [town(number) for number in range(4)]
    publish(project, driver)
    project.rows = [town(0), town(1, notes="hide"), town(2, "Moved")]
    publish(project, driver)
    assert set(listed(project)) == {"/", "/region-1/", "/region-1/town-0/", "/region-1/moved/"}
    shards = {path.name for path in project.public.glob("sitemap-town*")}
    assert shards == {"sitemap-town-0.xml", "sitemap-town-2.xml"}
    project.config["page_types"]["town"]["review"] = "all"
    project.rows.append(town(4))
    before = set(listed(project))
    publish(project, driver)
    assert driver.job("town/4").status == "ready_for_review"
    assert set(listed(project)) == before


@on_sqlite
def test_a_hub_gains_and_loses_its_second_page(project, driver):
    project.rows = [town(number) for number in range(100)]
    publish(project, driver)
    before, files = timeless(project.public), writes(project)
    project.rows.append(town(100))
    publish(project, driver)
    assert f'href="{project.base_url}/region-1/page/2/"' in html(project, "/region-1/page/2/")
    assert len([name for name in written_since(project, files) if "/town-" in name]) == 7
    project.rows.pop()
    publish(project, driver)
    assert timeless(project.public) == before


@pytest.mark.slow
@on_sqlite
def test_settings_that_are_switched_leave_what_a_first_run_would(project, driver):
    start_published(project, driver)
    types = project.config["page_types"]
    for settings, change in [
        (project.config, {"sitemap": False}),
        (project.config, {"home": False, "robots": False, "sitemap": True}),
        (project.config, {"home": True, "robots": True, "title": "Another", "language": "de"}),
        (types["region"], {"partition_by": "page"}),
        (types["region"], {"partition_by": "region"}),
        (types["town"], {"partition_by": "region"}),
        (types["town"], {"partition_by": None}),
        (project.config, {"page_types": {"region": types["region"]}}),
    ]:
        settings |= change
        project.save()
        driver.plan()
        driver.plan("ada")
        driver.run()
        assert timeless(project.public) == fresh_build(project), change


@pytest.mark.slow
def test_a_series_of_edits_ends_as_a_first_run_would(project, driver, database_url):
    chance = random.Random(bool(database_url))
    project.config["publishing"] = {"change_guard": {"removed": None}}
    project.config["page_types"]["town"] |= {
        "url": "/towns/{{ row.id }}/",
        "refs": {"twin": {"type": "town", "column": "notes"}},
        "noindex": "row.population == 0",
        "partition_by": "region",
    }
    twin = '{% if refs.twin %}<a href="{{ refs.twin.url }}">{{ refs.twin.title }}</a>{% endif %}'
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>" + twin)
    rows = {row["id"]: row for row in project.rows}
    for step in range(9):
        for key in map(str, chance.sample(range(20), 3)):
            name, region = chance.choice("ABCDEF"), f"Region {chance.choice('1111234')}"
            cells = {"notes": str(chance.randrange(20)), "population": chance.randrange(4)}
            if rows.pop(key, None) is None or chance.random() < 0.6:
                rows[key] = town(key, name, region, **cells)
        project.rows = list(rows.values())
        project.save()
        driver.plan()
        driver.stage(*["draft", "validate", "publish", "sitemap"][: chance.randrange(5)])
        assert crawl.dangling(project.public, project.base_url) == []
        if step % 3 == 2:
            publish(project, driver)
            assert timeless(project.public) == fresh_build(project), step


@on_sqlite
def test_a_deleted_destination_is_rebuilt_with_its_redirects_and_dates(project, driver):
    start_published(project, driver)
    project.rows[0]["name"] = "Moved"
    publish(project, driver)
    before = crawl.snapshot(project.public)
    shutil.rmtree(project.public)
    driver.pass_time(60)
    publish(project, driver)
    assert crawl.snapshot(project.public) == before


def test_foreign_files_are_neither_overwritten_nor_deleted(project, driver):
    names = ["CNAME", "region-1/town-1/index.html", "region-2/town-2/photo.jpg"]
    foreign = [project.write(f"public/{name}", "mine") for name in names]
    driver.run()
    assert b"not ours" in driver.job("town/1").errors
    assert "/region-1/town-1/" not in listed(project)
    project.rows = project.rows[2:]
    project.save()
    driver.run()
    assert not (project.public / "region-2/town-2/index.html").exists()
    assert [file.read_text() for file in foreign] == ["mine"] * 3


@pytest.mark.parametrize(
    "name",
    [
        *("index.html", "robots.txt", "sitemap.xml", "sitemap-town-0000.xml", "_redirects"),
        "region-1/page/2/index.html",
    ],
)
@on_sqlite
def test_a_file_in_the_way_is_reported_until_it_goes(project, driver, name, monkeypatch):
    monkeypatch.setattr("seo_pipeline.content.renderers.html.LINKS_PER_PAGE", 3)
    foreign = project.write(f"public/{name}", "mine")
    driver.run()
    project.rows[0]["name"] = "Moved"
    project.save()
    driver.run()
    assert any("not ours" in problem for problem in driver.deploy().problems)
    assert foreign.read_text() == "mine"
    with driver.read() as tx:
        assert is_needed(tx)
    foreign.unlink()
    publish(project, driver)
    assert foreign.exists()
    with driver.read() as tx:
        assert not is_needed(tx)


@on_sqlite
def test_a_page_stays_until_the_links_to_it_can_be_removed(project, driver):
    broken = "{% block footer %}{{ 1 // (related | length - 2) if path == '/region-1/town-7/' }}"
    layout = '{% extends "seo-pipeline/layout.html" %}' + broken + "{% endblock %}"
    project.config["layout"] = project.write("layout.html", layout).name
    publish(project, driver)
    del project.rows[0]
    project.save()
    driver.run()
    assert "/region-1/town-7/" in driver.deploy().problems[0]
    assert crawl.dangling(project.public, project.base_url) == []
    del project.config["layout"]
    publish(project, driver)
    assert timeless(project.public) == fresh_build(project)
