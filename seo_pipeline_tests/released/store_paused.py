"""Have release 0.1.0 make the projects in `paused-0.1.0/`, through its own commands.

python -m seo_pipeline_tests.released.store_paused PYTHON_WITH_0_1_0
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from seo_pipeline_tests.support.model_server import ModelServer
from seo_pipeline_tests.support.postgres import Postgres, find_binaries
from seo_pipeline_tests.support.projects import TestProject

FOLDER = Path(__file__).with_name("paused-0.1.0")
SHOP_TEMPLATE = "<h1>Shop {{ row.id }}</h1>"
EXPLAINED = [f"town/{number}" for number in range(1, 14)] + ["shop/1", "shop/300"]
_TOWN_TEMPLATE = "<h1>{{ row.name }}</h1><p>{{ row.population }} people.</p>{{ sections.intro }}"
_MAIN = """import socket, seo_pipeline.__main__ as program
socket.gethostname = lambda: "host"
program.main()"""


def make(project, model_url, cli):
    """Leave moved pages, paid sections, an approval, an edit, a pin and the breaker's pause."""
    project.config["models"] = {
        "writer": {"provider": "openai", "model": "small", "base_url": model_url}
    }
    project.config["page_types"]["town"] |= {
        "sections": {"intro": {"model": "writer", "prompt": "intro.txt", "max_tokens": 100}},
        "review": "flagged",
    }
    project.config["page_types"]["shop"] = {
        "source": "shops.csv",
        "key": "id",
        "url": "/shops/{{ row.id }}/",
        "title": "Shop {{ row.id }}",
        "description": "About shop {{ row.id }}.",
        "template": "templates/shop.html",
        "review": "none",
    }
    project.write("shops.csv", "id\n" + "".join(f"{number}\n" for number in range(1, 301)))
    project.write("templates/shop.html", SHOP_TEMPLATE)
    project.write("templates/town.html", _TOWN_TEMPLATE)
    project.write("intro.txt", "Introduce town {{ row.id }}.")
    project.save()
    cli("run")
    project.rows[0]["name"] = "Moved"
    project.rows[1]["population"] = 2
    project.rows.append({**project.rows[2], "id": "13"})  # a twin, which waits for review
    project.save()
    cli("run")
    cli("review", "approve", "town/13", "--by", "operator")
    cli("review", "edit", "town/4", "--title", "The Fourth Town", "--by", "operator")
    cli("run")
    cli("rollback", "town/2", "--by", "operator")
    cli("resume", "--by", "operator")  # so that the breaker forgets the successes so far
    project.write("templates/shop.html", SHOP_TEMPLATE + "{{ 1 // (row.id | length * 0) }}")
    cli("run", code=1)
    history = {page: json.loads(cli("explain", page, "--json")) for page in EXPLAINED}
    status = json.loads(cli("status", "--json"))["sites"]["towns"]
    seen = {key: status[key] for key in ("mode", "control", "published", "jobs", "last_deploy")}
    project.write("seen.json", json.dumps({"status": seen, "pages": history}))


def store(python, name, url):
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        project = TestProject(Path(scratch, "project"))
        environment = os.environ | ({"SEO_PIPELINE_DATABASE_URL": url} if url else {})

        def cli(*words, code=0):
            argv = [python, "-c", _MAIN, *words]
            done = subprocess.run(argv, cwd=project.directory, env=environment, capture_output=True)
            assert done.returncode == code, (words, done.stdout, done.stderr)
            return done.stdout

        make(project, server.url, cli)
        shutil.rmtree(project.directory / ".seo-pipeline" / "dagster")  # it holds absolute paths
        if url:
            dump = [find_binaries() / "pg_dump", "--no-owner", "--table", "seo_*", url]
            project.write("ledger.sql", subprocess.check_output(dump, encoding="utf-8"))
        with tarfile.open(FOLDER / f"{name}.tar.xz", "w:xz") as tar:
            tar.add(project.directory, ".")


if __name__ == "__main__":
    FOLDER.mkdir()  # it is never stored twice
    store(sys.argv[1], "sqlite", None)
    postgres = Postgres()
    try:
        store(sys.argv[1], "postgresql", postgres.create_database())
    finally:
        postgres.stop()
