import json
from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.renderers.html import HtmlRenderer
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.domain.content import Content, Link
from seo_pipeline.domain.errors import InputError, PageError

BASE = "https://site.example/atlas"
CONTENT = Content("Tools", "All the tools.", '<h1>Tools</h1><p>See <a href="/a b/">this</a>.</p>')
EXTENDS = '{% extends "seo-pipeline/layout.html" %}\n'
ALONE = {}


def around(breadcrumbs=(), children=(), related=(), referrers=()):
    return locals()


TOOL = {"source": {"path": "tools.csv"}, "key": "id", "url": "/{{ row.id }}/"} | dict.fromkeys(
    ["title", "description", "template"], "tool"
)


def layout(files=None, **settings):
    settings = {"name": "Atlas", "base_url": BASE, "page_types": {"tool": TOOL}} | settings
    return HtmlRenderer(SiteConfig(**settings), files or {})


def own_layout(text):
    return layout({"layout.html": text}, layout="./layout.html")


def links(count):
    return [Link(f"/tools/{n}/", f"Tool {n}") for n in range(count)]


def select(page, selector, attribute=None):
    nodes = LexborHTMLParser(page.decode()).css(selector)
    return [node.attributes[attribute] if attribute else node.text() for node in nodes]


def test_cell_text_stays_text_everywhere():
    name = "Mo's 9\" Pies & Tarts </script><!--"
    content = Content(name, name, "<h1>Pies</h1>", {"@type": "Bakery", "name": name})
    link = [Link("/a&b/", name)]
    [(_, page)] = layout().page("/größe/", content, around(link, link, link, link), {})
    bakery, trail = map(json.loads, select(page, "script"))
    assert bakery == {"@context": "https://schema.org", "@type": "Bakery", "name": name}
    assert [
        (step["position"], step["name"], step["item"]) for step in trail["itemListElement"]
    ] == [
        (1, "Atlas", f"{BASE}/"),
        (2, name, f"{BASE}/a%26b/"),
        (3, name, f"{BASE}/gr%C3%B6%C3%9Fe/"),
    ]
    assert select(page, "title") == select(page, "[name=description]", "content") == [name]
    assert select(page, 'nav a[href="/atlas/a%26b/"]') == [name] * 4
    assert select(page, "[rel=canonical]", "href") == [f"{BASE}/gr%C3%B6%C3%9Fe/"]
    assert select(page, "main")[0].strip() == "Pies"


@pytest.mark.parametrize(("children", "pages"), [(0, 1), (100, 1), (101, 2), (250, 3)])
def test_a_list_continues_on_pages_of_its_own(children, pages):
    files = layout().page("/tools/", CONTENT, around(children=links(children)), {})
    assert [path for path, _ in files] == ["/tools/", "/tools/page/2/", "/tools/page/3/"][:pages]
    listed = [title for _, page in files for title in select(page, ".children a")]
    assert listed == [link.title for link in links(children)]
    assert len({select(page, "title")[0] for _, page in files}) == pages
    assert len({select(page, "[name=description]", "content")[0] for _, page in files}) == pages
    for path, page in files:
        assert select(page, "[rel=canonical]", "href") == [BASE + path]
        assert len(select(page, "h1")) == 1
        assert bool(select(page, "main p")) == (path == "/tools/")


def test_a_short_pager_reaches_every_page_in_a_few_clicks():
    files = layout().page("/tools/", CONTENT, around(children=links(20_000)), {})
    pagers = {f"/atlas{path}": select(page, ".pager a", "href") for path, page in files}
    assert max(map(len, pagers.values())) <= 12
    reached = {"/atlas/tools/"}
    for _ in range(9):
        reached |= {href for page in reached for href in pagers[page]}
    assert reached == set(pagers)


@pytest.mark.parametrize("noindex", [True, False])
def test_noindex_covers_the_whole_list(noindex):
    content = replace(CONTENT, noindex=noindex)
    for _, page in layout().page("/tools/", content, around(children=links(101)), {}):
        assert select(page, "[name=robots]", "content") == ["noindex"] * noindex


def test_without_a_home_page_nothing_links_to_it():
    site = layout(home=None)
    [(_, page)] = site.page("/tools/", CONTENT, ALONE, {})
    assert site.home(links(1)) == []
    assert select(page, "a", "href") == ["#content", "/atlas/a%20b/"]
    assert select(page, "script") == []


def test_a_users_layout_and_home_get_the_base_path_once():
    files = {
        "layout.html": EXTENDS
        + '{% block footer %}<a href="{{ site.vars.to }}">x</a>{% endblock %}',
        "home.html": '<a href="/tools/">{{ site.title }}</a>',
    }
    site = layout(files, layout="layout.html", home={"template": "home.html"}, vars={"to": "/é/"})
    [(_, home)] = site.home(links(1))
    assert select(home, "h1") == ["Atlas"]
    assert select(home, "a", "href")[1:] == [
        "/atlas/",
        "/atlas/tools/",
        "/atlas/tools/0/",
        "/atlas/%C3%A9/",
    ]


def test_a_layout_that_changes_nothing_gives_the_built_in_pages():
    odd = [Link("/atlas/50% größe/", "Odd")]
    arguments = ("/a&b/", CONTENT, around(odd, links(101), odd, odd), {"/a b/": "/c/"})
    built_in = layout().page(*arguments)
    assert own_layout(EXTENDS).page(*arguments) == built_in
    assert select(built_in[0][1], "main a", "href") == ["/atlas/c/"]


def test_labels_translate_the_layout():
    site = layout(language="ar", vars={"labels": {"page": "صفحة", "home_description": "أدوات"}})
    (_, first), (_, second) = site.home(links(101))
    assert select(first, "[name=description]", "content") == ["أدوات"]
    assert select(second, "[dir=rtl] h1") == ["Atlas – صفحة 2"]


def test_a_redirect_is_immediate():
    page = layout().redirect("/a b/")
    assert select(page, "[http-equiv=refresh]", "content") == ["0; url=/atlas/a%20b/"]
    assert select(page, "[rel=canonical]", "href") == [f"{BASE}/a%20b/"]


def test_every_file_is_stamped_and_the_stylesheet_is_linked():
    site = layout()
    [(path, stylesheet)], [(_, home)] = site.assets(), site.home([])
    assert select(home, "[rel=stylesheet]", "href") == [f"/atlas{path}"]
    assert all(map(is_stamped, [stylesheet, home, site.redirect("/")]))


def test_the_fingerprint_follows_only_what_the_layout_uses():
    files = {"layout.html": '{% include "part.html" %}', "part.html": "", "home.html": ""}

    def fingerprint(changed=None, **settings):
        own = {"layout": "layout.html", "home": {"template": "home.html"}}
        return layout(files | (changed or {}), **(own | settings)).fingerprint

    assert fingerprint({"page.html": "new"}, robots=False) == fingerprint()
    changes = [fingerprint({name: "new"}) for name in files] + [
        fingerprint(),
        fingerprint(title="New"),
        fingerprint(language="de"),
        fingerprint(base_url="https://new.example"),
        fingerprint(vars={"phone": "new"}),
        fingerprint(home=None),
        fingerprint(layout=None),
    ]
    assert len(set(changes)) == len(changes)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (EXTENDS + "{% block footer %}\n{{ phone }}{% endblock %}", 3, "'phone' is undefined"),
        (EXTENDS + "{% block footer %}{% fi %}", 2, "unknown tag 'fi'"),
        ('{{ content }}\n{% include "gone.html" %}', 2, "no template 'gone.html'"),
        ("{{ content }}\n{% for link in referrers %}{{ link.name }}{% endfor %}", 2, "'name'"),
        ("{{ content }}\n{{ 1 // (page_number - 2) }}", 2, "by zero"),
        ("<main></main>", 1, "leaves out the page's content"),
    ],
)
def test_check_names_the_file_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=cause) as raised:
        own_layout(text).check()
    assert (raised.value.file, raised.value.line) == ("layout.html", line)


def test_check_covers_the_home_template():
    with pytest.raises(InputError, match=r"home\.html:2: 'row' is undefined"):
        layout({"home.html": "\n{{ row.name }}"}, home={"template": "home.html"}).check()


def test_a_layout_that_fails_on_one_page_fails_that_page():
    site = own_layout('{{ content }}{% if title == "Tools" %}{{ phone }}{% endif %}')
    site.check()
    with pytest.raises(PageError, match=r"layout: layout\.html:1: 'phone' is undefined"):
        site.page("/tools/", CONTENT, ALONE, {})


def test_long_words_and_wide_tables_do_not_widen_a_phones_page(browser):
    site, word = layout(), "Llanfairpwllgwyngyll" * 5
    content = Content(word, word, f"<h1>{word}</h1><table><tr>{'<td>Column</td>' * 20}</table>")
    link = [Link("/a/", word)]
    html = site.page("/tools/", content, around(link, links(999), link), {})[0][1]
    page = browser.new_page(viewport={"width": 320, "height": 640})
    page.set_content(html.decode())
    page.add_style_tag(content=site.assets()[0][1].decode())
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_layout_may_use_the_names_of_newer_variables_for_its_own():
    own = "{% set image, page, icons, feeds = '/a.png', 2, 3, 4 %}"
    footer = "{% block footer %}{{ image }} {{ children | tojson }}{% endblock %}"
    renderer = own_layout(own + '{% extends "seo-pipeline/layout.html" %}' + footer)
    content = Content("Tools", "All of them.", "<h1>Tools</h1>")
    ((_, html),) = renderer.page("/tools/", content, {"children": [Link("/a/", "A")]}, {})
    assert b'/a.png [["/a/", "A"]]' in html
    assert b"og:image" not in html


def test_left_to_right_blocks_are_isolated_only_in_a_right_to_left_translation():
    body = (
        '<h1>Cologne</h1><p>On the <a href="https://r.example/">Rhine</a>.</p><p>BMW شركة.</p>'
        '<ul><li><p>3 parks</p></li></ul><p>-5</p><p dir="rtl">Own.</p>'
        '<script>"<p>Code.</p>"</script><div title="<p>Hint.</p>"></div>'
    )
    config = SiteConfig(name="a", base_url=BASE, page_types={"tool": TOOL}, locales=["ar", "de"])
    for language, isolated in {"ar": ["On the Rhine.", "3 parks"], "de": [], "en": []}.items():
        renderer = HtmlRenderer(config, {}, locale=config.all_locales[language])
        [(_, page)] = renderer.page("/a/", content := Content("T", "D", body), ALONE, {})
        assert select(page, "main bdi") == isolated
        assert page.count(b"<bdi>") == len(isolated)
        assert renderer.still_shows(page, content)


def test_a_page_from_a_stencil_is_what_rendering_the_layout_gives():
    stencilled, rendered = layout(), own_layout(EXTENDS)
    odd = Content("A & <B> {0} %s", "", "<h1>\\1</h1>", {"@type": "Thing"}, label='"C" \x00')
    named = [Link("/é/", "<i>", "it's"), Link("/empty/", "")]
    for content in (CONTENT, odd, replace(odd, noindex=True, canonical="/a b/"), CONTENT):
        for lists in ((), (links(2), (), named), (named, links(3), links(2), named), (named,)):
            page = "/tools/x y/", content, around(*lists), {}
            assert stencilled.page(*page) == rendered.page(*page)
