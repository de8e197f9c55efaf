"""What a run left at the destination, in the terms that tests of the stages compare."""

import re
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.driver import Driver

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
"""For a test that sends no SQL which other tests do not already try on PostgreSQL."""


def town(number, name=None, region="Region 1", **cells):
    row = {"id": str(number), "name": name or f"Town {number}", "region": region}
    return row | {"population": 1000, "notes": ""} | cells


def publish(project, driver):
    """Save and run, and require a sound site. Returns the plan."""
    project.save()
    planned = driver.run()
    assert crawl.problems(project.public, project.base_url) == []
    return planned


def html(project, path):
    return (project.public / path.strip("/") / "index.html").read_text(encoding="utf-8")


def listed(project):
    """The sitemap's paths, each with its `lastmod`."""
    entries = crawl.sitemap_entries(project.public, project.base_url)
    return {url.removeprefix(project.base_url): lastmod for url, lastmod in entries.items()}


def redirects(project):
    file = project.public / "_redirects"
    lines = file.read_text().splitlines() if file.exists() else []
    return dict(line.split()[:2] for line in lines if line.endswith(" 301"))


def writes(project):
    """Each file's identity on disk, which changes even when the same bytes are written again."""
    files = [path for path in project.public.rglob("*") if path.is_file()]
    return {
        path.relative_to(project.public).as_posix(): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in files
    }


def written_since(project, before):
    """Name what was written. The owner's mark goes with any write, so it counts only alone."""
    written = {name for name, identity in writes(project).items() if before.get(name) != identity}
    return written - {crawl.OWNER} or written


def timeless(public):
    files = crawl.snapshot(public)
    return {name: re.sub(rb"<lastmod>.*?</lastmod>", b"", body) for name, body in files.items()}


def fresh_build(project):
    """The project's files as a first run would publish them, less `lastmod`."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "project"
        outputs = shutil.ignore_patterns(".*", project.public.name)
        shutil.copytree(project.directory, copy, ignore=outputs)
        with pytest.MonkeyPatch.context() as environment:
            environment.delenv("SEO_PIPELINE_DATABASE_URL", raising=False)
            with closing(Driver(copy)) as driver:
                driver.run()
        return timeless(copy / project.public.name)
