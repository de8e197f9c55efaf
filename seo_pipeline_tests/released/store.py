"""Store this version's public names, and a project on each database, for later ones to honour.

python -m seo_pipeline_tests.released.store
"""

import json
import os
import subprocess
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from seo_pipeline_tests.released.story import live_through, seen_by_people
from seo_pipeline_tests.released.surface import public_names
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.postgres import Postgres, find_binaries
from seo_pipeline_tests.support.projects import TestProject


def store_project(archive, url):
    environment = {"SEO_PIPELINE_DATABASE_URL": url} if url else {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict(os.environ, environment),
        patch("socket.gethostname", return_value="host"),
        ModelServer() as server,
    ):
        project = TestProject(Path(scratch, "project"))
        live_through(project, server)
        project.write("seen.json", json.dumps(seen_by_people(project)))
        if url:
            dump = [find_binaries() / "pg_dump", "--no-owner", "--table", "seo_*", url]
            project.write("ledger.sql", subprocess.check_output(dump, encoding="utf-8"))
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(project.directory, ".")


def main():
    folder = Path(__file__).with_name(version("seo-pipeline"))
    folder.mkdir()  # a release is never stored twice
    os.environ.pop("SEO_PIPELINE_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as scratch:
        names = public_names(TestProject(Path(scratch, "project")))
    (folder / "public.txt").write_text("".join(f"{name}\n" for name in sorted(names)))
    store_project(folder / "sqlite.tar.xz", None)
    server = Postgres()
    try:
        store_project(folder / "postgresql.tar.xz", server.create_database())
    finally:
        server.stop()


if __name__ == "__main__":
    main()
