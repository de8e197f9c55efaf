"""Starting a test from a published site, without paying for the same first run again."""

import sqlite3
from contextlib import closing

from seo_pipeline.config.project import STATE_FOLDER
from seo_pipeline_tests.support import crawl

_finished_runs = {}
"""The ledger and the public files that a first run left, by the files that it was given."""


def start_published(project, driver):
    """Save the project and leave it as a first `driver.run()` does, with a sound site.

    On SQLite, a project that this process has published before gets a copy of that result, which
    may be minutes old. So use this only where the first run is not what the test is about: before
    any patch, and with no hook, model or destination other than a directory.
    """
    project.save()
    ledger_file = project.directory / STATE_FOLDER / "ledger.db"
    can_copy = driver.ledger.engine.dialect.name == "sqlite" and not driver.clock.offset
    inputs = frozenset(_files(project.directory).items())
    assert not driver.ledger.site_names(planned=False), "the project has been run already"

    if can_copy and inputs in _finished_runs:
        saved_ledger, public_files = _finished_runs[inputs]
        with closing(sqlite3.connect(ledger_file)) as ledger:
            saved_ledger.backup(ledger)
        for name, body in public_files.items():
            (project.public / name).parent.mkdir(parents=True, exist_ok=True)
            (project.public / name).write_bytes(body)
        return

    driver.run()
    assert crawl.problems(project.public, project.base_url) == []
    if can_copy:
        saved_ledger = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(ledger_file)) as ledger:
            ledger.backup(saved_ledger)
        _finished_runs[inputs] = saved_ledger, _files(project.public)


def _files(folder):
    names = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return {name: (folder / name).read_bytes() for name in names if name.parts[0] != STATE_FOLDER}
