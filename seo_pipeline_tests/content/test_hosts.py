"""Each host's files, on a real server where there is one."""

from contextlib import closing
from urllib.parse import quote, unquote

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.content.hosts import host_of
from seo_pipeline.content.hosts.base import ADOPTED, Served, adopted_part, rules_in
from seo_pipeline.content.hosts.static_hosts import Cloudflare, Netlify
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.old_site import write_old_site
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.steps import configure_towns, town
from seo_pipeline_tests.support.web_servers import serving

each_server = pytest.mark.parametrize("host", ["nginx", "apache"])
ODD = {
    "/Old Page.aspx": "/Old%20Page.aspx",
    "/köln/東京/": "/k%C3%B6ln/%E6%9D%B1%E4%BA%AC/",
    '/a"b;$uri{}/': "/a%22b%3B%24uri%7B%7D/",
    "/a.b+(c)[d]|e^/": "/a.b%2B%28c%29%5Bd%5D%7Ce%5E/",
    "/100%25/": "/100%25/",
    "/bare": "/bare",
    "/old/index.html": "/old/index.html",
}


def use_host(project, host, redirects=None):
    project.config["destination"] = {"host": host}
    if redirects:
        quoted = [(old.replace('"', '""'), new) for old, new in redirects.items()]
        project.write("redirects.csv", "from,to\n" + "".join(f'"{a}",{b}\n' for a, b in quoted))
        project.config["redirects"] = "redirects.csv"
    project.save()


@on_sqlite
@each_server
@pytest.mark.parametrize("base_path", ["", "/guide"])
def test_every_kind_of_old_url_answers_one_301(project, driver, host, base_path):
    project.config["base_url"] += base_path
    away = "https://other.example/a%20b?x=$1&y=%31#top"
    town(project, 3)["name"] = "Αθήνα"
    configure_towns(project, url="{{ parent.url }}{{ row.name }}/", on_remove="parent")
    use_host(project, host, dict.fromkeys(ODD, "town/3") | {"/away/": away})
    driver.run()
    town(project, 1)["name"] = "Moved"
    project.rows.remove(town(project, 2))
    project.save()
    driver.run()
    with serving(host, project.public, base_path) as site:
        for path in (*ODD.values(), "/bare/"):
            assert "<h1>Αθήνα</h1>" in site.follow(base_path + path).text
        assert "<h1>Moved</h1>" in site.follow(f"{base_path}/region-1/Town%201/").text
        assert "<h1>Towns in Region 2" in site.follow(f"{base_path}/region-2/Town%202/").text
        assert site.get(f"{base_path}/region-1/Town%201/?a=1").location.endswith("/Moved/?a=1")
        assert site.get(f"{base_path}/away/").location == away.replace("$", "%24")
        assert site.get(f"{base_path}/OLD%20PAGE.aspx").status == 404
        missing = site.get(f"{base_path}/nothing/")
        assert (missing.status, "Town Guide" in missing.text) == (404, True)
    assert not (project.public / "away").exists()


@on_sqlite
@each_server
@pytest.mark.slow
def test_a_site_gives_up_its_trailing_slashes_and_takes_them_again(project, driver, host):
    use_host(project, host)
    driver.run()
    for style, old, new in ((False, "/", ""), (True, "", "/")):
        project.config["urls"] = {"trailing_slash": style}
        project.save()
        assert driver.plan().held
        driver.plan("operator")
        driver.run()
        with serving(host, project.public) as site:
            for path in ("/region-1", "/region-1/town-4"):
                assert site.get(path + old).location == path + new
                assert f'href="{project.base_url}{path}{new}"' in site.follow(path + old).text
            assert site.get("/").status == site.get("/seo-pipeline/style.css").status == 200
        assert command(project, "audit").code == 0


@each_server
@pytest.mark.slow
def test_another_tools_site_is_taken_over_and_then_moved(tmp_path, host):
    pages = 3000
    project = TestProject(tmp_path / "project", towns=pages)
    write_old_site(project)
    use_host(project, host)
    assert [command(project, name).code for name in ("adopt", "run")] == [0, 0]
    with serving(host, project.public) as site:
        for row in project.rows:
            page = site.get(f"/x/{row['id']}.php")
            assert (page.status, page.content_type) == (200, "text/html")
            assert f"<h1>{row['name']}</h1>" in page.text
        assert "About us" in site.get("/about.html").text
        assert "secret" not in site.get("/contact.php").text

    project.config["urls"] = {"trailing_slash": True}
    configure_towns(project, url="/towns/{{ row.name | slug }}/")
    assert [command(project, name).code for name in ("run", "confirm", "run")] == [3, 0, 0]
    with serving(host, project.public) as site:
        for row in project.rows:
            assert f"<h1>{row['name']}</h1>" in site.follow(f"/x/{row['id']}.php").text


@on_sqlite
@pytest.mark.parametrize(
    ("host", "status"), [(None, "301"), ("cloudflare", "301"), ("netlify", "301!")]
)
def test_the_sites_own_rules_are_merged_after_ours(project, driver, host, status):
    project.config["static"] = "static"
    project.write("static/_redirects", "/blog/* /news/:splat 301\r\n/mine/ /theirs/ 302")
    use_host(project, host, {"/a b/": "town/2", "/mine/": "town/2"})
    driver.run()
    town(project, 1)["name"] = "Moved"
    project.save()
    driver.run()
    rules = project.public / "_redirects"
    assert rules.read_text().splitlines()[:-1] == [
        f"/a%20b/ /region-2/town-2/ {status}",
        f"/region-1/town-1/ /region-1/moved/ {status}",
        "/blog/* /news/:splat 301",
        "/mine/ /theirs/ 302",
    ]
    project.write("static/_redirects", "/blog/* /journal/:splat 301\n")
    driver.run()
    assert "/journal/" in rules.read_text()
    assert "/mine/ /region-2/town-2/" in rules.read_text()


@on_sqlite
def test_a_new_host_replaces_the_files_of_the_last(project, driver):
    use_host(project, None, {"/old/": "town/1"})
    driver.run()
    names = ["_redirects", ".htaccess", "seo-pipeline/nginx.conf"]
    for host, name in zip(("netlify", "apache", "nginx"), names, strict=True):
        use_host(project, host)
        driver.run()
        assert [other for other in names if (project.public / other).exists()] == [name]


def test_netlify_gets_no_rule_that_it_would_match_against_its_own_target(project, driver):
    use_host(project, "netlify", {"/Region-1/": "/region-1/", "/region-2": "region/Region 2"})
    driver.run()
    project.config |= {"urls": {"trailing_slash": False}, "redirects": None}
    project.save()
    driver.plan()
    driver.plan("operator")
    driver.run()
    assert [file.name for file in project.public.glob("**/index.html")] == ["index.html"]
    assert (project.public / "region-1.html").exists()
    assert not (project.public / "_redirects").exists()


@on_sqlite
def test_static_hosts_are_told_the_type_of_script_urls(project, driver):
    project.config["urls"] = {"trailing_slash": "keep"}
    configure_towns(project, url="/x/{{ row.id }}.php")
    use_host(project, "cloudflare")
    driver.run()
    assert "/*.php\n  Content-Type: text/html" in (project.public / "_headers").read_text()


@pytest.mark.slow
def test_cloudflare_warns_before_its_limit_and_has_stubs_beyond_it(project):
    def run(count):
        use_host(project, "cloudflare", {f"/old/{n:04}/": "town/1" for n in range(count)})
        planned = command(project, "plan", "--json").site["warnings"]
        result = command(project, "run", "--json")
        assert (result.code, result.site["warnings"]) == (0, planned)
        return planned

    assert run(1700) == []
    assert "1,900 redirects, and Cloudflare Pages takes 2,000" in run(1900)[0]
    assert not (project.public / "old").exists()
    run(2003)
    assert (project.public / "_redirects").read_text().count(" 301\n") == 2000
    assert sorted(path.name for path in (project.public / "old").iterdir()) == [
        "2000",
        "2001",
        "2002",
    ]


@on_sqlite
def test_limits_on_files_are_warned_of(driver):
    config = driver.worker().site.config
    paths = [*(f"/a/{n}/" for n in range(50_000)), "/404.html"]
    assert list(Netlify(config).warnings(0, paths[-40_000:], {})) == []
    assert "/a will have 50,000 entries" in next(Netlify(config).warnings(0, paths, {}))
    assert list(Cloudflare(config).warnings(0, paths[-17_000:], {})) == []
    assert "20,000 on a free plan" in next(Cloudflare(config).warnings(0, paths, {}))


def test_nginx_keeps_the_static_files_of_a_noindex_site_out_of_search(project, driver):
    project.config |= {"noindex": True, "static": "static"}
    project.write("static/about.html", "<h1>About</h1>")
    use_host(project, "nginx")
    driver.run()
    with serving("nginx", project.public) as site:
        assert site.get("/about.html").robots == "noindex"


@each_server
@pytest.mark.slow
@pytest.mark.parametrize(("base_path", "slash"), [("", "/"), ("/st%C3%A4dte", "")])
def test_a_missing_path_gets_the_404_page_of_its_locale(tmp_path, host, base_path, slash):
    project = Atlas(tmp_path / "atlas")
    project.config["base_url"] += base_path
    project.config["urls"] = {"trailing_slash": bool(slash)}
    project.config["locales"]["ja"]["prefix"] = "/asia/日本"
    use_host(project, host, {"/de/alt/": "city/3@de"})
    with closing(Driver(project.directory)) as driver:
        driver.run()
    missing = {"/de/x": "de", "/de/japan/x/?a=b": "de", "/de/x.png": "de", "/ar/x/": "ar"}
    missing |= {quote("/asia/日本/x"): "ja", "/asia/x": "en", "/design/": "en", "/x/de/": "en"}
    with serving(host, project.public, unquote(base_path)) as site:
        for path, language in missing.items():
            page = site.get(base_path + path)
            assert (page.status, f'<html lang="{language}"' in page.text) == (404, True), path
        assert "<h1>Städteatlas" in site.get(f"{base_path}/de{slash}").text
        assert "<h1>Tokio" in site.follow(f"{base_path}/de/alt/").text


def test_netlify_gets_each_locales_404_rule_last_and_cloudflare_needs_none(tmp_path):
    project = Atlas(tmp_path / "atlas")

    def host(**destination):
        project.config["destination"] = destination
        project.save()
        return host_of(load_project(project.directory).select(None)[0].config)

    theirs = "/de/blog/* /blog/:splat 301\n"
    served, own = Served({"/de/a/": "/de/b/"}), {"_redirects": ADOPTED + theirs}
    ((_, rules),) = host(host="netlify").merged(served, own)
    assert [" ".join(rule) for rule in rules_in(rules.decode())] == [
        "/de/a/ /de/b/ 301!",
        theirs.strip(),
        *(f"/{code}/* /{code}/404.html 404" for code in ("de", "ja", "ar")),
    ]
    assert adopted_part(rules) == theirs.encode()
    assert host(host="netlify", format="json").merged(Served({}), {}) == []
    assert host(host="cloudflare").merged(Served({}), {}) == []
    assert list(host(host="cloudflare").warnings(0, ["/404.html", "/de/404.html"], {})) == []
