"""Four workers, every kind of fault, and the same sites at the end as if nothing had happened.

The full form is several storms on each database, each with its own seed and first build. In the
short form there is one, and the two databases share out the named points. They cover the
directory destination and the deaths of processes, not a power cut.
"""

import os
import random
import re
import shutil
from contextlib import closing
from itertools import count
from unittest.mock import patch

import pytest

from seo_pipeline_tests.chaos.points import POINTS
from seo_pipeline_tests.chaos.source import Source
from seo_pipeline_tests.chaos.storm import Storm, kinds_of_fault
from seo_pipeline_tests.chaos.storm_site import (
    ENVIRONMENTS,
    make_project,
    put_tables,
    run_calmly,
    workers_of,
)
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.outcomes import listed, redirects, timeless

DATABASE = "SEO_PIPELINE_DATABASE_URL"
STORMS, ROUNDS, FAULTS_PER_VERSION = (4, 3, 10) if os.environ.get("CHAOS_FULL") else (1, 1, 7)


@pytest.fixture
def model():
    """No two replies are alike, so text that is bought twice shows."""
    with ModelServer() as server:
        numbers = count()
        server.script = lambda *_: f"This is reply {next(numbers)}."
        yield server


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("number", range(STORMS))
def test_the_site_ends_as_a_fault_free_replay_does(
    tmp_path, server, model, forks, full_form, seed, number, struck
):
    def rehearsal():
        url = server.create_database() if server else ""
        return _rehearse, make_project(tmp_path / "rehearsal", model.url).directory, url

    forks.warm_up(("storm", bool(server)), rehearsal)
    print(f"\nseed {seed}, storm {number}; the workers' log is in {tmp_path / 'orders'}")
    project, kinds = make_project(tmp_path / "stormy", model.url), kinds_of_fault(bool(server))
    if not full_form:
        theirs = [kind for kind in kinds if kind[1] in POINTS][(seed + bool(server)) % 2 :: 2]
        kinds = [kind for kind in kinds if kind not in theirs]
    own_seed = f"{seed} {number} {bool(server)}"
    places = project.directory, tmp_path / "orders"
    with closing(Storm(forks, *places, own_seed, server, FAULTS_PER_VERSION)) as storm:
        storm.blow(kinds, ROUNDS)
        storm.die_down()

    print(f"{storm.struck.total()} faults, {storm.inspector.inspections} inspections")
    print(f"{len(storm.source.versions)} versions, changing {dict(storm.source.made)}")
    assert storm.struck == dict.fromkeys(kinds, ROUNDS)
    assert storm.inspector.inspections >= storm.struck.total() / 4
    assert crawl.problems(project.public, project.base_url) == []
    struck(storm.struck.total())

    found = _both_sites(project)
    model.script = lambda prompt, _: storm.inspector.paid.get(prompt, "Nobody saw this reply.")
    _recover_from_losing_the_ledger(project, storm.backup)

    calm = make_project(tmp_path / "calm", model.url)
    with patch.dict(os.environ, {DATABASE: ""}):
        _replay(calm.directory, storm.source.versions)
    expected = _both_sites(calm)
    assert [name for name in found | expected if found.get(name) != expected.get(name)] == []


def _replay(directory, versions):
    put_tables(directory, versions[0])
    with workers_of(directory) as workers:
        for tables in versions:
            put_tables(directory, tables)
            run_calmly(workers)


def _rehearse(directory, url):
    os.environ[DATABASE] = url
    source = Source(random.Random(0))
    source.change(set(source.paths.items()), set())
    _replay(directory, source.versions)


def _recover_from_losing_the_ledger(project, backup):
    """First by an early backup, and then by a new ledger that adopts the sites.

    Neither knows every page that came and went. So a merged row may gain a redirect from the URL
    that it would have now, and a road to a removed page may be a link again.
    """
    before, paths, old_urls = _unlinked(project), listed(project).keys(), redirects(project)
    assert command(project, "ledger", "restore", backup, "--replace").code == 0
    _run_twice(project)
    now = _unlinked(project)
    assert [name for name in before if now.get(name) != before[name]] == []
    assert listed(project).keys() == paths
    assert redirects(project).items() >= old_urls.items()

    dates, old_urls = listed(project), redirects(project)
    shutil.rmtree(project.directory / ".seo-pipeline")
    with patch.dict(os.environ, {DATABASE: ""}):
        for name in ENVIRONMENTS:
            assert command(project, "adopt", "--env", name).code == 0
        _run_twice(project)
    assert listed(project) == dates
    assert redirects(project).items() >= old_urls.items()


def _run_twice(project):
    """The rule fires again only for pages that the ledger knows to be live."""
    with workers_of(project.directory) as workers:
        run_calmly(workers)
        run_calmly(workers)


def _both_sites(project):
    found = {folder: timeless(project.directory / folder) for folder, _ in ENVIRONMENTS.values()}
    return {f"{folder}/{name}": body for folder in found for name, body in found[folder].items()}


def _unlinked(project):
    files = (file for file in _both_sites(project).items() if not file[0].endswith("/_redirects"))
    return {name: re.sub(rb"Take the road.*", b"", body) for name, body in files}
