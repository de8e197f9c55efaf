import signal

import httpx2
import yaml
from prometheus_client.parser import text_string_to_metric_families
from selectolax.lexbor import LexborHTMLParser as Html

from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.history import page_changes
from seo_pipeline.operations import page_search
from seo_pipeline.stages.plan.planner import plan
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver

SITE = "/sites/towns"
MARKUP = '<img src=x id="planted"></textarea>'


def listed(response):
    return [link.text() for link in Html(response.text).css("[data-row] a")]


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


def test_pages_are_found_by_name_url_prefix_type_and_status(flagged, serve, monkeypatch):
    client = serve()

    def find(**query):
        return client.get(f"{SITE}/pages", params=query)

    for text in ("town/5", "https://towns.example/region-2/town-5/"):
        assert find(q=text).url.path == f"{SITE}/pages/{flagged.page('town/5').id}"
    assert listed(find(q="1")) == ["town/1", "town/10", "town/11", "town/12"]
    assert sorted(listed(find(q="/region-1/town"))) == ["town/1", "town/10", "town/4", "town/7"]
    assert listed(find(q="zzz\x00")) == []
    assert find(status="nope").status_code == 400
    monkeypatch.setattr(page_search, "SCREENFUL", 7)
    for query in ({"type": "town"}, {"status": "ready_for_review"}):
        first = find(**query)
        second = client.get(Html(first.text).css_first("[rel=next]").attributes["href"])
        assert sorted(listed(first) + listed(second)) == sorted(f"town/{n}" for n in range(1, 13))


def test_history_links_to_dagster_runs(flagged_once, project, serve):
    project.rows[0]["population"] = 7
    project.save()
    worker = flagged_once.worker()
    worker.run_id = "run-1234"
    plan(worker, None)
    client = serve()
    dagster = f"{client.base_url}/dagster"
    page = serve(dagster_url=dagster).get(f"{SITE}/pages", params={"q": "town/1"})
    assert f'href="{dagster}/runs/run-1234"' in page.text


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


def test_a_records_whole_list_is_paged(driver, project, serve, monkeypatch):
    monkeypatch.setattr(page_search, "SCREENFUL", 2)
    driver.run()
    with driver.read() as tx:
        first = page_changes.last_event_id(tx) + 1
    for number in (1, 4, 9):
        project.rows[number]["population"] = 1
    project.save()
    driver.plan()
    driver.work()
    (deploy,) = driver.deploy().deploys
    client = serve()
    for query in (f"deploy={deploy.id}", f"partition=town/0000&events={first}-99999"):
        response = client.get(f"{SITE}/pages?{query}")
        rest = client.get(Html(response.text).css_first("[rel=next]").attributes["href"])
        assert sorted(listed(response) + listed(rest)) == ["town/10", "town/2", "town/5"]
    assert listed(client.get(f"{SITE}/pages?partition=town/0000&events=1-99999&run=other")) == []
    assert client.get(f"{SITE}/pages?partition=town/0000&events=all").status_code == 400
