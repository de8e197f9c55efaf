import signal

import httpx2
import yaml
from prometheus_client.parser import text_string_to_metric_families
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.ledger.db import counters
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import on_sqlite

SITE = "/sites/towns"
MARKUP = '<img src=x id="planted"></textarea>'


def test_every_screen_shows_cells_as_text_and_writes_nothing(flagged, project, serve):
    project.rows[0] |= {"id": MARKUP, "name": MARKUP, "notes": MARKUP}
    project.save()
    flagged.run()
    client, page = serve(), flagged.page(f"town/{MARKUP}")
    with flagged.read() as tx:
        writes = counters.value(tx, "writes")
    for path in ("review", f"review/{page.id}", f"pages/{page.id}", "pages?type=town"):
        html = Html(client.get(f"{SITE}/{path}").text)
        assert MARKUP in html.css_first("main").text()
        assert html.css_first("#planted") is None
    for path in ("/", "/metrics", f"{SITE}/browse", f"{SITE}/review/{page.id}?action=approve"):
        assert client.get(path).status_code == 200
    with flagged.read() as tx:
        assert counters.value(tx, "writes") == writes


def test_the_overview_marks_the_bottleneck(flagged_once, serve):
    html = Html(serve().get("/").text)
    assert html.css_first(".bottleneck").text().split()[:3] == ["Review", "Bottleneck", "12"]


@on_sqlite
def test_the_preview_is_the_published_site_under_any_base_path(driver, project, serve):
    project.config["base_url"] += "/atlas"
    project.save()
    driver.run()
    client, prefix = serve(), f"{SITE}/preview"
    todo, seen = [f"{prefix}/atlas/"], set()
    while todo:
        seen.add(url := todo.pop())
        response = client.get(url)
        file = project.public / url.removeprefix(f"{prefix}/atlas/")
        assert response.text.replace(prefix, "") == (
            (file / "index.html" if url.endswith("/") else file).read_text()
        )
        assert response.headers["content-security-policy"].startswith("sandbox ")
        links = {one.attributes["href"] for one in Html(response.text).css("[href^='/']")}
        todo = list({*todo, *links} - seen)
    assert len(seen) == 17  # the home page, the stylesheet, 3 regions and 12 towns
    assert client.get(f"{prefix}/atlas/nowhere/").status_code == 404
    not_found = client.get(f"{prefix}/atlas/404.html").text
    assert not_found.replace(prefix, "") == (project.public / "404.html").read_text()


def test_a_page_bound_for_wordpress_is_previewed_as_html(project, serve, monkeypatch):
    client = serve()
    monkeypatch.setenv("CMS_PASSWORD", "unused")
    login = {"username": "ada", "password_env": "CMS_PASSWORD"}
    project.config["base_url"] = url = str(client.base_url)
    project.config["destination"] = {"kind": "wordpress", "url": url, **login}
    project.save()
    driver = Driver(project.directory)
    driver.plan()
    driver.stage("draft")
    job = driver.job("town/1")
    driver.close()
    response = client.get(f"{SITE}/revision/{job.page_id}", params={"revision": job.revision_id})
    assert Html(response.text).css_first("main h1").text() == "Town 1"


def test_sites_are_kept_apart(project, serve):
    for name in ("north", "south", "unrun"):
        for file in ("towns.csv", "templates/town.html", "templates/region.html"):
            project.write(f"{name}/{file}", (project.directory / file).read_text())
        own = {"name": name, "base_url": f"https://{name}.example"}
        project.write(f"{name}/site.yaml", yaml.safe_dump(project.config | own))
    (project.directory / "site.yaml").unlink()
    for name in ("north", "south"):
        driver = Driver(project.directory, name)
        driver.run()
        page = driver.page("town/1")
        driver.close()
    client = serve()
    assert [one.text() for one in Html(client.get("/").text).css("h2 a")] == ["north", "south"]
    assert client.get(f"/sites/south/review/{page.id}").status_code == 200
    for url in (f"/sites/north/review/{page.id}", "/sites/unrun/"):
        assert client.get(url).status_code == 404
    ticked = {"action": "regenerate", "page": f"{page.id}:1"}
    assert client.post("/sites/north/review", data=ticked).status_code == 404


@on_sqlite
def test_metrics_and_status_give_the_same_numbers(flagged, project, serve):
    families = text_string_to_metric_families(serve().get("/metrics").text)
    samples = {
        (
            one.name.removeprefix("seo_pipeline_"),
            *(v for _, v in sorted(one.labels.items())),
        ): one.value
        for family in families
        for one in family.samples
    }
    numbers = command(project, "status", "--json").site["numbers"]
    assert (
        samples["jobs", "towns", "ready_for_review"] == numbers["depth"]["ready_for_review"] == 12
    )
    assert samples["flagged_pages", "review_all", "towns"] == 12
    assert samples["draft_to_live_seconds_count", "towns"] == 3
    assert samples["draft_to_live_seconds_sum", "towns"] == numbers["draft_to_live"]["seconds"]
    assert "in review: 12 review all" in command(project, "status").out


def test_the_command_serves_a_new_project_and_stops_cleanly(project):
    process = project.start("console", "--port", 0)
    url = process.stdout.readline().split()[-1]
    assert "Not run yet" in httpx2.get(url, trust_env=False, timeout=60).text
    taken = command(project, "console", "--port", httpx2.URL(url).port)
    assert (taken.code, "cannot listen" in taken.err) == (2, True)
    process.send_signal(signal.SIGTERM)
    assert (process.communicate()[1], process.returncode) == ("", 0)


def test_the_preview_serves_static_files(project, serve):
    project.config.update(static="static", base_url="https://towns.example/guides")
    project.save()
    project.write("static/css/brand.css", "")
    project.write("static/logo.svg", "<svg/>")
    driver = Driver(project.directory)
    driver.plan()
    driver.close()
    client = serve()
    for name, kind in (("css/brand.css", "text/css"), ("logo.svg", "image/svg+xml")):
        response = client.get(f"{SITE}/preview/guides/{name}")
        assert response.content == (project.directory / "static" / name).read_bytes()
        assert response.headers["content-type"].startswith(kind)
        assert response.headers["content-security-policy"].startswith("sandbox")
