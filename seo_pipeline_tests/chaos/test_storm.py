"""Four workers, every kind of fault, and the same site at the end as if nothing had happened."""

import os
import re
import shutil
from contextlib import closing
from unittest.mock import patch

import pytest

from seo_pipeline_tests.chaos.points import POINTS
from seo_pipeline_tests.chaos.source import make_project, put_table
from seo_pipeline_tests.chaos.storm import Storm, kinds_of_fault
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import listed, redirects


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_site_ends_as_a_fault_free_replay_does(
    tmp_path, database_url, request, monkeypatch, full_form, seed
):
    towns, rounds, pace = (5050, 5, 2.5) if full_form else (202, 1, 0.8)
    print(f"\nseed {seed}, {towns} towns; the workers' log is in {tmp_path / 'orders'}")
    server = request.getfixturevalue("postgres") if database_url else None
    project, kinds = make_project(tmp_path / "stormy"), kinds_of_fault(bool(server))
    if not full_form:  # the two databases share out the named points
        theirs = [kind for kind in kinds if kind[1] in POINTS][(seed + bool(server)) % 2 :: 2]
        kinds = [kind for kind in kinds if kind not in theirs]
    with closing(Storm(project, tmp_path / "orders", towns, seed, server)) as storm:
        storm.blow(kinds, rounds, pace)
        storm.die_down()
        statuses = storm.driver.statuses()

    for (fault, place), times in sorted(storm.struck.items()):
        print(f"{times:5}  {fault}: {place}")
    print(f"{storm.struck.total()} faults, {storm.inspector.inspections} inspections")
    print(f"{len(storm.source.versions)} plans, changing {dict(storm.source.made)}")
    assert storm.struck == dict.fromkeys(kinds, rounds)
    assert storm.inspector.inspections >= storm.struck.total() / 4
    assert list(statuses) == ["succeeded"]
    assert crawl.problems(project.public, project.base_url) == []

    found = _timeless(project.public)
    _recover_from_losing_the_ledger(project, storm.backup)

    monkeypatch.delenv("SEO_PIPELINE_DATABASE_URL", raising=False)
    calm = make_project(tmp_path / "calm")
    with closing(Driver(calm.directory)) as driver:
        for version in storm.source.versions:
            put_table(calm, version)
            driver.run()
    expected = _timeless(calm.public)
    assert [name for name in found | expected if found.get(name) != expected.get(name)] == []


def _recover_from_losing_the_ledger(project, backup):
    """First by an early backup, and then by a new ledger that adopts the site.

    Neither knows every page that came and went. So a merged row may gain a redirect from the URL
    that it would have now, and a road to a removed page may be a link again.
    """
    before, paths, old_urls = _unlinked(project.public), listed(project).keys(), redirects(project)
    assert command(project, "ledger", "restore", backup, "--replace").code == 0
    _run(project)
    now = _unlinked(project.public)
    assert [name for name in before if now.get(name) != before[name]] == []
    assert listed(project).keys() == paths
    assert redirects(project).items() >= old_urls.items()

    dates, old_urls = listed(project), redirects(project)
    shutil.rmtree(project.directory / ".seo-pipeline")
    with patch.dict(os.environ, SEO_PIPELINE_DATABASE_URL=""):
        assert command(project, "adopt").code == 0
        _run(project)
    assert listed(project) == dates
    assert redirects(project).items() >= old_urls.items()


def _run(project):
    with closing(Driver(project.directory)) as driver:
        driver.run()


def _timeless(root):
    files = crawl.snapshot(root)
    return {name: re.sub(rb"<lastmod>.*?</lastmod>", b"", body) for name, body in files.items()}


def _unlinked(root):
    files = (file for file in _timeless(root).items() if file[0] != "_redirects")
    return {name: re.sub(rb"Take the road.*", b"", body) for name, body in files}
