"""A small site that is published to the test WordPress through a proxy."""

import pytest

from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.wordpress_proxy import Proxy


@pytest.fixture
def proxy(wordpress):
    proxy = Proxy(wordpress.url)
    yield proxy
    proxy.close()


@pytest.fixture
def site(project, wordpress, proxy):
    """Towns 1 and 4 are in region 1, and town 2 is in region 2. On SQLite only, to be quick."""
    project.rows = [project.rows[number] for number in (0, 1, 3)]
    project.config["destination"] = wordpress.settings(url=proxy.url)
    project.config["queue"] = {"backoff": {"first": "10ms", "max": "50ms"}}
    project.save()
    driver = Driver(project.directory)
    yield driver
    driver.close()
