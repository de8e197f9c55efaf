"""Store this version's public names, and two projects on each database, for later ones to honour.

python -m seo_pipeline_tests.released.store
"""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from seo_pipeline_tests.released import story, whole_story
from seo_pipeline_tests.released.surface import json_fields, public_names
from seo_pipeline_tests.support.installs import CHECKOUT
from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.postgres import Postgres, find_binaries
from seo_pipeline_tests.support.projects import TestProject
from seo_pipeline_tests.support.table_server import SECRET
from seo_pipeline_tests.support.whole_site import whole_site

PLACE = Path("/tmp/seo-pipeline-release")
"""Dagster keeps a project's path, so the projects are made at one that tells of no machine."""


@contextmanager
def anonymously(url):
    """Give an empty folder, with the ledger at `url`, on a machine and a login with no name."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SEO_PIPELINE_")}
    environment |= {"SEO_PIPELINE_DATABASE_URL": url} if url else {}
    PLACE.mkdir()
    try:
        with (
            patch.dict(os.environ, environment, DAGSTER_DISABLE_TELEMETRY="1", clear=True),
            patch("socket.gethostname", return_value="host"),
            patch("getpass.getuser", return_value="operator"),
        ):
            yield PLACE / "project"
    finally:
        shutil.rmtree(PLACE)


def pack(project, seen, url, archive):
    project.write("seen.json", json.dumps(seen))
    if url:
        dump = [find_binaries() / "pg_dump", "--no-owner", url]
        project.write("ledger.sql", subprocess.check_output(dump, encoding="utf-8"))

    def without_owner(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(archive, "w:xz") as tar:
        tar.add(project.directory, ".", filter=without_owner)


def store_project(archive, url):
    with anonymously(url) as folder, ModelServer() as server:
        project = TestProject(folder)
        story.live_through(project, server)
        pack(project, story.seen_by_people(project), url, archive)


def store_whole_site(archive, url):
    """Return the fields of the commands' JSON, too."""
    with anonymously(url) as folder, whole_site(folder) as site:
        do = whole_story.Operator(site)
        whole_story.live_through(site, do)
        pack(site, whole_story.seen_by_people(do), url, archive)
        whole_story.use_the_other_commands(site, do)
    return json_fields(do.reports)


def traces_of_this_machine(archive):
    """The backup is compressed, but it has the rows of the ledger beside it."""
    paths = {str(path) for path in (CHECKOUT, Path.home(), sys.prefix, sys.base_prefix)} - {"/"}
    # A short name may be part of any word, so look for them as leases and decisions have them.
    traces = {*(f"{path}/" for path in paths), SECRET, f"{socket.gethostname()[:24]}:"}
    traces = (traces | {f'"{getpass.getuser()}"'}) - {"host:", '"operator"'}
    with tarfile.open(archive) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            body = tar.extractfile(member).read()
            yield from (f"{member.name}: {trace}" for trace in traces if trace.encode() in body)


def store(folder):
    with anonymously(None) as place:
        names = public_names(TestProject(place))
    server, fields = Postgres(), []
    try:
        for database, new_url in (("sqlite", lambda: None), ("postgresql", server.create_database)):
            store_project(folder / f"{database}.tar.xz", new_url())
            fields.append(store_whole_site(folder / f"whole-{database}.tar.xz", new_url()))
    finally:
        server.stop()
    names |= set.intersection(*fields)
    (folder / "public.txt").write_text("".join(f"{name}\n" for name in sorted(names)))
    if traces := [one for file in folder.glob("*.xz") for one in traces_of_this_machine(file)]:
        sys.exit("\n".join(["Nothing was stored, since these tell of this machine:", *traces]))


def main():
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    if (folder := Path(__file__).with_name(version)).exists():
        sys.exit(f"{folder} exists, and a release is never stored twice. Raise the version first.")
    with tempfile.TemporaryDirectory() as scratch:
        store(Path(scratch))
        folder.mkdir()
        for file in Path(scratch).iterdir():
            shutil.copy(file, folder)
    print(f"Stored {folder}")


if __name__ == "__main__":
    main()
