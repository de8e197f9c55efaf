"""Redirects from any old path, as a visitor meets them."""

import os
from dataclasses import replace

import pytest

from seo_pipeline.destinations.protocol import Conflict, Held
from seo_pipeline_tests.support.wordpress import PASSWORD_VARIABLE
from seo_pipeline_tests.support.wordpress_documents import FIRST_PLUGIN, following, post, redirect

OUTSIDE = "https://other.example/a%20b?x=1&y=2#z"
MOVES = {
    "/x/1.php": "/a/",
    "/y/1.php": "/b/",
    "/Old_Page": "/a/",
    "/old_page": "/b/",
    "/old/": "/",
    "/old": OUTSIDE,
    "/größe & 100%/東京.html": "/a/",
    "/A/": "/a/",  # WordPress takes these three for something that it has
    "/B/": "/a/",
    "/a/feed/": "/b/",
}


def visit_all(wordpress, paths, under=""):
    return {path: wordpress.redirect_of(under + path.replace("%", "%25")) for path in paths}


@pytest.mark.parametrize(("post_type", "under"), [("page", ""), ("page", "/in"), ("post", "")])
def test_any_path_answers_one_301_until_it_is_removed(connect, wordpress, proxy, post_type, under):
    wordpress.install_plugin()
    wordpress.api("POST", "pages", {"slug": "in", "status": "publish"})
    destination = connect(post_type=post_type, under=under or None)
    destination.put([post("/a/"), post("/b/")])
    documents = [redirect(*move) for move in MOVES.items()]
    locations = [document.location for document in documents]
    held = [Held(document.digest) for document in documents]
    assert destination.put(documents) == destination.inspect(locations) == held
    wanted = {path: to if to == OUTSIDE else under + to for path, to in MOVES.items()}
    assert visit_all(wordpress, MOVES, under) == wanted
    assert set(visit_all(wordpress, ["/a/", "/b/", "/"], under).values()) == {200}

    proxy.writes.clear()
    assert destination.put(documents) == held
    assert proxy.writes == []

    destination.remove(locations)
    assert destination.inspect(locations) == [None] * len(MOVES)
    assert set(visit_all(wordpress, list(MOVES)[:-3], under).values()) == {404}


def test_many_redirects_are_not_autoloaded_and_are_all_surveyed(connect, wordpress):
    wordpress.install_plugin()
    destination = connect()
    documents = [redirect(f"/x/{number}.php", "/") for number in range(1050)]
    assert destination.put(documents) == [Held(document.digest) for document in documents]
    assert len({found.location.path for found in destination.survey()}) == 1050
    query = "SELECT DISTINCT autoload FROM wp_options WHERE option_name LIKE 'seo_pipeline%'"
    assert wordpress.sql(query) in ([["no"]], [["off"]])


def test_a_page_becomes_a_redirect_and_a_page_again(connect, wordpress):
    wordpress.install_plugin()
    destination, page = connect(), post("/a/")
    held, _ = destination.put([page, post("/b/")])
    away = redirect("/a/", "/b/")
    assert destination.put([away]) == [Conflict(ours=True)]
    assert destination.put([replace(away, expected=held.digest)]) == [Held(away.digest)]
    assert wordpress.redirect_of("/a/") == "/b/"
    assert destination.put([following(page, held, page)]) == [held]
    assert wordpress.redirect_of("/a/") == 200
    assert not [found for found in destination.survey() if found.redirect_to]


def test_a_moved_post_of_a_custom_type_redirects_from_its_permalink(connect, wordpress):
    wordpress.install_plugin()
    kind = "['public' => true, 'show_in_rest' => true, 'hierarchical' => true]"
    wordpress.extend(f"add_action('init', fn() => register_post_type('place', {kind}));")
    destination, old = connect(post_type="place"), redirect("/old/", "/a/")
    destination.put([post("/a/"), old])
    assert set(visit_all(wordpress, ["/old/", "/place/old/"]).values()) == {"/place/a/"}
    destination.remove([old.location])
    assert set(visit_all(wordpress, ["/old/", "/place/old/"]).values()) == {404}


def test_an_author_cannot_send_visitors_away_or_hide_a_page(connect, wordpress):
    wordpress.install_plugin()
    wordpress.api("POST", "pages", {"slug": "about", "status": "publish"})
    os.environ[PASSWORD_VARIABLE] = wordpress.passwords["author"]
    destination = connect(username="author", post_type="post")
    assert "Only an editor" in destination.put([redirect("/x", OUTSIDE)])[0].cause
    destination.put([post("/a/"), redirect("/About/", "/a/"), redirect("/old/", "/a/")])
    assert visit_all(wordpress, ["/x", "/old/"]) == {"/x": 404, "/old/": "/a/"}
    assert wordpress.redirect_of("/About/") != "/a/"


def test_the_front_page_and_a_missing_target_are_refused(connect, wordpress):
    wordpress.install_plugin()
    front, lost = connect().put([redirect("/", OUTSIDE), redirect("/x/", "/nowhere/")])
    assert "front page" in front.cause and "does not have" in lost.cause
    assert wordpress.redirect_of("/") == 200


def test_the_first_plugin_does_what_it_can_and_its_records_outlive_it(connect, wordpress):
    wordpress.install_plugin(FIRST_PLUGIN)
    assert "update it" in connect().check()[0]
    served = [redirect("/old/", "/a/"), redirect("/x/1.php", "/a/"), redirect("/gone/", "/a/")]
    beyond = [redirect("/Old_Page", "/a/"), redirect("/out/", OUTSIDE), redirect("/top/", "/")]
    pages = [post("/a/"), post("/gone-fishing/")]
    outcomes = connect().put([*pages, *served, *beyond])
    assert outcomes[2:5] == [Held(document.digest) for document in served]
    assert all("update it" in refusal.cause for refusal in outcomes[5:])
    connect().remove([served[-1].location])
    expected = {"/old/": "/a/", "/x/1.php": "/a/", "/gone/": 404}
    assert visit_all(wordpress, expected) == expected

    wordpress.install_plugin()
    assert visit_all(wordpress, expected) == expected
    assert connect().inspect([served[0].location, pages[0].location]) == [outcomes[2], outcomes[0]]
    connect().remove([document.location for document in served])
    assert set(visit_all(wordpress, expected).values()) == {404}


def test_a_declared_redirect_fails_until_the_plugin_is_installed(project, site, wordpress):
    project.write("redirects.csv", f"from,to\n/x/1.php,town/1\n/out/,{OUTSIDE}\n")
    project.config["redirects"] = "redirects.csv"
    project.save()
    site.plan()
    site.work()
    assert "needs the seo-pipeline plugin" in str(site.deploy())
    wordpress.install_plugin()
    site.run()
    expected = {"/x/1.php": "/region-1/town-1/", "/out/": OUTSIDE}
    assert visit_all(wordpress, expected) == expected
