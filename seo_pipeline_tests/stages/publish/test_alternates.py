"""A page names exactly its versions that are live and indexable, whatever happens to them."""

import pytest

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.outcomes import listed, publish


@pytest.fixture
def project(tmp_path):
    return Atlas(tmp_path / "atlas")


def test_first(project, driver):
    publish(project, driver)
    assert len(listed(project)) == 4 + 16 + 9 + 2 + 1
    assert len(crawl.alternates(project.public, project.base_url)) == 31
