"""How paths are spelled and stored, and the head's canonical and `noindex`."""

import pytest

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import html, listed, on_sqlite
from seo_pipeline_tests.support.steps import configure_towns, set_column, town, without_regions


def restyle(project, style, **settings):
    project.config["urls"] = {"trailing_slash": style}
    project.config["publishing"] = {"change_guard": {"moved": None}}
    configure_towns(project, **settings)


@on_sqlite
@pytest.mark.parametrize(
    ("style", "pattern", "path", "file"),
    [
        (False, "{{ parent.url }}{{ row.id }}/", "/region-1/1", "region-1/1.html"),
        (False, "{{ parent.url }}/{{ row.id }}", "/region-1/1", "region-1/1.html"),
        (False, "/v/{{ row.id }}.js", "/v/1.js", "v/1.js.html"),
        ("keep", "/x/{{ row.id }}.php", "/x/1.php", "x/1.php"),
        ("keep", "/x/{{ row.id }}", "/x/1", "x/1.html"),
        ("keep", "/x/{{ row.id }}/", "/x/1/", "x/1/index.html"),
        (True, "/x/{{ row.id }}.php", "/x/1.php/", "x/1.php/index.html"),
    ],
)
def test_a_path_is_spelled_one_way_everywhere(project, driver, style, pattern, path, file):
    restyle(project, style, url=pattern)
    driver.run()
    text = (project.public / file).read_text()
    assert f'<link rel="canonical" href="{project.base_url}{path}">' in text
    assert path in listed(project)
    assert command(project, "audit").code == 0
    assert "town/1" in command(project, "explain", path).out
    assert command(project, "render", path).out.strip() == text.strip()


@on_sqlite
def test_lists_links_and_suffixes_follow_the_style(project, driver):
    project.config["page_types"]["region"]["children"] = {"per_page": 3}
    project.write("templates/town.html", '<h1>{{ row.name }}</h1><a href="/region-2/">Two</a>')
    town(project, 4)["name"] = "Town 1"
    restyle(project, False)
    driver.run()
    assert 'href="/region-1/page/2"' in (project.public / "region-1.html").read_text()
    further = (project.public / "region-1/page/2.html").read_text()
    assert command(project, "render", "/region-1/page/2").out.strip() == further.strip()
    assert '<a href="/region-2">Two</a>' in (project.public / "region-1/town-1-4.html").read_text()


@on_sqlite
def test_a_page_whose_old_and_new_url_are_one_file_stays_there(project, driver):
    without_regions(project)
    restyle(project, False, url="/t/{{ row.id }}.html")
    driver.run()
    for pattern, old, new in (("", "/t/1.html", "/t/1"), (".html", "/t/1", "/t/1.html")):
        configure_towns(project, url="/t/{{ row.id }}" + pattern)
        driver.run()
        assert f'href="{project.base_url}{new}">' in (
            text := (project.public / "t/1.html").read_text()
        )
        assert ("<h1>Town 1</h1>" in text, old in listed(project)) == (True, False)
        assert command(project, "audit").code == 0
    project.rows.remove(town(project, 1))
    project.save()
    driver.run()
    assert not (project.public / "t/1.html").exists()


@on_sqlite
def test_no_page_takes_the_file_or_the_other_spelling_of_another(project, driver):
    without_regions(project)
    paths = ["/a", "/a.html", "/a/", "/index", "/404", "/b/", "/b.html"]
    set_column(project, "path", dict(enumerate(paths, 1)), "/other/")
    restyle(project, "keep", url="{{ row.path }}")
    driver.run()
    found = [driver.page(f"town/{number}").path for number in range(1, 8)]
    assert found == ["/a", "/a-2.html", "/a-3/", "/index-4", "/404-5", "/b/", "/b.html"]


def test_twins_keep_their_order_when_the_style_changes(project, driver):
    town(project, 7)["name"] = "Twin"
    project.save()
    driver.run()
    town(project, 1)["name"] = "Twin"
    project.save()
    driver.run()
    restyle(project, False)
    driver.run()
    assert [driver.page(f"town/{n}").path for n in (7, 1)] == ["/region-1/twin", "/region-1/twin-1"]
    assert 'url=/region-1/twin-1"' in html(project, "/region-1/twin-1/")


def test_a_canonical_is_printed_follows_a_move_and_leaves_the_sitemap(project, driver):
    given = {1: "https://other.example/a b", 2: "/region-3/town-3/", 5: "javascript:alert(1)"}
    set_column(project, "original", given | {4: f"{project.base_url}/region-1/town-4/"})
    configure_towns(project, canonical="row.original")
    driver.run()
    town(project, 3)["name"] = "Moved"
    project.save()
    driver.run()
    assert 'rel="canonical" href="https://other.example/a%20b"' in html(
        project, "/region-1/town-1/"
    )
    moved = f'rel="canonical" href="{project.base_url}/region-3/moved/"'
    assert moved in html(project, "/region-2/town-2/")
    towns = {"/region-1/town-1/", "/region-2/town-2/", "/region-1/town-4/"}
    assert towns & listed(project).keys() == {"/region-1/town-4/"}
    assert b"is neither a URL nor a path" in bytes(driver.job("town/5").errors)
    assert command(project, "audit").code == 0

    assert command(project, "unpublish", "town/3").code == 0
    own = f'rel="canonical" href="{project.base_url}/region-2/town-2/"'
    assert own in html(project, "/region-2/town-2/")


@on_sqlite
def test_a_site_that_is_noindex_says_so_in_any_layout(project, driver):
    project.config |= {"noindex": True, "layout": "layout.html"}
    project.write("layout.html", "<!doctype html><html><head><title>T</title></head>{{ content }}")
    project.save()
    driver.run()
    files = crawl.snapshot(project.public)
    pages = [body for name, body in files.items() if name.endswith(".html")]
    assert len(pages) == 17
    assert all(b'<head><meta name="robots" content="noindex">' in body for body in pages)
    assert [name for name, body in files.items() if b"itemap" in body] == []
    assert "stray_noindex" not in command(project, "audit").out


@on_sqlite
def test_a_script_url_gains_and_loses_its_slash(project, driver):
    for style, file in (
        (True, "x/1.php/index.html"),
        ("keep", "x/1.php"),
        (True, "x/1.php/index.html"),
    ):
        restyle(project, style, url="/x/{{ row.id }}.php")
        driver.run()
        assert "<h1>Town 1</h1>" in (project.public / file).read_text()
        assert command(project, "audit").code == 0
