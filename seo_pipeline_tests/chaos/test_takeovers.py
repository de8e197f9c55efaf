"""`adopt` and `ledger restore`, and the runs that follow them, killed part of the way."""

import shutil

import pytest

from seo_pipeline_tests.chaos.signalled import kill_at
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.old_site import write_old_site
from seo_pipeline_tests.support.outcomes import redirects
from seo_pipeline_tests.support.steps import town

pytestmark = pytest.mark.slow

_ADOPTIONS = "seo_pipeline.ledger.outputs.adoptions"
_WRITER = "seo_pipeline.stages.publish.site_writer:SiteWriter"
_A_FILE = "seo_pipeline.destinations.directory:_store"


def test_a_killed_adoption_allows_nothing_and_loses_no_original(
    project, database_url, tmp_path, struck
):
    old = write_old_site(project)
    project.config["queue"] = {"lease": "1h"}
    project.write("redirects.csv", "from,to\n/about.html,town/1\n")
    project.config["redirects"] = "redirects.csv"
    project.save()
    for step in ("keep_originals", "replace_all"):
        kill_at(project, f"{_ADOPTIONS}:{step}", "adopt")
        struck()
    assert command(project, "run").code == 1
    assert crawl.snapshot(project.public).items() >= old.items()

    assert command(project, "adopt").code == 0
    for target in (_A_FILE, f"{_WRITER}.put", f"{_ADOPTIONS}:close"):
        kill_at(project, target, "run")
        struck()
        assert crawl.snapshot(project.public).keys() >= old.keys()
    assert [command(project, name).code for name in ("run", "audit")] == [0, 0]
    assert redirects(project) == {"/about.html": "/x/1.php"}
    assert command(project, "adopt", "--originals", tmp_path / "old").code == 0
    assert crawl.snapshot(tmp_path / "old") == {k: v for k, v in old.items() if k != "contact.php"}


def test_a_killed_restore_leaves_nothing_half_done(project, tmp_path, struck):
    backup = tmp_path / "backup"
    assert command(project, "run").code == command(project, "ledger", "backup", backup).code == 0
    for name in ("Moved", "Moved Again"):
        town(project, 1)["name"] = name
        project.save()
        assert command(project, "run").code == 0
    before = crawl.snapshot(project.public)
    shutil.rmtree(project.directory / ".seo-pipeline")

    kill_at(project, "seo_pipeline.ledger.backup.restore:_load", "ledger", "restore", backup)
    struck()
    assert command(project, "run").code == 3
    assert command(project, "ledger", "restore", backup).code == 0
    for target in (f"{_ADOPTIONS}:replace_all", "seo_pipeline.ledger.queue.jobs:enqueue", _A_FILE):
        kill_at(project, target, "run")
        struck()
    assert command(project, "run").code == 0
    assert crawl.snapshot(project.public) == before
