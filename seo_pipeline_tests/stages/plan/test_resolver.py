"""URLs: collisions, promises and moves."""

import pytest

from seo_pipeline_tests.support.first_run import start_published
from seo_pipeline_tests.support.outcomes import html, listed, on_sqlite, publish, redirects, town


@pytest.mark.parametrize("step", [1, -1])
@on_sqlite
def test_pages_that_ask_for_one_url_get_their_own_and_keep_them(project, driver, step):
    def paths(*keys):
        return [driver.page(f"town/{key}").path.removeprefix("/region-1") for key in keys]

    project.rows = [town(7, "Port Vale"), town(9, "Port-Vale")][::step]
    publish(project, driver)
    project.rows.append(town(3, "port vale"))
    publish(project, driver)
    assert paths(7, 9, 3) == ["/port-vale/", "/port-vale-9/", "/port-vale-3/"]
    project.rows = [town(9, "Port-Vale"), town(3, "port vale")]
    publish(project, driver)
    project.rows[0]["population"] = 5
    publish(project, driver)
    assert paths(9, 3) == ["/port-vale-9/", "/port-vale-3/"]


@on_sqlite
def test_awkward_names_get_distinct_urls(project, driver):
    names = ["★★★", "☆☆☆", "C++", "C#", "C", "Şəki", "東京", "a" * 400, "a" * 401, "C 5"]
    project.rows = [town(number, name) for number, name in enumerate(names, 1)]
    publish(project, driver)
    assert len(listed(project)) == len(names) + 2
    assert max(map(len, listed(project))) < 150


@pytest.mark.parametrize("cell", ["../../x", "//host/x", "sitemap.xml", "/", "a/page/2", ".git"])
@on_sqlite
def test_a_url_that_is_not_the_pages_to_take_fails_that_page(project, driver, cell):
    project.config["page_types"]["town"]["url"] = "{{ row.notes or row.id }}"
    project.rows[0]["notes"] = cell
    publish(project, driver)
    assert driver.statuses() == {"succeeded": 14, "failed": 1}
    assert driver.job("town/1").errors.startswith(b'{"url":')
    assert [path.name for path in project.directory.parent.iterdir()] == ["project"]


@on_sqlite
def test_every_old_url_leads_to_the_page_in_one_hop(project, driver):
    def rename(name):
        project.rows[0]["name"] = name
        publish(project, driver)
        assert f"<h1>{name}</h1>" in html(project, driver.page("town/1").path)
        return {old.split("/")[2]: new.split("/")[2] for old, new in redirects(project).items()}

    assert rename("A") == {}
    assert rename("B") == {"a": "b"}
    assert rename("A") == {"b": "a"}
    assert rename("C") == {"a": "c", "b": "c"}
    assert "url=/region-1/c/" in html(project, "/region-1/b/")
    del project.rows[0]
    publish(project, driver)
    assert redirects(project) == {}
    assert not any((project.public / "region-1" / name).exists() for name in "abc")


@on_sqlite
def test_a_move_that_is_undone_before_the_deploy_redirects_the_right_way(project, driver):
    start_published(project, driver)
    project.rows[0]["name"] = "B"
    project.save()
    driver.plan()
    driver.stage("draft", "validate", "publish")
    project.rows[0]["name"] = "Town 1"
    publish(project, driver)
    assert redirects(project) == {"/region-1/b/": "/region-1/town-1/"}


def test_a_newcomer_takes_neither_a_live_nor_a_redirected_url(project, driver):
    project.rows = [town(1, "Old"), town(2, "Leaving")]
    publish(project, driver)
    project.rows = [town(1, "New"), town(3, "Old"), town(4, "Leaving")]
    publish(project, driver)
    assert driver.page("town/3").path == "/region-1/old-3/"
    assert driver.page("town/4").path == "/region-1/leaving-4/"
    assert redirects(project) == {"/region-1/old/": "/region-1/new/"}


@on_sqlite
def test_a_page_that_failed_and_was_never_public_promises_no_url(project, driver):
    project.write("templates/town.html", "{% if row.id != 'typo' %}<h1>A</h1>{% endif %}<p>B</p>")
    project.rows = [town("typo", "Vale")]
    publish(project, driver)
    assert driver.job("town/typo").status == "failed"
    project.rows = [town(1, "Vale")]
    publish(project, driver)
    assert driver.page("town/1").path == "/region-1/vale/"


@on_sqlite
def test_children_move_with_their_parent(project, driver):
    project.rows = [town(1), town(2)]
    publish(project, driver)
    project.config["page_types"]["region"]["url"] = "/in/{{ row.region | slug }}/"
    assert publish(project, driver).summary.moved == 3
    old = ["/region-1/", "/region-1/town-1/", "/region-1/town-2/"]
    assert redirects(project) == {path: f"/in{path}" for path in old}


@on_sqlite
def test_a_move_that_fails_leaves_the_page_where_it_was(project, driver):
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ 1 // row.population }}")
    publish(project, driver)
    project.rows[0] |= {"name": "Elsewhere", "population": 0}
    publish(project, driver)
    assert driver.job("town/1").status == "failed"
    assert "/region-1/town-1/" in listed(project)
    assert redirects(project) == {}


@on_sqlite
def test_the_home_page_never_replaces_a_published_page(project, driver):
    project.config["home"] = False
    project.config["page_types"]["region"]["url"] = "/"
    project.rows = [town(1)]
    publish(project, driver)
    project.config["home"] = True
    publish(project, driver)
    assert driver.job("region/Region 1").status == "failed"
    assert "<h1>Towns in Region 1</h1>" in html(project, "/")
    project.config["page_types"]["region"]["url"] = "/region/"
    publish(project, driver)
    assert "<h1>Town Guide</h1>" in html(project, "/")
    assert set(listed(project)) == {"/", "/region/", "/region/town-1/"}
