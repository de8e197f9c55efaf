"""Fixtures for the whole suite: a clean environment, real services and a small project."""

import os
import shutil
import sqlite3
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from seo_pipeline.domain.garbage import collecting_rarely
from seo_pipeline.ledger import migrations
from seo_pipeline.ledger.database import Ledger
from seo_pipeline_tests.support import chromium, connections, installs, selection
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.postgres import Postgres, find_binaries
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.redis_server import RedisServer
from seo_pipeline_tests.support.s3 import Seaweed, use_test_credentials
from seo_pipeline_tests.support.services import require
from seo_pipeline_tests.support.wordpress import WordPress, is_installed

DATABASE_VARIABLE = "SEO_PIPELINE_DATABASE_URL"


def pytest_collection_modifyitems(config, items):
    left_out = set() if os.environ.get("SLOW") else selection.slow_tier(items)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = selection.longest_first([item for item in items if item not in left_out])


@pytest.fixture(scope="session", autouse=True)
def _without_user_settings():
    """Keep every fixture, whatever its scope, away from the user's own project and database."""
    with patch.dict(os.environ, DAGSTER_DISABLE_TELEMETRY="1"):
        for name in list(os.environ):
            if name.startswith("SEO_PIPELINE_") or name == "DAGSTER_HOME":
                del os.environ[name]
        yield


@pytest.fixture(scope="session", autouse=True)
def _collecting_as_commands_do():
    with collecting_rarely():
        yield


@pytest.fixture(scope="session", autouse=True)
def _storing_as_commands_do():
    from seo_pipeline.orchestration.compat.quick_storage import speed_up_storage

    speed_up_storage()


@pytest.fixture(scope="session", autouse=True)
def _connecting_cheaply():
    with connections.pooled_dagster_storage(), connections.shared_certificates():
        yield


@pytest.fixture(scope="session", autouse=True)
def _sqlite_without_fsync():
    """No test cuts the power, and Dagster would wait for the disk after each event."""

    @sa.event.listens_for(sa.Engine, "connect")
    def skip_fsync(connection, _):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous = OFF")


@pytest.fixture(autouse=True)
def _restored_environment():
    with patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def postgres():
    require(find_binaries(), "PostgreSQL's server programs are not installed")
    server = Postgres()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def wordpress_server():
    require(is_installed(), "WordPress, PHP and MariaDB are not all installed")
    server = WordPress()
    yield server
    server.stop()


@pytest.fixture
def wordpress(wordpress_server):
    """The shared server, with no posts and no plugin. Its password is in the environment."""
    wordpress_server.reset()
    return wordpress_server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch):
    """None for SQLite, else a fresh database. Commands find it in the environment.

    The database is empty, unless the test also uses `driver`, which would migrate it at once.
    """
    if request.param == "sqlite":
        monkeypatch.delenv(DATABASE_VARIABLE, raising=False)
        yield None
        return
    server = request.getfixturevalue("postgres")
    if "driver" in request.fixturenames:
        url = server.create_database(copy_of=request.getfixturevalue("migrated_database"))
    else:
        url = server.create_database()
    monkeypatch.setenv(DATABASE_VARIABLE, url)
    yield url
    server.drop_database(url)


@pytest.fixture(scope="session")
def seaweed():
    require(shutil.which("weed"), "SeaweedFS's weed is not on PATH")
    with pytest.MonkeyPatch.context() as environment:
        use_test_credentials(environment)
        server = Seaweed()
    yield server
    server.stop()


@pytest.fixture
def bucket(seaweed, monkeypatch):
    """An empty prefix on a real S3 server, with its credentials in the environment."""
    use_test_credentials(monkeypatch)
    return seaweed.new_place()


@pytest.fixture
def redis(monkeypatch):
    """A real server, named in the environment as the broker."""
    require(shutil.which("redis-server"), "redis-server is not on PATH")
    server = RedisServer()
    monkeypatch.setenv("SEO_PIPELINE_BROKER_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def browser():
    """One for each test: while Playwright is open, no other event loop can run in this thread."""
    require(chromium.executable(), "chromium is not on PATH")
    with chromium.launched() as launched:
        yield launched


@pytest.fixture(scope="session")
def uv():
    program = installs.find_uv()
    require(program, "uv is neither on PATH nor in .tools/")
    return program


@pytest.fixture(scope="session")
def distributions(uv, tmp_path_factory):
    """The checkout's sdist, and the wheel that is built from that."""
    return installs.build(uv, tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def installed_wheel(uv, distributions):
    """The `seo-pipeline` program of an environment that has nothing but the wheel, with S3."""
    with installs.installed(uv, f"seo-pipeline[s3] @ {distributions.wheel.as_uri()}") as program:
        yield program


@pytest.fixture
def outside_the_checkout(tmp_path, monkeypatch):
    """So that an installed program, and the processes that it starts, cannot import the source."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture
def project(tmp_path):
    project = TestProject(tmp_path / "project")
    yield project
    project.close()


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("migrated") / "ledger.db"
    _migrate(f"sqlite:///{file}")
    return file


@pytest.fixture(scope="session")
def migrated_database(postgres):
    url = postgres.create_database()
    _migrate(url.replace("postgresql:", "postgresql+psycopg2:"))
    return url


def _migrate(url):
    with Ledger(url) as ledger, ledger.write() as tx:
        migrations.upgrade(tx.connection)


@pytest.fixture
def driver(project, database_url, migrated_file):
    """Drives `project`'s stages in this process, once on each database."""
    state = project.directory / ".seo-pipeline"
    if not (database_url or state.exists()):  # quicker than migrating for each test
        state.mkdir()
        shutil.copy(migrated_file, state)
    driver = Driver(project.directory)
    yield driver
    driver.close()


@pytest.fixture
def with_sections():
    """Has a model write a part of each region's page, so that there is something to go stale."""
    with ModelServer() as server:

        def add(project):
            writer = {"provider": "openai", "model": "small", "base_url": server.url}
            section = {"model": "writer", "prompt": "intro.txt", "max_tokens": 100}
            project.config["models"] = {"writer": writer}
            project.config["page_types"]["region"]["sections"] = {"intro": section}
            project.write("intro.txt", "Introduce {{ row.region }}.")
            project.write("templates/region.html", "<h1>{{ row.region }}</h1>{{ sections.intro }}")
            project.save()
            return server

        yield add
