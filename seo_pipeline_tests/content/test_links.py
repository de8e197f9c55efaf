import pytest

from seo_pipeline.content.links import content_links, rewrite_links
from seo_pipeline.content.urls import Address

ADDRESS = Address("https://site.example/atlas")
ODD = "/atlas/nuts%26bolts/gr%C3%B6%C3%9Fe/"


@pytest.mark.parametrize(
    ("written", "published", "path"),
    [
        ("/", "/atlas/", "/"),
        ("/atlas/", "/atlas/atlas/", "/atlas/"),
        ("/nuts&amp;bolts/größe/", ODD, "/nuts&bolts/größe/"),
        ("/nuts%26bolts/gr%c3%b6%c3%9fe/", ODD, "/nuts&bolts/größe/"),
        ("/nuts&bolts/gro\u0308ße/", ODD, "/nuts&bolts/größe/"),
        ("/mo&#39;s pies/#top", "/atlas/mo%27s%20pies/#top", "/mo's pies/"),
        ("/cut&copy/?a=1&amp;b=/c", "/atlas/cut%26copy/?a=1&amp;b=/c", "/cut&copy/"),
        ("/100%beef/", "/atlas/100%25beef/", "/100%beef/"),
        ("https://site.example/atlas/a b/?q", "https://site.example/atlas/a%20b/?q", "/a b/"),
    ],
)
def test_a_link_is_spelled_as_the_canonical_is(written, published, path):
    body = f'<p><a class="x" href="{written}">text</a></p>'
    assert rewrite_links(body, ADDRESS, {}) == body.replace(f'"{written}"', f'"{published}"')
    assert content_links(body, ADDRESS) == {path}


@pytest.mark.parametrize(
    "body",
    [
        '<a href="//other.example/a/">x</a> <a href="https://other.example/atlas/a/">x</a>',
        '<a href="https://site.example/atlases/a/">x</a>',
        '<a href="#a">x</a> <a href="a/">x</a> <a href="mailto:a@site.example">x</a> <a>x</a>',
        '<p>&lt;a href="/a/"&gt;x&lt;/a&gt; href="/a/"</p>',
        """<p title="<a href='/a/'>" data-href="/a/">x</p>""",
        """<a title=' href="/a/"'>x</a>""",
        '<!-- <a href="/a/">x</a> -->',
        """<script>write('<a href="/a/">x</a>')</script>""",
        '<TEXTAREA rows="2"><a href="/a/">x</a></textarea>',
    ],
)
def test_everything_else_is_left_as_written(body):
    assert rewrite_links(body, ADDRESS, {"/a/": None}) == body
    assert content_links(body, ADDRESS) == set()


@pytest.mark.parametrize(
    "tag", ["<a href='/a/'>", "<a href=/a/>", '<A title="1 > 0"\nHREF = " /a/">']
)
def test_any_way_of_writing_an_attribute_is_understood(tag):
    assert '="/atlas/a/">' in rewrite_links(tag, ADDRESS, {})
    assert content_links(tag, ADDRESS) == {"/a/"}


def test_images_and_scripts_get_the_base_path_but_are_not_links():
    body = '<img src="/a.png" srcset="/a.png 1x,/b.png 2x, //c/d.png 3x"/><script src="/a.js">'
    expected = body.replace("/a.", "/atlas/a.").replace("/b.", "/atlas/b.")
    assert rewrite_links(body, ADDRESS, {"/a.png": None}) == expected
    assert content_links(body, ADDRESS) == set()


def test_links_follow_moves_and_lose_only_their_anchor_to_an_unpublished_page():
    body = '<a href="/old/#x">1</a> <a href="/gone/"><b>2</b></a> <a href="#y">3</a>'
    assert (
        rewrite_links(body, ADDRESS, {"/old/": "/né/", "/gone/": None})
        == '<a href="/atlas/n%C3%A9/#x">1</a> <b>2</b> <a href="#y">3</a>'
    )
