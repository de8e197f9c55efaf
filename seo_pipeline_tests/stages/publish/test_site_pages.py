"""Images, one-off pages, the 404 page, feeds, and what the layout sees of rows."""

import re
from xml.etree import ElementTree

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.live_preview import open_preview
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.directory_site import rewritten_by
from seo_pipeline_tests.support.outcomes import on_sqlite
from seo_pipeline_tests.support.steps import configure_towns, set_column, text_of, town

ATOM = {"": "http://www.w3.org/2005/Atom"}
ABOUT = {
    "url": "/about/",
    "title": "About us",
    "description": "Who we are.",
    "template": "about.md",
}


def test_images_feeds_and_icons_follow_their_pages(project, driver):
    project.config.update(base_url="https://towns.example/guide", static="static")
    project.config["feeds"] = {"new": {"type": "town", "url": "/feed.xml", "limit": 3}}
    project.write("static/favicon.ico", "icon")
    project.write("static/ö 1.jpg", "picture")
    set_column(
        project, "photo", {1: "/ö 1.jpg", 2: "https://cdn.example/a?b=1&c", 3: "javascript:x"}
    )
    configure_towns(project, image={"url": "{{ row.photo }}", "alt": '"{{ row.name }}"'})
    driver.run()
    first, picture = (
        text_of(driver, project, "town/1"),
        "https://towns.example/guide/%C3%B6%201.jpg",
    )
    assert f'<meta property="og:image" content="{picture}">' in first
    assert '<meta name="twitter:card" content="summary_large_image">' in first
    assert '<meta property="og:image:alt" content="&#34;Town 1&#34;">' in first
    assert '<link rel="icon" href="/guide/favicon.ico">' in first
    assert 'type="application/atom+xml" title="Town Guide" href="/guide/feed.xml"' in first
    assert "og:image" not in text_of(driver, project, "town/3") + text_of(driver, project, "town/4")
    assert "bad_url" in command(project, "explain", "town/3").out
    shard = ElementTree.parse(project.public / "sitemap-town-0000.xml")
    images = shard.iterfind(".//{http://www.google.com/schemas/sitemap-image/1.1}loc")
    assert [image.text for image in images] == [picture, "https://cdn.example/a?b=1&c"]

    def entries():
        feed = ElementTree.parse(project.public / "feed.xml")
        return [
            (
                entry.findtext("id", None, ATOM),
                entry.findtext("title", None, ATOM),
                entry.find("link", ATOM).get("href"),
            )
            for entry in feed.iterfind("entry", ATOM)
        ]

    (identity, title, _), *others = entries()
    driver.pass_time(60)
    town(project, title.split()[1])["name"] = "A <b> & \x02 C"
    rewritten_by(project, driver)
    assert entries() == [(identity, "A <b> & \ufffd C", entries()[0][2]), *others]
    assert entries()[0][2].endswith("/a-b-c/")
    assert command(project, "audit").code == 0
    del project.config["feeds"]
    rewritten_by(project, driver)
    assert not (project.public / "feed.xml").exists()
    assert crawl.problems(project.public, project.base_url) == []


def test_a_one_off_page_is_a_page_like_any_other(project, driver):
    project.rows[0]["name"] = "*1* [x](https://elsewhere.example) <i>"
    first = {"type": "town", "limit": 1}
    project.config["pages"] = {"about": {**ABOUT, "lists": {"first": first}}}
    project.write(
        "about.md", "**See** {% for t in lists.first %}[{{ t.title }}]({{ t.url }}){% endfor %}"
    )
    project.save()
    driver.run()
    link = (
        f'<a href="{driver.page("town/1").path}">*1* [x](https://elsewhere.example) &lt;i&gt;</a>'
    )
    assert f"<h1>About us</h1>\n<p><strong>See</strong> {link}</p>" in text_of(
        driver, project, "about/page"
    )
    assert crawl.problems(project.public, project.base_url) == []
    assert "about/page" in command(project, "explain", "/about/").out
    project.config["pages"]["about"]["url"] = "/region-1/"
    with pytest.raises(
        InputError, match=r"site\.yaml:\d+: url: /region-1/ belongs to region/Region 1"
    ):
        rewritten_by(project, driver)
    project.config["pages"]["about"]["url"] = "/who/"
    rewritten_by(project, driver)
    assert "/about/ /who/ 301" in (project.public / "_redirects").read_text()


def test_the_home_page_takes_lists_and_gives_them_up(project, driver):
    driver.run()
    plain = (project.public / "index.html").read_text()
    project.config["home"] = {"template": "home.html", "lists": {"all": {"type": "town"}}}
    project.write("home.html", "{{ lists.all | length }} towns")
    rewritten_by(project, driver)
    html = (project.public / "index.html").read_text()
    assert "<h1>Town Guide</h1>\n12 towns" in html
    assert 'content="Town Guide: Town 1, Town 2, Town 3, Town 4, Town 5"' in html
    assert crawl.problems(project.public, project.base_url) == []
    assert command(project, "audit").code == 0
    del project.config["home"]
    rewritten_by(project, driver)
    assert (project.public / "index.html").read_text() == plain
    assert crawl.problems(project.public, project.base_url) == []


@on_sqlite
def test_the_default_404_page_yields_to_any_other(project, driver):
    file = project.write("public/404.html", "Theirs")
    driver.run()
    assert (file.read_text(), driver.deploy().failure) == ("Theirs", None)
    project.config["not_found"] = True
    rewritten_by(project, driver)
    assert (file.read_text(), driver.deploy().failure) == ("Theirs", None)
    project.config["not_found"] = {"template": "gone.html"}
    project.write("gone.html", "<p>Try {{ site.title }}.</p>")
    rewritten_by(project, driver)
    assert "/404.html: a file that is not ours" in driver.deploy().failure
    file.unlink()
    driver.deploy()
    assert "<h1>Page not found</h1>\n<p>Try Town Guide.</p>" in file.read_text()
    assert 'content="noindex"' in file.read_text()
    assert 'rel="canonical"' not in file.read_text()
    project.write("static/404.html", "Static")
    project.config["static"] = "static"
    with pytest.raises(InputError, match="set `not_found: false`"):
        rewritten_by(project, driver)
    project.config["not_found"] = True
    rewritten_by(project, driver)
    assert file.read_text() == "Static"
    del project.config["static"]
    rewritten_by(project, driver)
    assert "There is no page at this address." in file.read_text()
    project.config["not_found"] = False
    rewritten_by(project, driver)
    assert not file.exists()


def test_a_layout_sees_the_rows_that_pages_are_live_with(project, driver):
    driver.run()
    town(project, 4)["notes"] = "Said before the layout asked"
    assert rewritten_by(project, driver) == set()
    project.config["layout"] = "layout.html"
    project.write(
        "layout.html",
        '{% extends "seo-pipeline/layout.html" %}{% block footer %}[{{ page.type }} {{ page.key }} '
        "{{ page.row.notes }}|{{ related | join(',', 'row.notes') }}]{% endblock %}",
    )
    rewritten_by(project, driver)
    assert "[town 4 Said before the layout asked|]" in text_of(driver, project, "town/4")
    town(project, 4)["notes"] = "New"
    assert rewritten_by(project, driver) == {f"/region-1/town-{n}/" for n in (1, 4, 7, 10)}
    assert "[town 1 |New]" in text_of(driver, project, "town/1")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order_by": "-populaton"}, r"site\.yaml:\d+: children\.order_by: .*'population'"),
        ({"template": "kids.html"}, r"kids\.html:2: .*no column 'nmae'; did you mean 'name'"),
    ],
)
def test_a_mistake_about_children_is_refused(project, settings, message):
    project.write("kids.html", "{% for c in children %}\n{{ c.row.nmae }}{% endfor %}")
    project.config["page_types"]["region"]["children"] = settings
    project.save()
    with pytest.raises(InputError, match=message):
        open_preview(project.directory, None).planned()


def test_children_can_be_left_out(project):
    project.config["page_types"]["region"]["children"] = False
    project.save()
    assert "/region-1/town-1/" not in command(project, "render", "/region-1/").out


@pytest.mark.parametrize(
    "settings",
    [
        {"not_found": {"template": "gone.html"}},
        {"feeds": {"new": {"type": "town", "url": "/feed.xml"}}},
    ],
)
def test_wordpress_refuses_files_of_the_site(project, settings):
    place = {"kind": "wordpress", "url": project.base_url, "username": "a", "password_env": "B"}
    project.write("gone.html", "<p>Gone.</p>")
    project.config.update(not_found=True, destination=place)
    project.save()
    assert command(project, "render", "town/1").code == 0
    project.config.update(settings)
    project.save()
    with pytest.raises(InputError, match=r"site\.yaml:\d+: \w+: this destination holds posts"):
        open_preview(project.directory, None).planned()


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("{{ cell | e }}", "<p>2024. [x](/y) *b* &amp;</p>"),
        ("{{ [cell, 'z'] | join('<br>' | safe) }}", "<p>2024. [x](/y) *b* &amp;<br>z</p>"),
        ("`{{ cell }}`", "<p><code>2024. [x](/y) *b* &amp;</code></p>"),
        ("[a]({{ 'https://a.example/b_(c)?d&e' }})", '<a href="https://a.example/b_(c)?d&amp;e">'),
    ],
)
def test_what_a_markdown_page_prints_stays_text(project, markdown, html):
    project.config["pages"] = {"about": ABOUT}
    project.write("about.md", "{% set cell = '2024. [x](/y) *b* &' ~ site.name[:0] %}" + markdown)
    project.save()
    assert html in command(project, "render", "/about/").out


def test_a_loop_writes_a_markdown_table_and_errors_keep_their_lines(project):
    project.config["pages"] = {"about": ABOUT}
    lines = [
        "| n |\n|---|",
        "{% for n in [1, 2, 3] %}",
        "  {% if n != 2 %}",
        "| {{ n }}{% if n == 1 %}st{% endif %}",
        "  {% endif %}",
        "{% endfor %}",
        "\n```\n{% raw %}\n{% if x %}\n{% endraw %}\n```",
    ]
    project.write("about.md", "\n".join(lines))
    project.save()
    page = crawl.LexborHTMLParser(command(project, "render", "/about/").out)
    assert [cell.text() for cell in page.css("td")] == ["1st", "3"]
    assert page.css_first("pre").text().strip() == "{% if x %}"
    project.write("about.md", "\n".join([*lines[:-1], "{{ 1 // 0 }}"]))
    assert "about.md:8: " in command(project, "render", "/about/").err


@pytest.mark.parametrize(
    ("key", "settings", "path"),
    [
        ("home", {}, "/"),
        ("home", {"lists": {"all": {"type": "town"}}}, "/"),
        ("not_found", {}, "/404.html"),
    ],
)
def test_the_home_and_404_pages_take_markdown(project, key, settings, path):
    project.config[key] = {"template": "own.md", **settings}
    project.write("own.md", "# Hello\n\n**{{ site.title }}**")
    project.save()
    html = command(project, "render", path).out
    assert "Hello</h1>\n<p><strong>Town Guide</strong></p>" in html


@on_sqlite
@pytest.mark.slow
def test_a_hub_that_fails_names_the_child_and_what_stays_public(project, driver):
    project.config["page_types"]["region"]["children"] = {"template": "kids.html"}
    loop = '{% for c in children %}\n<a href="{{ c.url }}">{{ c.row.population * 2 }}</a>'
    project.write("kids.html", loop + "{% endfor %}")
    rewritten_by(project, driver)
    town(project, 4)["population"] = ""
    rewritten_by(project, driver)
    result = command(project, "unpublish", "town/1")
    said = " ".join(result.err.split())
    assert result.code == 1
    assert re.search(r"kids\.html:2: .*, for /region-1/town-4/;", said)
    assert "still public until that is mended: /region-1/town-1/" in said
    town(project, 4)["population"] = 4
    rewritten_by(project, driver)
    assert not (project.public / "region-1" / "town-1").exists()
    assert crawl.problems(project.public, project.base_url) == []


@pytest.mark.slow
def test_a_hub_waits_for_a_new_column_and_for_a_mended_layout(project, driver):
    driver.run()
    set_column(project, "area", {}, default=2)
    project.config["page_types"]["town"]["columns"]["area"] = "integer"
    project.config["page_types"]["region"]["children"] = {"template": "kids.html"}
    project.write("kids.html", "{% for c in children %}[{{ c.row.area * 2 }}]{% endfor %}")
    rewritten_by(project, driver)
    driver.pass_time(60)
    driver.run()
    assert driver.statuses() == {"succeeded": 15}
    assert "[4][4][4][4]" in text_of(driver, project, "region/Region 1")
    project.write("templates/region.html", "<h1>New {{ row.region }}</h1>")
    project.write("kids.html", "{{ children[0].row.area // 0 }}")
    rewritten_by(project, driver)
    assert driver.statuses() == {"succeeded": 12, "failed": 3}
    project.write("kids.html", "Mended")
    rewritten_by(project, driver)
    assert driver.statuses() == {"succeeded": 15}


def test_a_layout_makes_no_script_link_of_a_cell(project):
    town(project, 1)["notes"] = "javascript:alert(1)"
    project.config.update(layout="layout.html", vars={"row": {"gap": 2}})
    footer = '{% set r = page.row %}<a href="{{ r.notes }}">{{ site.vars.row.gap }}{{ r.no }}</a>'
    extends = '{% extends "seo-pipeline/layout.html" %}'
    project.write("layout.html", extends + "{% block footer %}" + footer + "{% endblock %}")
    project.save()
    html = command(project, "render", "town/1").out
    assert "<a>2</a>" in html
    assert '<link rel="icon" href="data:,">' in html
