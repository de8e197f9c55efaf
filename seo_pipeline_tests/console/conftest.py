"""The console on a real loopback server, over a project whose towns all wait for review."""

import threading
from contextlib import ExitStack

import httpx2
import pytest

from seo_pipeline.console import app, http_server
from seo_pipeline.domain import ports
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline_tests.support.driver import Driver


@pytest.fixture
def serve(project):
    """Starts a console and returns a client of it."""
    with ExitStack() as stack:

        def start(**settings):
            workspace = stack.enter_context(open_workspace(project.directory, create=True))
            listener = stack.enter_context(ports.listen(ports.LOOPBACK, 0))
            url = http_server.url_of(listener)
            server = http_server.server_of(app.build(workspace, "ada", **settings))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            client = httpx2.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=60)
            return stack.enter_context(client)

        yield start


def _run_into_review(project, driver):
    project.config["page_types"]["town"]["review"] = "all"
    project.save()
    driver.run()
    return driver


@pytest.fixture
def flagged(project, driver):
    """A driver, on each database."""
    return _run_into_review(project, driver)


@pytest.fixture
def flagged_once(project):
    """A driver on SQLite alone, for tests that are not about the ledger."""
    driver = Driver(project.directory)
    yield _run_into_review(project, driver)
    driver.close()
