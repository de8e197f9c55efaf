"""The head and the sitemap, with and without an SEO plugin beside ours."""

import re
from dataclasses import replace

import orjson
import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.renderers.posts import PostRenderer
from seo_pipeline.domain.content import Content
from seo_pipeline_tests.support.wordpress_documents import (
    FIRST_PLUGIN,
    PLUGINS,
    following,
    post,
    seen,
)

TYPED = r'D:\maps <b> "a" &amp; $1 %%title%%'
OUTSIDE = "https://other.example/a?b=1&c=2"
CONTENT = Content("Title", "About", "<h1>Title</h1><p>Words</p>")


def tags(wordpress, path):
    head = seen(wordpress, path).head
    robots = [tag.attributes["content"] for tag in head.css("meta[name=robots]")]
    return (
        [tag.attributes["content"] for tag in head.css("meta[name=description]")],
        [tag.attributes["href"].removeprefix(wordpress.url) for tag in head.css("[rel=canonical]")],
        re.findall(r"\bnoindex\b|\bindex\b", " ".join(robots)),
    )


def renderer(project, **settings):
    return PostRenderer(SiteConfig.model_validate({**project.config, **settings}), {})


@pytest.mark.parametrize("other", [None, "rank-math", "yoast", "all-in-one"])
def test_a_post_has_one_of_each_tag_and_the_sitemap_agrees(connect, wordpress, other):
    wordpress.install_plugin()
    if other:
        wordpress.extend((PLUGINS / f"{other}.php").read_text().removeprefix("<?php"))
    wordpress.api("POST", "pages", {"slug": "theirs", "status": "publish"})
    connect().put([post("/plain/", description=TYPED), post("/hidden/", noindex=True)])
    connect().put([post("/copy/", canonical="/plain/"), post("/away/", canonical=OUTSIDE)])

    assert tags(wordpress, "/hidden/") == (["Description"], ["/hidden/"], ["noindex"])
    assert tags(wordpress, "/plain/")[:2] == ([TYPED], ["/plain/"])
    assert "noindex" not in tags(wordpress, "/plain/")[2]
    assert tags(wordpress, "/copy/")[:2] == (["Description"], ["/plain/"])
    assert tags(wordpress, "/away/")[1] == [OUTSIDE]
    assert len(tags(wordpress, "/theirs/")[0]) == bool(other)
    if other == "rank-math":
        assert seen(wordpress, "/plain/").css_first("title").text() == "Rewritten"
    sitemap = wordpress.visit("/page-sitemap.xml" if other else "/wp-sitemap-posts-page-1.xml")
    assert set(re.findall(r"/([a-z]+)/</loc>", sitemap.text)) == {"plain", "theirs"}


def test_a_canonical_is_a_permalink_that_waits_for_the_update_and_can_go(connect, wordpress):
    wordpress.set_permalinks("/blog/%postname%/")
    wordpress.install_plugin(FIRST_PLUGIN)
    copy = post("/copy/", canonical="/x/a/")
    connect(post_type="post").put([post("/x/a/")])
    (held,) = connect(post_type="post").put([copy])
    wordpress.install_plugin()
    assert connect(post_type="post").put([following(copy, held, copy)]) == [held]
    assert tags(wordpress, "/blog/copy/")[1] == ["/blog/a/"]
    assert "copy" not in wordpress.visit("/wp-sitemap-posts-post-1.xml").text
    connect(post_type="post").put([following(copy, held, post("/copy/"))])
    assert tags(wordpress, "/blog/copy/")[1] == ["/blog/copy/"]
    assert "copy" in wordpress.visit("/wp-sitemap-posts-post-1.xml").text


def test_a_post_that_uses_nothing_new_has_the_bytes_that_it_had(project):
    assert renderer(project).page("/a/", CONTENT, {}, {})[0][1] == (
        b'{"title":"Title","description":"About","html":"<p>Words</p>","noindex":false,'
        b'"structured_data":[],"fields":{},"trail":[["/a/","Title"]]}'
    )


def test_a_canonical_follows_a_move_and_a_whole_site_can_be_noindex(project):
    plain, staging = renderer(project), renderer(project, noindex=True)
    content = replace(CONTENT, canonical="/old/")
    made = orjson.loads(staging.page("/a/", content, {}, {"/old/": "/new/"})[0][1])
    assert (made["canonical"], made["noindex"]) == ("/new/", True)
    assert staging.fingerprint != plain.fingerprint
    assert plain.page("/old/", content, {}, {}) == plain.page("/old/", CONTENT, {}, {})
