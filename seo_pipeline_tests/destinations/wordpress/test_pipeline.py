"""Whole sites, from their rows to what a visitor to WordPress sees."""

import json
import os
import signal

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import review
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support.wordpress_documents import seen
from seo_pipeline_tests.support.wordpress_proxy import DROP_REPLY, DROP_REQUEST

PATHS = ["/region-1/", "/region-1/town-1/", "/region-1/town-4/", "/region-2/", "/region-2/town-2/"]
TYPED = (
    r"""D:\maps [gallery] [caption]x[/caption] "a" it's 5' -- - ... 3x4 (tm) :) 8-O """
    "Wordpress <b> &amp; `` 東京 😀"
)
META = "register_post_meta('page', 'people', ['show_in_rest' => true, 'single' => true]);"


def links(page):
    return [anchor.attributes["href"] for anchor in page.css(".entry-content a")]


def publish_again(site):
    redo(site.worker(), Scope(), Redo.PUBLISH)
    site.run()


def test_a_site_is_published_under_a_page_and_a_rerun_writes_nothing(
    project, site, wordpress, proxy
):
    wordpress.api("POST", "pages", {"title": "Guides", "status": "publish"})
    project.config["base_url"] = "https://towns.example/atlas"
    project.config["destination"]["under"] = "/guides/"
    project.save()
    site.run()
    assert wordpress.paths() == ["/guides/", *(f"/guides{path}" for path in PATHS)]
    hub, town = seen(wordpress, "/guides/region-1/"), seen(wordpress, "/guides/region-1/town-1/")
    assert [h1.text() for h1 in town.css("h1")] == ["Town 1"]
    assert links(hub) == ["/guides/region-1/town-1/", "/guides/region-1/town-4/"]
    assert links(town) == ["/guides/region-1/"]

    proxy.writes.clear()
    site.run()
    assert proxy.writes == []
    publish_again(site)
    assert all("/wp/v2/blocks" in write.path for write in proxy.writes)  # the owner's mark
    assert site.statuses() == {"succeeded": 5}


def test_cells_show_as_typed_and_the_plugin_fills_the_head(project, site, wordpress):
    wordpress.install_plugin()
    project.rows[0]["notes"] = TYPED
    project.config["page_types"]["town"].update(
        title="{{ row.name }} {{ row.notes }}",
        description="On {{ row.notes }}",
        structured_data={"@type": "City", "name": "</script>{{ row.notes }}"},
        noindex="row.id == '1'",
    )
    project.write("templates/town.html", '<h1>x</h1><p id="n" title="{{row.notes}}">{{row.notes}}')
    project.save()
    site.run()
    page = seen(wordpress, "/region-1/town-1/")
    assert page.css_first("#n").text(deep=False).strip() == TYPED
    assert page.css_first("#n").attributes["title"] == TYPED
    assert page.css_first("h1").text() == f"Town 1 {TYPED}"
    assert page.css_first("meta[name=description]").attributes["content"] == f"On {TYPED}"
    assert "noindex" in page.css_first("meta[name=robots]").attributes["content"]
    city, crumbs = (json.loads(one.text()) for one in page.css('[type="application/ld+json"]'))
    assert city["name"] == f"</script>{TYPED}"
    assert crumbs["itemListElement"][0]["item"] == f"{wordpress.url}/region-1/"
    sitemap = wordpress.visit("/wp-sitemap-posts-page-1.xml").text
    assert "town-4" in sitemap and "town-1" not in sitemap


def test_moves_keep_the_post_and_redirect_once_the_plugin_is_installed(project, site, wordpress):
    site.run()
    post = wordpress.id_at("/region-1/town-1/")
    for name in ("Second", "Third"):
        project.rows[0]["name"] = name
        project.save()
        site.run()
    assert wordpress.id_at("/region-1/third/") == post
    assert "/region-1/third/" in links(seen(wordpress, "/region-1/"))
    assert wordpress.visit("/region-1/town-1/").status_code == 404

    wordpress.install_plugin()
    publish_again(site)
    assert seen(wordpress, "/region-1/third/").css_first("meta[name=description]")
    for old in ("/region-1/town-1/", "/region-1/second/"):
        answer = wordpress.visit(old)
        assert answer.status_code == 301
        assert answer.headers["Location"] == f"{wordpress.url}/region-1/third/"

    project.rows[2]["name"] = "Thirdton"  # which WordPress would guess that a visitor meant
    del project.rows[0]
    project.save()
    site.run()
    for gone in ("/region-1/third/", "/region-1/second/"):
        assert wordpress.visit(gone).status_code == 404
    assert links(seen(wordpress, "/region-1/thirdton/")) == ["/region-1/"]


def test_a_hub_moves_with_its_children(project, site, wordpress):
    wordpress.install_plugin()
    site.run()
    ids = [number for _, number, _ in wordpress.posts()]
    project.config["page_types"]["region"]["url"] = "/in-{{ row.region | slug }}/"
    project.save()
    site.run()
    assert wordpress.posts() == [
        (f"/in-{path[1:]}", number, "publish") for path, number in zip(PATHS, ids, strict=True)
    ]
    moved = wordpress.visit("/region-1/town-4/").headers["Location"]
    assert moved == f"{wordpress.url}/in-region-1/town-4/"


def test_an_edit_in_wp_admin_waits_for_an_approval(project, site, wordpress):
    site.run()
    post = wordpress.id_at("/region-1/town-1/")
    wordpress.api("POST", f"pages/{post}", {"content": "A person's words"})
    project.rows[0]["population"] = 7
    project.save()
    site.run()
    assert site.statuses() == {"succeeded": 4, "ready_for_review": 1}
    assert "words" in wordpress.visit("/region-1/town-1/").text

    with site.read() as tx:
        waiting = review.flagged_by(tx, "conflict")
    review.approve(site.worker(), waiting)
    site.run()
    assert "home to 7 people" in wordpress.visit("/region-1/town-1/").text
    assert wordpress.id_at("/region-1/town-1/") == post


def test_an_edit_that_relinking_meets_goes_to_review_too(project, site, wordpress):
    site.run()
    wordpress.api("POST", f"pages/{wordpress.id_at('/region-1/')}", {"title": "Mine"})
    project.rows[2]["name"] = "Renamed"  # its hub lists it, and says nothing else of it
    project.save()
    site.run()
    site.run()
    assert site.job("region/Region 1").status == "ready_for_review"
    assert seen(wordpress, "/region-1/").css_first("h1").text() == "Mine"


def test_an_audit_finds_a_purged_hub_which_then_takes_its_children_back(project, site, wordpress):
    wordpress.api("POST", "pages", {"title": "Guides", "status": "publish"})
    project.config["destination"]["under"] = "/guides/"
    project.save()
    site.run()
    assert not audit(site.worker()).findings
    wordpress.api("DELETE", f"pages/{wordpress.id_at('/guides/region-1/')}", force="true")
    found = audit(site.worker(), repair=True).findings
    assert ("missing", "/region-1/") in {(one["kind"], one["path"]) for one in found}
    site.run()
    assert wordpress.paths() == ["/guides/", *(f"/guides{path}" for path in PATHS)]
    assert site.statuses() == {"succeeded": 5}
    assert not audit(site.worker()).findings


def test_fields_follow_the_row_and_the_settings(project, site, wordpress):
    wordpress.extend(META)
    site.run()
    route = f"pages/{wordpress.id_at('/region-1/town-1/')}"
    fields = {"menu_order": "{{ row.id | int }}", "meta": {"people": "{{ row.notes }}"}}
    project.config["destination"]["fields"] = fields
    for notes in (r'D:\maps "x"', ""):
        project.rows[0]["notes"] = notes
        project.save()
        site.run()
        post = wordpress.api("GET", route)
        assert (post["menu_order"], post["meta"]["people"]) == (1, notes)
    assert site.statuses() == {"succeeded": 5}


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("fields", {"excerpt": "{{ row.nmae }}"}, "no column 'nmae'"),
        ("fields", {"excerpt": "{{ row.name | shout }}"}, "no filter 'shout'"),
        ("fields", {"slug": "x"}, "may not set slug"),
        ("indexnow", {"key_env": "KEY"}, "key file"),
        ("confirm_live", True, "release marker"),
    ],
)
def test_settings_that_cannot_work_are_named(project, site, key, value, said):
    project.config.setdefault("destination" if key == "fields" else "deploy", {})[key] = value
    project.save()
    with pytest.raises(InputError, match=said):
        site.plan()


@pytest.mark.parametrize("permalinks", ["", "/%year%/%postname%/"])
def test_links_work_for_a_type_with_no_parents_whatever_the_permalinks(
    project, site, wordpress, permalinks
):
    wordpress.set_permalinks(permalinks)
    project.config["destination"]["post_type"] = "post"
    project.save()
    site.run()
    assert wordpress.paths("post") == sorted(f"/{path.split('/')[-2]}/" for path in PATHS)
    hub = wordpress.api("GET", "posts", slug="region-2")[0]["link"]
    titles = [seen(wordpress, link).css_first("h1").text() for link in links(seen(wordpress, hub))]
    assert titles == ["Town 2"]


def test_lost_requests_and_replies_leave_each_page_once(project, site, wordpress, proxy):
    proxy.on_write = lambda number: DROP_REQUEST if number % 3 == 0 else DROP_REPLY
    proxy.on_read = lambda number: DROP_REPLY if number % 7 == 0 else None
    site.run()
    assert [path for path, _, _ in wordpress.posts()] == PATHS
    del project.rows[1]
    project.save()
    site.run()
    assert wordpress.paths() == PATHS[:3]
    assert site.statuses() == {"succeeded": 5}


def test_a_run_killed_after_wordpress_saved_is_finished_by_the_next(
    project, site, wordpress, proxy
):
    project.config["queue"]["lease"] = "5s"
    project.save()

    def kill(number):
        if number == 2:
            os.killpg(running.pid, signal.SIGKILL)
            return DROP_REPLY

    proxy.after_write = kill
    running = project.start("run")
    output = "".join(running.communicate())
    assert running.returncode == -signal.SIGKILL, output
    site.pass_time(3600)
    site.run()
    assert [path for path, _, _ in wordpress.posts()] == PATHS
    assert site.statuses() == {"succeeded": 5}

    password = wordpress.passwords["editor"]
    assert password not in output
    files = (file for file in project.directory.rglob("*") if file.is_file())
    assert not any(password.encode() in file.read_bytes() for file in files)
