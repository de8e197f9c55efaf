"""`render` and `dev`."""

import json
from concurrent.futures import ThreadPoolExecutor

from starlette.testclient import TestClient

from seo_pipeline.console import dev_server
from seo_pipeline.operations.live_preview import open_preview
from seo_pipeline.stages.plan import inputs
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.steps import configure_towns, set_column, text_of, town


def test_render_prints_the_published_bytes_and_buys_nothing(project, driver, with_sections):
    with_sections(project)
    set_column(project, "twin", {1: "2", 5: "2"})
    configure_towns(project, refs={"twin": {"type": "town", "column": "twin"}})
    unwritten = command(project, "render", "region/Region 1")
    assert (unwritten.code, "A model writes this section" in unwritten.out) == (0, True)
    assert driver.ledger.site_names(planned=False) == []
    driver.run()
    for name in ("region/Region 1", "town/1", "town/2"):
        assert command(project, "render", name).out == text_of(driver, project, name)
    assert command(project, "render", "/").out == (project.public / "index.html").read_text()
    published = crawl.snapshot(project.public)
    town(project, 5)["name"] = "Port Vale"
    project.save()
    assert "<h1>Port Vale</h1>" in command(project, "render", "/region-2/port-vale").out
    assert crawl.snapshot(project.public) == published


def test_render_says_what_is_wrong(project):
    town(project, 2)["population"] = "many"
    project.write("templates/town.html", '<a href="/nowhere/">{{ row.name }}</a>')
    project.save()
    result = command(project, "render", "town/1", "--json")
    checks = {finding["check"] for finding in json.loads(result.out)["findings"]}
    assert (result.code, {"h1", "broken_link"} <= checks) == (1, True)
    bad, missing = command(project, "render", "town/2"), command(project, "render", "town/99")
    assert (bad.code, bad.out, "towns.csv, row 3: 'many'" in bad.err) == (1, "", True)
    assert (missing.code, "there is no page 'town/99'" in missing.err) == (2, True)
    assert {file.name for file in project.directory.iterdir()} == {
        "site.yaml",
        "templates",
        "towns.csv",
    }


def test_dev_follows_the_files_and_reads_the_table_only_when_it_changes(project, monkeypatch):
    project.config["base_url"] = "https://towns.example/guide"
    configure_towns(project, aliases=["/old/{{ row.id }}.php"])
    opened, open_tables = [], inputs.open_tables
    monkeypatch.setattr(inputs, "open_tables", lambda *a: opened.append(1) or open_tables(*a))
    with ThreadPoolExecutor(1) as thread:
        app = dev_server.build(open_preview(project.directory, None), thread)
        client = TestClient(app, "http://127.0.0.1")
        assert client.get("/").url.path == "/guide/"
        for path in ("/guide/region-1/town-1", "/guide/old/1.php"):
            assert client.get(path).url.path == "/guide/region-1/town-1/"
        assert (
            client.get("/guide/seo-pipeline/style.css")
            .headers["content-type"]
            .startswith("text/css")
        )
        for path in ("/guide/nowhere/", "/guide/site.yaml", "/guide/region-1/page/2/", "/else"):
            assert client.get(path).status_code == 404
        assert client.get("/guide/", headers={"host": "other.example"}).status_code == 400
        project.write("templates/town.html", "<h1>{{ row.notes }}{{ parent.title }}</h1>")
        assert "<h1>Towns in Region 1</h1>" in client.get("/guide/region-1/town-1/").text
        assert len(opened) == 1
        town(project, 1)["notes"] = "<b>"
        project.save()
        assert "<h1>&lt;b&gt;Towns" in client.get("/guide/region-1/town-1/").text


def test_dev_reloads_the_browser_and_recovers_from_errors(project, browser):
    server = project.start("dev", "--port", "0")
    page = browser.new_page()
    page.goto(f"{server.stdout.readline().split()[-1]}region-1/town-1/")
    for template, selector, text in [
        ("<h1>New {{ row.name }}</h1>", "h1", "New Town 1"),
        ("<h1>A</h1>\n{% if %}", "[role=alert]", "town.html:2: Expected an expression"),
        ("{% include 'part.html' %}", "[role=alert]", "there is no template 'part.html'"),
        (None, "#seo-pipeline-findings", "needs exactly one"),
        ("<h1>{{ 1 // (row.population - 1001) }}</h1>", "[role=alert]", "town.html:1: integer"),
        ("<h1>Mended</h1>", "h1", "Mended"),
    ]:
        project.write("templates/town.html" if template else "part.html", template or "No heading")
        page.locator(selector, has_text=text).wait_for()
    server.terminate()
    assert (server.communicate()[1], server.returncode) == ("", 0)
    assert not (project.directory / ".seo-pipeline").exists()
