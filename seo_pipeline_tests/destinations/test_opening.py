"""From `site.yaml` to a destination."""

from contextlib import closing

import pytest

from seo_pipeline.config.destinations import DirectorySettings
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations import destination_identity, open_destination
from seo_pipeline_tests.support.documents import document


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
