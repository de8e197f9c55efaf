"""What each release offered still exists, and what it stored still opens whole."""

import json
import shutil
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline_tests.released.story import CUT_SHORT, seen_by_people
from seo_pipeline_tests.released.surface import public_names
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import html, listed, redirects
from seo_pipeline_tests.support.postgres import find_binaries

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/public.txt"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_a_release_is_stored():
    assert RELEASES


@each_release
def test_every_public_name_is_still_there(project, release):
    assert set((release / "public.txt").read_text().splitlines()) - public_names(project) == set()


def as_far_as(stored, now):
    """`now`, less the fields that were added since."""
    if isinstance(stored, dict) and isinstance(now, dict):
        return {key: as_far_as(stored[key], now[key]) for key in stored.keys() & now.keys()}
    if isinstance(stored, list) and isinstance(now, list) and len(stored) == len(now):
        return list(map(as_far_as, stored, now))
    return now


@each_release
def test_a_stored_project_opens_whole_and_carries_on(project, database_url, release):
    shutil.rmtree(project.directory)
    with tarfile.open(release / f"{'postgresql' if database_url else 'sqlite'}.tar.xz") as tar:
        tar.extractall(project.directory, filter="data")
    if database_url:
        restore = [find_binaries() / "psql", "-v", "ON_ERROR_STOP=1", "-f", "ledger.sql"]
        subprocess.run([*restore, database_url], cwd=project.directory, check=True)
    stored = json.loads((project.directory / "seen.json").read_text())
    assert as_far_as(stored, seen_by_people(project)) == stored

    before = listed(project)
    with ModelServer() as server, closing(Driver(project.directory)) as driver:
        settings = yaml.safe_load((project.directory / "site.yaml").read_text())
        settings["models"]["writer"]["base_url"] = server.url
        project.write("site.yaml", yaml.safe_dump(settings, sort_keys=False))
        driver.pass_time(3600)
        driver.run()
        redo(driver.worker(), Scope(), Redo.RENDER)
        driver.run()
        assert server.calls == []
        assert driver.page("town/2").pinned
        jobs = [driver.job(f"town/{number}").status for number in range(13, 18)]
        assert jobs == ["succeeded", "canceled", "ready_for_review", "pending", "failed"]
    assert crawl.problems(project.public, project.base_url) == []
    assert {path for path, _ in listed(project).items() ^ before.items()} == {CUT_SHORT}
    assert redirects(project) == {"/region-1/town-1/": "/region-1/moved/"}
    assert "1002 people" in html(project, "/region-2/town-2/")
    assert "The Fourth Town" in html(project, "/region-1/town-4/")
