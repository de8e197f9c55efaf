"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path

import psycopg2

from seo_pipeline_tests.support.services import free_port

SETTINGS = """
listen_addresses = '127.0.0.1'
port = {port}
unix_socket_directories = ''
fsync = {durable}
full_page_writes = {durable}
max_connections = 200
# Far from UTC, so that code which trusts the server's zone fails its tests.
timezone = 'Asia/Kathmandu'
"""


def find_binaries():
    """The folder with the server's programs, or None. Debian keeps them off PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    initdb = newest or shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


class Postgres:
    """Running from when it is made until `stop`."""

    def __init__(self, durable=False):
        self._binaries = find_binaries()
        self._numbers = count(1)
        # Not under pytest's temporary folder, which the postgres user cannot enter.
        self._folder = Path(tempfile.mkdtemp(prefix="seo-pipeline-postgres-"))
        self._data = self._folder / "data"
        self._log = self._folder / "server.log"
        self._account = {}
        if os.geteuid() == 0:
            self._account = {"user": "postgres", "group": "postgres", "extra_groups": []}
            shutil.chown(self._folder, "postgres", "postgres")
        self.port = free_port()
        try:
            self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
            with (self._data / "postgresql.conf").open("a") as settings:
                settings.write(SETTINGS.format(port=self.port, durable=durable))
            self._run("pg_ctl", "start", "-w", "-l", self._log)
        except BaseException:
            self.stop()
            raise

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def create_database(self, copy_of="template1"):
        """Make a database and return its URL. It is empty, unless `copy_of` is another's URL."""
        name = f"test_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
        return self.url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def restart(self, mode="fast"):
        """Drop every connection and come back on the same port. `immediate` is a crash."""
        self._run("pg_ctl", "restart", "-w", "-m", mode, "-l", self._log)

    def stop(self):
        """End the server and delete its data."""
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-w", "-m", "immediate")
        shutil.rmtree(self._folder, ignore_errors=True)

    def _execute(self, statement):
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._binaries / program, "-D", self._data, *arguments],
            cwd=self._folder,
            env={name: value for name, value in os.environ.items() if not name.startswith("PG")},
            capture_output=True,
            text=True,
            **self._account,
        )
        if done.returncode:
            log = self._log.read_text()[-2000:] if self._log.exists() else ""
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}{log}")
