"""What `adopt` asks of WordPress: who publishes there, what it holds, and taking posts over."""

import os
from dataclasses import replace
from datetime import UTC, datetime

import orjson
import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.renderers.posts import PostRenderer
from seo_pipeline.destinations.protocol import Conflict, DestinationError, Document, Held
from seo_pipeline.domain.content import Content, Link
from seo_pipeline.domain.digests import digest
from seo_pipeline_tests.support.wordpress import PASSWORD_VARIABLE
from seo_pipeline_tests.support.wordpress_documents import adopting, post, redirect
from seo_pipeline_tests.support.wordpress_proxy import DROP_REPLY, DROP_REQUEST

RECORD = '{"ledger": "a\\\\b --> <b>&amp; [x] 東京"}'.encode()
NO_BLOCKS = """
add_filter('rest_endpoints', fn($routes) => array_diff_key($routes, ['/wp/v2/blocks' => 1]));
"""


def plant(wordpress, slug, **more):
    body = {"slug": slug, "title": slug, "content": "Theirs", "status": "publish", **more}
    return wordpress.api("POST", "pages", body)["id"]


def survey(destination):
    return {found.location.path: found for found in destination.survey()}


@pytest.mark.parametrize(("role", "post_type"), [("editor", "page"), ("author", "post")])
def test_the_owner_is_kept_out_of_sight(connect, wordpress, proxy, role, post_type):
    os.environ[PASSWORD_VARIABLE] = wordpress.passwords[role]
    destination = connect(username=role, post_type=post_type)
    assert destination.read_owner("towns") is None
    assert destination.write_owner("towns", b"{}", None)
    assert destination.write_owner("towns", RECORD, b"{}")
    assert not destination.write_owner("towns", b"[]", b"{}")
    assert not destination.write_owner("towns", b"[]", None)
    proxy.reads.clear()
    assert destination.read_owner("towns") == RECORD
    assert len(proxy.reads) == 1
    assert wordpress.posts("page") == wordpress.posts("post") == []
    ((_, block, _),) = wordpress.posts("wp_block")
    assert wordpress.visit(f"/?p={block}").status_code == 404
    assert wordpress.visit(f"/?rest_route=/wp/v2/blocks/{block}").status_code == 401


def test_each_site_and_place_has_its_own_owner(connect):
    assert connect().write_owner("towns", RECORD, None)
    assert connect().read_owner("foods") is None
    assert connect(under="/guides/").read_owner("towns") is None
    assert connect(post_type="post").read_owner("towns") is None


def test_the_owner_is_written_once_whatever_is_lost(connect, wordpress, proxy):
    proxy.on_write = lambda number: DROP_REQUEST if number == 1 else DROP_REPLY
    assert connect().write_owner("towns", RECORD, None)
    assert len(wordpress.posts("wp_block")) == 1
    proxy.on_write = lambda _: (403, {})
    with pytest.raises(DestinationError, match=r"who publishes here.*403"):
        connect().write_owner("towns", b"{}", RECORD)


def test_of_two_first_owners_one_wins(connect, wordpress, proxy):
    rival = connect(url=wordpress.url)
    proxy.on_write = lambda _: rival.write_owner("towns", RECORD, None) and None
    assert not connect().write_owner("towns", b"{}", None)
    assert connect().read_owner("towns") == RECORD


def test_an_account_that_cannot_keep_the_owner_is_told_so(connect, wordpress):
    wordpress.extend(NO_BLOCKS)
    assert connect().write_owner("towns", RECORD, None)
    assert connect().read_owner("towns") is None
    assert "no record of which project" in connect().check()[-1]


def test_a_survey_has_what_is_served_within_the_place(connect, wordpress):
    wordpress.install_plugin()
    guides = plant(wordpress, "guides")
    plant(wordpress, "outside")
    plant(wordpress, "draft", parent=guides, status="draft")
    plant(wordpress, "theirs", parent=guides)
    wordpress.sql("UPDATE wp_posts SET post_modified_gmt = '2020-01-02 03:04:05'")
    destination = connect(under="/guides/")
    put = [post("/a/"), redirect("/Old.php", "/a/"), redirect("/gone/", "/")]
    destination.put(put)
    destination.remove([put[-1].location])
    connect().put([redirect("/elsewhere/", "/outside/")])
    found = survey(destination)
    assert {path: (it.location.identity, it.redirect_to) for path, it in found.items()} == {
        "/theirs/": (None, None),
        "/a/": ("towns:page//a/", None),
        "/Old.php": (None, "/a/"),
    }
    held = destination.inspect([it.location for it in found.values()])
    assert [it.digest for it in held] == [it.digest for it in found.values()]
    assert found["/a/"].digest == put[0].digest
    assert found["/theirs/"].modified == datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC).timestamp()


def test_adopted_posts_keep_their_ids_as_they_move_and_can_be_had_back(connect, wordpress):
    hub = plant(wordpress, "hub", excerpt="Short", menu_order=3, content="[gallery] it's")
    child = plant(wordpress, "child", parent=hub)
    before = survey(connect())
    wordpress.install_plugin()
    pages = [adopting(before["/hub/"], post("/a/")), adopting(before["/hub/child/"], post("/a/b/"))]
    assert connect().put(pages) == [Held(page.digest, page.receipt) for page in pages]
    assert wordpress.posts() == [("/a/", hub, "publish"), ("/a/b/", child, "publish")]
    assert survey(connect())["/a/b/"].location.identity == pages[1].identity

    wordpress.api("POST", f"pages/{hub}", orjson.loads(before["/hub/"].body))
    assert survey(connect())["/hub/"][:2] == before["/hub/"][:2]


def test_a_post_that_changed_since_it_was_adopted_is_left_alone(connect, wordpress):
    theirs = plant(wordpress, "a")
    found = survey(connect())["/a/"]
    wordpress.api("POST", f"pages/{theirs}", {"content": "Newer"})
    for document in (post("/a/"), redirect("/a/", "/")):
        forced = replace(adopting(found, document), overwrite=True)
        assert connect().put([forced]) == [Conflict(ours=False)]
    assert "Newer" in wordpress.visit("/a/").text


def test_an_adoption_whose_reply_is_lost_is_settled_by_inspect(connect, wordpress, proxy):
    theirs = plant(wordpress, "a")
    page = adopting(survey(connect())["/a/"], post("/b/"))
    proxy.on_write = lambda _: DROP_REQUEST
    assert connect().put([page])[0].partial
    assert connect().inspect([page.location]) == [Held(page.expected, page.receipt)]
    proxy.forward(proxy.writes[0])
    assert connect().inspect([page.location]) == [Held(page.digest, page.receipt)]
    assert connect().put([page]) == [Held(page.digest, page.receipt)]
    assert wordpress.posts() == [("/b/", theirs, "publish")]


def test_pages_may_adopt_each_others_identities(connect, wordpress):
    a, b = post("/a/"), post("/b/")
    connect().put([a, b])
    before, found = wordpress.posts(), survey(connect())
    swapped = [
        replace(adopting(found["/a/"], a), identity=b.identity),
        replace(post("/c/"), identity=a.identity),
        replace(adopting(found["/b/"], b), identity="towns:page/new"),
    ]
    assert all(isinstance(outcome, Held) for outcome in connect().put(swapped))
    assert wordpress.posts()[:2] == before
    identities = {path: it.location.identity for path, it in survey(connect()).items()}
    assert identities == {page.path: page.identity for page in swapped}


def test_an_adopted_post_gives_way_to_a_redirect_once_one_can_be_served(connect, wordpress, proxy):
    theirs = plant(wordpress, "old")
    plant(wordpress, "below", parent=theirs)
    connect().put([post("/new/")])
    plain = redirect("/old/", "/new/")
    adopted = adopting(survey(connect())["/old/"], plain)
    assert "install" in connect().put([adopted])[0].cause
    wordpress.install_plugin()
    assert connect().put([replace(plain, overwrite=True)]) == [Conflict(ours=False)]

    proxy.on_write = lambda _: DROP_REQUEST if "pages" in proxy.writes[-1].path else None
    assert connect().put([adopted])[0].transient
    assert connect().inspect([plain.location]) == [None]
    assert wordpress.redirect_of("/old/") == 200

    proxy.on_write = lambda _: None
    assert connect().put([adopted]) == connect().inspect([adopted.location]) == [Held(plain.digest)]
    assert [wordpress.redirect_of(path) for path in ("/old/", "/old/below/")] == ["/new/", 200]
    draft = wordpress.api("GET", f"pages/{theirs}", context="edit")
    assert (draft["status"], draft["content"]["raw"]) == ("draft", "Theirs")


@pytest.mark.parametrize("has_plugin", [False, True])
def test_a_post_still_shows_its_content_whatever_its_links(project, connect, wordpress, has_plugin):
    if has_plugin:
        wordpress.install_plugin()
    plant(wordpress, "guides")
    settings = {"under": "/guides/", "fields": {"excerpt": "x", "menu_order": 1}}
    site = {"base_url": f"{wordpress.url}/guides", "destination": wordpress.settings(**settings)}
    renderer = PostRenderer(SiteConfig.model_validate({**project.config, **site}), {})
    body = (
        """<h1>A</h1><p>It's [x] -- <a href="/b/">near</a> <a href="/c/">far</a></p>"""
        """<img src="/i/a.png"><a href="https://other.example/?a=1&amp;b">out</a><p>End</p>"""
    )
    fields = {"excerpt": "It's <short>", "menu_order": "2"}
    content = Content("A & 'B'", "About", body, {"@type": "City"}, fields=fields, canonical="/b/")
    around = {"breadcrumbs": [Link("/b/", "B")], "children": [Link("/a/d/", "D")]}
    ((path, made),) = renderer.page("/a/", content, around, {"/c/": None})
    document = Document(path, made, digest(made), identity="towns:page/a")
    connect(**settings).put([document])
    (stored,) = connect(**settings).read([document.location])
    assert renderer.still_shows(stored, content)

    edits = [("near", "close"), ("<p>End</p>", ""), ("/i/", "/j/"), ("other.", "else.")]
    changes = [{"body": body.replace(*edit)} for edit in edits]
    changes += [{"title": "A"}, {"fields": {**fields, "menu_order": "3"}}]
    if has_plugin:
        changes += [{"description": "B"}, {"noindex": True}, {"structured_data": None}]
        changes += [{"canonical": None}, {"image": {"url": "/a.png"}}]
    assert not [it for it in changes if renderer.still_shows(stored, replace(content, **it))]
    assert not renderer.still_shows(b"<p>Words</p>", content)
