"""A small site that is published to the test WordPress through a proxy."""

from contextlib import ExitStack

import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations import open_destination
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.wordpress_proxy import Proxy


@pytest.fixture
def proxy(wordpress):
    proxy = Proxy(wordpress.url)
    yield proxy
    proxy.close()


@pytest.fixture
def connect(project, wordpress, proxy):
    with ExitStack() as stack:

        def connect(clock=SYSTEM_CLOCK, **settings):
            destination = wordpress.settings(**{"url": proxy.url, **settings})
            config = SiteConfig.model_validate({**project.config, "destination": destination})
            opened = open_destination(config, project.directory, clock)
            stack.callback(opened.close)
            opened.fence(1)
            return opened

        yield connect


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
