"""From `site.yaml` to a destination."""

import sys
from contextlib import closing

import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations import destination_identity, open_destination
from seo_pipeline.destinations.directory import DirectorySettings
from seo_pipeline.domain.errors import InputError
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.documents import document
from seo_pipeline_tests.support.outcomes import on_sqlite, timeless


def config(path):
    return SiteConfig.model_construct(destination=DirectorySettings(path=path))


@pytest.mark.parametrize("path", ["public", "./public", "public/", "build/../public//"])
def test_spellings_of_one_folder_share_an_identity(path):
    assert destination_identity(config(path)) == "directory:public"


@pytest.mark.parametrize(
    ("path", "folder"),
    [("out/www", "site/out/www"), ("../www", "www"), ("~/www", "home/www"), ("{}/www", "www")],
)
def test_the_folder_is_found_from_the_site(tmp_path, monkeypatch, path, folder):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with closing(open_destination(config(path.format(tmp_path)), tmp_path / "site")) as destination:
        destination.fence(1)
        destination.put([document("/")])
    assert (tmp_path / folder / "index.html").read_bytes() == document("/").body


OWN_CLASS = """
from seo_pipeline.destinations.directory import DirectoryDestination

class Shelf(DirectoryDestination):
    def __init__(self, config, site_directory):
        super().__init__(site_directory / config.destination.shelf)

class Unrelated:
    pass
"""


@pytest.fixture
def own_module(project, monkeypatch):
    project.write("own_shelves.py", OWN_CLASS)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield "own_shelves"
    sys.modules.pop("own_shelves", None)


def test_a_class_of_ones_own_gets_the_site_in_full_after_confirm(project, driver, own_module):
    driver.run()
    before = crawl.snapshot(project.public)
    project.config["destination"] = {"kind": f"{own_module}:Shelf", "shelf": "top"}
    project.save()
    assert driver.run().summary.held_because and not (project.directory / "top").exists()
    driver.plan(confirm_as="ada")
    driver.run()
    assert timeless(project.directory / "top") == timeless(project.public)
    assert crawl.snapshot(project.public) == before


@on_sqlite
@pytest.mark.parametrize(
    ("name", "cause"), [("Unrelated", "is not a subclass"), ("Absent", "cannot import")]
)
def test_a_class_that_will_not_do_is_named(project, driver, own_module, name, cause):
    project.config["destination"] = {"kind": f"{own_module}:{name}"}
    project.save()
    with pytest.raises(InputError, match=cause):
        driver.run()
