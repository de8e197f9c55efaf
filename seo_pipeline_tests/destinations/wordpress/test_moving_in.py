"""Whole sites that move in, lose their ledger, are renamed or declare redirects."""

import shutil

import pytest

from seo_pipeline.destinations.owner import ForeignDestination
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.wordpress_documents import seen

PATHS = ["/region-1/", "/region-1/town-1/", "/region-1/town-4/", "/region-2/", "/region-2/town-2/"]


@pytest.fixture
def site(site, wordpress):
    wordpress.install_plugin()
    return site


def test_another_tools_pages_are_adopted_with_their_ids(project, site, wordpress):
    def plant(slug, parent=0):
        body = {"slug": slug, "parent": parent, "content": "Theirs", "status": "publish"}
        return wordpress.api("POST", "pages", body)["id"]

    plant("town-1", plant("region-1"))
    plant("about")
    plant("old")
    project.write("redirects.csv", "from,to\n/old/,town/2\n")
    project.config["redirects"] = "redirects.csv"
    project.save()
    before = wordpress.posts()
    adopted = command(project, "adopt")
    assert adopted.code == 0 and "/about/" in adopted.out, adopted
    assert wordpress.posts() == before

    site.run()
    assert site.statuses() == {"succeeded": 5}
    assert wordpress.paths() == ["/about/", *PATHS]
    assert {post for post in before if post[0] != "/old/"} < set(wordpress.posts())
    assert "1001 people" in seen(wordpress, "/region-1/town-1/").text()
    assert "Theirs" in seen(wordpress, "/about/").text()
    assert wordpress.redirect_of("/old/") == "/region-2/town-2/"


def test_a_lost_ledger_stops_until_the_site_is_adopted(project, site, wordpress, proxy):
    site.run()
    project.rows[0]["name"] = "Moved"
    project.save()
    site.run()
    site.close()
    before = wordpress.posts()
    shutil.rmtree(project.directory / ".seo-pipeline")
    proxy.writes.clear()
    stopped = project.cli("run")
    assert stopped.returncode == 3 and "adopt" in stopped.stdout + stopped.stderr, stopped
    assert proxy.writes == []

    adopted = command(project, "adopt")
    assert adopted.code == 0, adopted
    again = Driver(project.directory)
    again.run()
    assert again.statuses() == {"succeeded": 5}
    again.close()
    assert wordpress.posts() == before
    assert not any(b"lies in" in write.body for write in proxy.writes)  # no town is written
    assert wordpress.redirect_of("/region-1/town-1/") == "/region-1/moved/"


def test_a_copy_stops_once_the_original_has_published(project, site, wordpress, proxy, tmp_path):
    site.run()
    copy = TestProject(tmp_path / "copy")
    shutil.copytree(project.directory, copy.directory, dirs_exist_ok=True)
    project.rows[0]["population"] = 7
    project.save()
    site.run()
    copy.config, copy.rows = project.config, [{**row, "population": 8} for row in project.rows]
    copy.save()
    proxy.writes.clear()
    stopped = copy.cli("run")
    assert stopped.returncode == 3, stopped
    assert proxy.writes == []
    assert "home to 7 people" in seen(wordpress, "/region-1/town-1/").text()


def test_a_renamed_type_keeps_its_posts(project, site, wordpress):
    site.run()
    before, types = wordpress.posts(), project.config["page_types"]
    types["city"] = {**types.pop("town"), "renamed_from": "town"}
    project.rows[0]["population"] = 7
    project.save()
    site.run()
    assert site.statuses() == {"succeeded": 5}
    assert wordpress.posts() == before
    assert "home to 7 people" in seen(wordpress, "/region-1/town-1/").text()


def test_declared_redirects_answer_one_301_until_they_are_dropped(project, site, wordpress):
    outside = "https://other.example/?a=1"
    table = f"from,to\n/x/1.php,town/1\n/Old_Page,/x/1.php\n/out/,{outside}\n/top/,/\n"
    project.write("redirects.csv", table)
    project.config["redirects"] = "redirects.csv"
    project.config["page_types"]["town"].update(redirect_to="row.notes", on_remove="parent")
    project.save()
    site.run()
    town = "/region-1/town-1/"
    expected = {"/x/1.php": town, "/Old_Page": town, "/out/": outside, "/top/": "/"}
    assert {path: wordpress.redirect_of(path) for path in expected} == expected

    project.rows[0]["notes"] = "2"
    project.rows[2].update(id="7", name="Town 7")  # in place of town 4
    project.write("redirects.csv", table.replace("/top/,/\n", ""))
    project.save()
    site.plan("tester")
    site.run()
    two = "/region-2/town-2/"
    expected.update({"/x/1.php": two, "/Old_Page": two, town: two, "/top/": 404})
    expected["/region-1/town-4/"] = "/region-1/"
    assert {path: wordpress.redirect_of(path) for path in expected} == expected
    assert wordpress.paths() == ["/region-1/", "/region-1/town-7/", "/region-2/", two]


def test_a_page_that_was_a_redirect_comes_back(project, site, wordpress):
    project.config["page_types"]["town"]["redirect_to"] = "row.notes"
    project.save()
    site.run()
    for notes, answer in (("2", "/region-2/town-2/"), ("", 200)):
        project.rows[0]["notes"] = notes
        project.save()
        site.plan("tester")
        site.run()
        assert wordpress.redirect_of("/region-1/town-1/") == answer
    assert wordpress.paths() == PATHS


def test_a_canonical_follows_the_page_that_it_names(project, site, wordpress):
    project.config["page_types"]["town"]["canonical"] = "row.notes"
    project.rows[0]["notes"] = "/region-2/town-2/"
    for name, path in (("Town 2", "/region-2/town-2/"), ("Moved", "/region-2/moved/")):
        project.rows[1]["name"] = name
        project.save()
        site.run()
        link = seen(wordpress, "/region-1/town-1/").css_first("[rel=canonical]")
        assert link.attributes["href"] == wordpress.url + path


def test_a_renamed_site_stops_until_it_names_its_former_name(project, site, wordpress):
    site.run()
    before = wordpress.posts()
    project.config["name"], project.rows[0]["population"] = "places", 7
    project.save()
    with pytest.raises(ForeignDestination, match="renamed_from: towns"):
        site.run()
    project.config["renamed_from"] = "towns"
    project.save()
    site.run()
    assert wordpress.posts() == before
    assert "home to 7 people" in seen(wordpress, "/region-1/town-1/").text()


@pytest.mark.parametrize("way", ["restore", "adopt"])
def test_a_persons_edit_outlasts_the_loss_of_the_ledger(project, site, wordpress, tmp_path, way):
    site.run()
    site.close()
    assert command(project, "ledger", "backup", tmp_path / "backup").code == 0
    (post,) = wordpress.api("GET", "pages", slug="town-1")
    wordpress.api("POST", f"pages/{post['id']}", {"title": "An editor's title"})
    shutil.rmtree(project.directory / ".seo-pipeline")
    words = ["adopt"] if way == "adopt" else ["ledger", "restore", tmp_path / "backup"]
    assert command(project, *words).code == 0
    project.rows[0]["population"] = 7
    project.save()
    again = Driver(project.directory)
    again.run()
    assert again.job("town/1").status == "ready_for_review"
    again.close()
    assert "An editor" in seen(wordpress, "/region-1/town-1/").text()


def test_a_site_that_must_be_noindex_needs_the_plugin(project, site, wordpress):
    wordpress.reset()
    project.config["noindex"] = True
    project.save()
    result = command(project, "run")
    assert (result.code, "which this destination cannot show" in result.err) == (1, True)
    assert wordpress.paths() == []
