"""The destination by itself: its preflight, and what it does when WordPress has other ideas."""

import os
from dataclasses import replace

import pytest

from seo_pipeline.destinations.protocol import Conflict, DestinationError, Held, Refused
from seo_pipeline.destinations.wordpress import client
from seo_pipeline_tests.support.documents import post_document as page
from seo_pipeline_tests.support.wordpress import PASSWORD_VARIABLE
from seo_pipeline_tests.support.wordpress_documents import following
from seo_pipeline_tests.support.wordpress_proxy import DROP_REPLY, DROP_REQUEST

UNBATCHED_TYPE = """
add_action('init', function () {
    class Unbatched extends WP_REST_Posts_Controller { protected $allow_batch = false; }
    register_post_type('place', ['public' => true, 'show_in_rest' => true, 'hierarchical' => true,
        'rest_base' => 'places', 'rest_controller_class' => 'Unbatched']);
});
"""
REFUSED_SLUG = """
add_filter('wp_unique_post_slug_is_bad_hierarchical_slug', fn($bad, $slug) => $slug == 'x', 10, 2);
"""


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"username": "author"}, "did not accept the user author"),
        ({"password_env": "NOT_SET"}, "NOT_SET is not set"),
        ({"post_type": "pgae"}, "no post type 'pgae'.*page"),
        ({"under": "/guides/"}, "no published page at /guides/"),
        ({"under": "a", "post_type": "post"}, "a post cannot have one"),
        ({"fields": {"meta": {"price": "1"}}}, "would drop meta.price"),
        ({"fields": {"menu_ordre": 1}}, "would drop menu_ordre.*menu_order"),
    ],
)
def test_the_preflight_names_what_is_wrong(connect, wordpress, settings, said):
    with pytest.raises(DestinationError, match=said) as raised:
        connect(**settings).check()
    assert wordpress.passwords["editor"] not in str(raised.value)


def test_the_preflight_names_a_weak_role_a_redirect_and_passwords_being_off(
    connect, wordpress, proxy
):
    os.environ[PASSWORD_VARIABLE] = wordpress.passwords["author"]
    with pytest.raises(DestinationError, match="author may not edit pages"):
        connect(username="author").check()
    wordpress.extend("add_filter('wp_is_application_passwords_available', '__return_false');")
    with pytest.raises(DestinationError, match="application passwords are off"):
        connect(username="author").check()
    proxy.on_read = lambda _: (301, {"Location": f"{wordpress.url}/?x"})
    with pytest.raises(DestinationError, match=f"redirects to {wordpress.url}/;"):
        connect().check()


def test_the_preflight_says_what_needs_the_plugin_and_is_remembered(connect, wordpress, proxy):
    assert "noindex" in connect().check()[0]
    proxy.reads.clear()
    connect().check()
    assert proxy.reads == []
    wordpress.install_plugin()
    assert connect().check() == []


@pytest.mark.parametrize("status", ["publish", "draft"])
def test_a_page_that_is_not_ours_is_never_written_or_removed(connect, wordpress, status):
    theirs = wordpress.api("POST", "pages", {"slug": "a", "content": "Theirs", "status": status})
    # As after a restore from a backup, where our post's id has gone to another.
    ours = replace(page("/a/"), overwrite=True, receipt=f"{theirs['id']}:0", expected="earlier")
    assert connect().put([ours]) == [Conflict(ours=False)]
    connect().remove([ours.location])
    assert wordpress.posts() == [("/a/", theirs["id"], status)]
    assert (
        wordpress.api("GET", f"pages/{theirs['id']}", context="edit")["content"]
        == theirs["content"]
    )


def test_each_kind_of_change_in_wp_admin_is_a_conflict(connect, wordpress):
    other = wordpress.api("POST", "pages", {"slug": "other", "status": "publish"})["id"]
    edits = [{"title": "x"}, {"slug": "x"}, {"status": "draft"}, {"parent": other}]
    edits += [{"menu_order": 9}, {"password": "x"}, None]
    destination = connect(fields={"menu_order": 1})
    firsts = [page(f"/p{n}/", fields={"menu_order": 1}) for n in range(len(edits))]
    pairs = zip(firsts, destination.put(firsts), strict=True)
    pages = [following(first, held, first) for first, held in pairs]
    before = wordpress.posts()
    for one, edit in zip(pages, edits, strict=True):
        wordpress.api("POST" if edit else "DELETE", f"pages/{wordpress.id_at(one.path)}", edit)
    found = destination.inspect([one.location for one in pages])
    assert not {one.digest for one in pages} & {held.digest for held in found if held}
    assert destination.put(pages) == [Conflict(ours=True, edited=True)] * len(pages)
    forced = destination.put([replace(one, overwrite=True) for one in pages])
    assert forced == [Held(one.digest, one.receipt) for one in pages]
    assert wordpress.posts() == before


def test_a_url_that_wordpress_would_change_is_refused_unwritten(connect, proxy):
    paths = ["/", "/2024/", "/feed/", "/Big/", "/a.html", "/größe/", "/a--b/", "/a&b/", "/no/a/"]
    outcomes = connect().put([page(path) for path in paths])
    assert all(isinstance(one, Refused) and not one.transient for one in outcomes)
    assert "no page at /no/ to be its parent" in outcomes[-1].cause
    assert proxy.writes == []


def test_a_slug_in_another_script_is_kept_and_listed(connect, wordpress):
    pages = [page("/東京/駅/"), page("/東京/")]
    held = connect().put(pages)
    assert wordpress.visit("/東京/駅/").status_code == 200
    expected = [
        one.location._replace(receipt=it.receipt) for one, it in zip(pages, held, strict=True)
    ]
    assert sorted(connect().listing()) == sorted(expected)
    assert b"<p>Words</p>" in connect().read(expected)[0]


@pytest.mark.parametrize("fault", [None, DROP_REPLY])
def test_an_unforeseen_suffix_is_undone(connect, wordpress, proxy, fault):
    wordpress.extend(REFUSED_SLUG)
    destination, first = connect(), page("/a/")
    (held,) = destination.put([first])
    proxy.on_write = lambda number: fault if number % 2 == 0 else None
    for document in (page("/x/"), following(first, held, page("/x/"))):
        (outcome,) = destination.put([document])
        assert "changed the slug to 'x-2'" in outcome.cause
        assert [path for path, _, _ in wordpress.posts()] == ["/a/"]
    assert destination.inspect([first.location]) == [held]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"featured_media": 987654}, "dropped the value of the field featured_media"),
        ({"menu_order": "first"}, "menu_order is not of type integer"),
    ],
)
def test_a_field_that_is_not_kept_fails_only_its_page(connect, wordpress, fields, said):
    bad, good = connect(fields=fields).put([page("/a/", fields=fields), page("/b/")])
    assert said in bad.cause and not bad.transient
    assert isinstance(good, Held)
    assert [path for path, _, _ in wordpress.posts()] == ["/b/"]


def test_markup_that_wordpress_tidies_is_no_edit(connect, wordpress, proxy):
    os.environ[PASSWORD_VARIABLE] = wordpress.passwords["author"]
    destination = connect(username="author", post_type="post")
    tidied = page("/a/", "<p onclick=x class=y>A & B<br/></p>")
    held, refused = destination.put([tidied, page("/b/", "<script>1</script>")])
    assert "unfiltered_html" in refused.cause
    proxy.writes.clear()
    assert destination.put([tidied]) == [held] == [Held(tidied.digest, held.receipt)]
    assert proxy.writes == []


def test_two_pages_cannot_share_a_slug_in_a_type_with_no_parents(connect, wordpress):
    _, second = connect(post_type="post").put([page("/a/x/"), page("/b/x/")])
    assert "has the same slug" in second.cause
    assert wordpress.paths("post") == ["/x/"]


def test_a_write_that_lands_late_leaves_no_copy_after_the_next(connect, wordpress, proxy):
    destination, pages = connect(), [page("/a/"), page("/b/")]
    proxy.on_write = lambda number: DROP_REQUEST if number == 1 else None
    assert all(one.partial and one.transient for one in destination.put(pages))
    held = destination.put(pages)
    proxy.forward(proxy.writes[0])
    assert len(wordpress.paths()) == 4
    assert destination.put(pages) == held
    assert [path for path, _, _ in wordpress.posts()] == ["/a/", "/b/"]


def test_a_removed_parent_keeps_the_urls_below_it_and_can_come_back(connect, wordpress):
    destination, parent = connect(), page("/a/")
    (held,) = destination.put([parent])
    below = {"slug": "theirs", "parent": wordpress.id_at("/a/"), "status": "publish"}
    wordpress.api("POST", "pages", below)
    destination.remove([parent.location])
    assert destination.inspect([parent.location]) == [None]
    assert [wordpress.visit(path).status_code for path in ("/a/", "/a/theirs/")] == [404, 200]
    assert destination.put([parent]) == [held]
    destination.remove([parent.location])
    assert destination.put([replace(parent, identity="towns:page/newcomer")]) == [held]


def test_writes_go_singly_for_a_type_with_no_batches(connect, wordpress, proxy):
    wordpress.extend(UNBATCHED_TYPE)
    destination, pages = connect(post_type="place"), [page("/a/"), page("/b/"), page("/a/c/")]
    destination.put(pages)
    assert len(proxy.writes) == 3
    assert wordpress.visit("/place/a/c/").status_code == 200
    destination.remove([one.location for one in reversed(pages)])
    assert wordpress.paths("place") == []


def test_writes_go_singly_where_a_firewall_blocks_batches(connect, wordpress, proxy):
    proxy.on_write = lambda number: (403, {}) if "batch" in proxy.writes[-1].path else None
    connect().put([page("/a/"), page("/b/")])
    assert wordpress.paths() == ["/a/", "/b/"]


def test_being_told_to_slow_down_stops_the_put(connect, proxy):
    proxy.on_write = lambda _: (429, {"Retry-After": "7"})
    outcomes = connect().put([page(f"/p{n}/") for n in range(30)])
    assert {(one.retry_after, one.partial) for one in outcomes} == {(7, False)}
    assert len(proxy.writes) == 1


def test_each_batch_asks_before_it_goes(connect, wordpress, proxy):
    def proceed():
        if proxy.writes:
            raise InterruptedError

    destination = connect()
    destination.fence(2, proceed)
    with pytest.raises(InterruptedError):
        destination.put([page(f"/p{n}/") for n in range(30)])
    assert len(wordpress.paths()) == 25


def test_requests_keep_to_the_rate_across_openings(connect, proxy, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    clock = Clock()
    monkeypatch.setattr(client, "_last_request", {})
    for path in ("/a/", "/b/"):
        destination = connect(clock, requests_per_minute=30)
        destination.put([page(path)])
    assert clock.now == 2 * (len(proxy.reads) + len(proxy.writes))
    assert destination.batch_size == 25
