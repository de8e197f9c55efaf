"""A site's `static` folder, from the plan to the destination."""

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.content import static_files
from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import PAGE_STAGES
from seo_pipeline.operations.preview import Preview
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.plan.inputs import take_snapshot
from seo_pipeline.stages.publish import shared_files
from seo_pipeline_tests.support import crawl, hooks
from seo_pipeline_tests.support.driver import Driver

LOGO = bytes(range(256)) * 4
WORDPRESS = {"kind": "wordpress", "url": "http://127.0.0.1", "username": "a", "password_env": "B"}


@pytest.fixture
def folder(project):
    del project.rows[3:]
    project.config["static"] = "static"
    project.save()
    project.write("static/brand.css", "h1 { color: teal }")
    project.write("static/img/empty.txt", "")
    (project.directory / "static/img/logo.png").write_bytes(LOGO)
    return project.directory / "static"


@pytest.fixture
def once(project):
    driver = Driver(project.directory)
    yield driver
    driver.close()


@pytest.fixture
def puts(monkeypatch):
    """The paths of each write to the destination."""
    seen, put = [], DirectoryDestination.put

    def watched(self, documents):
        seen.append([one.path for one in documents])
        return put(self, documents)

    monkeypatch.setattr(DirectoryDestination, "put", watched)
    return seen


def listed(project):
    loaded = load_project(project.directory)
    return list(take_snapshot(loaded, loaded.sites["towns"]).static)


def test_files_go_out_first_and_then_only_as_they_change(project, folder, driver, puts):
    project.write("public/img/theirs.png", "theirs")
    driver.run()
    order = [path for paths in puts for path in paths]
    assert order.index("/img/logo.png") < min(order.index("/"), order.index("/region-1/"))
    assert crawl.snapshot(folder).items() <= crawl.snapshot(project.public).items()
    puts.clear()
    assert not driver.run().is_new
    assert not puts

    project.write("static/brand.css", "h1 { color: plum }")
    (folder / "img/logo.png").unlink()
    assert driver.plan().summary.changed == 0
    driver.pass_time(3600)
    with driver.read() as tx:
        assert deployer.is_due(tx)
    assert len(driver.deploy().deploys) == 1
    assert puts == [[f"/{crawl.OWNER}"], ["/brand.css"]]
    assert "plum" in (project.public / "brand.css").read_text()
    assert set(crawl.snapshot(project.public / "img")) == {"empty.txt", "theirs.png"}

    del project.config["static"]
    project.save()
    driver.run()
    assert set(crawl.snapshot(project.public / "img")) == {"theirs.png"}
    with driver.read() as tx:
        assert not deployer.is_needed(tx)


def test_only_a_few_bytes_are_read_at_a_time(folder, once, puts, monkeypatch):
    monkeypatch.setattr(shared_files, "BYTES_PER_WRITE", len(LOGO))
    (folder / "photo.png").write_bytes(LOGO[::-1])
    once.run()
    assert ["/brand.css", "/img/empty.txt", "/img/logo.png"] in puts
    assert ["/photo.png"] in puts


def test_neither_an_unplanned_edit_nor_anothers_file_is_written(project, folder, once):
    project.write("public/img/logo.png", "theirs")
    once.plan()
    project.write("static/brand.css", "half writ")
    failure = once.deploy().failure
    assert "/brand.css: the static file has changed" in failure
    assert "/img/logo.png: a file that is not ours" in failure
    assert not (project.public / "brand.css").exists()
    (folder / "img/logo.png").unlink()
    once.run()
    assert not once.deploy().failure
    assert (project.public / "brand.css").read_text() == "half writ"
    assert (project.public / "img/logo.png").read_text() == "theirs"


def test_links_audits_and_previews_know_the_files(project, folder, once):
    project.write("static/about us/index.html", "<h1>About</h1>")
    links = '<a href="/about%20us">Us</a> <a href="{{ row.notes or "/img/logo.png" }}">Logo</a>'
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>" + links)
    project.config["page_types"]["town"]["checks"] = {"broken_link": "fail"}
    project.rows[0]["notes"] = "/img/other.png"
    project.save()
    once.plan()
    once.stage(*PAGE_STAGES[:2])  # before any file is at the destination
    once.run()
    assert once.statuses() == {"succeeded": 5, "failed": 1}
    assert Preview(once.worker()).file("/about us/") == b"<h1>About</h1>"

    assert not audit(once.worker()).counts
    whole = crawl.snapshot(project.public)
    (project.public / "img/logo.png").unlink()
    project.write("public/brand.css", "altered")
    found = audit(once.worker(), repair=True)
    assert (found.counts["missing"], found.counts["altered"], found.unresolved) == (1, 1, 0)
    once.deploy()
    assert crawl.snapshot(project.public) == whole


def test_hidden_files_and_links_that_leave_the_folder_are_left_out(project, folder):
    for name in (".env", ".git/config", "img/.DS_Store", ".well-known/security.txt"):
        project.write(f"static/{name}", "text")
    links = {
        "table.csv": "../towns.csv",
        "up": "..",
        "img/loop": "..",
        "env.txt": ".env",
        "dead": "nowhere",
        "self": "self",
        "icon.png": "img/logo.png",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    wanted = [".well-known/security.txt", "brand.css", "icon.png", "img/empty.txt", "img/logo.png"]
    assert listed(project) == wanted


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("index.html", "home: false"),
        ("Robots.txt", "robots: false"),
        ("sitemap-news.xml", "sitemap: false"),
        ("seo-pipeline/style.css", "reserved"),
        ("region-1/page/2/index.html", "reserved"),
        ("region-1/index.html", "belongs to region/Region 1"),
        ("REGION-1", "belongs to region/Region 1"),
        ("region-2/town-2/index.html/a.png", "belongs to town/2"),
        ("Brand.css", "only by case"),
        ("a\\b.css", "backslash"),
    ],
)
def test_a_clash_stops_the_plan_and_names_the_file(project, folder, once, name, cause):
    project.write(f"static/{name}", "text")
    with pytest.raises(InputError, match=cause) as error:
        once.plan()
    assert repr(name) in str(error.value)


def test_a_file_may_stand_in_for_one_that_is_off_but_not_for_an_old_url(project, folder, once):
    once.run()
    project.config.update(robots=False, home=False)
    project.rows[0]["name"] = "Renamed"
    project.save()
    for name in ("robots.txt", "index.html", "region-1/map.svg"):
        project.write(f"static/{name}", "mine")
    once.run()
    assert crawl.snapshot(folder).items() <= crawl.snapshot(project.public).items()
    project.write("static/region-1/town-1/index.html", "mine")
    with pytest.raises(InputError, match="belongs to town/1"):
        once.plan()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"static": "absent"}, "not a folder"),
        ({"static": "."}, "would all go public"),
        ({"destination": {"kind": "directory", "path": "static/out"}}, "overlaps the destination"),
        ({"destination": WORDPRESS}, "holds posts"),
        ({}, "over the limit"),
    ],
)
def test_a_folder_that_cannot_be_published_is_refused(
    project, folder, monkeypatch, settings, cause
):
    monkeypatch.setattr(static_files, "MAX_FILE_BYTES", len(LOGO) - 1)
    project.config.update(settings)
    project.save()
    with pytest.raises(InputError, match=cause):
        listed(project)


def test_a_remembered_digest_does_not_outlive_an_edit(project, folder, monkeypatch):
    monkeypatch.setattr(static_files, "_SETTLED_NS", -(10**12))
    site = load_project(project.directory).sites["towns"]
    before = static_files.list_static(site)
    project.write("static/brand.css", "h1 { color: orange }")
    assert static_files.list_static(site)["brand.css"] != before["brand.css"]


def test_a_file_at_a_removed_pages_url_gets_its_links_back(project, folder, once):
    project.write("templates/town.html", '<h1>{{ row.name }}</h1><a href="/region-3/">East</a>')
    once.run()
    del project.rows[2]
    project.save()
    once.run()
    town = project.public / "region-1/town-1/index.html"
    assert 'href="/region-3/"' not in town.read_text()
    project.write("static/region-3/index.html", "mine")
    once.run()
    assert '<a href="/region-3/">East</a>' in town.read_text()
    assert (project.public / "region-3/index.html").read_text() == "mine"


@pytest.mark.parametrize(("name", "called"), [("sitemap-news.xml", False), ("news.xml", True)])
def test_no_hook_runs_without_a_sitemap_of_ones_own(project, folder, once, name, called):
    project.config["sitemap"] = False
    project.write(f"static/{name}", "ours")
    project.write(f"public/{name}", "someone else's")
    hooks.configure(project, hooks.python("open('called', 'w')"))
    once.run()
    assert (project.directory / "called").exists() == called
