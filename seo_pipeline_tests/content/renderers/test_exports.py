"""Markdown and JSON files: where they go, what they hold, and that a cell stays text."""

import pickle
from itertools import product

import pytest
from markdown_it import MarkdownIt
from markupsafe import escape
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.renderers import RENDERERS
from seo_pipeline.content.renderers.html_block import html_block
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.domain.content import Content, Identity, Link
from seo_pipeline_tests.support.exports import HOSTILE_CELLS, parse

TOWN = {"source": "t.csv", "key": "id", "url": "/", "title": "T", "description": "D"}
PLAIN = Content("Title", "Description", "<h1>Title</h1>")


@pytest.fixture(params=["markdown", "json"])
def make(request):
    def make(**settings):
        site = {"name": "towns", "base_url": "https://towns.example/atlas", **settings}
        config = SiteConfig(**site, page_types={"town": {**TOWN, "template": "t.html"}})
        return RENDERERS[request.param](config, {})

    return make


def fields(renderer, content, around=None, moved=None):
    identity = Identity("town", "007", lastmod=86400.5)
    ((path, body),) = renderer.page("/köln/", content, around or {}, moved or {}, identity)
    assert path == "/köln/" and is_stamped(body) and not is_stamped(body[:-10])
    return parse(body, renderer.ending)


def test_only_paths_that_differ_by_the_final_slash_share_a_file(make):
    renderer = make()
    names = ["a", "index", "_index", "Index.php", "a.md", "_index.md", "a.json"]
    stems = [f"/{'/'.join(parts)}" for depth in (1, 2) for parts in product(names, repeat=depth)]
    for stem in stems:
        place = renderer.place_of(stem)
        assert renderer.paths_at(place) == [f"{stem}/", stem]
        is_plain = stem.count("/") > 1 and stem.endswith("/a")
        assert place == f"{stem}{'' if is_plain else '/_index'}{renderer.ending}"
    assert renderer.paths_at(renderer.place_of("/")) == ["/"]
    for other in ("/_redirects", "/a/", "/", f"/a/index{renderer.ending}"):
        assert renderer.paths_at(other) == []


def test_a_file_has_the_page_and_its_live_links(make):
    content = Content(
        "Köln",
        "On the Rhine",
        '<h1>Köln</h1><a href="/old/">a</a><a href="/gone/">b</a>',
        {"@type": "City", "name": "</script>"},
        image={"url": "/dom.jpg", "alt": "Dom"},
    )
    around = {"breadcrumbs": [Link("/nrw/", "North Rhine", "NRW")], "children": [Link("/ä/", "Ä")]}
    page = fields(make(), content, around, {"/old/": "/new/", "/gone/": None})
    assert '<h1>Köln</h1><a href="/atlas/new/">a</a>b' in page.pop("body")
    assert page.pop("json_ld").count("</script>") == 2
    assert {name: page[name] for name in page.keys() - {"revision", "generator"}} == {
        "title": "Köln",
        "description": "On the Rhine",
        "label": "Köln",
        "url": "/köln/",
        "type": "town",
        "key": "007",
        "lastmod": "1970-01-02T00:00:00+00:00",
        "noindex": False,
        "canonical": "https://towns.example/atlas/k%C3%B6ln/",
        "image": {"url": "https://towns.example/atlas/dom.jpg", "alt": "Dom"},
        "structured_data": {"@type": "City", "name": "</script>"},
        "breadcrumbs": [{"href": "/atlas/nrw/", "title": "North Rhine", "label": "NRW"}],
        "children": [{"href": "/atlas/%C3%A4/", "title": "Ä", "label": "Ä"}],
        "children_in_body": False,
        "related": [],
        "referrers": [],
    }


@pytest.mark.parametrize(
    ("given", "canonical"),
    [
        ("https://other.example/a", "https://other.example/a"),
        ("/old/", "https://towns.example/atlas/new/"),
        ("/gone/", "https://towns.example/atlas/k%C3%B6ln/"),
    ],
)
def test_a_canonical_follows_its_page(make, given, canonical):
    content = Content("T", "D", "", canonical=given)
    assert (
        fields(make(), content, moved={"/old/": "/new/", "/gone/": None})["canonical"] == canonical
    )


def test_a_site_out_of_search_has_every_file_written_again(make):
    hidden = pickle.loads(pickle.dumps(make(noindex=True)))
    assert fields(hidden, PLAIN)["noindex"] is True
    assert hidden.fingerprint != make().fingerprint == make(title="Other").fingerprint


def test_a_file_shows_its_content_whatever_its_links(make):
    renderer = make()
    ((_, stored),) = renderer.page("/a/", PLAIN, {"related": [Link("/b/", "B")]}, {})
    assert renderer.still_shows(stored, PLAIN)
    assert not renderer.still_shows(stored, Content("Title", "Other", PLAIN.body))
    assert not renderer.still_shows(b"\xff someone else's", PLAIN)


def test_a_file_gives_back_any_key(make):
    renderer = make()
    for key in ("007", '12" pipe', "a\\b", "a---b", "{{a}}", "Köln"):
        ((_, stored),) = renderer.page("/a/", PLAIN, {}, {}, Identity("town", key))
        assert renderer.key_in(stored) == key
    assert renderer.key_in(b'key: "someone \\else"') is None


def test_a_cell_stays_text_in_the_fields(make):
    renderer = make()
    for cell in [*HOSTILE_CELLS, "\x00\x1b\x7f\x85\x9f\ufffe\uffff", "a\r\nb\t", "\\---", "-----"]:
        content = Content(cell, cell, "", {cell: [cell]}, label=cell)
        page = fields(renderer, content, {"related": [Link("/a/", cell)]})
        assert page["title"] == page["description"] == page["related"][0]["label"] == cell
        assert page["structured_data"] == {cell: [cell]}


def tree(html):
    return LexborHTMLParser(html).css_first("main").html


@pytest.mark.parametrize("cell", HOSTILE_CELLS)
def test_markdown_passes_the_body_through_as_the_same_html(cell):
    html = (
        "<h1>@</h1>\n\n    <p\n\n title=\n\"@\"\r\n\r\n lang='@'>@<b>@</b> 1 < 2</p>\r\r"
        "<pre>\n\n@\n \n\t@\n</pre><textarea>@\n\n@</textarea>\n\n<table>\n\n<tr><td>@</table>"
    ).replace("@", escape(cell))
    block = html_block(html)
    assert [token.type for token in MarkdownIt().parse(block)] == ["html_block"]
    assert "{" not in block and "HAHAHUGO" not in block
    expected = tree(f"<main>{html}</main>").removeprefix("<main>").removesuffix("</main>")
    assert f">\n{expected}\n</div>" in tree(f"<main>{MarkdownIt().render(block)}</main>")


def test_code_keeps_its_meaning_and_opens_no_shortcode():
    html = (
        '<script>if (a) {{ b("{{% x %}}") }}\n\nc()</script>\n<!-- {{< x >}}\n\n -->\n'
        '<style>a::after { content: "{{<" }</style>'
    )
    assert html_block(html).splitlines()[1:-1] == [
        '<script>if (a) {{ b("{\\u007b% x %}}") }}',
        "c()</script>",
        '<style>a::after { content: "{\\00007b<" }</style>',
    ]
